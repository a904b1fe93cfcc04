"""The best rule on one combination of features, from its counts per bin."""

from collections.abc import Sequence
from math import frexp, prod
from typing import NamedTuple

import numpy as np

from fairgap.pockets.axes import Spans
from fairgap.pockets.evidence import EPSILON, excess, score
from fairgap.pockets.sample import Sample
from fairgap.tables import Array

# Pruning is done in single precision, and leaves this much room for its rounding.
_SLACK = 0.99


class Box(NamedTuple):
    """One span on each axis, and the score of its weakest condition."""

    score: float
    spans: tuple[int, ...]


def count_cube(sample: Sample, codes: Sequence[Array], shape: Sequence[int]) -> Array:
    """`[rows or errors, bin of each axis]`."""
    size = prod(shape)
    index: Array = codes[0].astype(np.uint16 if size < 2**16 else np.intp)
    for more, bins in zip(codes[1:], shape[1:], strict=True):
        index *= bins
        index += more
    return sample.count(index, size).reshape(2, *shape)


def best_box(cube: Array, spans: Sequence[Spans], floor: float) -> Box | None:
    """Of all boxes whose every condition scores `floor` or more, the best after costs.

    A condition is scored against the box without it, and the box against everyone.
    """
    first, *others = spans
    shape = tuple(len(other.cost) for other in others)
    slab = _by_parent(cube, others)
    own, parents = _unpruned(slab, first, shape, floor * _SLACK)
    scores, inside = np.full(len(own), np.inf), _boxes(slab, first, own, parents)
    # The other conditions in turn, then the first and the whole box. Few boxes get that far.
    for axis in range(len(shape) + 2):
        if axis < len(shape):
            stride = prod(shape[axis + 1 :])
            freed = parents + (shape[axis] - 1 - parents // stride % shape[axis]) * stride
            around = _boxes(slab, first, own, freed)
        else:
            around = slab.take(parents if axis == len(shape) else [-1], 2).sum(axis=1, dtype=float)
        scores = np.minimum(scores, score(*excess(inside, around)))
        keep = np.flatnonzero(scores >= floor)
        if not len(keep):
            return None
        own, parents, scores, inside = own[keep], parents[keep], scores[keep], inside[:, keep]
    places = own, *np.unravel_index(parents, shape)
    cost = sum(each.cost[place] for each, place in zip(spans, places, strict=True))
    top = int((scores - cost).argmax())
    return Box(float(scores[top]), tuple(int(place[top]) for place in places))


def _boxes(slab: Array, spans: Spans, own: Array, parents: Array) -> Array:
    """`[rows or errors, box]`, for spans of the first axis within parents."""
    counts: Array = np.einsum("kbs,sb->ks", slab.take(parents, 2), spans.member.take(own, 0))
    return counts.astype(float)


def _by_parent(cube: Array, others: Sequence[Spans]) -> Array:
    """`[rows or errors, bin of the first axis, spans of all the other axes]`.

    Counts are rounded to 23 binary digits of their total, which changes no whole count under 8
    million. Every sum is then exact in single precision, in whatever order threads add it.
    """
    unit = 2.0 ** (frexp(cube[0].sum())[1] - 23)
    slab = (np.rint(cube / unit) * unit).astype(np.float32)
    *middle, last = others
    slab = slab.reshape(-1, cube.shape[-1]) @ last.member.T
    width = len(last.member)
    for spans in reversed(middle):
        slab = spans.member @ slab.reshape(-1, spans.member.shape[1], width)
        width *= len(spans.member)
    by_parent: Array = slab.reshape(*cube.shape[:2], width)
    return by_parent


def _unpruned(
    slab: Array, spans: Spans, shape: tuple[int, ...], floor: float
) -> tuple[Array, Array]:
    """The spans of the first axis, with their parents, that have z² >= `floor` in the parent.

    No other can reach the floor, as a score is at most z². Whole parents are passed over first: by
    the Cauchy-Schwarz inequality no span's z² exceeds Pearson's chi-square over the bins.
    """
    total, wrong = slab.sum(axis=1)
    rate = wrong / (total + EPSILON)
    surplus = slab[1] - slab[0] * rate
    bar = floor * rate * (1 - rate)
    promising = ((surplus * surplus / (slab[0] + EPSILON)).sum(axis=0) > bar) & (bar > 0)
    # The last span of each axis is no condition, and belongs to a shorter rule.
    for axis in range(len(shape)):
        promising.reshape(shape)[(slice(None),) * axis + (-1,)] = False
    parents = np.flatnonzero(promising)
    total, member = total[parents], spans.member[:-1]
    gain = member @ (surplus.take(parents, 1) / np.sqrt(bar[parents] * total))
    share = member @ (slab[0].take(parents, 1) / total)
    gain *= np.abs(gain)
    share *= 1 - share
    own, at = np.divmod(np.flatnonzero(gain > share), max(len(parents), 1))
    return own, parents[at]
