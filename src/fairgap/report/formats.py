"""Numbers and users' text as they are shown. A null is never shown as a number."""

import unicodedata
from collections.abc import Callable, Iterable
from math import isinf
from typing import Any

from fairgap.assess.content import missing

NULL = "n/a"

Format = Callable[[Any], str]

# Some scripts cannot be spelt without the zero-width joiners.
_JOINERS = "\u200c\u200d"
# Private characters around a column's name, which each medium shows in its own way.
OPEN, CLOSE = "\ue000", "\ue001"


def fixed(value: Any, digits: int = 3, *, edge: float = 0.0, signed: bool = False) -> str:
    """A number with up to two more digits where rounding would put it on `edge`."""
    if missing(value):
        return NULL
    for more in range(3):
        if round(value, digits + more) != round(edge, digits + more):
            digits += more
            break
    value = round(value, digits) + 0.0
    return f"{value:{'+' if signed and value else ''},.{digits}f}"


def percent(value: Any) -> str:
    """0.1234 as 12.3%."""
    if missing(value):
        return NULL
    return fixed(100 * value, 1, edge=100 * round(value)) + "%"


def points(value: Any, edge: float = 0.0) -> str:
    """A gap of 0.1234 as 12.3 percentage points, told apart from the tolerance `edge`."""
    return NULL if missing(value) else fixed(100 * value, 1, edge=100 * edge)


def signed_points(value: Any) -> str:
    """A difference of 0.1234 as +12.3 percentage points."""
    return NULL if missing(value) else fixed(100 * value, 1, signed=True)


def signed(value: Any) -> str:
    """A difference with its sign."""
    return fixed(value, signed=True)


def count(value: Any) -> str:
    """People, which weights or chance can make fractional."""
    return NULL if missing(value) else f"{value:,.{0 if value >= 100 else 1}f}".removesuffix(".0")


def number(value: Any) -> str:
    """A number on the user's own scale."""
    if missing(value):
        return NULL
    return f"{value:,.0f}" if abs(value) >= 1e4 and not isinf(value) else f"{value + 0.0:.4g}"


def p_value(value: Any) -> str:
    """To two digits."""
    return NULL if missing(value) else f"{value:.2g}"


def p_is(value: float) -> str:
    """`p = 0.14`, or a bound when it is very small."""
    return "p < 0.0001" if value < 1e-4 else f"p = {p_value(value)}"


def yes_no(value: Any) -> str:
    return NULL if missing(value) else "yes" if value else "no"


def span(low: Any, high: Any, show: Format) -> str:
    """An interval's limits."""
    return f"{show(low)} to {show(high)}"


def with_span(value: Any, low: Any, high: Any, show: Format) -> str:
    """An estimate with its interval in brackets."""
    return f"{show(value)} ({span(low, high, show)})"


def printable(text: object) -> str:
    """Text with control characters spelt out, so that they cannot act on a terminal or a page."""
    text = str(text)
    if text.isprintable():
        return text
    unsafe = ("Cc", "Cf", "Cs", "Zl", "Zp")
    return "".join(
        ascii(c)[1:-1] if unicodedata.category(c) in unsafe and c not in _JOINERS else c
        for c in text
    )


def shortened(text: object, most: int = 60) -> str:
    """Printable text with its middle cut out: long names tend to differ at one end."""
    text = printable(text).replace(OPEN, "\\ue000").replace(CLOSE, "\\ue001")
    if len(text) <= most:
        return text
    tail = (most - 3) // 3
    return f"{text[: most - 3 - tail]}...{text[len(text) - tail :]}"


def quoted(name: object) -> str:
    """A user's name for something, inside a sentence."""
    return f'"{shortened(name)}"'


def code(name: object) -> str:
    """A column or a setting, inside a sentence."""
    return f"{OPEN}{shortened(name)}{CLOSE}"


def plain(text: str, mark: str = "`") -> str:
    """Text for a medium with no type styles."""
    return printable(text).replace(OPEN, mark).replace(CLOSE, mark)


def joined(items: Iterable[str], most: int = 10) -> str:
    """`a, b and c`, counting those past `most`."""
    parts = list(items)
    if len(parts) > most:
        parts[most:] = [f"{len(parts) - most:,} more"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def capitalised(text: str) -> str:
    """The text with its first letter in upper case and the rest as it was."""
    return text[:1].upper() + text[1:]


def sentences(*parts: str) -> str:
    """The parts that say something, as a paragraph."""
    return " ".join(filter(None, parts))
