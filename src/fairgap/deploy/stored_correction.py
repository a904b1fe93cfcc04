"""The group-blind correction inside a policy."""

from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from fairgap.config.fields import Number, Section, Share
from fairgap.data.values import RawTable
from fairgap.deploy.reading import read_features
from fairgap.deploy.stored_model import StoredModel
from fairgap.mitigate.correction import LABEL_INPUT, Correction, inferred
from fairgap.models.inputs import Input, frame_of
from fairgap.tables import Array


class StoredCorrection(Section):
    knots: Annotated[list[tuple[Number, Share]], Field(min_length=2)]  # a score and its probability
    weights: dict[str, tuple[Number, Number]]  # by group: with a negative label, and a positive
    cut: Number
    groups_model: StoredModel

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if any(low[0] > high[0] for low, high in pairwise(self.knots)):
            raise ValueError("the correction's knots must rise.")
        return self

    @property
    def inputs(self) -> dict[str, Input]:
        return {n: own for n, own in self.groups_model.inputs.items() if n != LABEL_INPUT}

    def margin(self, raw: RawTable, score: Array) -> Array:
        """`score` is turned so that higher is selected."""
        columns = {**read_features(raw, self.inputs), LABEL_INPUT: np.zeros(len(score))}
        pipeline, weights = self.groups_model.pipeline, np.array([*self.weights.values(), (0, 0)])
        matrix = pipeline[0].transform(frame_of(self.groups_model.inputs, columns))
        knots, probabilities = np.array(self.knots).T
        rule = Correction(knots, probabilities, weights.T, self.cut)
        return rule.margin(score, inferred(pipeline[-1], matrix, len(weights)))
