"""Exact counts at every threshold, from one sort of each group's scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairgap.data.people import NEGATIVE, POSITIVE, Attribute, People
from fairgap.measure.counts import Tally, stack_tallies
from fairgap.tables import Array, Table


@dataclass(frozen=True)
class Curve:
    """`selected[label, k]` is the weight of the rows with score >= `cuts[k]`.

    `cuts` is infinity, which selects nobody, then the distinct scores in falling order.
    """

    cuts: Array
    selected: Array
    squares: Array | None = None  # the same for squared survey weights

    @property
    def total(self) -> Array:
        """The weight of each label."""
        return self.selected[:, -1]

    def position(self, thresholds: Array) -> Array:
        """The points of the curve that these thresholds reach."""
        return len(self.cuts) - 1 - np.searchsorted(self.cuts[:0:-1], thresholds)

    def __getitem__(self, points: Array) -> "Curve":
        squares = None if self.squares is None else self.squares[:, points]
        return Curve(self.cuts[points], self.selected[:, points], squares)

    def thinned(self, most: int, kept: Array) -> "Curve":
        """With about `most` evenly spaced points, and those that the `kept` thresholds reach."""
        if (size := len(self.cuts)) <= most:
            return self
        return self[np.union1d(np.r_[0 : size : size // most + 1, size - 1], self.position(kept))]

    def at(self, thresholds: Array) -> Tally:
        """`[threshold, label, decision]` counts."""
        position = self.position(thresholds)

        def cells(running: Array) -> Array:
            above = running[:, position].T
            return np.stack([running[:, -1] - above, above], axis=-1)

        return Tally(cells(self.selected), None if self.squares is None else cells(self.squares))


def group_curves(people: People, attribute: Attribute, score: Array) -> list[Curve]:
    """A curve for each group, and last for the rows whose group is unknown."""
    return _curves(people, people.cells(attribute.codes), len(attribute.groups) + 1, score)


def pooled_curve(people: People, score: Array) -> Curve:
    """One curve for everyone."""
    return _curves(people, people.label, 1, score)[0]


def _curves(people: People, cell: Array, groups: int, score: Array) -> list[Curve]:
    # A radix sort gathers the cells. Sorting values within each is much faster than an argsort.
    cell = cell.astype(np.uint8 if groups * 3 <= 256 else np.uint16, copy=False)
    order = np.argsort(cell, kind="stable")
    bounds = np.append(
        np.searchsorted(cell.take(order), np.arange(groups * 3, dtype=cell.dtype)), len(cell)
    )
    falling = score.take(order)
    np.negative(falling, out=falling)
    weight = None if people.weight is None else people.weight.take(order)
    del order
    curves = []
    for group in range(groups):
        edges = bounds[3 * group : 3 * group + 4]
        rows = slice(edges[0], edges[-1])
        own = None if weight is None else weight[rows]
        curves.append(_curve(falling[rows], edges - edges[0], own, people.survey))
    return curves


def _curve(negated: Array, edges: Array, weight: Array | None, survey: bool) -> Curve:
    """The curve of negated scores that lie label by label between `edges`."""
    if weight is None:
        for label in range(3):
            negated[edges[label] : edges[label + 1]].sort()
    # On sorted runs a stable sort is a linear merge.
    order = np.argsort(negated, kind="stable" if weight is None else None)
    cuts = np.empty(len(order) + 1)
    cuts[0] = -np.inf
    negated.take(order, out=cuts[1:], mode="clip")
    np.negative(cuts, out=cuts)
    last_of_tie = np.append(cuts[:-1] != cuts[1:], True)
    points = slice(None) if last_of_tie.all() else np.flatnonzero(last_of_tie)

    def running(amount: Array | None) -> Array:
        sums = np.zeros((3, len(cuts)))
        for label in np.flatnonzero(np.diff(edges)):
            member = (order >= edges[label]) & (order < edges[label + 1])
            sums[label, 1:] = member if amount is None else member * amount
            np.cumsum(sums[label], out=sums[label])
        return sums[:, points]

    ordered = None if weight is None else weight[order]
    squares = running(ordered**2) if survey and ordered is not None else None
    return Curve(cuts[points], running(ordered), squares)


def tally_at(curves: list[Curve], thresholds: Array) -> Tally:
    """`[threshold, group, label, decision]` counts for cut-offs that all groups share."""
    by_group = stack_tallies([curve.at(thresholds) for curve in curves])
    return by_group.changed(lambda part: part.swapaxes(0, 1))


def _points(curves: Sequence[Curve], sign: int, labelled: bool) -> Table:
    lengths = [len(curve.cuts) for curve in curves]
    names = ["threshold", "selected", *(("tp", "fp", "fn", "tn") if labelled else ())]
    values = np.empty((len(names), sum(lengths)))
    for curve, block in zip(curves, np.split(values, np.cumsum(lengths)[:-1], axis=1), strict=True):
        np.multiply(curve.cuts, sign, out=block[0])
        curve.selected.sum(axis=0, out=block[1])
        if labelled:
            for row, label in ((2, POSITIVE), (3, NEGATIVE)):
                block[row] = curve.selected[label]
                np.subtract(curve.total[label], curve.selected[label], out=block[row + 2])
    return dict(zip(names, values, strict=True))


def curve_pieces(
    curves: Mapping[tuple[str, str, str], Curve], sign: int, labelled: bool, rows: float
) -> Iterator[Table]:
    """Every point of these curves, by approach, attribute and group. A piece ends with the curve
    that takes it to that many `rows`. Names are categorical: this table is long."""
    names: list[Any] = [pd.Categorical(own) for own in zip(*curves, strict=True)]
    listed, start, size = [*curves.values()], 0, 0
    lengths = [len(curve.cuts) for curve in listed]
    for end, length in enumerate(lengths, 1):
        if (size := size + length) >= rows or end == len(listed):
            own = (column[start:end].repeat(lengths[start:end]) for column in names)
            piece = dict(zip(("approach", "attribute", "group"), own, strict=True))
            yield piece | _points(listed[start:end], sign, labelled)
            start, size = end, 0
