"""Reading one column's cells as groups, numbers or yes-and-no."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairgap.data.binary import read_binary
from fairgap.data.distinct import Distinct, as_attribute, distinct
from fairgap.data.floats import as_printed
from fairgap.data.headers import find_column
from fairgap.data.numerals import POINT, Reading, plain_numbers, read_numerals
from fairgap.data.people import Attribute, Column
from fairgap.data.spelling import MISSING, tidy, written
from fairgap.errors import InputError
from fairgap.limits import MAX_GROUPS
from fairgap.tables import Array

# No merging of spellings brings this many values under the limit on groups.
_MAX_SPELLINGS = 10 * MAX_GROUPS
_CODE = r"^\s*0\d+\s*$"
_NUMERIC_ID = r"^\+?0*(\d+)(?:\.0*|(\.\d*[1-9])0*)?$"


@dataclass
class Cells:
    """A table as it was given, and the notes taken while reading its columns."""

    frame: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    rows: Array | None = None  # each row's number in its file
    marks: str = ""  # the decimal marks that the file makes likely
    whole_rows: dict[int, list[object]] = field(default_factory=dict)  # some, with every column
    _found: dict[str, "pd.Series"] = field(default_factory=dict, init=False, repr=False)

    def place(self, position: int) -> str:
        """How a message names the row at a position: as its file or its DataFrame shows it."""
        if self.rows is not None:
            return f"row {self.rows[position]}"
        return f"row {position + 1} (index {tidy(self.frame.index[position])})"

    def refusal(self, name: str, position: int, problem: str) -> InputError:
        """The error for one cell."""
        value = self.series(name).iloc[position]
        text = "" if pd.isna(value) else tidy(value)
        shown = repr(text if len(text) <= 60 else text[:57] + "...") if text else "nothing"
        return InputError(f"Column {name!r} holds {shown} in {self.place(position)}: {problem}.")

    def series(self, name: str) -> "pd.Series":
        """The column that a user means by `name`."""
        if name not in self._found:
            self._found[name] = self._look_up(name)
        return self._found[name]

    def _look_up(self, name: str) -> "pd.Series":
        labels = self.frame.columns
        if labels.nlevels == 1 and labels.is_unique and name in labels:
            return self.frame[name]
        first, *copies = positions = find_column(name, labels.tolist())
        series = self.frame.iloc[:, first]
        if not all(_same(series, self.frame.iloc[:, copy]) for copy in copies):
            raise InputError(
                f"{name!r} is ambiguous: {len(positions)} columns have that name, and their "
                "values differ. Rename all but the one that you mean."
            )
        return series

    def categories(self, name: str) -> Attribute:
        """Text values in natural order; blanks are unknown."""
        return self._attribute(name, distinct(self.series(name)))

    def groups(self, name: str) -> Attribute:
        """Categories that are few enough to be groups of people."""

        def require_few(count: int, most: int) -> None:
            if count > most:
                raise InputError(
                    f"Column {name!r} has over {MAX_GROUPS:,} values, so it looks like an "
                    "identifier. Name a column of groups, or cut numbers into bands (data.bands)."
                )

        series = self.series(name)
        if len(series) > 10 * _MAX_SPELLINGS:
            require_few(len(distinct(series.iloc[: 2 * _MAX_SPELLINGS]).values), _MAX_SPELLINGS)
        found = distinct(series)
        require_few(len(found.values), _MAX_SPELLINGS)
        attribute = self._attribute(name, found)
        require_few(len(attribute.groups), MAX_GROUPS)
        return attribute

    def numbers(self, name: str) -> Array:
        """Finite floats, with NaN for blanks. They may be a read-only view of the table."""
        series = self.series(name)
        numbers = self._plain(series)
        if numbers is None:
            found = distinct(series)
            numbers = self._accepted(name, found, self._reading(found, _texts(found)))
        return self._finite(name, numbers)

    def feature(self, name: str) -> Column:
        """Numbers if the column holds numbers, and categories otherwise.

        Truth values, codes with leading zeros and a pandas categorical of numbers are categories.
        """
        series = self.series(name)
        if series.dtype.kind in "iuf":
            return self.numbers(name)
        found = distinct(series)
        texts = _texts(found)
        worded = found.values.dtype.kind in "OU"
        if not worded or pc.any(pc.match_substring_regex(texts, _CODE)).as_py():
            return self._attribute(name, found)
        reading = self._reading(found, texts)
        if not _mostly_numbers(found, reading):
            return self._attribute(name, found)
        return self._finite(name, self._accepted(name, found, reading))

    def binary(
        self,
        name: str,
        yes: str | None,
        option: str,
        hint: str | None = None,
        label_values: Sequence[str] = (),
    ) -> Array:
        """1 for the value `yes`, 0 for the other, and 2 for blanks, as int8.

        Without `yes`, the value is `hint` if that occurs, or else the evident one. `option` is the
        setting that a message tells the user to give. `label_values` vouch for a decision column
        that holds only the label's negative value.
        """
        found = distinct(self.series(name))
        if len(found.values) > MAX_GROUPS:
            raise InputError(
                f"Column {name!r} holds {len(found.values):,} different values, and must hold "
                "two at most. If they are scores, give it as --score."
            )
        column = self._attribute(name, found)
        stated = None if yes is None else tidy(yes)
        values, notes = read_binary(column, stated, option, hint, label_values, self.place)
        self._note(notes)
        return values

    def spelling(self, name: str, rows: Array) -> str | None:
        """The value in the first of these rows, as the table has it."""
        first = int(rows.argmax())
        return tidy(self.series(name).array[first]) if rows[first] else None

    def identifiers(self, name: str) -> Array:
        """Each row's id as text, the same whether it was read as text or as a number."""
        series = self.series(name)
        if series.dtype.kind in "iu":
            ids = pa.array(series).cast(pa.string())
        elif isinstance(series.dtype, pd.StringDtype):
            ids = _plain_ids(pa.array(series))
        else:
            found = distinct(series)
            ids = _plain_ids(_texts(found)).take(pa.array(found.codes, mask=found.codes < 0))
        blank = np.asarray(pc.equal(ids, "").fill_null(True))
        if blank.any():
            raise self.refusal(name, int(blank.argmax()), "every row needs an id")
        return np.asarray(ids, object)

    def persons(self, name: str) -> Array | None:
        """A number for each row's person, or None if no id repeats. A blank id is nobody else's."""
        series = self.series(name)
        if series.dtype.kind in "iuf":
            if series.is_monotonic_increasing and series.is_unique:
                return None
            codes = pd.factorize(series)[0]
        else:
            found = distinct(series)
            ids = pc.utf8_lower(_plain_ids(_texts(found)))
            blank = pc.is_in(ids, pa.array(["", "unknown", *MISSING], ids.type))
            coded = pc.if_else(blank, None, ids).dictionary_encode().indices.fill_null(-1)
            codes = np.append(coded, -1)[found.codes]
        nobody = np.flatnonzero(codes < 0)
        if len(nobody) == len(codes):
            raise InputError(f"The id column {name!r} is empty.")
        codes[nobody] = codes.max() + 1 + np.arange(len(nobody))
        return codes.astype(np.int32) if codes.max() + 1 < len(codes) else None

    def _note(self, notes: list[str]) -> None:
        self.notes += [note for note in notes if note not in self.notes]

    def _attribute(self, name: str, found: Distinct) -> Attribute:
        attribute, notes = as_attribute(name, found)
        self._note(notes)
        return attribute

    def _plain(self, series: "pd.Series") -> Array | None:
        dtype = series.dtype
        if isinstance(dtype, pd.StringDtype):
            return plain_numbers(pa.array(series), self.marks)
        if dtype.kind not in "biuf":
            return None
        if isinstance(dtype, np.dtype):
            return as_printed(series.to_numpy())
        width = f"f{getattr(dtype, 'itemsize', 8)}" if dtype.kind == "f" else "f8"
        return as_printed(series.to_numpy(width, na_value=np.nan))

    def _reading(self, found: Distinct, texts: pa.Array) -> Reading:
        # The point of a cell that is stored as a number is not in doubt.
        typed = not isinstance(found.values.dtype, pd.StringDtype) and any(
            isinstance(value, float | Decimal) and POINT in written(value) for value in found.values
        )
        marks = POINT if typed else self.marks
        plain = plain_numbers(texts, marks)
        if plain is None:
            return read_numerals(texts, marks)
        return Reading(plain, np.zeros(len(plain), bool))

    def _accepted(self, name: str, found: Distinct, reading: Reading) -> Array:
        """Each row's number, unless some value is in doubt."""
        stray = "that is not a number. Correct it, empty the cell or delete the row"
        for problem, values in {stray: reading.words, **reading.doubts}.items():
            if values.any():
                position = int(np.append(values, False)[found.codes].argmax())
                raise self.refusal(name, position, problem)
        self._note([f"In {name!r}, {note}." for note in reading.notes])
        numbers: Array = np.append(reading.numbers, np.nan)[found.codes]
        return numbers

    def _finite(self, name: str, numbers: Array) -> Array:
        if (infinite := np.isinf(numbers)).any():
            problem = "numbers must be finite. Correct it, or empty the cell"
            raise self.refusal(name, int(infinite.argmax()), problem)
        return numbers


def _texts(found: Distinct) -> pa.Array:
    if isinstance(found.values.dtype, pd.StringDtype):
        return pa.array(found.values)
    return pa.array(found.texts(), pa.string())


def _plain_ids(texts: pa.Array) -> pa.Array:
    """Without the spaces and zeros that a reader which takes ids for numbers would lose."""
    ids = pc.utf8_trim_whitespace(texts)
    if pc.any(pc.match_substring_regex(ids, r"^[0+]|\.")).as_py():
        return pc.replace_substring_regex(ids, _NUMERIC_ID, r"\1\2")
    return ids


def _same(first: "pd.Series", second: "pd.Series") -> bool:
    if first.equals(second):
        return True
    one, other = (as_attribute("", distinct(series))[0] for series in (first, second))
    return one.groups == other.groups and np.array_equal(one.codes, other.codes)


def _mostly_numbers(found: Distinct, reading: Reading) -> bool:
    """Whether any words are strays among numbers, rather than levels such as 0, 1, 2 and `3+`."""
    numeric = ~np.isnan(reading.numbers)
    numbers, words = int(numeric.sum()), int(reading.words.sum())
    if not words:
        return numbers > 0 or not any(map(tidy, found.texts()))
    if numbers >= max(10, 4 * words):
        return True
    rows = found.rows_each()
    return bool(rows[reading.words].sum() == 1 and rows[numeric].sum() >= 4)
