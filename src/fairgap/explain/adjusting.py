"""A group's selection rate less the reference group's, among people who are alike in the controls.

The decision and the group are each taken less what the controls predict, and one is regressed on
the other (Robinson 1988; Chernozhukov et al. 2018). Like Mantel and Haenszel's estimate, that
weighs people by how much the two groups overlap where they are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fairgap.data.people import People
from fairgap.explain.predicting import log_odds
from fairgap.measure.intervals import divide
from fairgap.models.refitting import logistic_scores, refit
from fairgap.tables import Array

# Under these overlaps the figure is of a few people, and then of nobody.
THIN_OVERLAP, _NO_OVERLAP = 0.25, 0.03

# Where the controls leave less of the decisions' variance than this, there are no odds to compare.
_SETTLED = 0.05
_SWEEPS = 25


class Adjusted(NamedTuple):
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    odds_ratio: float = np.nan
    odds_ratio_low: float = np.nan
    odds_ratio_high: float = np.nan
    overlap: float = np.nan


@dataclass(frozen=True)
class TwoGroups:
    """The rows of a group and of the reference. The chances are out of fold, given the controls."""

    people: People
    in_group: Array
    selected: Array
    group_chance: Array  # among everyone
    reference_chance: Array
    selection_chance: Array
    strata: Sequence[Array]  # the codes of each control that has many values
    smooth: Array  # `[row, line]`: logistic regressions' chances of the decision and the groups

    @property
    def weight(self) -> Array:
        weight = self.people.weight
        return np.ones(len(self.people)) if weight is None else weight

    def _scatter(self, terms: Array) -> Array:
        """The squares of the weighted terms' sums over independent units."""
        people, weighted = self.people, self.weight * terms
        if people.person is not None:
            return np.bincount(pd.factorize(people.person)[0], weighted) ** 2
        squares: Array = weighted**2 if people.survey else weighted * terms
        return squares

    def _within(self, values: Array) -> Array:
        """`[value, row]` less their means in every stratum. A value with a few rows is learnt badly
        out of fold, so each gets an effect of its own."""
        weight, found = self.weight, values.astype(float)
        sizes = [np.maximum(np.bincount(codes, weight), 1e-300) for codes in self.strata]
        for _ in range(_SWEEPS if len(self.strata) > 1 else 1):
            for (codes, size), own in product(zip(self.strata, sizes, strict=True), found):
                own -= (np.bincount(codes, weight * own) / size)[codes]
        return found

    def _recalibrated(self, chance: Array, *residuals: Array) -> Array:
        """Less what a line on the predictions still explains. The trees are shrunk towards
        the mean, and the part of the gap that they miss together would be put down to the group."""
        stated = [np.ones(len(chance)), chance, self.selection_chance, *self.smooth.T]
        predictions, found = self._within(np.array(stated)), self._within(np.array(residuals))
        weighted = predictions * self.weight
        line = np.linalg.lstsq(weighted @ predictions.T, weighted @ found.T, rcond=1e-10)[0]
        left: Array = found - line.T @ predictions
        return left

    def adjusted(self, alpha: float) -> Adjusted:
        weight, share = self.weight, np.average(self.in_group, weights=self.weight)
        either = self.group_chance.astype(float) + self.reference_chance
        chance = np.nan_to_num(divide(self.group_chance, either), nan=share)
        predicted = (chance, self.group_chance, self.selection_chance)
        seen = (self.in_group, self.in_group, self.selected)
        surprise, own, unexplained = self._recalibrated(
            chance, *np.subtract(seen, predicted, dtype=float)
        )
        if self.strata:
            chance = np.clip(self.in_group - surprise, 0, 1)
        # The area that the two groups' distributions of the controls have in common.
        overlap = np.average(np.minimum(chance / share, (1 - chance) / (1 - share)), weights=weight)
        slope = weight @ (surprise * own)
        rows = len(weight) if self.people.counts is None else weight.sum()
        free = rows - sum(len(np.unique(codes)) for codes in self.strata)
        if overlap < _NO_OVERLAP or slope <= 0 or free < 1:
            return Adjusted(overlap=float(overlap))
        value = weight @ (surprise * unexplained) / slope
        units = slope**2 / self._scatter(surprise * own).sum()
        critical = -stdtrit(max(units - 1, 1), alpha / 2) * np.sqrt(rows / free)
        variance = self._scatter(surprise * (unexplained - value * own)).sum()
        # As if half a person more had gone each way, since a rule on the controls leaves no
        # residual.
        variance += self._scatter(surprise).sum() / units / 2
        margin = critical * np.sqrt(variance) / slope
        limits = np.clip([value, value - margin, value + margin], -1, 1)
        return Adjusted._make([*limits, *self._odds_ratio(surprise, critical), overlap])

    def _odds_ratio(self, surprise: Array, critical: float) -> Array:
        """From a logistic regression on the predicted log odds and the group's residual."""
        matrix, weight = np.column_stack([log_odds(self.selection_chance), surprise]), self.weight
        sides = np.bincount(self.in_group * 2 + self.selected, minlength=4)
        scaled = weight / weight.mean()
        left = np.average((self.selected - self.selection_chance) ** 2, weights=weight)
        open_still = sides.all() and left > _SETTLED * np.var(self.selected)
        line = refit(np.zeros(3), 1e-3, matrix, self.selected, scaled, 40) if open_still else None
        if line is None:
            return np.full(3, np.nan)
        chance = logistic_scores(line, matrix)
        error = np.sqrt(self._scatter(surprise * (self.selected - chance)).sum())
        margin = critical * divide(error, weight @ (surprise**2 * chance * (1 - chance)))
        ratios: Array = np.exp(np.clip(line[1] + np.array([0, -margin, margin]), -50, 50))
        return ratios
