"""A topic: its section of a run's page, its figures, and what a sweep shows of it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from fairgap.assess.assessment import Assessment
from fairgap.assess.content import Content, Row
from fairgap.assess.finding import Finding
from fairgap.config.schema import Config
from fairgap.report import words
from fairgap.report.blocks import Block, Fold
from fairgap.report.drawing import Drawing
from fairgap.report.formats import code

MOST_DRAWN, MOST_LISTED = 24, 50


@dataclass(frozen=True)
class Figure:
    """`draw` takes an attribute, and gives None if the data leaves nothing to show."""

    name: str
    caption: str
    tables: str
    draw: Callable[[Content, str], Drawing | None]
    applies: Callable[[Config], object] = lambda config: True
    of: Literal["the run", "the lead attribute", "each attribute"] = "the run"


@dataclass(frozen=True)
class Measure:
    """A row of a sweep's summary. `guide` is the measure that it should stay near or under."""

    name: str
    title: str
    scale: Literal["share", "points", "signed", "percent", "plain"] = "share"
    guide: Literal["", "tolerance", "confidence", "alpha"] = ""
    drawn: bool = True


@dataclass(frozen=True)
class Trend:
    """Measures that a sweep shows together, as one figure and its tables."""

    name: str
    about: str
    measures: Callable[[Config], Sequence[Measure]]
    by_approach: bool = True
    applies: Callable[[Config], object] = lambda config: True


@dataclass(frozen=True)
class Topic:
    anchor: str
    title: str
    blocks: Callable[[Content, Assessment], Iterable[Block]]
    figures: Sequence[Figure] = ()
    trends: Sequence[Trend] = ()


def numbered(name: str, index: int) -> str:
    """The figure of one of several attributes. Users' text never names a file."""
    return f"{name}_{index + 1}" if index else name


def measured(config: Config) -> str:
    """The note under the title of a figure of the audited rule."""
    return f"Of {words.subject(config)}, with {words.level(config)} intervals."


def by_attribute(
    content: Content, finding: Finding, blocks: Callable[[str], Iterable[Block]]
) -> Iterator[Block]:
    """The lead attribute's blocks, then each other's in a fold."""
    yield from blocks(finding.attribute)
    for attribute in content.attributes:
        if attribute != finding.attribute:
            yield Fold(f"By {code(attribute)}", *blocks(attribute))


def telling(
    content: Content, attribute: str, most: int, first: Sequence[str] = ()
) -> tuple[list[Row], str]:
    """Up to `most` groups' counts, each with its `place` among them all, and a note if some go.

    After those named `first` come the ends of the leading gap, and then the largest.
    """
    counts = content.audited("counts", attribute=attribute)
    groups: list[Row] = [{**row, "place": place} for place, row in enumerate(counts)]
    if len(groups) <= most:
        return groups, ""
    (gap,) = content.audited("gaps", attribute=attribute, criterion=content.config.criterion)
    ends = (gap["highest"], gap["lowest"])
    groups.sort(key=lambda row: (row["group"] not in first, row["group"] not in ends, -row["rows"]))
    kept = sorted(groups[:most], key=lambda row: row["place"])
    return kept, f"{most} of {len(groups):,} groups are shown; the result tables hold them all."


def names(groups: Iterable[Row]) -> list[str]:
    return [row["group"] for row in groups]
