"""Each column's part in a gap, by Gelbach's (2016) decomposition, in no order of the columns.

The decision is regressed on the group and a curve in each column. A column's part is how far its
curve's mean differs between the two groups, given any columns that were allowed for first.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from fairgap.data.people import Attribute, Column
from fairgap.tables import Array

MANY_VALUES = 20  # of a category, past which each has few rows to learn from

_KNOTS, _MOST_VALUES, _CHUNK_CELLS = 8, 50, 4_000_000
_SAMPLED = 100_000
# Copies of a column share its part, and a column that is a copy of the group takes the group's.
_RIDGE, _GROUP_RIDGE = 1e-9, 1e-6


class _Curve:
    """Ramps between a number's quantiles and a flag for its blanks, or a category's indicators.

    Where it has too many values for that, each one's `means` stand in for it (Mundlak 1978).
    """

    def __init__(self, column: Column, weight: Array, means: Sequence[Array]) -> None:
        some, self._means = slice(None, None, len(weight) // _SAMPLED + 1), np.empty((0, 0))
        if not isinstance(column, Attribute):
            self._marks = quantiles(column[some], weight[some], _KNOTS)
        elif len(column.groups) <= _MOST_VALUES:
            self._marks = np.flatnonzero(np.bincount(column.codes))
        else:
            sizes = np.maximum(np.bincount(column.codes, weight), 1e-300)
            self._marks = np.empty(0)
            self._means = np.array(
                [np.bincount(column.codes, weight * own) / sizes for own in means]
            )
        self.width = max(len(self._marks), len(self._means), 1)

    def terms(self, column: Column) -> Array:
        """`[term, row]`"""
        marks = self._marks[:, None]
        if isinstance(column, Attribute):
            found: Array = (
                self._means[:, column.codes] if len(self._means) else column.codes == marks
            )
            return found
        ramps = np.clip((column - marks[:-1]) / np.diff(marks, axis=0), 0, 1)
        return np.vstack([np.nan_to_num(ramps, copy=False), np.isnan(column)])


def quantiles(column: Array, weight: Array, parts: int) -> Array:
    """The distinct edges of so many equal parts of the numbers."""
    known = ~np.isnan(column)
    if not known.any():
        return np.empty(0)
    marks = np.linspace(0, 1, parts + 1)
    return np.unique(
        np.quantile(column[known], marks, weights=weight[known], method="inverted_cdf")
    )


class Regressions:
    """The sums of products in each of some classes of rows, from which any pair's follow."""

    def __init__(
        self,
        columns: Mapping[str, Column],
        selected: Array,
        weight: Array,
        members: Sequence[Array],
    ) -> None:
        classes = np.full(len(weight), len(members))
        for at, rows in enumerate(members):
            classes[rows] = at
        means = [selected, *(classes == at for at in range(min(len(members), _KNOTS)))]
        curves = {name: _Curve(column, weight, means) for name, column in columns.items()}
        ends = np.cumsum([2, *(curve.width for curve in curves.values())])
        # The first two terms are 1 and the decision.
        self._terms = {name: np.arange(*ends[at : at + 2]) for at, name in enumerate(curves)}
        self._sums = np.zeros((len(members), ends[-1], ends[-1]))
        for sums, rows in zip(self._sums, members, strict=True):
            for part in np.array_split(rows, len(rows) * ends[-1] // _CHUNK_CELLS + 1):
                terms = np.empty((ends[-1], len(part)))
                terms[0], terms[1] = 1, selected[part]
                for name, curve in curves.items():
                    terms[self._terms[name]] = curve.terms(columns[name][part])
                terms *= np.sqrt(weight[part])
                sums += terms @ terms.T

    def raw(self, group: int, reference: int) -> float:
        own, other = (self._sums[at, 0, 1] / self._sums[at, 0, 0] for at in (group, reference))
        return float(own - other)

    def parts(
        self, group: int, reference: int, names: Sequence[str], first: Sequence[str] = ()
    ) -> Array:
        """The named columns' parts in the group's rate less the reference's, after the `first`."""
        own, both = self._sums[group], self._sums[group] + self._sums[reference]
        # Being in the group is one more term, and the last.
        sums = np.block([[both, own[0][:, None]], [own[0][None], own[:1, :1]]]) / both[0, 0]

        def regression(on: Sequence[str], targets: Array) -> tuple[Array, Array]:
            terms = np.concatenate([[0, len(both)], *(self._terms[name] for name in on)])
            ridge = np.diag([0, _GROUP_RIDGE, *[_RIDGE] * (len(terms) - 2)])
            return terms, np.linalg.solve(sums[np.ix_(terms, terms)] + ridge, targets[terms])

        terms, found = regression([*first, *names], sums[:, 1])
        line = np.zeros(len(sums))
        line[terms] = found
        # Each term's own difference between the groups, given the first columns.
        apart = regression(first, sums)[1][1]
        return np.array([line[self._terms[name]] @ apart[self._terms[name]] for name in names])


def summing_to(parts: Array, total: float) -> Array:
    """What only columns together explain is shared among them, by the size of their own parts."""
    sizes = np.abs(parts) + 1e-12
    found: Array = parts if np.isnan(total) else parts + (total - parts.sum()) * sizes / sizes.sum()
    return found
