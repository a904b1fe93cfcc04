"""The best rule on one combination of features, from its counts per bin."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from fairgap.pockets.axes import Spans
from fairgap.pockets.evidence import TINY, excess, score
from fairgap.pockets.sample import Sample
from fairgap.tables import Array


class Box(NamedTuple):
    """One span on each axis, and the score of its weakest condition."""

    score: float
    spans: tuple[int, ...]


def count_cube(sample: Sample, codes: Sequence[Array], shape: Sequence[int]) -> Array:
    """`[rows or errors, bin of each axis]`."""
    size = prod(shape)
    index = codes[0].astype(np.uint16 if size < 2**16 else np.intp)
    for more, bins in zip(codes[1:], shape[1:], strict=True):
        index *= bins
        index += more
    return sample.count(index, size).reshape(2, *shape)


def best_box(cube: Array, spans: Sequence[Spans], floor: float) -> Box | None:
    """Of all boxes whose every condition scores `floor` or more, the best after costs.

    A condition is scored against the box without it, and the box against everyone. Pruning is
    exact: by the Cauchy-Schwarz inequality, no span of the first axis scores above Pearson's
    chi-square over that axis's bins, given the conditions on the other axes.
    """
    reached = np.zeros((2, *(bins + 1 for bins in cube.shape[1:])))
    for axis in range(1, cube.ndim):
        cube = cube.cumsum(axis=axis)
    reached[(slice(None), *[slice(1, None)] * len(spans))] = cube
    for axis in range(len(spans), 1, -1):
        start, stop, _ = spans[axis - 1]
        upper = reached.take(stop, axis)
        upper -= reached.take(start, axis)
        reached = upper
    shape = reached.shape[2:]
    # From here on: [rows or errors, bins of the first axis so far, spans of all the others].
    reached = reached.reshape(*reached.shape[:2], -1)
    promising = (_chi_square(reached) >= floor).reshape(shape)
    parents = np.ravel_multi_index(np.nonzero(promising[(slice(-1),) * len(shape)]), shape)
    own, parents, scores = _first_conditions(reached, parents, spans[0], floor)
    if not len(own):
        return None
    start, stop, cost = (part[own] for part in spans[0])
    flat, width = reached.reshape(2, -1), reached.shape[2]

    def counts(others: Array) -> Array:
        between: Array = flat.take(stop * width + others, 1) - flat.take(start * width + others, 1)
        return between

    inside, places = counts(parents), np.unravel_index(parents, shape)
    scores = np.minimum(scores, score(*excess(inside, flat[:, -1])))
    for axis, place in enumerate(places):
        freed = parents + (shape[axis] - 1 - place) * prod(shape[axis + 1 :])
        scores = np.minimum(scores, score(*excess(inside, counts(freed))))
        cost = cost + spans[axis + 1].cost[place]
    top = int(np.where(scores >= floor, scores - cost, -np.inf).argmax())
    if scores[top] < floor:
        return None
    return Box(float(scores[top]), (int(own[top]), *(int(place[top]) for place in places)))


def _chi_square(reached: Array) -> Array:
    """Pearson's statistic over the first axis: (sum of e²/n over bins - E²/N) / p(1 - p)."""
    rows, errors = reached[:, 1:] - reached[:, :-1]
    errors *= errors
    errors /= np.maximum(rows, TINY, out=rows)
    rate = reached[1, -1] / np.maximum(reached[0, -1], TINY)
    statistic: Array = (errors.sum(axis=0) - rate * reached[1, -1]) / (rate * (1 - rate) + TINY**2)
    return statistic


def _first_conditions(
    reached: Array, parents: Array, spans: Spans, floor: float
) -> tuple[Array, Array, Array]:
    """The spans of the first axis that score `floor` in each parent: span, parent and score."""
    rows, errors = reached.take(parents, 2)
    total, wrong = rows[-1] + TINY, errors[-1]
    # Most of a deep search is spent here. So the excess and the share are summed over bins first,
    # and z² >= floor, which the score implies, sifts the spans in a few passes.
    rate = wrong / total
    scaled = (errors - rows * rate) / np.sqrt(np.abs(floor * wrong * (1 - rate)) + TINY**2)
    sums = np.array([scaled, rows / total], np.float32)
    start, stop = spans.start[:-1], spans.stop[:-1]
    between = sums.take(stop, 1)
    between -= sums.take(start, 1)
    surplus, share = between
    surplus *= np.abs(surplus)
    share *= 1 - share
    own, at = np.divmod(np.flatnonzero(surplus > share), max(len(parents), 1))
    first, last = start[own], stop[own]
    inside = np.array([part[last, at] - part[first, at] for part in (rows, errors)])
    scores = score(*excess(inside, np.array([rows[-1, at], wrong[at]])))
    keep = scores >= floor
    return own[keep], parents[at[keep]], scores[keep]
