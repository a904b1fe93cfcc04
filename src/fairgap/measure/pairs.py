"""Extremes over all pairs of groups, which make a gap's interval simultaneous."""

from collections.abc import Callable

import numpy as np

from fairgap.measure.intervals import Estimate, ratio_low, reciprocal
from fairgap.tables import Array

ALL_PAIRS = 8  # with more groups, only those that can be an end of the extreme pair are paired
ROWS, COLUMNS = (..., slice(None), None), (..., None, slice(None))

# A lower limit that rises with the first's rate and lower limit, and falls with the second's rate
# and upper limit. Groups are on the last axis.
LowerLimit = Callable[[Estimate, Estimate], Array]


def taken(estimate: Estimate, groups: Array) -> Estimate:
    return Estimate(*(np.take_along_axis(part, groups, -1) for part in estimate))


def highest(values: Array, count: int) -> Array:
    """The places of the greatest along the last axis, from the top down."""
    return np.argsort(-values, axis=-1, kind="stable")[..., :count]


def contenders(value: Array, reach: Array, layers: int) -> Array:
    """The groups that can be the higher one of the pair with the greatest limit.

    A group loses to any other whose rate and whose own limit, its `reach`, are both as high, unless
    that other has another part in the comparison. So a layer of such winners for each part is
    enough.
    """
    order = highest(value, value.shape[-1])
    reach = np.nan_to_num(np.take_along_axis(reach, order, -1), nan=-np.inf)
    kept = np.zeros(reach.shape, bool)
    for _ in range(layers):
        best = np.maximum.accumulate(np.where(kept, -np.inf, reach), axis=-1)
        kept |= best > np.insert(best[..., :-1], 0, -np.inf, axis=-1)
    return np.take_along_axis(order, highest(kept * 1, kept.sum(axis=-1).max(initial=1)), -1)


def _paired(limit: LowerLimit, first: Estimate, i: Array, second: Estimate, j: Array) -> Array:
    """`[..., i, j]`, where `first` and `second` are of those groups. None is paired with itself."""
    return np.where(i[ROWS] == j[COLUMNS], np.nan, limit(first.at(ROWS), second.at(COLUMNS)))


def _extreme(limit: LowerLimit, first: Estimate, second: Estimate, way: int) -> Array:
    i = j = np.arange(first.value.shape[-1])
    if len(i) > ALL_PAIRS:
        i = contenders(way * first.value, way * first.low, 2)
        j = contenders(-way * second.value, -way * second.high, 2)
        first, second = taken(first, i), taken(second, j)
    end = np.fmax if way > 0 else np.fmin
    found: Array = end.reduce(_paired(limit, first, i, second, j), (-2, -1), initial=np.nan)
    return found


def greatest(limit: LowerLimit, first: Estimate, second: Estimate) -> Array:
    """The greatest limit over the pairs of different groups; NaN if there is none."""
    return _extreme(limit, first, second, 1)


def least(limit: LowerLimit, first: Estimate, second: Estimate) -> Array:
    """The least limit over the pairs of different groups; NaN if there is none."""
    return _extreme(limit, first, second, -1)


def ratio_to_best(estimate: Estimate) -> tuple[Array, Array]:
    """Limits of each group's rate over the highest true rate, whichever group has that."""
    every = np.arange(estimate.value.shape[-1])
    possible = contenders(estimate.value, estimate.high, 2)
    low = _paired(ratio_low, estimate, every, taken(estimate, possible), possible)
    sure = contenders(estimate.value, estimate.low, 2)
    inverse = _paired(ratio_low, taken(estimate, sure), sure, estimate, every)
    high = reciprocal(np.fmax.reduce(inverse, -2))
    return np.minimum(np.fmin.reduce(low, -1), 1), np.minimum(high, 1)
