"""The columns that a model takes, and the DataFrame of them that its Pipeline is handed."""

from collections.abc import Mapping, Sequence
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from fairgap.config.fields import Number, Section, Share
from fairgap.data.people import Attribute, Column
from fairgap.data.scale import Scale
from fairgap.data.spelling import numeral
from fairgap.tables import Array

_TRUTHS = {"False": 0.0, "True": 1.0}


class Input(Section):
    """One column as the training rows had it. A date is a number of days since 1970."""

    kind: Literal["number", "date", "category", "group"]
    values: list[str] = Field(default_factory=list)  # of a category or a group
    also: list[str] = Field(default_factory=list)  # groups that only the test rows had
    others: Share = 0.0  # the training rows whose value is too rare to be among them
    blanks: Share = 0.0  # the training rows that have none
    scale: Scale | None = None  # of a number
    dtype: str | None = None  # pandas' type, for a Pipeline that encodes for itself
    constant: Number | str | None = None  # what such a Pipeline is handed for a dropped column

    @classmethod
    def of(cls, column: Column, most: int | None, weight: Array | None = None) -> Self:
        """With at `most` so many of a category's values, the commonest."""
        if not isinstance(column, Attribute):
            return cls(kind="number", blanks=float(np.isnan(column).mean()))
        sizes = np.bincount(column.codes, weight, len(column.groups) + 1)
        commonest = np.argsort(-sizes[:-1], kind="stable")[:most]
        kept = np.sort(commonest[sizes[commonest] > 0])
        values = [column.groups[code] for code in kept]
        if (numbers := as_numbers(values)) is not None:
            values = [values[at] for at in np.argsort(numbers)]
        others = np.delete(sizes[:-1], kept).sum() / sizes.sum()
        return cls(
            kind="category",
            values=values,
            others=float(others),
            blanks=float(sizes[-1] / sizes.sum()),
        )

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "date")

    def series(self, column: Column) -> "pd.Series":
        """Codes and truth values are numbers, as they are in the user's own DataFrame."""
        if not isinstance(column, Attribute):
            found = pd.Series(column)
        elif (numbers := as_numbers(self.values)) is None:
            found = pd.Series(np.array([*column.groups, np.nan], object)[column.codes], dtype="str")
        else:
            known, unseen = dict(zip(self.values, numbers, strict=True)), numbers.max() + 1
            each = [known.get(value, unseen) for value in column.groups]
            found = pd.Series(np.array([*each, np.nan])[column.codes])
        return found if self.dtype is None else _as_type(found, self.dtype)


def _as_type(series: "pd.Series", dtype: str) -> "pd.Series":
    """Such a Pipeline may pick its columns by their type."""
    if dtype.startswith("datetime"):
        return pd.to_datetime(series, unit="D")
    whole = series.dtype == float and (series % 1 == 0).all()
    kept = dtype in ("category", "object") or (whole and dtype.startswith(("int", "bool")))
    return series.astype(pd.api.types.pandas_dtype(dtype)) if kept else series


def as_numbers(values: Sequence[str]) -> Array | None:
    """A category's values, if they are all truth values or all different numbers."""
    if values and set(values) <= set(_TRUTHS):
        return np.array([_TRUTHS[value] for value in values])
    numbers = [float(plain) for value in values if (plain := numeral(value))]
    return np.array(numbers) if values and len(set(numbers)) == len(values) else None


def frame_of(inputs: Mapping[str, Input], columns: Mapping[str, Column]) -> pd.DataFrame:
    rows = len(next(iter(columns.values())))

    def column(name: str, own: Input) -> Column:
        if own.constant is None:
            return columns[name]
        if isinstance(own.constant, str):
            return Attribute(name, (own.constant,), np.zeros(rows, np.int8))
        return np.full(rows, own.constant)

    return pd.DataFrame({name: own.series(column(name, own)) for name, own in inputs.items()})
