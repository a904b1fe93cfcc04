"""Effective sample sizes, where rows are weighted or one person has several.

A rate p has the effective size p(1 - p) / Var(p), with the linearised variance of residuals that
are summed by person (Korn and Graubard 1998).
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from fairgap.data.ordering import numbered
from fairgap.measure.intervals import divide
from fairgap.tables import Array

# With fewer people than this behind either side of a rate, its variance is not taken on trust.
_FEW = 5


def effective_size(total: Array, events: Array, moments: Array, trusted: bool = False) -> Array:
    """`moments` are the sums over independent units of total², total x events and events².

    The size is at most Kish's (1965), total² / sum of total², unless the variance is `trusted` and
    rests on enough units.
    """
    squares, mixed, event_squares = moments
    rate = divide(events, total)
    scatter = np.maximum(event_squares - 2 * rate * mixed + rate**2 * squares, 0)
    needed = divide(scatter, (rate * (1 - rate)).round(12))
    floor = squares
    if trusted:
        behind = (
            divide(events**2, event_squares),
            divide((total - events) ** 2, squares - 2 * mixed + event_squares),
        )
        # Student's t in place of z comes to about this factor, which never takes it past Kish's.
        widened = np.clip(needed * (1 + 5 * divide(squares, total**2)), squares * 1e-12, squares)
        floor = np.where(np.minimum(*behind) >= _FEW, widened, squares)
    return np.nan_to_num(divide(total**2, np.fmax(floor, needed)))


def weighted_size(total: Array, events: Array, squares: Array, event_squares: Array) -> Array:
    """The effective size of independent rows, from the sums of their weights and squares."""
    return effective_size(total, events, np.array([squares, event_squares, event_squares]))


@dataclass(frozen=True)
class Units:
    """Sets of rows that are independent of each other, each inside one cell, in order of cell."""

    of_row: Array
    cell: Array
    cells: int
    scale: Array  # of a unit's sums, wherever they make a variance

    @classmethod
    def _of(cls, key: Array, cell: Array, cells: int) -> Self:
        """A unit for each pair of a cell and a key, which is a whole number from 0."""
        keys = int(key.max(initial=0)) + 1
        of_row, pairs = numbered(cell * np.int64(keys) + key, keys * cells)
        return cls(of_row, pairs // keys, cells, np.ones(len(pairs)))

    @classmethod
    def of_persons(cls, person: Array, cell: Array, cells: int, weight: Array | None) -> Self:
        """Each person's rows in a cell.

        A person with many rows pulls the rate towards their own, which hides their residual. As in
        the jackknife, it is scaled back up; for people of equal size the scale is 1.
        """
        found = cls._of(person, cell, cells)
        total = found.gather(weight)
        share = total / found.add(total)[found.cell]
        even = 1 / found.each[found.cell]
        found.scale[:] = np.nan_to_num(divide(1 - even, 1 - share), nan=1)
        return found

    @classmethod
    def of_like_rows(
        cls, key: Array, cell: Array, cells: int, weight: Array | None, survey: bool
    ) -> Self:
        """Independent rows with the same key, which stand together for the sake of speed."""
        found = cls._of(pd.factorize(key)[0], cell, cells)
        squares = found.gather(weight**2 if survey and weight is not None else weight)
        found.scale[:] = np.sqrt(squares) / found.gather(weight)
        return found

    def gather(self, values: Array | None) -> Array:
        """Rows' values summed by unit."""
        return np.bincount(self.of_row, values, len(self.cell))

    def add(self, values: Array) -> Array:
        """`[..., unit]` values summed by cell."""
        sums, filled = np.zeros((*values.shape[:-1], self.cells)), np.flatnonzero(self.each)
        sums[..., filled] = np.add.reduceat(values, self._starts[filled], axis=-1)
        return sums

    @cached_property
    def _starts(self) -> Array:
        return np.searchsorted(self.cell, np.arange(self.cells + 1))

    @property
    def each(self) -> Array:
        """The number of units in each cell."""
        return np.diff(self._starts)

    def products(self, sums: Array) -> Array:
        """`[cell, k, k]`: the sums of products of `[k, unit]` values."""
        parts = (sums[:, a:b] * self.scale[a:b] for a, b in pairwise(self._starts.tolist()))
        return np.array([own @ own.T for own in parts])

    def sizes(self, weight: Array | None, event: Array, trusted: bool) -> Array:
        """The effective size of each cell's rate. Callers cap it by that of the rows."""
        total = self.gather(weight)
        events = self.gather(event if weight is None else event * weight)
        moments = self.products(np.array([total, events]))[:, [0, 0, 1], [0, 1, 1]].T
        return effective_size(self.add(total), self.add(events), moments, trusted)
