"""Tables that are handed over in Python."""

from collections.abc import Iterator, Mapping
from typing import Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray

from fairgap.errors import InputError


class _Stream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


Frame = pd.DataFrame | _Stream


def as_frame(table: object) -> pd.DataFrame:
    """A DataFrame as it is, or any table with Arrow's stream interface as one."""
    if isinstance(table, pd.DataFrame):
        return table
    try:
        arrow = pa.RecordBatchReader.from_stream(table).read_all()
    except (TypeError, pa.ArrowException):
        raise InputError(
            f"Expected a pandas DataFrame, or a table from polars, DuckDB or pyarrow, not "
            f"{type(table).__name__}."
        ) from None
    frame = pd.DataFrame(
        {at: as_series(column) for at, column in enumerate(arrow.columns)}, copy=False
    )
    frame.columns = pd.Index(arrow.column_names)
    return frame


def as_series(column: pa.ChunkedArray) -> "pd.Series":
    """Whole numbers beside nulls stay whole, or a long id would lose digits."""
    if pa.types.is_dictionary(column.type) and pa.types.is_string_view(column.type.value_type):
        column = column.cast(pa.dictionary(pa.int32(), pa.large_string()))
    nullable = {pa.int64(): pd.Int64Dtype()} if column.null_count else {}
    series: pd.Series = column.to_pandas(types_mapper=nullable.get, date_as_object=False)
    return series


def columns_of(value: Any, stem: str) -> Iterator[tuple[str, "pd.Series"]]:
    """The one or several columns in an array, a Series, a table, a mapping or a list of arrays."""
    if hasattr(value, "toarray"):
        value = value.toarray()
    elif hasattr(value, "columns") or hasattr(value, "column_names"):
        value = dict(as_frame(value).items())
    if isinstance(value, Mapping):
        for name, own in value.items():
            ((_, series),) = columns_of(own, stem)
            yield (name if isinstance(name, str) else f"{stem}{name}"), series
    elif (
        isinstance(value, list | tuple)
        and value
        and all(hasattr(own, "shape") and own.shape for own in value)
    ):
        for at, own in enumerate(value):
            yield from columns_of(own, f"{stem}{at}" if len(value) > 1 else stem)
    elif np.ndim(value) == 1:
        name = getattr(value, "name", None)
        native = isinstance(value, pd.Series | pd.Index | ExtensionArray | list | tuple)
        yield (
            (name if isinstance(name, str) and name else stem),
            pd.Series(value if native else np.asarray(value)),
        )
    elif np.ndim(value) == 2:
        table = pd.DataFrame(value).infer_objects()
        for place, series in table.items():
            yield (f"{stem}{place}" if table.shape[1] > 1 else stem), series
    else:
        raise InputError(f"{stem} takes a column's values, one a row, not {type(value).__name__}.")


def as_features(rows: Any) -> pd.DataFrame:
    """A table, or a matrix with its columns named x0, x1 and so on."""
    listed = np.asarray(rows, object) if isinstance(rows, list | tuple) else rows
    return pd.DataFrame({name: own.array for name, own in columns_of(listed, "x")})
