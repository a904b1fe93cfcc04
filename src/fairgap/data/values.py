"""Reading one column's cells as groups, numbers, dates or yes-and-no."""

import shlex
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairgap.data.binary import Hint, Sides, read_binary
from fairgap.data.columns import MAX_SPELLINGS, GivenColumns, texts_of
from fairgap.data.dates import date_readings, typed_days
from fairgap.data.distinct import Distinct, as_attribute, distinct
from fairgap.data.floats import as_printed
from fairgap.data.numerals import POINT, Reading, plain_numbers, read_numerals
from fairgap.data.people import Attribute, Column
from fairgap.data.spelling import MISSING, numeral, tidy, written
from fairgap.errors import InputError
from fairgap.limits import MAX_GROUPS
from fairgap.tables import Array

_CODE = r"^\s*0\d+\s*$"
_NUMERIC_ID = r"^\+?0*(\d+)(?:\.0*|(\.\d*[1-9])0*)?$"


class RawTable(GivenColumns):
    """Its columns, each read in the way that its role needs."""

    def categories(self, name: str) -> Attribute:
        """Text values in natural order; blanks are unknown."""
        return self._attribute(name, distinct(self.series(name)))

    def groups(self, name: str) -> Attribute:
        """Categories that are few enough to be groups of people."""

        def require_few(count: int, most: int) -> None:
            if count > most:
                raise InputError(
                    f"Column {name!r} has over {MAX_GROUPS:,} values, so it looks like an "
                    "identifier. Name a column of groups, or cut numbers into bands: "
                    f"{bands_for(name)}."
                )

        series = self.series(name)
        if len(series) > 10 * MAX_SPELLINGS:
            require_few(len(distinct(series.iloc[: 2 * MAX_SPELLINGS]).values), MAX_SPELLINGS)
        found = distinct(series)
        require_few(len(found.values), MAX_SPELLINGS)
        attribute = self._attribute(name, found)
        require_few(len(attribute.groups), MAX_GROUPS)
        return attribute

    def numbers(self, name: str) -> Array:
        """Finite floats, with NaN for blanks. They may be a read-only view of the table."""
        series = self.series(name)
        numbers = self._plain(series)
        if numbers is None:
            found = distinct(series)
            numbers = self._accepted(name, found, self._reading(found, texts_of(found)))
        return self._finite(name, numbers)

    def _days(self, name: str, found: Distinct | None = None) -> Array | None:
        series = self.series(name)
        if series.dtype.kind == "M":
            return typed_days(series)
        found = found or distinct(series)
        readings = date_readings(texts_of(found))
        if len(readings) > 1:
            differs = np.append(abs(readings[0] - readings[1]) > 0, False)[found.codes]
            problem = "the day or the month could come first. Write the dates as 2024-01-31"
            raise self.refusal(name, int(differs.argmax()), problem)
        return np.append(readings[0], np.nan)[found.codes] if readings else None

    def dates(self, name: str) -> Array:
        """Days since 1970, with NaN for blanks."""
        days = self._days(name)
        if days is None and self.series(name).notna().any():
            raise InputError(f"Column {name!r} does not hold dates that are all written one way.")
        return np.full(len(self.frame), np.nan) if days is None else days

    def feature(self, name: str) -> Column:
        """Numbers if the column holds numbers or dates, and categories otherwise.

        Truth values, codes with leading zeros and a pandas categorical of numbers are categories.
        """
        series = self.series(name)
        if series.name in self._coded:
            return self.categories(name)
        if series.dtype.kind in "iuf":
            return self.numbers(name)
        if series.dtype.kind == "M":
            self.dated.add(name)
            return typed_days(series)
        found = distinct(series)
        texts = texts_of(found)
        if (
            len(texts)
            and not numeral(texts[0].as_py())
            and (days := self._days(name, found)) is not None
        ):
            self.dated.add(name)
            return days
        worded = found.values.dtype.kind in "OU"
        if not worded or pc.any(pc.match_substring_regex(texts, _CODE)).as_py():
            return self._attribute(name, found)
        reading = self._reading(found, texts)
        if not _mostly_numbers(found, reading):
            return self._attribute(name, found)
        return self._finite(name, self._accepted(name, found, reading))

    def binary(self, name: str, sides: Sides = Sides(), hint: Hint = Hint()) -> Array:
        """Each row's side as int8: POSITIVE, NEGATIVE, UNLABELLED for blanks, or NEITHER."""
        found = distinct(self.series(name))
        if len(found.values) > MAX_GROUPS:
            raise InputError(
                f"Column {name!r} holds {len(found.values):,} different values, where a few "
                "outcomes are expected. If they are scores, give it as --score."
            )
        values, notes = read_binary(
            self._attribute(name, found), sides, hint, self.known(name), self.place
        )
        self.note(*notes)
        return values

    def spelling(self, name: str, rows: Array, several: bool) -> str | None:
        """The value in the first of these rows, as the table has it; or all their values."""
        first = int(rows.argmax())
        if not (several and rows[first]):
            return tidy(self.series(name).array[first]) if rows[first] else None
        column = self.categories(name)
        return " or ".join(column.groups[code] for code in np.unique(column.codes[rows]))

    def identifiers(self, name: str) -> Array:
        """Each row's id as text, the same whether it was read as text or as a number."""
        series = self.series(name)
        if series.dtype.kind in "iu":
            ids = pa.array(series).cast(pa.string())
        elif isinstance(series.dtype, pd.StringDtype):
            ids = _plain_ids(pa.array(series))
        else:
            found = distinct(series)
            ids = _plain_ids(texts_of(found)).take(pa.array(found.codes, mask=found.codes < 0))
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
            ids = pc.utf8_lower(_plain_ids(texts_of(found)))
            blank = pc.is_in(ids, pa.array(["", "unknown", *MISSING], ids.type))
            coded = pc.if_else(blank, None, ids).dictionary_encode().indices.fill_null(-1)
            codes = np.append(coded, -1)[found.codes]
        nobody = np.flatnonzero(codes < 0)
        if len(nobody) == len(codes):
            raise InputError(f"The id column {name!r} is empty.")
        codes[nobody] = codes.max() + 1 + np.arange(len(nobody))
        return codes.astype(np.int32) if codes.max() + 1 < len(codes) else None

    def _attribute(self, name: str, found: Distinct) -> Attribute:
        attribute, notes = as_attribute(name, found, self.fold)
        self.note(*notes)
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
        if reading.words.any():
            position = int(np.append(reading.words, False)[found.codes].argmax())
            blank = shlex.quote(f"{name}={tidy(self.series(name).iloc[position])[:60]}")
            problem = (
                f"that is not a number. Give --unknown {blank} if it means not known, or correct it"
            )
            raise self.refusal(name, position, problem)
        for problem, values in reading.doubts.items():
            if values.any():
                position = int(np.append(values, False)[found.codes].argmax())
                raise self.refusal(name, position, problem)
        self.note(*(f"In {name!r}, {note}." for note in reading.notes))
        numbers: Array = np.append(reading.numbers, np.nan)[found.codes]
        return numbers

    def _finite(self, name: str, numbers: Array) -> Array:
        if (infinite := np.isinf(numbers)).any():
            problem = "numbers must be finite. Correct it, or empty the cell"
            raise self.refusal(name, int(infinite.argmax()), problem)
        return numbers


def bands_for(name: str) -> str:
    """The setting that cuts a column into bands, as it is typed."""
    return shlex.quote(f"data.bands.{name}=[EDGE,EDGE]")


def _plain_ids(texts: pa.Array) -> pa.Array:
    """Without the spaces and zeros that a reader which takes ids for numbers would lose."""
    ids = pc.utf8_trim_whitespace(texts)
    if pc.any(pc.match_substring_regex(ids, r"^[0+]|\.")).as_py():
        return pc.replace_substring_regex(ids, _NUMERIC_ID, r"\1\2")
    return ids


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
