"""A column's distinct values, so that text is cleaned once a value rather than once a row."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from fairgap.data.dates import date_readings, may_be_date
from fairgap.data.people import Attribute, code_type
from fairgap.data.spelling import loose_key, natural_order, numeral, says_unknown, tidy, written
from fairgap.errors import InputError, listing
from fairgap.tables import Array

_SMALL = np.iinfo(np.int16).max // 2
_SAMPLE = 4096
_FEW = 16


@dataclass(frozen=True)
class Distinct:
    """Row i holds `values[codes[i]]`; code -1 is a null. Every value occurs."""

    codes: Array
    values: "Array | pd.Index"

    def texts(self) -> list[str]:
        """The values as they were written."""
        values = self.values
        if values.dtype.kind == "f":  # tolist would widen float32 and change its digits
            return [*map(written, np.asarray(values))]
        return [*map(written, values.tolist() if values.dtype.kind in "biu" else values)]

    def rows_each(self) -> Array:
        """How many rows hold each value."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.values))


def distinct(series: "pd.Series") -> Distinct:
    """Factorise, without hashing where the values are small whole numbers already."""
    if isinstance(series.array, pd.Categorical):
        return _occurring(series.array.codes, series.array.categories)
    if series.dtype.kind in "biuf" and len(series) and (found := _small_numbers(series)):
        return found
    try:
        return Distinct(*pd.factorize(series))
    except (TypeError, NotImplementedError):
        raise InputError(
            f"Column {series.name!r} holds lists or records: each cell must be one value."
        ) from None


def _small_numbers(series: "pd.Series") -> Distinct | None:
    if not isinstance(series.dtype, np.dtype) and series.hasnans:
        return None
    numbers = series.to_numpy()
    low, high = float(numbers.min()), float(numbers.max())
    if not -_SMALL <= low <= high <= _SMALL:  # NaN fails this too
        return None
    codes = numbers.astype(np.int16)
    if numbers.dtype.kind == "f" and (codes != numbers).any():
        return None
    if low:
        codes -= int(low)
    return _occurring(codes, np.arange(int(low), int(high) + 1).astype(numbers.dtype))


def _occurring(codes: Array, values: "Array | pd.Index") -> Distinct:
    occurs = np.zeros(len(values) + 1, bool)
    # A sample shows nearly every value, and comparing for a few more is quicker than indexing.
    occurs[codes[:: len(codes) // _SAMPLE + 1]] = True
    unseen = np.flatnonzero(~occurs[:-1]).tolist()
    if len(unseen) <= _FEW:
        for code in reversed(unseen):
            occurs[code] = (codes == code).any()
            codes = codes if occurs[code] else codes - (codes > code)
        return Distinct(codes, values[occurs[:-1]] if unseen else values)
    occurs[codes] = True
    renumbered = np.cumsum(occurs, dtype=codes.dtype) - 1
    renumbered[-1] = -1
    return Distinct(renumbered.take(codes), values[occurs[:-1]])


def as_attribute(
    name: str, found: Distinct, fold: Callable[[str], str] = loose_key
) -> tuple[Attribute, list[str]]:
    """Categories in natural order, each under its commonest spelling, and notes on the merges."""
    texts = found.texts()
    names = _standard([tidy(text) for text in texts])
    spellings: dict[str, list[int]] = {}
    for code, text in enumerate(names):
        if text:
            spellings.setdefault(fold(text), []).append(code)
    members = {names[codes[0]]: codes for codes in spellings.values() if len(codes) == 1}
    merges = {}
    if len(members) < len(spellings):
        rows = found.rows_each()
        for codes in (codes for codes in spellings.values() if len(codes) > 1):
            uses: Counter[str] = Counter()
            for code in codes:
                uses[names[code]] += rows[code]
            commonest = max(sorted(uses), key=uses.__getitem__)
            members[commonest] = codes
            if others := sorted({texts[code] for code in codes} - {commonest}):
                merges[commonest] = f"{listing(others, 3)} as {commonest!r}"
    groups = _in_order(sorted(members, key=natural_order))
    recode = np.full(len(texts) + 1, len(groups), code_type(len(groups)))
    for code, group in enumerate(groups):
        recode[members[group]] = code
    unchanged = (recode[:-1] == np.arange(len(texts))).all() and found.codes.min(initial=0) >= 0
    recoded = found.codes.astype(recode.dtype, copy=False) if unchanged else recode[found.codes]
    return Attribute(name, groups, recoded), _merge_notes(name, merges)


def _in_order(groups: list[str]) -> tuple[str, ...]:
    """Dates go by time, however they are written."""
    if groups and may_be_date(groups[0]) and (readings := date_readings(pa.array(groups))):
        return tuple(groups[at] for at in np.argsort(readings[0], kind="stable"))
    return tuple(groups)


def _standard(names: list[str]) -> list[str]:
    """Numbers and truth values as a typed column gives them, so that every format agrees."""
    known = [text for text in names if text and not says_unknown(text)]
    if all(map(numeral, known)):
        return [numeral(text) or text for text in names]
    truths = {"true": "True", "false": "False"}
    if all(text.casefold() in truths for text in known):
        return [truths.get(text.casefold(), text) for text in names]
    return names


def _merge_notes(name: str, merges: dict[str, str], most: int = 5) -> list[str]:
    if not merges:
        return []
    shown = "; ".join(merges[group] for group in sorted(merges)[:most])
    rest = f"; and {len(merges) - most:,} more" if len(merges) > most else ""
    return [f"In {name!r}, spellings of one value were merged: {shown}{rest}."]
