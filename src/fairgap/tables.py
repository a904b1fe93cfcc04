"""Result tables as plain columns.

A sweep builds a dozen tables in each of thousands of cells, and a DataFrame costs more to make
than most of them do to compute. So tables stay dictionaries of arrays until they are shown or
stored. NaN and None both mean null.
"""

from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Table = dict[str, Array]

_TEXT: Any = pd.StringDtype("pyarrow", np.nan)

COUNT_COLUMNS = frozenset(
    {"tp", "fp", "fn", "tn", "rows", "selected", "unlabelled", "unknown", "unknown_selected"}
    | {"numerator", "denominator", "people", "errors", "parent_rows", "parent_errors"}
)


def objects(values: Iterable[Any]) -> Array:
    """A column of text, lists or other Python objects."""
    return np.fromiter(values, dtype=object)


def cross(axes: Mapping[str, Sequence[Any] | Array], **values: ArrayLike | None) -> Table:
    """One row for each combination of the axes; each value broadcasts to their shape."""
    shape = tuple(len(labels) for labels in axes.values())
    table: Table = {}
    for position, (name, labels) in enumerate(axes.items()):
        column = labels if isinstance(labels, np.ndarray) else objects(labels)
        table[name] = np.tile(column.repeat(prod(shape[position + 1 :])), prod(shape[:position]))
    for name, value in values.items():
        array = np.asarray(value, dtype=object if isinstance(value, str) else None)
        column = np.empty(shape, array.dtype)
        column[...] = array
        table[name] = column.reshape(-1)
    return table


def length(table: Table) -> int:
    """The number of rows."""
    return len(next(iter(table.values()), ()))


def stack(tables: Iterable[Table]) -> Table:
    """The rows of all the tables; a column that one of them lacks is null there."""
    parts = list(tables)
    if len(parts) == 1:
        return parts[0]
    names = dict.fromkeys(name for part in parts for name in part)
    return {
        name: np.concatenate(
            [part[name] if name in part else np.full(length(part), np.nan) for part in parts]
        )
        for name in names
    }


def where(table: Table, keep: Array) -> Table:
    """The rows that a mask or an index picks."""
    return {name: column[keep] for name, column in table.items()}


def flags(truth: Array, defined: ArrayLike) -> Array:
    """A column of True and False that is null where the question has no answer."""
    column = truth.astype(object)
    column[~np.broadcast_to(defined, truth.shape)] = None
    return column


def whole_counts(table: Table) -> Table:
    """With counts as integers, unless weights or chance have split them."""

    def shown(name: str, column: Array) -> Array:
        if name not in COUNT_COLUMNS or column.dtype.kind != "f":
            return column
        # The chances of being selected and not add up to a whole number only to within rounding.
        nearest = np.rint(column)
        whole = np.abs(column - nearest) <= 1e-10 * nearest
        exact = whole.all() and nearest.max(initial=0) < 2**53
        return nearest.astype(np.int64) if exact else np.where(whole, nearest, column)

    return {name: shown(name, column) for name, column in table.items()}


def frame(table: Table) -> pd.DataFrame:
    """The table as users get it."""

    def own(column: Array) -> Any:
        # Saying that text is text spares pandas most of the time that a small table takes.
        text = len(column) > 0 and isinstance(column[0], str)
        return (
            _TEXT.__from_arrow__(pa.array(column, pa.large_string(), from_pandas=True))
            if text
            else column.copy()
        )

    columns = {name: own(column) for name, column in whole_counts(table).items()}
    return pd.DataFrame(columns, index=pd.RangeIndex(length(table)), copy=False)
