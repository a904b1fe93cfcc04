"""Each group's labelled rows, for the variances that its curve cannot give."""

from dataclasses import dataclass

import numpy as np

from fairgap.data.people import UNLABELLED, Attribute, People
from fairgap.measure.curves import Curve
from fairgap.measure.dependence import Units
from fairgap.tables import Array


@dataclass(frozen=True)
class ScoredRows:
    label: Array
    weight: Array
    person: Array
    point: Array  # the place of the row's score among the curve's distinct ones
    survey: bool

    def units(self, cell: Array, cells: int) -> Units:
        return Units.of_persons(self.person, cell, cells, self.weight)

    def products(self, values: Array) -> Array:
        """`[k, k]`: the linearised covariance of the weighted sums of `[k, row]` residuals."""
        units = self.units(np.zeros(len(self.label), np.int8), 1)
        sums = np.array([units.gather(own * self.weight) for own in values])
        found: Array = units.products(sums)[0]
        return found

    def inflation(self, residuals: Array, assumed: float) -> float:
        """How many times their variance is the one `assumed` for independent rows; at least 1.

        Where they do not vary, a person's rows count as one.
        """
        if assumed < 1e-20:
            residuals = np.ones(len(residuals))
            assumed = (self.weight**2 if self.survey else self.weight).sum()
        return max(float(self.products(residuals[None]).item() / assumed), 1.0)


def scored_rows(
    people: People, attribute: Attribute, score: Array, curves: list[Curve]
) -> list[ScoredRows | None]:
    """None for each group if the rows are independent and unweighted, or it has no label."""
    if not people.dependent:
        return [None] * len(curves)
    labelled = (rows[people.label[rows] != UNLABELLED] for rows in attribute.members())
    parts = (rows[np.argsort(score[rows])] for rows in labelled)  # which finds their points faster
    weight = np.ones(len(people)) if people.weight is None else people.weight
    return [
        ScoredRows(
            people.label[own],
            weight[own],
            own if people.person is None else people.person[own],
            curve.position(score[own]) - 1,
            people.survey,
        )
        if len(own)
        else None
        for own, curve in zip(parts, curves, strict=False)
    ]
