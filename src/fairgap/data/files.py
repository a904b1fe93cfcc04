"""Reading a table from a file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from fairgap.data.headers import columns_to_read, find_columns
from fairgap.data.stored import Stored, require_room
from fairgap.data.values import Cells
from fairgap.errors import InputError

PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm")
_UNREAD = (".xls", ".xlsb", ".ods", ".json", ".jsonl", ".feather", ".pkl", ".gz", ".zip")


def read_cells(
    path: Path, names: Sequence[str], *, header: Sequence[str] = (), sheet: str | None = None
) -> Cells:
    """The named columns of a CSV, TSV, parquet or xlsx file."""
    return read_stored(path, names, header=header, sheet=sheet).cells()


def read_stored(
    path: Path,
    names: Sequence[str],
    *,
    header: Sequence[str] = (),
    sheet: str | None = None,
    whole: bool = False,
) -> Stored:
    """The named columns as the file holds them; with `whole`, the other columns too."""
    try:
        return _read(path, names, header, sheet, whole)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None


def _read(
    path: Path, names: Sequence[str], header: Sequence[str], sheet: str | None, whole: bool
) -> Stored:
    suffix = path.suffix.lower()
    if path.is_dir():
        raise InputError("This is a folder. Name one CSV, TSV, parquet or xlsx file.")
    if path.exists() and not path.is_file():
        raise InputError("This is a pipe or a device. Save the table to a file first.")
    if not path.stat().st_size:
        raise InputError("The file is empty.")
    if suffix in _UNREAD:
        raise InputError(f"{suffix} files are not read. Save it as CSV, TSV, parquet or xlsx.")
    if suffix in WORKBOOKS:
        from fairgap.data.workbooks import read_workbook

        return read_workbook(path, names, header, sheet, whole)
    if sheet is not None:
        raise InputError("Only an xlsx workbook has sheets. Leave out --sheet.")
    if suffix in PARQUET:
        if header:
            raise InputError("A parquet file names its own columns. Leave out --header.")
        return _read_parquet(path, names, whole)
    from fairgap.data.delimited import read_delimited

    return read_delimited(path, names, header, whole)


def _read_parquet(path: Path, names: Sequence[str], whole: bool) -> Stored:
    import pyarrow.parquet as pq

    with path.open("rb") as file:
        try:
            footer = pq.read_metadata(file)
            labels = footer.schema.to_arrow_schema().names
            named = list(dict.fromkeys(labels[at] for at in find_columns(names, labels)))
            read = list(dict.fromkeys(labels[at] for at in columns_to_read(names, labels)))
            require_room(footer.num_rows, len(labels if whole else read))
            # Text arrives as codes and distinct values, never as a string for each row.
            coded = [] if whole else [leaf.path for leaf in footer.schema if leaf.path in named]
            reader = pq.ParquetFile(file, metadata=footer, read_dictionary=coded)
            table = reader.read(None if whole else read)
        except (pa.ArrowException, OSError) as error:
            raise InputError(
                f"This is not a whole parquet file, and may be cut short. {error}"
            ) from None
    rows = np.arange(1, len(table) + 1, dtype=np.uint32)
    return Stored(table.column_names, table.columns, rows, schema=table.schema)
