"""Each gap's verdict, the reason for it, and the rows that would settle it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fairgap.config.schema import AuditSettings
from fairgap.criteria import PARITY
from fairgap.measure.blanks import extreme_rates
from fairgap.measure.counts import Tally
from fairgap.measure.degeneracy import FATAL, MISTAKES, any_flaw, flaws
from fairgap.measure.gaps import FEW_PEOPLE, Terms, lowest_ratio, terms_of
from fairgap.measure.intervals import Estimate, difference_low, ratio_low
from fairgap.measure.pairs import greatest, least
from fairgap.measure.planning import MOST_GROWTH, RARE, growth
from fairgap.measure.rates import Rates, labels_are_one_sided, rates
from fairgap.measure.spreads import Critical, Limits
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
HARDLY_ANY = 0.005

_NAMES, _VERDICTS = objects([*REASONS, None]), objects([*REASONS.values(), "within"])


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
            few = Estimate(*np.where(larger.value < RARE, larger, np.nan)[:, rare])
            found[rare] = np.fmax(found[rare], greatest(limit, few, smaller.at(rare)))
    return terms_of(settings.every_criterion).by_criterion(found)


class _Found(NamedTuple):
    gap: Estimate
    ratio: Estimate
    reason: Array  # as places in REASONS


@dataclass(frozen=True)
class Verdicts:
    """Arrays of `[..., criterion]`, from the known groups' tally and their uneven blanks.

    A rule that is refitted on all rows can land apart from the folds' rules. So its own counts,
    which flatter it, may widen a limit and never narrow one.
    """

    known: Tally
    settings: AuditSettings
    blanks: Array | None = None
    fitted: Array | bool = False  # `[...]`: to the rows that judge it, even out of fold
    refit: Tally | None = None  # the saved rule's own counts, where `known` is of the folds' rules

    @cached_property
    def layout(self) -> Terms:
        return terms_of(self.settings.every_criterion)

    @cached_property
    def is_parity(self) -> Array:
        return np.array([name == PARITY.name for name in self.settings.every_criterion])

    @cached_property
    def terms(self) -> Rates:
        return rates(self.known, self.layout.rates)

    @cached_property
    def _critical(self) -> Critical:
        return self.layout.critical(self.terms, self.settings.alpha, self.fitted)

    def _limits(self, terms: Rates, times: float) -> Limits:
        return Limits.of(terms.value, terms.size * times, self._critical)

    @cached_property
    def _flaws(self) -> dict[str, Array]:
        return flaws(self.known, self.settings.alpha)

    @property
    def degenerate(self) -> Array:
        """`[...]`: whether the rule has a flaw, though a gap of it may still exceed."""
        return any_flaw(self._flaws)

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
        lowest, highest = (end.lower for end in self._extremes(1.0))
        return exceeds & (self.layout.by_criterion(greatest(difference_low, lowest, highest)) <= 0)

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
            name: holds[..., None] & (~self.is_parity | (name in FATAL))
            for name, holds in self._flaws.items()
        }
        one_sided = labels_are_one_sided(self.known.cells).any(axis=-1, keepdims=True)
        lacking = np.isnan(self.terms.value)
        undefined = self.layout.by_criterion((~lacking).sum(axis=-1) < 2)
        return standing | {
            "one_sided_labels": undefined & one_sided,
            "too_few_groups": undefined,
            "missing_rate": self.layout.by_criterion(lacking.sum(axis=-1) > 0),
            "near_limit": np.zeros_like(undefined),  # `reason` tells it from too few rows
        }

    def _passes(self, high: Array, ratio: Array, rare: Array) -> Array:
        parity = ~self.is_parity | (ratio >= self.settings.min_ratio)[..., None]
        passes: Array = (high <= self.settings.tolerance) & parity & (rare <= 1)
        return passes

    def _extremes(self, times: float) -> list[Limits]:
        assert self.blanks is not None
        return [
            self._limits(end, times)
            for end in extreme_rates(self.terms, self.layout.rates, self.blanks)
        ]

    def _passes_whatever_the_blanks(self, times: float) -> Array:
        down, up = self._extremes(times)
        lowest, highest = down.upper, up.upper
        high = -least(difference_low, lowest, highest)
        ends = [good_outcome(e.at((..., 0, slice(None))), self.settings) for e in (lowest, highest)]
        worst, best = ends[::-1] if self.settings.selected_is == "bad" else ends
        ratio = least(ratio_low, worst, best)
        rare = _rare_ratio_low(down.lower, up.lower, self.settings)
        return self._passes(self.layout.by_criterion(high), ratio, rare)

    def _one_sided_parity(self, selection: Estimate) -> dict[str, Array]:
        """Where hardly anyone is on one side, and the groups' shares of them may be far apart."""
        share, found = self.terms.pooled.value[..., 0], {}
        sides = {
            "nearly_nobody": (share, selection),
            "nearly_everybody": (1 - share, selection.opposite),
        }
        for name, (few, side) in sides.items():
            if (holds := few < HARDLY_ANY * (1 - 1e-12)).any():
                holds = holds & ~(lowest_ratio(side, side).low >= 1 / self.settings.rare_ratio)
                found[name] = self._standing[name] | (holds[..., None] & self.is_parity)
        return found

    def _measured(self, terms: Rates, times: float) -> tuple[Estimate, Estimate, Array, Estimate]:
        """The gaps, parity's ratio, the rare ratios' lower limits, and the selection rates."""
        limits = self._limits(terms, times)
        lower, selection = (own.at((..., 0, slice(None))) for own in (limits.lower, limits.upper))
        gap = self.layout.gap(limits)
        ratio = lowest_ratio(*(good_outcome(own, self.settings) for own in (lower, selection)))
        # Where no difference is shown, nor is a ratio under 1.
        ratio = ratio._replace(high=np.where(gap.low[..., 0] == 0, ratio.value * 0 + 1, ratio.high))
        return gap, ratio, _rare_ratio_low(limits.lower, limits.lower, self.settings), selection

    def _judge(self, times: float) -> _Found:
        """In a sample that many times this one, at the same rates."""
        settings = self.settings
        gap, ratio, rare, selection = self._measured(self.terms, times)
        surely_rare = rare
        if self.refit is not None:
            own = self._measured(rates(self.refit, self.layout.rates), times)
            gap, ratio = gap.widened(own[0]), ratio.widened(own[1])
            rare, surely_rare = np.fmax(rare, own[2]), np.fmin(rare, own[2])
        passes = sure = self._passes(gap.high, ratio.low, rare)
        if self.blanks is not None:
            sure = passes & self._passes_whatever_the_blanks(times)
        holds = {
            **self._standing,
            **self._one_sided_parity(selection),
            "over_tolerance": gap.low > settings.tolerance,
            "under_min_ratio": (ratio.high < settings.min_ratio)[..., None] & self.is_parity,
            "rare_ratio": (surely_rare > settings.rare_ratio) & ~np.isnan(gap.value),
            "rare_difference": (rare > 1) & (gap.value <= settings.tolerance),
            "uneven_blanks": passes & ~sure,
            "too_few_rows": ~passes,
        }
        reason = np.array([*(holds[name] for name in REASONS), np.ones_like(sure)]).argmax(axis=0)
        return _Found(gap, ratio, reason)

    @cached_property
    def _blanks_outlast(self) -> Array:
        """Where no number of rows would outweigh the blanks."""
        if self.blanks is None:
            return np.zeros(self.verdict.shape, bool)
        found: Array = _NAMES[self._judge(MOST_GROWTH).reason] == "uneven_blanks"
        return found

    def _growth(self, rate: Array) -> Array:
        """For `[case, ...]` verdicts that more rows could decide."""
        reason, terms = _NAMES[self._found.reason], self.terms
        open_still = (
            (self.verdict == "inconclusive") & (reason != "missing_rate") & ~self._blanks_outlast
        )
        found, at = np.full(open_still.shape, np.nan), open_still.any(axis=-1)
        if at.any():
            low, high = (
                (terms, terms)
                if self.blanks is None
                else extreme_rates(terms, self.layout.rates, self.blanks)
            )
            doubt = ((terms.value - low.value)[at], (high.value - terms.value)[at])
            critical = Critical(
                *(np.broadcast_to(z, self._critical.lower.shape)[at] for z in self._critical)
            )
            fitted = np.broadcast_to(self.fitted, at.shape)[at]
            found[at] = growth(rate[at], terms.size[at], doubt, critical, fitted, self.settings)
        return np.where(open_still, found, np.nan)

    @cached_property
    def growth_as_seen(self) -> Array:
        """By what factor the sample must grow for an 80% chance of a verdict, if its rates are
        true."""
        return self._growth(self.terms.value)

    @property
    def may_be_equal(self) -> Array:
        """Where no two groups are shown to differ."""
        found: Array = (self.gap.low == 0) & (_NAMES[self._found.reason] != "rare_difference")
        return found

    @cached_property
    def growth_if_equal(self) -> Array:
        """The same if all groups have everyone's rates, where the data allows that."""
        pooled = self.terms.pooled.value[..., None] + 0 * self.terms.value
        return np.where(self.may_be_equal, self._growth(pooled), np.nan)

    @property
    def reason(self) -> Array:
        """Null where the verdict is `within`."""
        reason: Array = _NAMES[self._found.reason]
        if (few := reason == "too_few_rows").any():
            thin = self.layout.by_criterion((self.terms.size < FEW_PEOPLE).sum(axis=-1) > 0)
            stuck = np.isnan(self.growth_as_seen) & np.isnan(self.growth_if_equal)
            reason[few & stuck & ~thin] = "near_limit"
            reason[few & self._blanks_outlast] = "uneven_blanks"
        return reason


def true_verdicts(truth: Tally, settings: AuditSettings) -> Array:
    """The verdicts on a whole population's shares. A gap that is on its limit is within."""
    verdict = Verdicts(Tally(truth.known.cells * 1e14), settings).verdict
    return np.where(verdict == "inconclusive", "within", verdict)
