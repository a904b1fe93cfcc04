"""Round edges that cut a numeric column into bins of about equal size."""

import numpy as np

from fairgap.tables import Array

_SAMPLED = 30_000
_CHUNK = 16_384

# Multiples of 10, 5 and 1 times a power of ten, roundest first.
_STEPS = np.array([[10.0], [5.0], [1.0]])


def roundest(low: Array, high: Array) -> tuple[Array, Array]:
    """The roundest number with low <= x < high, and its rank among the steps (0 is roundest)."""
    with np.errstate(all="ignore"):
        power = np.floor(np.log10(high - low))
        # Dividing by 10 gives the float that reads as 0.3; multiplying by 0.1 does not.
        up, down = 10 ** np.maximum(power, 0), 10 ** np.maximum(-power, 0)
        multiple = np.round(low * down / up / _STEPS) * _STEPS
        multiple += _STEPS * (multiple * up / down < low)
        numbers = np.vstack([multiple * up / down, low])
        rank = ((numbers >= low) & (numbers < high)).argmax(axis=0)
    return numbers[rank, np.arange(len(low))] + 0.0, rank


def round_edges(numbers: Array, weight: Array | None, shares: Array) -> tuple[Array, Array]:
    """One round edge between each two neighbouring quantiles, and how round each is.

    `shares` rise from 0 to 1. A column with no more values than that gets a bin for each value.
    """
    step = len(numbers) // _SAMPLED + 1
    numbers = numbers[::step]
    known = np.isfinite(numbers)
    if weight is None:
        ordered = np.sort(numbers[known])
        reached = np.arange(1.0, len(ordered) + 1)
    else:
        order = np.argsort(numbers[known], kind="stable")
        ordered, reached = numbers[known][order], weight[::step][known][order].cumsum()
    if not len(ordered):
        return np.empty(0), np.empty(0, int)
    last = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]), len(ordered) - 1)
    if len(last) > len(shares):
        at = np.searchsorted(reached[last], shares * reached[-1])
        # A value that fills a bin alone, such as zero, needs an edge right on each side of it.
        heavy = at[1:][at[1:] == at[:-1]]
        last = last[np.unique(np.concatenate([at, heavy - 1, heavy + 1]).clip(0, len(last) - 1))]
    points = ordered[last]
    return roundest(points[:-1], points[1:])


def bin_codes(numbers: Array, edges: Array) -> Array:
    """Each number's bin, with edges[bin - 1] < x <= edges[bin]; missing ones follow the last."""
    codes = np.empty(len(numbers), np.uint8)
    # Comparing a cached chunk with every edge is several times faster than a binary search.
    for start in range(0, len(numbers), _CHUNK):
        above = numbers[start : start + _CHUNK] > edges[:, None]
        np.add.reduce(above.view(np.uint8), axis=0, out=codes[start : start + _CHUNK])
    codes[np.isnan(numbers)] = len(edges) + 1
    return codes
