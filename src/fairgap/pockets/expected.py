"""The errors that probabilities themselves predict in a pocket."""

from collections.abc import Sequence

import numpy as np

from fairgap.data.people import NEGATIVE, POSITIVE
from fairgap.measure.intervals import divide
from fairgap.pockets.conditions import Conditions, selected
from fairgap.pockets.sample import Sample
from fairgap.tables import Array


def predicted_rates(
    rules: Sequence[Conditions],
    sample: Sample,
    chance: Array,
    probability: Array,
    among: int | None,
) -> Array:
    """Each rule's error rate if the labels followed the probabilities; `among` those of one label,
    if given. Near a cut-off that is high however good the model."""
    weight = 1 if sample.weight is None else sample.weight
    labels = {POSITIVE: weight * probability, NEGATIVE: weight * (1 - probability)}
    wrong = {POSITIVE: 1 - chance.astype(float), NEGATIVE: chance}
    counted = [*labels] if among is None else [among]
    people, errors = sum(labels[y] for y in counted), sum(labels[y] * wrong[y] for y in counted)
    inside = [selected(rule, sample) for rule in rules]
    return divide(*([np.sum(each, where=own) for own in inside] for each in (errors, people)))
