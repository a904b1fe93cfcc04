"""The pieces that a page or a summary is laid out from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fairgap.report.findings import Finding
from fairgap.report.formats import Format, missing, span


@dataclass(frozen=True)
class Cell:
    """A table's cell: small print under the text, a verdict's tone, a group's colour."""

    text: str
    notes: Sequence[str] = ()
    tone: str = ""
    colour: str = ""


@dataclass(frozen=True)
class Grid:
    """A table whose first `labels` columns are words and whose others are figures.

    One with no rows is left out. A folded one opens on a click, and on paper if it is `printed`.
    """

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    labels: int = 1
    note: str = ""
    folded: bool = False
    printed: bool = True


@dataclass(frozen=True)
class Picture:
    """A figure by its stem; left out if it was not drawn."""

    stem: str
    description: str


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Callout:
    """A paragraph that must not be missed."""

    text: str
    tone: str = ""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    """Text to copy; folded under its caption if it has one."""

    text: str
    caption: str = ""


# A plain string is a paragraph.
Block = str | Grid | Picture | Heading | Callout | Bullets | Code | Finding


@dataclass(frozen=True)
class Section:
    """A part of a page; left out if it has no blocks."""

    anchor: str
    title: str
    blocks: Sequence[Block]


def estimate(value: Any, low: Any, high: Any, show: Format, truth: Any = None) -> Cell:
    """A figure over its interval, and over its population value where that is known."""
    notes = [span(low, high, show), "" if missing(truth) else f"true {show(truth)}"]
    return Cell(show(value), list(filter(None, notes)), "null" * bool(missing(value)))


def verdict(name: str) -> Cell:
    """A verdict in its own tone."""
    return Cell(name, tone=name)


def stem(kind: str, index: int) -> str:
    """The file stem of one of several figures of a kind. Users' text never names a file."""
    return f"{kind}_{index + 1}" if index else kind
