"""A cell's value as text, and what makes two spellings the same."""

import re
import unicodedata
from datetime import datetime, time
from decimal import Decimal
from functools import lru_cache

import numpy as np

# What programs and people write for a missing number, as `key` gives it.
MISSING = frozenset(
    {"na", "n/a", "n.a.", "<na>", "nan", "null", "none", "missing", "\\n", "?", "."}
    | {"-", "--", "\N{EN DASH}", "\N{EM DASH}"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)

_INVISIBLE = dict.fromkeys(map(ord, "\0\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"))
# No leading zeros, which mark a code; and no comma that could be a thousands separator.
_NUMERAL = re.compile(r"[+-]?(0|[1-9]\d*)(\.\d*([eE][+-]?\d{1,2})?|,\d{1,2})?", re.ASCII)
_DIGITS = re.compile(r"(\d{1,30})", re.ASCII)


def written(value: object) -> str:
    """A value as a spreadsheet shows it: whole numbers without `.0`, dates without midnight."""
    if value is None or (isinstance(value, float | np.floating | datetime) and value != value):
        return ""  # NaN and NaT differ from themselves
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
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
    return f"{count:,} {kind}" + "s" * (int(count) != 1)
