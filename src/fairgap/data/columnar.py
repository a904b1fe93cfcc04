"""Reading the formats that name and type their own columns."""

import json
import os
import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fairgap.data.compression import TEXT_GROWTH, read_bytes
from fairgap.data.headers import columns_to_read, find_columns
from fairgap.data.stored import Stored, StoredColumn, require_room
from fairgap.errors import InputError, listing
from fairgap.limits import require_memory
from fairgap.provenance import files_in

PARQUET = (".parquet", ".pq")

_OBJECT_GROWTH = 10  # of a file whose cells become Python objects


@contextmanager
def _read_as(kind: str, advice: str = "and may be cut short") -> Iterator[None]:
    # pandas teaches Arrow its periods and intervals only once it has converted one.
    pa.array(pd.period_range("2000", periods=1).array)
    try:
        yield
    except (InputError, PermissionError):
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, struct.error) as error:
        raise InputError(f"This is not {kind}, {advice}. {' '.join(str(error).split())}") from None


def _opened(path: Path) -> pa.NativeFile:
    """Arrow's threads can outlive a Python file object, and then abort the process at its exit."""
    return pa.OSFile(os.fsencode(path))


def _ranged_index(schema: pa.Schema) -> dict[str, Any] | None:
    """pandas stores an index of consecutive numbers in the metadata alone."""
    for index in (schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["kind"] == "range":
            name = index["name"]
            plain = name is None and (index["start"], index["step"]) == (0, 1)
            if not (plain or name in schema.names):
                return {**index, "field": "__index_level_0__" if name is None else str(name)}
    return None


def _with_index(table: pa.Table, schemas: Sequence[pa.Schema]) -> pa.Table:
    """With such an index as a column, which pandas still reads as its index."""
    indexes = [index for index in map(_ranged_index, schemas) if index]
    values = [np.arange(index["start"], index["stop"], index["step"]) for index in indexes]
    if not indexes or sum(map(len, values)) != len(table):
        return table
    described, field = schemas[0].pandas_metadata, indexes[0]["field"]
    described["index_columns"] = [field]
    kinds = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
    described["columns"].append({"name": indexes[0]["name"], "field_name": field, **kinds})
    table = table.append_column(field, pa.chunked_array(values))
    return table.replace_schema_metadata({**schemas[0].metadata, b"pandas": json.dumps(described)})


def _wanted(schema: pa.Schema, names: Sequence[str], whole: bool, rows: int) -> list[str] | None:
    """The stored columns to read; None for all."""
    index = _ranged_index(schema)
    labels = [*schema.names, *([index["field"]] if index else [])]
    read = list(dict.fromkeys(labels[at] for at in columns_to_read(names, labels)))
    require_room(rows, len(labels if whole else read))
    return None if whole else [name for name in read if name in schema.names]


def _stored(table: pa.Table, notes: Sequence[str] = ()) -> Stored:
    rows = np.arange(1, len(table) + 1, dtype=np.uint32)
    return Stored(table.column_names, table.columns, rows, list(notes), schema=table.schema)


def read_parquet(path: Path, names: Sequence[str], whole: bool) -> Stored:
    import pyarrow.parquet as pq

    with _opened(path) as file, _read_as("a whole parquet file"):
        footer = pq.read_metadata(file)
        schema = footer.schema.to_arrow_schema().with_metadata(footer.metadata or {})
        read = _wanted(schema, names, whole, footer.num_rows)
        # Text arrives as codes and distinct values, never as a string for each row.
        coded = [leaf.path for leaf in footer.schema if leaf.path in names and not whole]
        table = pq.ParquetFile(file, metadata=footer, read_dictionary=coded).read(read)
        return _stored(_with_index(table, [schema]))


def read_folder(path: Path, names: Sequence[str], whole: bool) -> Stored:
    """Its parquet files in the order of their names. A folder `year=2024` gives a column."""
    from pyarrow.dataset import dataset, partitioning

    files = files_in(path)
    parts = [str(file) for file in files if file.suffix.lower() in (*PARQUET, "")]
    if not any(Path(part).suffix for part in parts):
        raise InputError(
            "This folder holds no parquet file. Name one file, or a folder of parquet."
        )
    layout = {"format": "parquet", "partitioning": "hive", "partition_base_dir": str(path)}
    with _read_as("a folder of whole parquet files", "or their columns disagree"):
        found = dataset(parts, **layout)
        schemas = [part.physical_schema for part in found.get_fragments()]
        schema = pa.unify_schemas(schemas, promote_options="permissive")
        # As text, so that `zip=01234` keeps its zero.
        keys = pa.schema(
            [(name, pa.string()) for name in found.schema.names if name not in schema.names]
        )
        layout["partitioning"] = partitioning(keys, flavor="hive")
        schema = pa.schema([*schema, *keys], schema.metadata)
        read = _wanted(schema, names, whole, found.count_rows())
        table = _with_index(dataset(parts, schema, **layout).to_table(read), schemas)
    others = [file.name for file in files if str(file) not in parts]
    return _stored(table, [f"Passed over in the folder: {listing(others, 5)}."] if others else [])


def _selected(table: pa.Table, names: Sequence[str], whole: bool) -> Stored:
    read = _wanted(table.schema, names, whole, len(table))
    kept = [at for at, name in enumerate(table.column_names) if read is None or name in read]
    return _stored(_with_index(table.select(kept), [table.schema]))


def read_feather(path: Path, names: Sequence[str], whole: bool) -> Stored:
    from pyarrow.feather import read_table

    require_memory(TEXT_GROWTH * path.stat().st_size, "The file")
    with _opened(path) as file, _read_as("a whole feather file"):
        return _selected(read_table(file), names, whole)


def read_json_lines(path: Path, names: Sequence[str], whole: bool) -> Stored:
    """Each value stays as it was written: a reader that infers types turns ids and times."""
    require_memory(_OBJECT_GROWTH * path.stat().st_size, "The file")
    text = read_bytes(path)
    require_memory(_OBJECT_GROWTH * len(text), "The unpacked text")
    records: dict[int, dict[str, object]] = {}
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip():
            try:
                records[number] = {**json.loads(line)}
            except (ValueError, TypeError, RecursionError):
                raise InputError(
                    f"Line {number} is not one whole JSON record. Save it with one record a line."
                ) from None
    labels = list(dict.fromkeys(chain.from_iterable(records.values())))
    find_columns(names, labels)
    kept = labels if whole else [labels[at] for at in columns_to_read(names, labels)]
    columns: list[StoredColumn] = [
        [record.get(label) for record in records.values()] for label in kept
    ]
    return Stored(kept, columns, np.array(list(records)))


def read_stata(path: Path, names: Sequence[str], whole: bool) -> Stored:
    """Coded values come as their labels."""
    require_memory(_OBJECT_GROWTH * path.stat().st_size, "The file")
    with (
        _read_as("a whole Stata file"),
        pd.read_stata(BytesIO(data := read_bytes(path)), iterator=True) as reader,
    ):
        labels = list(reader.variable_labels())
        find_columns(names, labels)
        kept = labels if whole else [labels[at] for at in columns_to_read(names, labels)]
        try:
            frame = pd.read_stata(BytesIO(data), columns=kept)
        except ValueError as error:
            if shared := re.search(r"Value labels for column (\S+) are not unique", str(error)):
                raise InputError(
                    f"Two values of {shared[1]!r} share a label. Give each its own, or save it as "
                    "CSV."
                ) from None
            raise
    require_room(len(frame), len(kept))
    return Stored(kept, [_column(frame[label]) for label in kept], np.arange(1, len(frame) + 1))


def _column(series: "pd.Series") -> StoredColumn:
    """Where only some codes have labels, text and numbers are mixed."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return [None if pd.isna(value) else value for value in series.tolist()]
    return pa.chunked_array([pa.array(series, from_pandas=True)])
