"""Reading numbers from text: decimal commas, thousands separators, percentages, currencies."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairgap.data.spelling import MISSING, says_unknown
from fairgap.tables import Array

POINT, COMMA = ".", ","

_SAMPLE, _MOST_WORDS = 32, 100


def _pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(([{thousands}]\d\d)*[{thousands}]\d{{3}}|([{thousands}]\d{{3}})+)"
    whole = rf"(\d+|{grouped}|[1-9]\d{{0,2}}([ ']\d{{3}})+)"
    return rf"^[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?$"


_OTHER = {POINT: COMMA, COMMA: POINT}
_PATTERNS = {mark: _pattern(mark, other) for mark, other in _OTHER.items()}
_AMBIGUOUS = (
    "the mark could be a decimal or a thousands separator. Save the column without thousands "
    "separators, or with other than three decimals"
)
_DECORATIONS = {
    "\N{MINUS SIGN}": "-",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    r"^\((.*\d.*)\)$": r"-\1",
    r" ?[$€£¥₹] ?": "",
}


@dataclass(frozen=True)
class Reading:
    """Numbers, NaN where blank or unreadable, and masks of the values that need a message."""

    numbers: Array
    words: Array  # values that are no kind of number
    doubts: dict[str, Array] = field(default_factory=dict)  # why, and for which values
    notes: list[str] = field(default_factory=list)


def marks_in(texts: Iterable[str]) -> str:
    """The decimal marks that some of these cells can only be read with."""
    readers = {mark: re.compile(pattern) for mark, pattern in _PATTERNS.items()}
    fits = {tuple(m for m, reader in readers.items() if reader.match(t.strip())) for t in texts}
    return "".join(mark for mark in readers if (mark,) in fits)


def plain_numbers(texts: pa.Array, marks: str) -> Array | None:
    """The quick way, for a column of blanks and numbers with a plain decimal mark and no more."""
    shown = marks_in(texts[:_SAMPLE].drop_null().to_pylist())
    if shown == COMMA and not _mask(pc.match_substring(texts, POINT)).any():
        texts = pc.replace_substring(texts, COMMA, POINT)
    elif POINT not in (shown, marks):
        return None  # 1.234 may be a thousand and more
    try:
        return _floats(pc.if_else(pc.equal(texts, ""), None, texts))
    except pa.ArrowInvalid:
        return None


def read_numerals(texts: pa.Array, marks: str) -> Reading:
    """Read a column with one decimal mark throughout.

    `marks` holds the decimal marks that the rest of the file makes likely. It settles a column
    such as 1,234 that reads both ways.
    """
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.utf8_normalize(texts, "NFKC")
    texts = pc.utf8_lower(pc.utf8_trim_whitespace(texts))
    blank = _mask(pc.is_in(texts, pa.array(["", *MISSING], texts.type)))
    if _matching(texts, r"[^\w.,%' /+-]").any():
        for decoration, plain in _DECORATIONS.items():
            texts = pc.replace_substring_regex(texts, decoration, plain)
    percent = _mask(pc.ends_with(texts, "%"))
    texts = pc.utf8_rtrim(texts, "% ")
    fits = {mark: _matching(texts, pattern) for mark, pattern in _PATTERNS.items()}
    only = {mark: fits[mark] & ~fits[other] for mark, other in _OTHER.items()}
    mark = COMMA if only[COMMA].sum() > only[POINT].sum() else POINT
    doubts, notes = {}, []
    if not only[mark].any():
        commas, points = (fits[POINT] & _matching(texts, f"[{m}]") for m in (COMMA, POINT))
        if len(marks) > 1 or (commas.any() and not marks):
            doubts[_AMBIGUOUS] = commas | points
        elif commas.any() or (points.any() and marks != POINT):
            mark = marks or POINT
            example = texts[int((commas | points).argmax())].as_py()
            role = "the decimal mark" if mark in example else "a thousands separator"
            reads = _parsed(pa.array([example]), mark)[0].as_py()
            notes.append(f"{example} is read as {reads}, taking its mark for {role}")
    doubts[f"other rows have {mark!r} as the decimal mark. Use one throughout"] = only[_OTHER[mark]]
    digits = _parsed(pc.if_else(fits[mark], texts, None), mark)
    numbers = _floats(digits)
    if (percent := percent & fits[mark]).any():
        # Moving the point in the text keeps 70.1% equal to a threshold typed as 0.701.
        shifted = pc.replace_substring_regex(digits, r"^([^e]*)$", r"\1e-2")
        exact = np.where(_matching(digits, "e"), numbers / 100, _floats(shifted))
        numbers = np.where(percent, exact, numbers)
        doubts["other rows are percentages. Add the % sign"] = ~percent & (abs(numbers) > 1)
        notes.append("percentages are read as fractions, so 50% is 0.5")
    infinite = _matching(texts, r"^[+-]?(inf|infinity|∞)$")
    words = ~(blank | fits[POINT] | fits[COMMA] | infinite)
    few = np.flatnonzero(words)[:_MOST_WORDS]
    words[few] = [not says_unknown(text) for text in texts.take(few).to_pylist()]
    return Reading(np.where(infinite, np.inf, numbers), words, doubts, notes)


def _parsed(texts: pa.Array, mark: str) -> pa.Array:
    for separator in (_OTHER[mark], " ", "'"):
        texts = pc.replace_substring(texts, separator, "")
    return pc.replace_substring(texts, mark, POINT)


def _floats(texts: pa.Array) -> Array:
    return np.asarray(texts.cast(pa.float64()))


def _mask(truths: pa.Array) -> Array:
    return np.asarray(truths.fill_null(False))


def _matching(texts: pa.Array, pattern: str) -> Array:
    return _mask(pc.match_substring_regex(texts, pattern))
