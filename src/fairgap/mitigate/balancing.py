"""The few weights that close a gap, found against the true groups.

A row is selected when its merit less the weighted sum of its expected parts in the rates is over a
cut. The weights are the multipliers of the constraints (Menon and Williamson 2018). Each step is
Newton's on the smoothed rule: the expected parts give the slope, and the true groups the rates to
move, so a poor model of the groups costs accuracy and does not leave a gap.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import lsq_linear
from scipy.special import expit, ndtri

from fairgap.tables import Array

# The smoothing of each step, in standard deviations of the margins. The last ones have none.
_SMOOTHING = (0.5, 0.35, 0.25, 0.18, 0.13, 0.1, 0.08, 0.06, 0.06, 0.06, 0.06, 0.06)
_SHARP_STEPS = 8
_RIDGE = 1e-4  # keeps the weights finite where no rule closes the gap
_NEAR_ENOUGH = 5e-4
# The accuracy that is worth giving up to move a small group's rate by its standard error.
_WORTH = 0.005
# A gap is within noise up to what chance exceeds this often. There, closing one point of it is
# worth this many hundredths of the rule's skill.
_BY_CHANCE, _DEAR, _STEPS_IN_NOISE = 0.01, 5, 3


class Balance(NamedTuple):
    weights: Array  # `[rate, group]`
    cut: float


@dataclass(frozen=True)
class Balancing:
    """With a `share` the rule selects that many; otherwise all who merit it, up to a `budget`."""

    merit: Array  # what selecting each row gains
    weight: Array  # of the rows, adding up to 1
    expected: Array  # `[row, rate, group]`: the chance of being in that rate's denominator
    member: Array  # `[rate, row]`: the group whose denominator it is in, or the number of groups
    people: Array  # `[rate, group]`: how many are in each denominator
    share: float | None
    budget: float | None

    def _sums(self, values: Array) -> Array:
        groups = self.expected.shape[2]
        return np.array([np.bincount(own, values, groups + 1)[:-1] for own in self.member])

    @cached_property
    def _sizes(self) -> Array:
        return np.maximum(self._sums(self.weight), 1e-12)

    @cached_property
    def _parts(self) -> Array:
        """`[row, rate and group]`"""
        parts: Array = (self.expected / self._sizes).reshape(len(self.merit), -1)
        return parts

    @cached_property
    def _give(self) -> Array:
        """How far a rate may stray for each unit of its weight. The two largest groups have none:
        for the others, closing the last of a gap would be chasing noise at any price."""
        variance = 0.25 / np.maximum(self.people, 1)
        beyond = np.maximum(variance - np.sort(variance)[:, 1:2], 0)
        give: Array = beyond.ravel() / (2 * _WORTH)
        return give

    def rates(self, chance: Array) -> Array:
        found: Array = self._sums(chance * self.weight) / self._sizes
        return found

    def _cut(self, margin: Array) -> float:
        """Midway between two rows, so that rounding decides nobody."""
        if self.share is None and (
            self.budget is None or self.weight @ (margin >= 0) <= self.budget
        ):
            return 0.0
        order = np.argsort(-margin)
        ranked, selected = margin[order], np.append(0, np.cumsum(self.weight[order]))
        edges = np.concatenate([ranked[:1] + 1, ranked, ranked[-1:] - 1])
        miss = selected - (self.budget if self.share is None else self.share)
        possible = (edges[:-1] - edges[1:] > 1e-12) & ((miss <= 1e-12) | (self.share is not None))
        at = np.where(possible, np.abs(miss), np.inf).argmin()
        return float(edges[at] + edges[at + 1]) / 2

    def _step(
        self,
        weights: Array,
        margin: Array,
        width: float,
        rates: Array,
        binds: bool,
        tolerance: float,
    ) -> Array:
        """The weights under which the linearised rates fall in a band as wide as the tolerance."""
        chance = expit(margin / width)
        slope = self.weight * chance * (1 - chance) / width
        near = np.flatnonzero(np.abs(margin) < 8 * width)
        parts, slope = self._parts[near], slope[near]
        if binds and slope.any():
            parts = parts - slope @ parts / slope.sum()  # the cut moves to keep the share
        hessian = (parts.T * slope) @ parts
        free = rates.ravel() + hessian @ weights
        ridge = _RIDGE * max(np.trace(hessian) / len(weights), 1.0) + self._give
        whiten = np.linalg.inv(np.linalg.cholesky(hessian + np.diag(ridge)))
        # Each rate is a floor that its groups share, plus an excess from 0 to the tolerance.
        floors = np.kron(np.eye(len(rates)), np.ones((rates.shape[1], 1)))
        terms = np.hstack([floors, np.eye(len(weights))]) if tolerance else floors
        bounded = np.arange(terms.shape[1]) >= len(rates)
        bounds = np.where(bounded, 0, -np.inf), np.where(bounded, tolerance, np.inf)
        found = lsq_linear(whiten @ terms, whiten @ free, bounds, method="bvls")
        wanted: Array = whiten.T @ whiten @ (free - terms @ found.x)
        # The slope holds only near the cut, so no step moves the rows there far past it.
        moved = np.sqrt(slope @ (parts @ (wanted - weights)) ** 2 / max(slope.sum(), 1e-300))
        stepped: Array = weights + (wanted - weights) * min(1, 2 * width / max(moved, 1e-300))
        return stepped

    def _gain(self, found: Balance) -> float:
        """Over selecting nobody, or with a share over selecting that many at random."""
        selected = self.merit - self._parts @ (found.weights * self._sizes).ravel() >= found.cut
        return float(self.weight * selected @ (self.merit - (self.share is not None) * self._mean))

    @cached_property
    def _mean(self) -> float:
        return float(self.weight @ self.merit)

    def solve(self, tolerances: Sequence[float]) -> list[Balance]:
        """What is left of a gap within its sampling error may be no gap, and features cannot
        predict noise. So that part is closed only while it is cheap."""
        meeting, groups = cache(self._meeting), self._sizes.shape[1]
        free = meeting(1.0)
        rate = self.rates(self.merit >= free.cut).mean(axis=1)
        error = np.sqrt(2 * rate * (1 - rate) / np.maximum(np.sort(self.people)[:, -2], 1)).max()
        step = float(-ndtri(_BY_CHANCE / groups / (groups - 1)) * error / _STEPS_IN_NOISE)
        skill = self._gain(free) - (max(self._mean, 0) if self.share is None else 0)

        def settled(tolerance: float) -> Balance:
            best, worth = meeting(tolerance), self._gain(meeting(tolerance))
            for slack in step * np.arange(1, _STEPS_IN_NOISE + 1):
                if self._gain(free) - _DEAR * skill * slack <= worth:
                    break
                looser = meeting(tolerance + slack)
                if (own := self._gain(looser) - _DEAR * skill * slack) > worth:
                    best, worth = looser, own
            return best

        return [*map(settled, tolerances)]

    def _meeting(self, tolerance: float) -> Balance:
        """The weights whose gap on these rows is nearest the tolerance; none if it is met
        already."""
        weights, best, least = np.zeros(self._sizes.size), None, np.inf
        for step, smoothing in enumerate([*_SMOOTHING, *_SMOOTHING[-1:] * _SHARP_STEPS]):
            margin = self.merit - self._parts @ weights
            cut = self._cut(margin)
            margin -= cut
            rates = self.rates(margin >= 0)
            eased = rates - (self._give * weights).reshape(rates.shape)
            excess = np.ptp(eased, axis=1).max() - tolerance
            sharp = step >= len(_SMOOTHING)
            # Passing the tolerance costs accuracy for nothing, but less than missing it would.
            miss = max(excess, -excess / 3 if step else 0)
            if (sharp or not step) and miss < least:
                best, least = Balance(weights.reshape(self._sizes.shape) / self._sizes, cut), miss
            if least <= _NEAR_ENOUGH:
                break
            spread = float(self.weight @ (margin - self.weight @ margin) ** 2) ** 0.5
            width = smoothing * max(spread, 1e-6)
            seen = rates if sharp else self.rates(expit(margin / width))
            binds = self.share is not None or cut != 0
            stepped = self._step(weights, margin, width, seen, binds, tolerance)
            weights = (weights + stepped) / 2 if step > len(_SMOOTHING) + 1 else stepped
        assert best is not None
        return best
