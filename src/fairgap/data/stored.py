"""A table as its file holds it, before any cell is given a meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from fairgap.data.frames import as_series
from fairgap.data.headers import Header, filled
from fairgap.data.spelling import key, row_count
from fairgap.data.values import RawTable
from fairgap.limits import require_memory
from fairgap.tables import Array

# What an audit holds at its peak, for each row and for each cell that it reads.
_ROW_BYTES, _CELL_BYTES = 250, 16

# A workbook's column can mix types, which Arrow cannot.
StoredColumn: TypeAlias = pa.ChunkedArray | list[object]


@dataclass(frozen=True)
class Dialect:
    """How a text file was written."""

    separator: str = ","
    newline: str = "\n"
    marks: str = ""  # the decimal marks that it may use
    plain_utf8: bool = True


@dataclass(frozen=True)
class Stored:
    names: list[str]
    columns: list[StoredColumn]
    rows: Array  # each row's number, as a spreadsheet program shows it
    notes: list[str] = field(default_factory=list)
    whole_rows: dict[int, list[object]] = field(default_factory=dict)
    dialect: Dialect = Dialect()
    schema: pa.Schema | None = None  # of a parquet file

    @property
    def end_rows(self) -> dict[int, list[object]]:
        """By position, the text in the rows where a total may stand."""
        return {
            at: [own[at] if isinstance(own, list) else _text(own[at]) for own in self.columns]
            for at in end_positions(len(self.rows))
        }

    @property
    def ends_in_blanks(self) -> bool:
        return any(cell in (None, "") for row in self.end_rows.values() for cell in row)

    def raw(self, positions: Sequence[int] | None = None) -> RawTable:
        """Some columns, by default all, ready to be read."""
        positions = range(len(self.names)) if positions is None else positions
        frame = pd.DataFrame({at: _series(self.columns[at]) for at in positions}, copy=False)
        frame.columns = pd.Index([self.names[at] for at in positions])
        return RawTable(frame, list(self.notes), self.rows, self.dialect.marks, self.whole_rows)


def _text(cell: pa.Scalar) -> object:
    """Other types are not converted, since some cannot be."""
    value = cell.value if isinstance(cell, pa.DictionaryScalar) and cell.is_valid else cell
    return value.as_py() if isinstance(value, pa.StringScalar) or not cell.is_valid else True


def _series(column: StoredColumn) -> "pd.Series":
    return pd.Series(column) if isinstance(column, list) else as_series(column)


def require_room(rows: float, columns: int, reading_bytes: float = 0) -> None:
    """Refuse a table that cannot be read, or cannot be audited once read."""
    needed = rows * columns * _CELL_BYTES + max(rows * _ROW_BYTES, reading_bytes)
    require_memory(needed, f"About {rows:,.0f} rows")


def end_positions(rows: int) -> list[int]:
    """Where a total may stand: first, last, or above a few footnotes."""
    return sorted({*range(min(rows, 1)), *range(max(rows - 5, 0), rows)})


class Skipped:
    """The rows under a header that are not data: empty ones, and the header again."""

    def __init__(self, header: Header) -> None:
        self._header = header
        self._keys = [key(name) for name in filled(header.names)]
        self.empty: list[int] = []
        self.repeats: list[int] = []

    def takes(self, number: int, row: Sequence[object]) -> bool:
        """Whether this is such a row; if so it is recorded."""
        cells = [cell.casefold() for cell in filled(row)]
        if cells and cells != self._keys:
            return False
        (self.repeats if cells else self.empty).append(number)
        return True

    def notes(self, kept: Array) -> list[str]:
        """What was passed over. Empty rows after the last of the data are no part of the table."""
        counts = {
            "title row": self._header.titles,
            "empty row": int(np.count_nonzero(np.array(self.empty) < kept.max(initial=0))),
            "repeated header row": len(self.repeats),
        }
        parts = [row_count(count, kind) for kind, count in counts.items() if count]
        return [f"Passed over in the file: {', '.join(parts)}."] if parts else []
