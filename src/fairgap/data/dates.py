"""Dates, which are held as days since 1970 so that they are ordered like any number."""

import re
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairgap.data.spelling import says_unknown
from fairgap.tables import Array

_EPOCH = date(1970, 1, 1)
_PART = r"(\d{1,4}|[a-z]{3,9})"
_SHAPE = re.compile(rf"{_PART}( {_PART}){{1,2}}")
# With a short year and points, it is a date and not a version only if every part has two digits.
_MARKED = re.compile(r".*(\d{4}|[/-].*[/-]|[a-z]{3}\d).*|\d\d\.\d\d\.\d\d( .*)?")
_TIME, _WEEKDAY = r"[ t:]\d{1,2}:\d\d.*$", r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_MONTHS = {"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"}
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
_FORMATS = (
    *("%Y %m %d", "%Y %m", "%m %Y", "%d %b %Y", "%d %b %y", "%b %d %Y", "%b %Y", "%Y %b %d"),
    *_DAY_FIRST,
    *_MONTH_FIRST,
)


def as_number(edge: float | str) -> float:
    """An edge from the settings: a number, or a date as ISO text."""
    return float((date.fromisoformat(edge) - _EPOCH).days) if isinstance(edge, str) else edge


def date_text(days: float) -> str:
    return (_EPOCH + timedelta(np.clip(np.floor(days), -719_162, 2_932_896))).isoformat()


def typed_days(series: "pd.Series") -> Array:
    """Of a column of timestamps, each on its own clock."""
    days = series.dt.tz_localize(None).to_numpy("datetime64[D]")
    return np.where(np.isnat(days), np.nan, days.astype(float))


def _plain(text: str) -> str:
    """`31 jan 2024` for any way to part it."""
    parts = re.findall(r"\d+|[a-z]+|[^\w ,./-]", re.sub(f"{_TIME}|{_WEEKDAY}", "", text))
    return " ".join(part[:3] if part[:3] in _MONTHS else part for part in parts)


def may_be_date(text: str) -> bool:
    text = text.strip().lower()
    return bool(_MARKED.fullmatch(text) and _SHAPE.fullmatch(_plain(text)))


def date_readings(texts: pa.Array) -> list[Array]:
    """Each way to read all of these as days, with NaN for blanks. 01/02/2024 alone has two."""
    filled = [t for t in texts[:32].to_pylist() if t and t.strip() and not says_unknown(t)]
    if not (filled and all(map(may_be_date, filled))):
        return []
    texts = pc.utf8_lower(pc.utf8_trim_whitespace(texts))
    days = pc.replace_substring_regex(texts, _TIME, "").dictionary_encode()
    written = pd.Series(days.dictionary.to_pylist(), dtype=object)
    blank = np.array([not text or says_unknown(text) for text in written])
    plain = written.map(_plain).mask(blank)
    # Wherever points part a date, the day comes first.
    pointed = "." in filled[0].split()[0]
    readings: list[Array] = []
    for form in (form for form in _FORMATS if not (pointed and form in _MONTH_FIRST)):
        found = typed_days(pd.to_datetime(plain, format=form, errors="coerce"))
        known = any(np.array_equal(found, other, equal_nan=True) for other in readings)
        if not (known or np.isnan(found[~blank]).any()):
            readings.append(found)
    return [reading[np.asarray(days.indices)] for reading in readings]
