"""Writing a stored table to CSV, TSV, parquet or xlsx, with its cells as they were read."""

import csv
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from math import isfinite
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa

from fairgap.data.columnar import PARQUET
from fairgap.data.floats import as_printed
from fairgap.data.numerals import COMMA, POINT
from fairgap.data.spelling import key, written
from fairgap.data.stored import Stored, StoredColumn
from fairgap.errors import InputError, listing
from fairgap.writing import replacing

_FORMATS = (".csv", ".tsv", ".xlsx", *PARQUET)
_BLOCK_ROWS = 1 << 16
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH, _SHEET_DIGITS = 1_048_576, 16_384, 32_767, 15
_TIME_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


def require_format(path: Path) -> None:
    """Refuse a name that does not say what to write."""
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"The name of {path} must end in one of {listing(_FORMATS)}.")


def header_of(path: Path) -> list[str]:
    """The words of the header of a table that `save` could have written; none for any other."""
    import pyarrow.parquet as pq
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if path.suffix.lower() in PARQUET:
            with pq.ParquetFile(path) as file:
                return list(file.schema_arrow.names)
        if path.suffix.lower() == ".xlsx":
            with CalamineWorkbook.from_path(path) as book:
                (only,) = book.sheet_names
                sheet = book.get_sheet_by_name(only, load_merged_cells=False)
                return [*map(str, sheet.to_python(False, 1)[0])]
        with path.open(encoding="utf-8-sig") as text:
            return re.split("[,;|\t]", text.readline(1 << 22).rstrip("\n"))
    except (OSError, ValueError, IndexError, CalamineError):
        return []


def require_own(path: Path, force: bool, is_own: Callable[[], bool], command: str) -> None:
    """Refuse to replace a file that holds something other than a command's earlier output."""
    if path.is_file() and path.stat().st_size and not (force or is_own()):
        raise InputError(
            f"{path} exists, and is not as fairgap {command} writes one. Give another --out, or "
            "--force to replace it."
        )


def unused_name(name: str, taken: Collection[str]) -> str:
    """`name`, or else the first of `name_2`, `name_3`... that no column has in any spelling."""
    keys = set(map(key, taken))
    numbered = (f"{name}_{number}" for number in range(2, len(keys) + 3))
    return next(free for free in (name, *numbered) if key(free) not in keys)


def save(table: Stored, path: Path) -> list[str]:
    """Write the whole table or nothing, and say what the format made different."""
    suffix = path.suffix.lower()
    try:
        with replacing(path) as temporary:
            if suffix in PARQUET:
                return _save_parquet(table, temporary)
            if suffix == ".xlsx":
                _save_workbook(table, temporary)
            else:
                _save_delimited(table, temporary, "\t" if suffix == ".tsv" else None)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
    return []


def _values(column: StoredColumn) -> list[Any]:
    if isinstance(column, list):
        return column
    if isinstance(column.type, pa.ExtensionType):  # pandas' periods and intervals
        return [
            None if null else value
            for value, null in zip(column.to_pandas(), column.is_null().to_pylist(), strict=True)
        ]
    if column.type == pa.float32():
        column = pa.array(as_printed(np.asarray(column)), from_pandas=True)
    values: list[Any] = column.to_pylist()
    return values


def _blocks(table: Stored) -> Iterator[list[StoredColumn]]:
    for start in range(0, len(table.rows), _BLOCK_ROWS):
        yield [column[start : start + _BLOCK_ROWS] for column in table.columns]


def _has_times(column: StoredColumn) -> bool:
    """If so its midnights keep their time too."""
    if isinstance(column, list) or not pa.types.is_timestamp(column.type):
        return False
    moments = column.to_pandas().dropna().dt.tz_localize(None)
    return bool((moments != moments.dt.normalize()).any())


class _Lines:
    """The csv module quotes a bare carriage return only if its own lines end in one."""

    def __init__(self, file: TextIO, newline: str) -> None:
        self._file, self._newline = file, newline

    def write(self, line: str) -> None:
        self._file.write(line[:-2] + self._newline)


def _save_delimited(table: Stored, path: Path, separator: str | None) -> None:
    dialect = table.dialect
    mark = COMMA if dialect.marks == COMMA and dialect.separator != COMMA else POINT

    def text(value: object, timed: bool) -> str:
        if isinstance(value, float):
            return written(value).replace(POINT, mark)
        return str(value) if timed and isinstance(value, datetime) else written(value)

    def texts(column: StoredColumn, timed: bool) -> list[Any]:
        values = _values(column)
        if not isinstance(column, list) and column.type in (pa.large_string(), pa.int8()):
            return values
        return [text(value, timed) for value in values]

    # Without a byte-order mark, Excel garbles the accents that it read rightly in the input.
    encoding = "utf-8" if dialect.plain_utf8 else "utf-8-sig"
    with path.open("w", encoding=encoding, newline="") as file:
        delimiter = separator or dialect.separator
        writer = csv.writer(_Lines(file, dialect.newline), delimiter=delimiter)
        timed = [*map(_has_times, table.columns)]
        writer.writerow(table.names)
        for block in _blocks(table):
            writer.writerows(zip(*map(texts, block, timed), strict=True))


def _typed(column: StoredColumn) -> pa.Array:
    """A column of Python's values as one type: text, if it mixes several."""
    if not isinstance(column, list):
        return column
    kinds = {type(value) for value in column if value is not None}
    if len(kinds) == 1 or kinds == {int, float}:
        with suppress(OverflowError, pa.ArrowException):
            return pa.array(column)
    return pa.array([None if value is None else written(value) for value in column])


def _save_parquet(table: Stored, path: Path) -> list[str]:
    import pyarrow.parquet as pq

    names: list[str] = []
    for name in table.names:
        names.append(unused_name(name, [*table.names, *names]) if name in names else name)
    columns = [_typed(column) for column in table.columns]
    kept = table.schema or pa.schema([])
    fields = [
        kept.field(at).with_name(name) if at < len(kept) else pa.field(name, column.type)
        for at, (name, column) in enumerate(zip(names, columns, strict=True))
    ]
    with path.open("wb") as file:
        pq.write_table(pa.table(columns, schema=pa.schema(fields, kept.metadata)), file)
    renamed = [name for name in names if name not in table.names]
    return (
        [f"Parquet needs distinct names, so repeats became {listing(renamed)}."] if renamed else []
    )


def _fits_sheet(value: object) -> bool:
    """Whether a number keeps all its digits in a cell."""
    if isinstance(value, int | Decimal):
        return len(Decimal(value).as_tuple().digits) <= _SHEET_DIGITS
    return isinstance(value, float) and isfinite(value)


def _is_sheet_time(value: object) -> bool:
    """A cell has no zone, no day before March 1900, and nothing finer than a millisecond."""
    if isinstance(value, timedelta):
        return value >= timedelta() and not value % timedelta(milliseconds=1)
    if isinstance(value, datetime | time) and (value.tzinfo or value.microsecond % 1000):
        return False
    return not isinstance(value, date) or (value.year, value.month) >= (1900, 3)


def _save_workbook(table: Stored, path: Path) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    if len(table.rows) >= _SHEET_ROWS or len(table.names) > _SHEET_COLUMNS:
        raise InputError(
            f"A sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns at most. Write CSV "
            "or parquet instead."
        )
    rows = (row for block in _blocks(table) for row in zip(*map(_values, block), strict=True))
    try:
        with Workbook(path, {"constant_memory": True}) as book:
            sheet = book.add_worksheet()
            styles = {kind: book.add_format({"num_format": f}) for kind, f in _TIME_FORMATS.items()}
            for at, name in enumerate(table.names):
                sheet.write_string(0, at, name)
            for number, row in enumerate(rows, 1):
                for at, value in enumerate(row):
                    _write_cell(sheet, number, at, value, styles)
    except FileCreateError as error:
        raise error.args[0] from None


def _write_cell(sheet: Any, row: int, column: int, value: object, styles: dict[type, Any]) -> None:
    """Each type has its own call, since the general `write` would turn `=1+1` into a formula."""
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif _fits_sheet(value):
        sheet.write_number(row, column, value)
    elif _is_sheet_time(value) and (
        style := next((s for kind, s in styles.items() if isinstance(value, kind)), None)
    ):
        sheet.write_datetime(row, column, value, style)
    elif len(text := written(value)) > _CELL_LENGTH:
        raise InputError(
            f"Row {row + 1} has a text of over {_CELL_LENGTH:,} characters, which a sheet would "
            "cut short. Write CSV or parquet instead."
        )
    elif text:
        sheet.write_string(row, column, text)
