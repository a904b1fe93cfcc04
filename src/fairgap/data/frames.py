"""Tables that are handed over in Python."""

from typing import Protocol

import pandas as pd
import pyarrow as pa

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
