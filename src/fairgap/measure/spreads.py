"""Limits on the highest group's rate less the lowest's, from those of every pair of groups.

The true gap is one pair's difference, so the largest of the pairs' own upper limits covers it
(Berger 1982). Only the lower limit must allow for the number of pairs.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from fairgap.measure.intervals import Estimate, difference_low, per_pair, rate_limits
from fairgap.measure.pairs import ALL_PAIRS, COLUMNS, ROWS, contenders, taken
from fairgap.tables import Array


@cache
def _two_clusters(groups: int, alpha: float) -> float:
    """The z that the widest pair passes with a chance of alpha / 2, if half of the groups lie at
    each end of the gap. No other way to place them makes it pass more often."""
    least = float(-ndtri(alpha / 2))
    if groups < 3:
        return least
    top, bottom = groups // 2, groups - groups // 2
    x, z = np.linspace(-7, 9, 161), least + np.linspace(0, 4.5, 46)
    density = top * ndtr(x) ** (top - 1) * np.exp(-x * x / 2)
    tail = (1 - ndtr(z[:, None] * np.sqrt(2) - x) ** bottom) @ density / density.sum()
    return float(np.interp(least, -ndtri(tail), z))


class Critical(NamedTuple):
    """Normal quantiles for a pair's limits, with a last axis of one to meet that of the groups."""

    lower: Array
    every_pair: Array  # Bonferroni's, which also holds where all groups are equal
    upper: Array

    @classmethod
    def of(
        cls, defined: Array, alpha: float, rates: ArrayLike = 1, fitted: ArrayLike = False
    ) -> "Critical":
        """`rates` is how many rates the gap is the largest over.

        A rule that is `fitted` to the rows that judge it, even out of fold, shows nearly no gap
        whatever its true one. Then any pair may be the widest, and the upper limit must allow for
        it.
        """
        groups, shares = np.broadcast_arrays(
            defined.sum(axis=-1, keepdims=True), np.divide(alpha, rates)
        )
        lower = np.empty(groups.shape)
        for count in np.unique(groups).tolist():
            for share in np.unique(np.divide(alpha, rates)).tolist():
                lower[(groups == count) & (shares == share)] = _two_clusters(count, share)
        every_pair = -ndtri(per_pair(alpha, defined) / rates / 2)
        return cls(lower, every_pair, np.where(fitted, every_pair, -ndtri(alpha / 2)))


class Limits(NamedTuple):
    """The groups' rates with the limits that each end of a pair's interval is made from."""

    lower: Estimate
    upper: Estimate
    stretch: Array  # Bonferroni's margin over the lower one's

    @classmethod
    def of(cls, rate: Array, size: Array, critical: Critical) -> "Limits":
        lower, upper = (
            rate_limits(rate, size, 2 * ndtr(-z)) for z in (critical.lower, critical.upper)
        )
        return cls(lower, upper, critical.every_pair / critical.lower)

    def pairs(self, first: Array | None = None, second: Array | None = None) -> Estimate:
        """`[..., i, j]` differences, of all the groups or of some for each side."""
        (a, c), (b, d) = (
            [own if groups is None else taken(own, groups) for own in (self.lower, self.upper)]
            for groups in (first, second)
        )
        value = a.value[ROWS] - b.value[COLUMNS]
        low = difference_low(a.at(ROWS), b.at(COLUMNS))
        # Near a gap of 0 every pair is at both ends, and only Bonferroni's limit holds.
        strict = value - (value - low) * self.stretch[..., None]
        low = np.minimum(low, strict + np.maximum(strict, 0))
        return Estimate(value, np.maximum(low, -1), -difference_low(d.at(COLUMNS), c.at(ROWS)))

    def spread(self) -> Estimate:
        """The largest difference along the last axis; NaN with fewer than two rates."""
        rate = self.lower.value
        first = second = np.broadcast_to(np.arange(rate.shape[-1]), rate.shape)
        if rate.shape[-1] > ALL_PAIRS:
            first, second = (
                np.concatenate([contenders(way * rate, way * end, 2) for end in ends], -1)
                for way, ends in (
                    (1, (self.lower.low, self.upper.high)),
                    (-1, (self.lower.high, self.upper.low)),
                )
            )
        apart = first[..., :, None] != second[..., None, :]
        value, low, high = (
            np.fmax.reduce(np.where(apart, part, np.nan), axis=(-2, -1), initial=np.nan)
            for part in (self.pairs(first, second) if rate.shape[-1] > ALL_PAIRS else self.pairs())
        )
        return Estimate(value, np.maximum(low, 0), np.minimum(high, 1))
