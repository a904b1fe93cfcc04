"""The pieces that a page or a summary is laid out from. A plain string is a paragraph."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from fairgap.assess.content import Row, missing
from fairgap.report.formats import NULL, Format, shortened


def name(value: Any) -> str:
    """A user's text in a cell."""
    return NULL if missing(value) else shortened(value, 120)


class Heading(NamedTuple):
    """Words are set to the left, and figures to the right."""

    title: str
    key: str
    show: Format = name

    @property
    def words(self) -> bool:
        return self.show is name


def estimate(title: str, key: str, show: Format, prefix: str | None = None) -> list[Heading]:
    """A figure and its limits, which are named after it unless they have another `prefix`."""
    prefix = f"{key}_" if prefix is None else prefix
    limits = [Heading(side.capitalize(), prefix + side, show) for side in ("low", "high")]
    return [Heading(title, key, show), *limits]


def _filled(value: Any) -> bool:
    return not missing(value) and value != ""


class Grid:
    """A table with one value in each cell. A column with no values is left out."""

    def __init__(self, rows: Iterable[Row], columns: Iterable[Heading], note: str = "") -> None:
        rows = list(rows)
        self.columns = [c for c in columns if any(_filled(row.get(c.key)) for row in rows)]
        self.rows = [[c.show(row.get(c.key)) for c in self.columns] for row in rows]
        self.note = note

    def __bool__(self) -> bool:
        return bool(self.rows)


@dataclass(frozen=True)
class Picture:
    """A figure by its name; left out if it has nothing to show."""

    name: str


@dataclass(frozen=True)
class Callout:
    """A paragraph that must not be missed, in a verdict's tone."""

    text: str
    tone: str = ""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]

    def __bool__(self) -> bool:
        return bool(self.items)


@dataclass(frozen=True)
class Code:
    """Text to copy, which is never wrapped."""

    text: str


class Fold:
    """Blocks that open on a click, and print only if they are open."""

    def __init__(self, title: str, *blocks: "Block") -> None:
        self.title, self.blocks = title, list(filter(None, blocks))

    def __bool__(self) -> bool:
        return bool(self.blocks)


Block = str | Grid | Picture | Callout | Bullets | Code | Fold
