"""Reading a table from a file, in the format that its name says."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fairgap.data import columnar
from fairgap.data.compression import format_of, is_compressed
from fairgap.data.stored import Stored
from fairgap.data.values import RawTable
from fairgap.errors import InputError

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_READERS = {
    **dict.fromkeys(columnar.PARQUET, columnar.read_parquet),
    **dict.fromkeys((".feather", ".arrow"), columnar.read_feather),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), columnar.read_json_lines),
    ".dta": columnar.read_stata,
}
_MOST_WITH_TOTALS = 100_000
_NEVER_COMPRESSED = (*_WORKBOOKS, ".feather", ".arrow", ".tar")
_UNREAD = (
    ".xlsb",
    ".pkl",
    ".pickle",
    ".sav",
    ".sas7bdat",
    ".rds",
    ".rdata",
    ".numbers",
    ".7z",
    ".tar",
)


class Layout(NamedTuple):
    """What the user says of how a file is written."""

    header: Sequence[str] = ()
    sheet: str | None = None
    encoding: str | None = None


def read_raw(path: Path, names: Sequence[str], layout: Layout = Layout()) -> RawTable:
    """The named columns of a file, or of a folder of parquet files."""
    return read_stored(path, names, layout).raw()


def read_stored(
    path: Path, names: Sequence[str], layout: Layout = Layout(), *, whole: bool = False
) -> Stored:
    """The named columns as the file holds them; with `whole`, the other columns too."""
    try:
        return _read(path, names, layout, whole)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None


def _read(path: Path, names: Sequence[str], layout: Layout, whole: bool) -> Stored:
    suffix = format_of(path)
    typed = columnar.read_folder if path.is_dir() else _READERS.get(suffix)
    if not path.is_dir():
        if path.exists() and not path.is_file():
            raise InputError("This is a pipe or a device. Save the table to a file first.")
        if not path.stat().st_size:
            raise InputError("The file is empty.")
        zipped = path.suffix.lower() == ".zip" and suffix in columnar.PARQUET
        if zipped or (is_compressed(path) and suffix in _NEVER_COMPRESSED):
            raise InputError(f"A compressed {suffix} file is not read. Unpack it first.")
        if suffix in _UNREAD:
            raise InputError(f"{suffix} files are not read. Save it as CSV, parquet or xlsx.")
    is_workbook = typed is None and suffix in _WORKBOOKS
    if layout.sheet is not None and not is_workbook:
        raise InputError("Only a workbook has sheets. Leave out --sheet.")
    if layout.encoding is not None and (typed or is_workbook):
        raise InputError("This format has its own encoding. Leave out --encoding.")
    if typed is not None:
        if layout.header:
            raise InputError("This format names its own columns. Leave out --header.")
        table = typed(path, names, whole)
        if len(table.rows) <= _MOST_WITH_TOTALS and table.ends_in_blanks:
            # Another column may say that such a row is a total.
            table = replace(table, whole_rows=typed(path, names, True).end_rows)
        return table
    if is_workbook:
        from fairgap.data.workbooks import read_workbook

        return read_workbook(path, names, layout.header, layout.sheet, whole)
    from fairgap.data.delimited import read_delimited

    return read_delimited(path, names, layout.header, layout.encoding, whole)
