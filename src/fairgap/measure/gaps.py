"""Gaps between groups and their intervals, over any leading axes."""

from collections.abc import Mapping
from functools import cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fairgap.criteria import PARITY, Criterion
from fairgap.measure.counts import Tally
from fairgap.measure.intervals import Estimate, divide, ratio_low, reciprocal
from fairgap.measure.pairs import greatest, least
from fairgap.measure.rates import Rates, rates
from fairgap.measure.spreads import Critical, Limits
from fairgap.tables import Array

FEW_PEOPLE = 30

Criteria = Mapping[str, Criterion]


class Terms(NamedTuple):
    """A criterion has one term for each rate that it equalises."""

    rates: tuple[str, ...]
    members: Array  # `[k, criterion]`: its k-th term, or its last if it has fewer
    sharing: Array  # `[term, 1]`: how many terms its criterion has

    def by_criterion(self, terms: Array) -> Array:
        """The largest of a criterion's terms, and NaN if any is."""
        return reduce(np.maximum, (terms[..., members] for members in self.members))

    def critical(self, terms: Rates, alpha: float, fitted: ArrayLike) -> Critical:
        """`fitted` is of the leading axes."""
        defined = ~np.isnan(terms.value)
        return Critical.of(defined, alpha, self.sharing, np.asarray(fitted)[..., None, None])

    def gap(self, limits: Limits) -> Estimate:
        """Each criterion's gap, from its terms' limits."""
        return Estimate(*map(self.by_criterion, limits.spread()))


def terms_of(criteria: Criteria) -> Terms:
    return _terms_of(tuple([criterion.rates for criterion in criteria.values()]))


@cache
def _terms_of(each: tuple[tuple[str, ...], ...]) -> Terms:
    widths = np.array([*map(len, each)])
    members = np.cumsum(widths) - widths + np.minimum.outer(range(widths.max()), widths - 1)
    return Terms(sum(each, ()), members, np.repeat(widths, widths)[:, None])


def measurable(criteria: Criteria, labelled: bool) -> tuple[str, ...]:
    """Their names. Demographic parity, which needs no label, comes first."""
    return tuple(criteria) if labelled else (PARITY.name,)


def spread(values: Array) -> Array:
    """Highest less lowest along the last axis, among those defined; NaN with fewer than two."""
    highest, lowest = (end.reduce(values, axis=-1, initial=np.nan) for end in (np.fmax, np.fmin))
    return np.where((~np.isnan(values)).sum(axis=-1) < 2, np.nan, highest - lowest)


def extremes(rate: Array) -> tuple[Array, Array]:
    """The groups (last axis) with the highest and lowest rate; -1 with fewer than two rates."""
    highest = np.nan_to_num(rate, nan=-1).argmax(axis=-1)
    # Among equal rates the lowest is taken from the far end, so the two groups differ.
    lowest = rate.shape[-1] - 1 - np.nan_to_num(rate, nan=2)[..., ::-1].argmin(axis=-1)
    compared = (~np.isnan(rate)).sum(axis=-1) > 1
    return np.where(compared, highest, -1), np.where(compared, lowest, -1)


def gap_values(tally: Tally, criteria: Criteria) -> Array:
    """Each criterion's gap, without limits."""
    terms = terms_of(criteria)
    return terms.by_criterion(spread(rates(Tally(tally.known.cells), terms.rates).value))


def gap_value(tally: Tally, criterion: Criterion) -> Array:
    return gap_values(tally, {criterion.name: criterion})[..., 0]


def lowest_ratio(lower: Estimate, upper: Estimate) -> Estimate:
    """The lowest group's rate over the highest's, from the limits for each end of their gap."""
    low = np.minimum(least(ratio_low, upper, upper), 1)
    high = np.minimum(reciprocal(greatest(ratio_low, lower, lower)), 1)
    lowest, highest = (
        end.reduce(lower.value, axis=-1, initial=np.nan) for end in (np.fmin, np.fmax)
    )
    # With fewer than two rates there is no pair, and so no lower limit.
    value = divide(lowest, highest) + low * 0
    return Estimate(value, low + value * 0, high + value * 0)


def gaps(tally: Tally, criteria: Criteria, alpha: float, fitted: ArrayLike = False) -> Estimate:
    """Each criterion's gap with its interval."""
    terms = terms_of(criteria)
    found = rates(tally.known, terms.rates)
    return terms.gap(Limits.of(found.value, found.size, terms.critical(found, alpha, fitted)))


def gap_columns(gap: Estimate, criteria: Criteria) -> dict[str, Array]:
    """One column a criterion, with its limits beside it, for the wide tables."""
    return {
        criterion + suffix: part[..., index]
        for index, criterion in enumerate(criteria)
        for suffix, part in zip(("", "_low", "_high"), gap, strict=True)
    }
