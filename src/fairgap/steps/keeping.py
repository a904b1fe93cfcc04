"""The scores of a sweep's cell, which it keeps if asked."""

import numpy as np

from fairgap.config.schema import Config
from fairgap.data.people import UNLABELLED
from fairgap.steps import rows, training
from fairgap.steps.declaring import TableSpec, TableStep
from fairgap.steps.graph import Inputs
from fairgap.tables import Table, cross, objects

_SPEC = TableSpec(
    "scores",
    "With `sweep.scores`, each model's `score` of each `row` of the input, counted from 0: out of "
    "fold in the training `part`, where something was fitted on it.",
    ("approach", "row"),
    {"text": "approach part group", "whole": "row", "number": "label score"},
    compared=False,
    row_level=True,
)


def _scores(config: Config, inputs: Inputs) -> Table:
    parts, scores = inputs[rows.split], inputs[training.scores]
    people = inputs[rows.in_split]
    assert people.source_row is not None
    return cross(
        {"approach": [*scores], "row": people.source_row},
        part=objects(["train", "test"])[1 * (np.arange(len(people)) >= parts.boundary)],
        group=people.attribute(config.mitigate.attribute).names,
        label=np.where(people.label == UNLABELLED, np.nan, people.label),
        score=np.array([*scores.values()], float) * config.decision.sign,
    )


kept_scores = TableStep(
    "kept_scores",
    _scores,
    [rows.in_split, rows.split, training.scores],
    "decision.direction mitigate.attribute",
    spec=_SPEC,
)
