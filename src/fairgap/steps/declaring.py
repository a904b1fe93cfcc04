"""Declaring a result table: its keys, its typed columns and the step that computes it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.internals import create_dataframe_from_blocks

from fairgap.config.schema import Config
from fairgap.criteria import CRITERIA
from fairgap.errors import InputError, choices
from fairgap.steps.graph import Inputs, Reads, SettingNames, Step, Store
from fairgap.steps.parquet import LONG, as_arrow, read_table, write_pieces
from fairgap.tables import Array, Table, length

_CONDITION = {
    "column": pa.string(),
    "low": pa.float64(),
    "high": pa.float64(),
    "values": pa.list_(pa.string()),
    "missing": pa.bool_(),
}
# A count is of people: whole, unless weights or chance have split them.
_TYPES = {
    "text": pa.string(),
    "whole": pa.int64(),
    "count": pa.float64(),
    "number": pa.float64(),
    "flag": pa.bool_(),
    "conditions": pa.list_(pa.struct(_CONDITION)),
    "any": None,
}
_TEXT: Any = pd.StringDtype("pyarrow", np.nan)


def each_criterion(*suffixes: str) -> str:
    """The names of a wide table's columns for our criteria. A user's own need a pattern too."""
    return " ".join(name + suffix for name in CRITERIA for suffix in suffixes)


@dataclass(frozen=True)
class TableSpec:
    """`columns` has names by type. One that ends in ? is optional, and * matches any text."""

    name: str
    about: str
    keys: tuple[str, ...]
    columns: Mapping[str, str]
    swept: bool = True  # whether a sweep keeps it
    compared: bool = True  # whether golden files and `fairgap diff` cover it
    row_level: bool = False  # it says something of single people, and stays out of reports
    fitted: bool = False  # in the library, it is what makes the mitigations be fitted
    open: bool = False  # it says nothing of anyone's outcome, so nothing in it is withheld
    of_all: str = ""  # the columns that speak for every group, the withheld ones too

    @cached_property
    def _kinds(self) -> dict[str, str]:
        listed = self.columns.items()
        return {name.rstrip("?"): kind for kind, names in listed for name in names.split()}

    @cached_property
    def required(self) -> list[str]:
        """The columns that it always has, keys first."""
        names = (name for names in self.columns.values() for name in names.split())
        return list(dict.fromkeys([*self.keys, *(n for n in names if not {"?", "*"} & set(n))]))

    def declares(self, column: str) -> bool:
        return any(fnmatchcase(column, pattern) for pattern in self._kinds)

    def speaks_for_all(self, column: str) -> bool:
        return any(fnmatchcase(column, pattern) for pattern in self.of_all.split())

    def kind(self, column: str) -> str:
        """A column's type."""
        if column in self._kinds:
            return self._kinds[column]
        for pattern, kind in self._kinds.items():
            if fnmatchcase(column, pattern):
                return kind
        raise TypeError(f"The table {self.name} has a column {column!r} that it does not declare.")

    def complete(self, table: Table) -> Table:
        """The table with its counts whole. One with no rows still has its columns."""
        if not length(table):
            numeric = {"whole": int, "count": float, "number": float}
            return {n: np.empty(0, numeric.get(self.kind(n), object)) for n in self.required}
        return {n: _whole(c) if self.kind(n) == "count" else c for n, c in table.items()}

    def arrow(self, table: Table) -> pa.Table:
        """The table as it is stored, once it is seen to be as declared. NaN becomes null."""
        table = self.complete(table)
        if absent := [name for name in self.required if name not in table]:
            raise TypeError(f"The table {self.name} lacks its column {absent[0]!r}.")
        return pa.table({name: self._typed(name, column) for name, column in table.items()})

    def _typed(self, name: str, column: Array) -> pa.Array:
        kind = self.kind(name)
        as_it_is = isinstance(column, pd.Categorical) or (
            kind == "count" and column.dtype.kind == "i"
        )
        try:
            return as_arrow(column, None if as_it_is else _TYPES[kind])
        except pa.ArrowException as error:
            raise TypeError(f"{self.name}.{name} is declared as {kind}: {error}") from None

    def frame(self, table: Table) -> pd.DataFrame:
        """The table as users get it."""

        def block(name: str, column: Array) -> Any:
            if isinstance(column, pd.Categorical):
                return column
            return _text(column) if self.kind(name) == "text" else column[None]

        # The ordinary constructor's inference takes as long as a small audit's arithmetic.
        table = self.complete(table)
        blocks = [(block(*column), np.array([at])) for at, column in enumerate(table.items())]
        rows, names = pd.RangeIndex(length(table)), _header(tuple(table)).copy()
        return cast(pd.DataFrame, create_dataframe_from_blocks(blocks, rows, names))


@lru_cache
def _header(names: tuple[str, ...]) -> "pd.Index[str]":
    return pd.Index(names)


def _text(values: Array) -> Any:
    return _TEXT.__from_arrow__(pa.array(values, pa.large_string(), from_pandas=True))


def _whole(column: Array) -> Array:
    if column.dtype.kind != "f":
        return column
    # The chances of being selected and not add up to a whole number only to within rounding.
    nearest = np.rint(column)
    whole = np.abs(column - nearest) <= 1e-10 * nearest
    exact = whole.all() and nearest.max(initial=0) < 2**53
    return nearest.astype(np.int64) if exact else np.where(whole, nearest, column)


@dataclass(frozen=True, eq=False, kw_only=True)
class TableStep(Step[Table]):
    spec: TableSpec


TABLES: dict[str, TableStep] = {}

Declare = Callable[[Callable[[Config, Inputs], Table]], TableStep]


def table_named(name: str) -> TableStep:
    """The table that a user asked for."""
    if name not in TABLES:
        raise InputError(f"There is no table {name!r}. {choices(name, TABLES)}")
    return TABLES[name]


def table(
    rule: str,
    *,
    keys: str,
    columns: Mapping[str, str],
    reads: Reads,
    settings: SettingNames,
    pieces: Callable[[Config, Inputs, float], Iterator[Table]] | None = None,
    **more: Any,
) -> Declare:
    """Declare a function as the table of the same name. Its docstring goes into the manual.

    A long one is written from its `pieces`, of about so many rows, and is never held whole.
    """

    def declare(run: Callable[[Config, Inputs], Table]) -> TableStep:
        name = run.__name__
        if name in TABLES:
            raise ValueError(f"Two tables are named {name}.")
        about = " ".join((run.__doc__ or "").split())
        spec = TableSpec(name, about, tuple(keys.split()), columns, **more)

        def write(path: Path, value: Table, inputs: Inputs) -> None:
            own = [value] if pieces is None else pieces(inputs.config, inputs, LONG)
            write_pieces(path, map(spec.arrow, own))

        store = Store(rule, f"{name}.parquet", write, read_table, by_value=pieces is None)
        TABLES[name] = TableStep(name, run, reads, settings, store, spec=spec)
        return TABLES[name]

    return declare
