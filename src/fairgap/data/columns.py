"""A table as it was given: finding its columns, saying what is blank, and naming a bad cell."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairgap.config.sources import ByColumn, by_column
from fairgap.data.distinct import Distinct, as_attribute, distinct
from fairgap.data.headers import find_column
from fairgap.data.spelling import key, loose_key, numeral, same, tidy, written
from fairgap.errors import InputError, listing
from fairgap.limits import MAX_GROUPS
from fairgap.tables import Array

# No merging of spellings brings this many values under the limit on groups.
MAX_SPELLINGS = 10 * MAX_GROUPS


@dataclass
class GivenColumns:
    """A table as it was given, and the notes taken while reading its columns."""

    frame: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    rows: Array | None = None  # each row's number in its file
    marks: str = ""  # the decimal marks that the file makes likely
    whole_rows: dict[int, list[object]] = field(default_factory=dict)  # some, with every column
    source_row: Array | None = None  # positions in the input, where some rows are not kept
    literal: bool = False  # whether every spelling is a group, as version 1 policies have it
    surprises: set[str] = field(default_factory=set)
    dated: set[str] = field(default_factory=set)  # the features that were read as dates
    # By the column's own label: the values that are blanks, and those that are not.
    _unknown: dict[object, list[str]] = field(default_factory=dict)
    _known: dict[object, list[str]] = field(default_factory=dict)
    _coded: list[object] = field(default_factory=list)
    _found: dict[str, "pd.Series"] = field(default_factory=dict, init=False, repr=False)

    def declare(
        self, unknown: ByColumn, known: ByColumn, grouping: Sequence[str], coded: Sequence[str] = ()
    ) -> None:
        """Take what the user says of the values. Without a column, that is of the `grouping`."""
        for stated, found in ((unknown, self._unknown), (known, self._known)):
            for name, values in by_column(stated, grouping).items():
                found.setdefault(self._look_up(name).name, []).extend(map(same, values))
                self._found.clear()
        for label, values in self._known.items():
            if both := set(values).intersection(self._unknown.get(label, ())):
                raise InputError(f"In {label!r}, {listing(both)} is given as known and as unknown.")
        self._coded += [self._look_up(name).name for name in coded]

    def known(self, name: str) -> list[str]:
        """The values that the user vouches for, as `same` gives them."""
        return self._known.get(self.series(name).name, []) if self._known else []

    def fold(self, text: str) -> str:
        """What the spellings of one group have in common."""
        return key(text) if self.literal else loose_key(text)

    def take(self, kept: Array) -> Self:
        """Some rows, under the numbers that they had."""
        whole = {
            int(kept.searchsorted(at)): row for at, row in self.whole_rows.items() if at in kept
        }
        return replace(
            self,
            frame=self.frame.iloc[kept],
            rows=None if self.rows is None else self.rows[kept],
            whole_rows=whole,
            source_row=kept if self.source_row is None else self.source_row[kept],
        )

    @property
    def labels(self) -> list[object]:
        """Those of the columns, then of the index where it has a name of its own."""
        labels = self.frame.columns.tolist()
        return [*labels, *(n for n in self.frame.index.names if n is not None and n not in labels)]

    def place(self, position: int) -> str:
        """How a message names the row at a position: as its file or its DataFrame shows it."""
        if self.rows is not None:
            return f"row {self.rows[position]}"
        number = position if self.source_row is None else self.source_row[position]
        return f"row {number + 1} (index {tidy(self.frame.index[position])})"

    def refusal(self, name: str, position: int, problem: str) -> InputError:
        """The error for one cell."""
        value = self.series(name).iloc[position]
        text = "" if pd.isna(value) else tidy(value)
        shown = repr(text if len(text) <= 60 else text[:57] + "...") if text else "nothing"
        return InputError(f"Column {name!r} holds {shown} in {self.place(position)}: {problem}.")

    def series(self, name: str) -> "pd.Series":
        """The column that a user means by `name`."""
        if name not in self._found:
            series = self._look_up(name)
            if self._unknown and (values := self._unknown.get(series.name)):
                blank = _matching(series, values)
                nullable = series.dtype.kind in "iub" and blank.any()
                series = (series.convert_dtypes() if nullable else series).mask(blank)
            self._found[name] = series
        return self._found[name]

    def has(self, name: str) -> bool:
        return key(name) in (key(written(label)) for label in self.labels)

    def matching(self, name: str, values: Sequence[str]) -> Array:
        """The rows that hold any of these values; an empty one means a blank."""
        wanted = [*map(same, values)]
        return _matching(self.series(name) if wanted == [""] else self._look_up(name), wanted)

    def spelt(self, name: str) -> tuple[str, ...]:
        """A column's values, for a message."""
        return as_attribute(name, distinct(self.series(name)))[0].groups

    def _look_up(self, name: str) -> "pd.Series":
        labels = self.frame.columns
        if labels.nlevels == 1 and labels.is_unique and name in labels:
            return self.frame[name]
        first, *copies = positions = find_column(name, self.labels)
        if first >= len(labels):
            level: Any = self.labels[first]
            return self.frame.index.get_level_values(level).to_series(self.frame.index)
        series = self.frame.iloc[:, first]
        if not all(_same(series, self.frame.iloc[:, copy]) for copy in copies):
            raise InputError(
                f"{name!r} is ambiguous: {len(positions)} columns have that name, and their "
                "values differ. Rename all but the one that you mean."
            )
        return series

    def surprise(self, note: str) -> None:
        """A note that callers in Python get as a warning."""
        self.note(note)
        self.surprises.add(note)

    def note(self, *notes: str) -> None:
        self.notes += [note for note in notes if note not in self.notes]


def _matching(series: "pd.Series", wanted: Sequence[str]) -> Array:
    if series.dtype.kind in "iuf":
        numbers = [float(value) for value in wanted if numeral(value)]
        kind = np.float32 if series.dtype == np.float32 else float
        met = series.isin(np.array(numbers, kind)) | (series.isna() & ("" in wanted))
        return met.to_numpy(bool)
    found = distinct(series)
    texts = texts_of(found)
    likely = np.ones(len(texts), bool)
    if len(texts) > MAX_SPELLINGS:
        likely = np.logical_or.reduce(
            [pc.match_substring(texts, v, ignore_case=True) for v in wanted]
        )
    hits = np.append(likely, "" in wanted)
    hits[:-1][likely] = [same(text) in wanted for text in texts.filter(likely).to_pylist()]
    return hits.take(found.codes)


def texts_of(found: Distinct) -> pa.Array:
    if isinstance(found.values.dtype, pd.StringDtype):
        return pa.array(found.values)
    return pa.array(found.texts(), pa.string())


def _same(first: "pd.Series", second: "pd.Series") -> bool:
    if first.equals(second):
        return True
    one, other = (as_attribute("", distinct(series))[0] for series in (first, second))
    return one.groups == other.groups and np.array_equal(one.codes, other.codes)
