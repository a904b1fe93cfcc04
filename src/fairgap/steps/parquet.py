"""Result tables in parquet files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fairgap.tables import Array, Table
from fairgap.writing import replacing

_SELDOM_REPEATED = (pa.float64(), pa.int32())
LONG = 2**20  # rows


def write_pieces(path: Path, pieces: Iterator[pa.Table]) -> None:
    """Write a table whole or not at all."""
    piece = next(pieces)
    # Looking for repeats among millions of distinct numbers costs more than it saves.
    repeating = [field.name for field in piece.schema if field.type not in _SELDOM_REPEATED]
    # Split into their bytes, they pack in half the time and space. Some readers lack that encoding,
    # so it is kept for where it matters.
    split = [f.name for f in piece.schema if f.type == pa.float64() and len(piece) >= LONG]
    how = {"use_dictionary": repeating, "use_byte_stream_split": split, "write_statistics": False}
    with (
        replacing(path) as temporary,
        temporary.open("wb") as file,
        pq.ParquetWriter(file, piece.schema, **how) as writer,
    ):
        writer.write_table(piece)
        for piece in pieces:
            writer.write_table(piece)


def write_arrow(path: Path, table: pa.Table) -> None:
    write_pieces(path, iter([table]))


def as_arrow(column: Array, kind: pa.DataType | None = None, mask: Array | None = None) -> pa.Array:
    """With NaN as null. Arrow's own search for NaN is ten times as slow as numpy's."""
    whole = column.dtype.kind == "f" and not np.isnan(column).any()
    return pa.array(column, kind, mask, from_pandas=not whole)


def read_arrow(path: Path, columns: list[str] | None = None) -> pa.Table:
    """Read a table, or those of the named columns that it has."""
    with pq.ParquetFile(path, thrift_string_size_limit=2**31 - 1) as file:
        return file.read(columns)


def read_frame(path: Path, columns: list[str] | None = None) -> pd.DataFrame:
    """Read a table as users get it."""
    table: pd.DataFrame = read_arrow(path, columns).to_pandas()
    return table


def read_table(path: Path) -> Table:
    """Read a table as plain columns."""
    table = read_arrow(path)
    return {name: table[name].to_numpy() for name in table.column_names}
