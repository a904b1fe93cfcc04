"""Gaps between groups and their intervals, over any leading axes."""

from functools import reduce

import numpy as np

from fairgap.criteria import CRITERIA, PARITY
from fairgap.measure.counts import Tally
from fairgap.measure.intervals import Estimate, difference_low, divide, per_pair, rate_limits
from fairgap.measure.pairs import over_pairs, ratio_to_best
from fairgap.measure.rates import Rates, rates
from fairgap.tables import Array

# A criterion has one term for each rate that it equalises. Demographic parity's comes first.
TERMS = tuple(rate for criterion in CRITERIA.values() for rate in criterion.rates)
_WIDTHS = np.array([len(criterion.rates) for criterion in CRITERIA.values()])
_SHARING = np.repeat(_WIDTHS, _WIDTHS)[:, None]
# `[k, criterion]` is the criterion's k-th term, or its last if it has fewer.
MEMBERS = np.cumsum(_WIDTHS) - _WIDTHS + np.minimum.outer(range(_WIDTHS.max()), _WIDTHS - 1)

TINY = 30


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


def by_criterion(terms: Array) -> Array:
    """The largest of a criterion's terms, and NaN if any is."""
    return reduce(np.maximum, (terms[..., members] for members in MEMBERS))


def gap_values(tally: Tally) -> Array:
    """Each criterion's gap, without limits."""
    return by_criterion(spread(rates(Tally(tally.known.cells), TERMS).value))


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


def per_term(values: Array) -> Array:
    """`[..., criterion]` values, to broadcast against `[..., term, group]`."""
    return np.repeat(values, _WIDTHS, axis=-1)[..., None]


def term_limits(terms: Rates, alpha: float, growth: Array | float = 1.0) -> Estimate:
    """Limits that are simultaneous over each criterion's pairs, in a sample `growth` times this."""
    share = per_pair(alpha, ~np.isnan(terms.value)) / _SHARING
    return rate_limits(terms.value, terms.size * growth, share)


def gap_limits(limits: Estimate) -> Estimate:
    """Each criterion's gap, from its terms' limits."""
    return Estimate(*map(by_criterion, spread_limits(limits)))


def gaps(tally: Tally, alpha: float) -> Estimate:
    """Each criterion's gap, with an interval that is simultaneous over pairs of groups."""
    return gap_limits(term_limits(rates(tally.known, TERMS), alpha))


def gap_columns(gap: Estimate) -> dict[str, Array]:
    """One column a criterion, with its limits beside it, for the wide tables."""
    return {
        criterion + suffix: part[..., index]
        for index, criterion in enumerate(CRITERIA)
        for suffix, part in zip(("", "_low", "_high"), gap, strict=True)
    }
