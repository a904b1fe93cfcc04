"""Each gap's verdict, the reason for it, and the rows that would settle it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fairgap.config.schema import AuditSettings
from fairgap.criteria import CRITERIA
from fairgap.measure.blanks import extreme_rates
from fairgap.measure.counts import Tally
from fairgap.measure.degeneracy import FATAL, MISTAKES, flaws
from fairgap.measure.gaps import (
    TERMS,
    TINY,
    by_criterion,
    gap_limits,
    lowest_ratio,
    per_term,
    term_limits,
)
from fairgap.measure.intervals import Estimate, difference_low, ratio_low
from fairgap.measure.pairs import over_pairs
from fairgap.measure.rates import Rates, labels_are_one_sided, rates
from fairgap.tables import Array, objects

# The verdict that each reason gives. The first that holds of a gap is its reason.
REASONS = {
    **dict.fromkeys(FATAL, "degenerate"),
    **dict.fromkeys(("over_tolerance", "under_min_ratio", "rare_ratio"), "exceeds"),
    **dict.fromkeys(
        ("no_errors", "nearly_nobody", "nearly_everybody", "worse_than_chance"), "degenerate"
    ),
    **dict.fromkeys(("one_sided_labels", "too_few_groups"), "undefined"),
    **dict.fromkeys(
        ("missing_rate", "rare_difference", "uneven_blanks", "near_limit", "too_few_rows"),
        "inconclusive",
    ),
}
RARE, HARDLY_ANY = 0.1, 0.005

_NAMES, _VERDICTS = objects([*REASONS, None]), objects([*REASONS.values(), "within"])
_IS_PARITY = np.arange(len(CRITERIA)) == 0
_MOST_GROWTH, _BISECTIONS = 4096.0, 7


def good_outcome(selection: Estimate, settings: AuditSettings) -> Estimate:
    """The rate whose ratio demographic parity limits."""
    return selection.opposite if settings.selected_is == "bad" else selection


def are_rare_and_apart(larger: Array, smaller: Array, settings: AuditSettings) -> Array:
    return (larger < RARE) & (larger > settings.rare_ratio * smaller * (1 + 1e-12))


def _rare_ratio_low(lowest: Estimate, highest: Estimate, settings: AuditSettings) -> Array:
    """By criterion, the greatest lower limit of a ratio of rare sides that are far apart, or 0."""

    def limit(larger: Estimate, smaller: Estimate) -> Array:
        apart = are_rare_and_apart(larger.value, smaller.value, settings)
        return np.where(apart, ratio_low(larger, smaller), 0)

    found = np.zeros(lowest.value.shape[:-1])
    for larger, smaller in ((highest, lowest), (lowest.opposite, highest.opposite)):
        if (rare := (smaller.value < RARE).sum(axis=-1) > 1).any():
            greatest = over_pairs(larger.at(rare), limit, smaller.at(rare))[1]
            found[rare] = np.fmax(found[rare], np.fmax.reduce(greatest, axis=-1))
    return by_criterion(found)


class _Found(NamedTuple):
    gap: Estimate
    ratio: Estimate
    reason: Array  # as places in REASONS


@dataclass(frozen=True)
class Verdicts:
    """Arrays of `[..., criterion]`, from the known groups' tally and their uneven blanks."""

    known: Tally
    settings: AuditSettings
    blanks: Array | None = None

    @cached_property
    def terms(self) -> Rates:
        return rates(self.known, TERMS)

    @cached_property
    def _flaws(self) -> dict[str, Array]:
        return flaws(self.known, self.settings.alpha)

    @property
    def degenerate(self) -> Array:
        """`[...]`: whether the rule has a flaw, though a gap of it may still exceed."""
        found: Array = np.logical_or.reduce(list(self._flaws.values()))
        return found

    @property
    def flaw(self) -> Array:
        """`[...]`: the flaw that best explains a degenerate rule, or null."""
        names = sorted(self._flaws, key=lambda name: name not in MISTAKES)
        holds = [*(self._flaws[name] for name in names), np.ones_like(self.degenerate)]
        found: Array = objects([*names, None])[np.argmax(holds, axis=0)]
        return found

    @property
    def may_be_blanks(self) -> Array:
        """Where a gap exceeds, yet some way to fill the uneven blanks leaves no difference
        shown."""
        exceeds: Array = self.verdict == "exceeds"
        if self.blanks is None:
            return exceeds & False
        lowest, highest = self._extremes(1.0)
        least = np.fmax.reduce(over_pairs(lowest, difference_low, highest)[1], axis=-1)
        return exceeds & (by_criterion(least) <= 0)

    @cached_property
    def _found(self) -> _Found:
        return self._judge(1.0)

    @property
    def gap(self) -> Estimate:
        return self._found.gap

    @property
    def ratio(self) -> Estimate:
        """`[...]`: the lowest group's rate of the good outcome over the highest's."""
        return self._found.ratio

    @property
    def verdict(self) -> Array:
        found: Array = _VERDICTS[self._found.reason]
        return found

    @cached_property
    def _standing(self) -> dict[str, Array]:
        """The reasons that more rows at the same rates would not change."""
        standing = {
            name: holds[..., None] & (~_IS_PARITY | (name in FATAL))
            for name, holds in self._flaws.items()
        }
        one_sided = labels_are_one_sided(self.known.cells).any(axis=-1, keepdims=True)
        lacking = np.isnan(self.terms.value)
        undefined = by_criterion((~lacking).sum(axis=-1) < 2)
        return standing | {
            "one_sided_labels": undefined & one_sided,
            "too_few_groups": undefined,
            "missing_rate": by_criterion(lacking.sum(axis=-1) > 0),
            "near_limit": np.zeros_like(undefined),  # `reason` tells it from too few rows
        }

    def _passes(self, high: Array, ratio: Array, rare: Array) -> Array:
        parity = ~_IS_PARITY | (ratio >= self.settings.min_ratio)[..., None]
        passes: Array = (high <= self.settings.tolerance) & parity & (rare <= 1)
        return passes

    def _extremes(self, growth: Array | float) -> list[Estimate]:
        assert self.blanks is not None
        ends = extreme_rates(self.terms, TERMS, self.blanks)
        return [term_limits(end, self.settings.alpha, growth) for end in ends]

    def _passes_whatever_the_blanks(self, growth: Array | float) -> Array:
        lowest, highest = self._extremes(growth)
        high = -np.fmin.reduce(over_pairs(lowest, difference_low, highest)[0], axis=-1)
        ends = [good_outcome(e.at((..., 0, slice(None))), self.settings) for e in (lowest, highest)]
        worst, best = ends[::-1] if self.settings.selected_is == "bad" else ends
        ratio = np.fmin.reduce(over_pairs(worst, ratio_low, best)[0], axis=-1)
        rare = _rare_ratio_low(lowest, highest, self.settings)
        return self._passes(by_criterion(high), ratio, rare)

    def _one_sided_parity(self, selection: Estimate) -> dict[str, Array]:
        """Where hardly anyone is on one side, and the groups' shares of them may be far apart."""
        share, found = self.terms.pooled.value[..., 0], {}
        sides = {
            "nearly_nobody": (share, selection),
            "nearly_everybody": (1 - share, selection.opposite),
        }
        for name, (few, side) in sides.items():
            if (holds := few < HARDLY_ANY * (1 - 1e-12)).any():
                holds = holds & ~(lowest_ratio(side).low >= 1 / self.settings.rare_ratio)
                found[name] = self._standing[name] | (holds[..., None] & _IS_PARITY)
        return found

    def _judge(self, growth: Array | float) -> _Found:
        settings = self.settings
        limits = term_limits(self.terms, settings.alpha, growth)
        gap, selection = gap_limits(limits), limits.at((..., 0, slice(None)))
        ratio = lowest_ratio(good_outcome(selection, settings))
        rare = _rare_ratio_low(limits, limits, settings)
        passes = sure = self._passes(gap.high, ratio.low, rare)
        if self.blanks is not None:
            sure = passes & self._passes_whatever_the_blanks(growth)
        holds = {
            **self._standing,
            **self._one_sided_parity(selection),
            "over_tolerance": gap.low > settings.tolerance,
            "under_min_ratio": (ratio.high < settings.min_ratio)[..., None] & _IS_PARITY,
            "rare_ratio": (rare > settings.rare_ratio) & ~np.isnan(gap.value),
            "rare_difference": (rare > 1) & (gap.value <= settings.tolerance),
            "uneven_blanks": passes & ~sure,
            "too_few_rows": ~passes,
        }
        reason = np.array([*(holds[name] for name in REASONS), np.ones_like(sure)]).argmax(axis=0)
        return _Found(gap, ratio, reason)

    @cached_property
    def growth(self) -> Array:
        """By what factor the sample must grow, at the same rates, to decide an open verdict."""
        unsettled = self.verdict == "inconclusive"
        low = np.ones(unsettled.shape)
        high = low * _MOST_GROWTH
        for _ in range(_BISECTIONS if unsettled.any() else 0):
            middle = np.sqrt(low * high)
            open_still = _VERDICTS[self._judge(per_term(middle)).reason] == "inconclusive"
            low, high = np.where(open_still, middle, low), np.where(open_still, high, middle)
        return np.where(unsettled & (high < _MOST_GROWTH), high, np.nan)

    @property
    def reason(self) -> Array:
        """Null where the verdict is `within`."""
        reason: Array = _NAMES[self._found.reason]
        if (stuck := (reason == "too_few_rows") & np.isnan(self.growth)).any():
            thin = by_criterion((self.terms.size < TINY).sum(axis=-1) > 0)
            reason[stuck & ~thin] = "near_limit"
            if self.blanks is not None:
                grown = _NAMES[self._judge(_MOST_GROWTH).reason]
                reason[stuck & (grown == "uneven_blanks")] = "uneven_blanks"
        return reason


def true_verdicts(truth: Tally, settings: AuditSettings) -> Array:
    """The verdicts on a whole population's shares. A gap that is on its limit is within."""
    verdict = Verdicts(Tally(truth.known.cells * 1e14), settings).verdict
    return np.where(verdict == "inconclusive", "within", verdict)
