"""Gaps between groups and their intervals, over any leading axes."""

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from fairgap.criteria import CRITERIA, PARITY
from fairgap.measure.counts import Tally
from fairgap.measure.intervals import Estimate, divide
from fairgap.measure.pairs import ratio_to_best
from fairgap.measure.rates import Rates, rates
from fairgap.measure.spreads import Critical, Limits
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


def lowest_ratio(lower: Estimate, upper: Estimate) -> Estimate:
    """The lowest group's rate over the highest's, from the limits for each end of their gap."""
    low = np.fmin.reduce(ratio_to_best(upper)[0], axis=-1, initial=np.nan)
    high = np.fmin.reduce(ratio_to_best(lower)[1], axis=-1, initial=np.nan)
    lowest, highest = (
        end.reduce(lower.value, axis=-1, initial=np.nan) for end in (np.fmin, np.fmax)
    )
    # With fewer than two rates there is no pair, and so no lower limit.
    value = divide(lowest, highest) + low * 0
    return Estimate(value, low + value * 0, high + value * 0)


def term_critical(terms: Rates, alpha: float, fitted: ArrayLike) -> Critical:
    """For each criterion's terms. `fitted` is of the leading axes."""
    return Critical.of(~np.isnan(terms.value), alpha, _SHARING, np.asarray(fitted)[..., None, None])


def gap_limits(limits: Limits) -> Estimate:
    """Each criterion's gap, from its terms' limits."""
    return Estimate(*map(by_criterion, limits.spread()))


def gaps(tally: Tally, alpha: float, fitted: ArrayLike = False) -> Estimate:
    """Each criterion's gap with its interval."""
    terms = rates(tally.known, TERMS)
    return gap_limits(Limits.of(terms.value, terms.size, term_critical(terms, alpha, fitted)))


def gap_columns(gap: Estimate) -> dict[str, Array]:
    """One column a criterion, with its limits beside it, for the wide tables."""
    return {
        criterion + suffix: part[..., index]
        for index, criterion in enumerate(CRITERIA)
        for suffix, part in zip(("", "_low", "_high"), gap, strict=True)
    }
