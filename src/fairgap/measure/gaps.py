"""Gaps between groups, their intervals and their verdicts, over any leading axes."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from fairgap.config.schema import AuditSettings
from fairgap.criteria import CRITERIA, PARITY
from fairgap.data.people import POSITIVE
from fairgap.measure.counts import Counts, Tally
from fairgap.measure.intervals import Estimate, difference_low, divide, per_pair, rate_limits
from fairgap.measure.pairs import over_pairs, ratio_to_best
from fairgap.measure.rates import Rates, rates
from fairgap.tables import Array, Table, cross, objects

# A criterion has one term for each rate that it equalises. Demographic parity's comes first.
_TERMS = tuple(rate for criterion in CRITERIA.values() for rate in criterion.rates)
_WIDTHS = np.array([len(criterion.rates) for criterion in CRITERIA.values()])
_SHARING = np.repeat(_WIDTHS, _WIDTHS)[:, None]
# `[k, criterion]` is the criterion's k-th term, or its last if it has fewer.
_MEMBERS = np.cumsum(_WIDTHS) - _WIDTHS + np.minimum.outer(range(_WIDTHS.max()), _WIDTHS - 1)

_MOST_GROWTH = 4096.0
_BISECTIONS = 7
TINY = 30


class Gaps(NamedTuple):
    """Arrays of `[..., criterion]`; `ratio`, of the lowest selection rate to the top, `[...]`."""

    gap: Estimate
    ratio: Estimate
    complete: Array  # whether every group has the criterion's rates
    degenerate: Array  # [...]


def criteria_for(labelled: bool) -> tuple[str, ...]:
    """The criteria that can be measured; they lead the criterion axis."""
    return tuple(CRITERIA) if labelled else (PARITY.name,)


def spread(values: Array) -> Array:
    """Highest less lowest along the last axis, among those defined; NaN with fewer than two."""
    # Reducing over a leading axis is far faster than over a short last one.
    values = np.ascontiguousarray(np.moveaxis(values, -1, 0))
    width = np.fmax.reduce(values, initial=np.nan) - np.fmin.reduce(values, initial=np.nan)
    return np.where((~np.isnan(values)).sum(axis=0) < 2, np.nan, width)


def extremes(rate: Array) -> tuple[Array, Array]:
    """The groups (last axis) with the highest and lowest rate; -1 with fewer than two rates."""
    highest = np.nan_to_num(rate, nan=-1).argmax(axis=-1)
    # Among equal rates the lowest is taken from the far end, so the two groups differ.
    lowest = rate.shape[-1] - 1 - np.nan_to_num(rate, nan=2)[..., ::-1].argmin(axis=-1)
    compared = (~np.isnan(rate)).sum(axis=-1) > 1
    return np.where(compared, highest, -1), np.where(compared, lowest, -1)


def _by_criterion(terms: Array) -> Array:
    """The largest of a criterion's terms, and NaN if any is."""
    return reduce(np.maximum, (terms[..., members] for members in _MEMBERS))


def gap_values(tally: Tally) -> Array:
    """Each criterion's gap, without limits."""
    return _by_criterion(spread(rates(Tally(tally.known.cells), _TERMS).value))


def is_degenerate(tally: Tally) -> Array:
    """Whether the rule selects nobody or everybody, or catches no positive."""
    cells = tally.cells.sum(axis=-3)
    positives = cells[..., POSITIVE, :]
    caught_none = (positives[..., 1] == 0) & (positives[..., 0] > 0)
    one_sided = (cells.sum(axis=-2) == 0).sum(axis=-1) == 1
    degenerate: Array = one_sided | caught_none
    return degenerate


def spread_limits(estimate: Estimate) -> Estimate:
    """The largest difference between groups, with limits from those of every pair.

    If every pair's interval holds its true difference, the largest true difference lies between
    the largest lower limit and the largest upper limit.
    """
    least, greatest = over_pairs(estimate, difference_low)
    low = np.maximum(np.fmax.reduce(greatest, axis=-1, initial=np.nan), 0)
    high = np.minimum(-np.fmin.reduce(least, axis=-1, initial=np.nan), 1)
    return Estimate(spread(estimate.value), low, high)


def lowest_ratio(estimate: Estimate) -> Estimate:
    """The lowest group's rate over the highest's, with limits from those of every pair."""
    lowest, low, high = (
        np.fmin.reduce(part, axis=-1, initial=np.nan)
        for part in (estimate.value, *ratio_to_best(estimate))
    )
    highest = np.fmax.reduce(estimate.value, axis=-1, initial=np.nan)
    # With fewer than two rates there is no pair, and so no lower limit.
    value = divide(lowest, highest) + low * 0
    return Estimate(value, low + value * 0, high + value * 0)


def _gaps(terms: Rates, degenerate: Array, alpha: float, growth: Array | float = 1.0) -> Gaps:
    defined = ~np.isnan(terms.value)
    limits = rate_limits(terms.value, terms.size * growth, per_pair(alpha, defined) / _SHARING)
    gap = Estimate(*map(_by_criterion, spread_limits(limits)))
    ratio = lowest_ratio(limits.at((..., 0, slice(None))))
    return Gaps(gap, ratio, _by_criterion((~defined).sum(axis=-1)) == 0, degenerate)


def gaps(tally: Tally, alpha: float) -> Gaps:
    """Each criterion's gap, with an interval that is simultaneous over pairs of groups."""
    return _gaps(rates(tally.known, _TERMS), is_degenerate(tally.known), alpha)


def verdicts(found: Gaps, settings: AuditSettings) -> Array:
    """`within`, `exceeds`, `inconclusive`, `degenerate` or `undefined` for each criterion."""
    within = (found.gap.high <= settings.tolerance) & found.complete
    exceeds = found.gap.low > settings.tolerance
    within[..., 0] &= found.ratio.low >= settings.min_ratio
    exceeds[..., 0] |= found.ratio.high < settings.min_ratio
    verdict = np.full(within.shape, "inconclusive", object)
    verdict[within] = "within"
    verdict[exceeds] = "exceeds"
    verdict[np.isnan(found.gap.value)] = "undefined"
    verdict[found.degenerate] = "degenerate"
    return verdict


def _growth_to_settle(terms: Rates, found: Gaps, settings: AuditSettings) -> Array:
    """By what factor the sample must grow, at the same rates, for the verdict to be decided."""
    low = np.ones(found.gap.value.shape)
    high = low * _MOST_GROWTH
    for _ in range(_BISECTIONS):
        middle = np.sqrt(low * high)
        growth = np.repeat(middle, _WIDTHS, axis=-1)[..., None]
        grown = _gaps(terms, found.degenerate, settings.alpha, growth)
        open_still = verdicts(grown, settings) == "inconclusive"
        low, high = np.where(open_still, middle, low), np.where(open_still, high, middle)
    return np.where(high < _MOST_GROWTH, high, np.nan)


def _round_up(values: Array) -> Array:
    """To two significant digits."""
    unit = np.maximum(10 ** (np.floor(np.log10(np.maximum(values, 1))) - 1), 1)
    rounded: Array = np.ceil(values / unit) * unit
    return rounded


def _behind(terms: Rates, groups: tuple[str, ...], value: Array) -> dict[str, Array]:
    """The rate and the groups behind each gap, and the group that most limits its precision."""
    widths = spread(terms.value)[:, _MEMBERS]
    widest = np.where(np.isnan(value), 0, widths.argmax(axis=1))
    term = _MEMBERS[widest, np.arange(len(CRITERIA))]
    approach = np.arange(len(term))[:, None]
    rate, size = terms.value[approach, term], terms.denominator[approach, term]
    names = objects([*groups, None])
    columns = {"metric": objects(_TERMS)[term], "people": size.sum(axis=-1)}
    for side, group in zip(("highest", "lowest"), extremes(rate), strict=True):
        columns[side] = names[np.where(np.isnan(value), -1, group)]
        for suffix, values in (("rate", rate), ("people", size)):
            picked = np.take_along_axis(values, group[..., None], axis=-1)[..., 0]
            columns[f"{side}_{suffix}"] = picked + value * 0
    thinnest = terms.size[:, _MEMBERS].min(axis=1)
    columns["smallest"] = names[thinnest.argmin(axis=-1)]
    columns["smallest_size"] = thinnest.min(axis=-1)
    return columns


def gap_columns(found: Gaps) -> dict[str, Array]:
    """One column a criterion, with its limits beside it, for the wide tables."""
    return {
        criterion + suffix: part[..., index]
        for index, criterion in enumerate(CRITERIA)
        for suffix, part in zip(("", "_low", "_high"), found.gap, strict=True)
    }


def gaps_table(counts: Counts, settings: AuditSettings, truth: Tally | None = None) -> Table:
    """Every gap with its interval, verdict, the groups behind it and what would settle it."""
    known = counts.tally.known
    terms = rates(known, _TERMS)
    found = _gaps(terms, is_degenerate(known), settings.alpha)
    verdict = verdicts(found, settings)
    rows = terms.size[:, 0].sum(axis=-1, keepdims=True)
    needed = np.full(verdict.shape, np.nan)
    unsettled = verdict == "inconclusive"
    if unsettled.any():
        needed[unsettled] = _round_up(rows * _growth_to_settle(terms, found, settings))[unsettled]

    def for_parity(values: Array) -> Array:
        return np.where(np.arange(len(CRITERIA)) == 0, values[:, None], np.nan)

    columns = {
        **found.gap._asdict(),
        "tolerance": np.full(verdict.shape, settings.tolerance),
        "verdict": verdict,
        **_behind(terms, counts.groups, found.gap.value),
        "ratio": for_parity(found.ratio.value),
        "ratio_low": for_parity(found.ratio.low),
        "ratio_high": for_parity(found.ratio.high),
        "rows": np.broadcast_to(rows, verdict.shape),
        "rows_needed": needed,
    }
    if truth is not None:
        selection = rates(truth.known, _TERMS[:1]).value[:, 0]
        columns["truth"] = gap_values(truth).round(12)
        columns["ratio_truth"] = for_parity(divide(selection.min(axis=-1), selection.max(axis=-1)))
    criteria = criteria_for(counts.labelled)
    return cross(
        counts.axes(criterion=criteria),
        **{name: values[:, None, : len(criteria)] for name, values in columns.items()},
    )
