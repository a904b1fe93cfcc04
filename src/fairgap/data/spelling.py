"""A cell's value as text, and what makes two spellings the same."""

import json
import re
import unicodedata
from collections.abc import Collection, Sequence
from datetime import datetime, time
from decimal import Decimal
from difflib import get_close_matches
from functools import lru_cache

import numpy as np

from fairgap.errors import InputError, choices, listing
from fairgap.tables import Array

# What programs and people write for a missing number, as `key` gives it.
MISSING = frozenset(
    {"na", "n/a", "n.a.", "<na>", "nan", "null", "none", "missing", "\\n", "?", "."}
    | {"-", "--", "\N{EN DASH}", "\N{EM DASH}"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
    | {"0000-00-00", "0000-00-00 00:00:00"}
)
# Of those, these may be a group's name: North America, or Native American. So may "none".
MAYBE_A_NAME = frozenset({"na", "n.a.", "n.a"})

_SUBJECT = re.compile(r"\b(age|and|data|ethnicity|gender|information|race|sex|value)\b")
_NOT_KNOWN = re.compile(
    r"unknown|unk|missing|blank|empty|(i )?(do not|don t|dont) know"
    r"|no (answer|response)( given| provided)?"
    r"|(un|not )(answered|applicable|asked|available|collected|declared|defined|disclosed|entered"
    r"|given|indicated|known|provided|recorded|reported|set|specified|stated|sure)"
)
_NOT_TOLD = re.compile(
    r"(patient |applicant )?(declined?|refused?)|invalid"
    r"|(i |i d |i would |would )?(declined?s?|refused?"
    r"|(prefer|prefers|preferred|choose|chose|wish) not|prefer|rather not"
    r"|(do not|don t|does not|did not) (wish|want)|did not)( to)?( not)? "
    r"(answer|disclose|identify|provide|report|respond|say|self identify|specify|state)( .*)?"
)
_INVISIBLE = dict.fromkeys(map(ord, "\0\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"))
# No leading zeros, which mark a code; and no comma that could be a thousands separator.
_NUMERAL = re.compile(
    r"[+-]?(0|[1-9]\d*)(\.\d*([eE][+-]?\d{1,2})?|,\d{1,2}|,\d+[eE][+-]\d\d)?", re.ASCII
)
_DIGITS = re.compile(r"(\d{1,30})", re.ASCII)


def written(value: object) -> str:
    """A value as a spreadsheet shows it: whole numbers without `.0`, dates without midnight."""
    if type(value) in (str, int):
        return str(value)
    if value is None or (isinstance(value, float | np.floating | datetime) and value != value):
        return ""  # NaN and NaT differ from themselves
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 1e22:
        return str(int(value))
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, datetime) and value.time() == time() and value.tzinfo is None:
        return value.date().isoformat()
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def tidy(value: object) -> str:
    """A value as text, with accents composed and no stray spaces."""
    return " ".join(unicodedata.normalize("NFC", written(value)).translate(_INVISIBLE).split())


@lru_cache(maxsize=1024)
def key(text: str) -> str:
    """What two spellings of one name or value have in common."""
    return tidy(text).casefold()


def loose_key(text: str) -> str:
    """The same for groups, where a letter's width and a mark at the end say nothing either."""
    return key(unicodedata.normalize("NFKC", text)).rstrip(".,;: ") or key(text)


def same(text: str) -> str:
    """What a value in a setting has in common with the cells that it means."""
    return numeral(key(text)) or numeral(loose_key(text)) or key(text)


def _phrases(text: str) -> list[str]:
    """What each part says, without its subject or a code: `9 - Race unknown / Not reported`."""
    text = re.sub(r"\bn/a\b|\bno (data|information|value)\b", "unknown", key(text))
    text = re.sub(
        r"^-?\d+ ?[-:=.] ?(?=[a-z])|(?<=[a-z]) \(\w{1,3}\)$|(?<=provided) by .*", "", text
    )
    parts = (re.findall(r"\w+", _SUBJECT.sub("", part)) for part in re.split("/| or | - ", text))
    return [" ".join(words) for words in parts if words] or [""]


@lru_cache(maxsize=1024)
def says_unknown(text: str) -> bool:
    """Whether a cell among numbers or outcomes says that its value is not known."""
    return key(text) in MISSING or all(map(_NOT_KNOWN.fullmatch, _phrases(text)))


@lru_cache(maxsize=1024)
def is_no_answer(text: str) -> bool:
    """Whether a group's name plainly says that it is not known, or was not told."""
    if key(text) in MISSING:
        return key(text) not in {"none", *MAYBE_A_NAME}
    told = (_NOT_KNOWN.fullmatch(part) or _NOT_TOLD.fullmatch(part) for part in _phrases(text))
    return all(told) or set(key(text)) <= {"?", "-"}


def require_named(
    flag: str, column: str, absent: Sequence[str], others: Collection[str], hopeless: bool
) -> str:
    """A note on named values that no row holds. A likely misspelling of another is refused."""
    for value in absent:
        coded = any(map(str.isdigit, value))
        if hopeless or (not coded and get_close_matches(key(value), [*map(key, others)], 1, 0.8)):
            raise InputError(
                f"--{flag} is {value!r}, which column {column!r} does not hold. "
                f"{choices(value, others)}"
            )
    return f"No row of {column!r} holds {listing(absent)}."


def numeral(text: str) -> str | None:
    """The shortest spelling of a plain number, such as `1` for `1.0`; None for anything else."""
    match = _NUMERAL.fullmatch(text)
    if match is None:
        return None
    return written(float(text.replace(",", "."))) if match[2] else text.removeprefix("+")


def natural_order(text: str) -> tuple[float, list[str | int], str]:
    """A sort key: numbers by value, then words in any case, with `band 2` before `band 10`."""
    value = text if _DIGITS.fullmatch(text) else numeral(text)
    parts = _DIGITS.split(text.casefold())
    pieces: list[str | int] = [int(part) if odd % 2 else part for odd, part in enumerate(parts)]
    return np.inf if value is None else float(value), pieces, text


def row_count(count: int | np.integer, kind: str = "row") -> str:
    """`1 row`, `2,000 rows`."""
    return f"{count:,} {kind}" if int(count) == 1 else f"{count:,} {kind}s"


def how_many(rows: Array, counts: Array | None, rowless: bool = False) -> str:
    """Some rows; in an aggregated table, their people too."""
    said = row_count(np.count_nonzero(rows))
    people = 0 if counts is None else counts[rows].sum()
    if rowless:
        return f"{people:,.0f} {'person' if people == 1 else 'people'}"
    return f"{people:,.0f} people in {said}" if people > np.count_nonzero(rows) else said
