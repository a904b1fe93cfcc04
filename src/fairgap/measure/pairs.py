"""Extremes over all pairs of groups, which make a gap's interval simultaneous."""

from collections.abc import Callable

import numpy as np

from fairgap.measure.intervals import Estimate, ratio_low, reciprocal
from fairgap.tables import Array

_BLOCK = 1 << 16


def over_pairs(
    estimate: Estimate, limit: Callable[[Estimate, Estimate], Array], other: Estimate | None = None
) -> tuple[Array, Array]:
    """For each group i: the least `limit(i, j)` and the greatest `limit(j, i)` over the others.

    The second of each pair is from `other`, if that is given. Groups are on the last axis.
    Pairs are taken in blocks, so memory is linear in the groups.
    """
    groups = estimate.value.shape[-1]
    least = np.full(estimate.value.shape, np.nan)
    greatest = least.copy()
    step = max(_BLOCK // max(least.size, 1), 1)
    second = (other or estimate).at((..., None, slice(None)))
    for start in range(0, groups, step):
        block = np.arange(start, min(start + step, groups))
        pairs = limit(estimate.at((..., block, None)), second)
        pairs[..., block - start, block] = np.nan
        least[..., block] = np.fmin.reduce(pairs, axis=-1)
        np.fmax(greatest, np.fmax.reduce(pairs, axis=-2), out=greatest)
    return least, greatest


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


def ratio_to_best(estimate: Estimate) -> tuple[Array, Array]:
    """Limits of each group's rate over the highest true rate, whichever group has that."""
    least, greatest = over_pairs(estimate, ratio_low)
    return np.minimum(least, 1), np.minimum(reciprocal(greatest), 1)
