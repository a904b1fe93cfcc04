"""Result tables as plain columns.

A sweep builds a dozen tables in each of thousands of cells, and a DataFrame costs more to make
than most of them do to compute. So tables stay dictionaries of arrays until they are shown or
stored. NaN and None both mean null.
"""

from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Table = dict[str, Array]


def objects(values: Iterable[Any]) -> Array:
    """A column of text, lists or other Python objects."""
    return np.fromiter(values, dtype=object)


def cross(axes: Mapping[str, Sequence[Any] | Array], **values: ArrayLike | None) -> Table:
    """One row for each combination of the axes; each value broadcasts to their shape."""
    shape = tuple(len(labels) for labels in axes.values())
    table: Table = {}
    for position, (name, labels) in enumerate(axes.items()):
        column = labels if isinstance(labels, np.ndarray) else objects(labels)
        table[name] = (
            column.repeat(prod(shape[position + 1 :]))[None]
            .repeat(prod(shape[:position]), 0)
            .ravel()
        )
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
