"""The topics of a run's report in their order, and the figures that its settings call for."""

from collections.abc import Callable
from dataclasses import dataclass

from fairgap.assess.content import Content, attributes_of
from fairgap.assess.finding import lead_finding
from fairgap.config.schema import Config
from fairgap.report.drawing import Drawing, FileType
from fairgap.report.topic import Figure, numbered
from fairgap.report.topics import (
    drivers,
    frontier,
    gaps,
    labels,
    metrics,
    mitigations,
    models,
    pockets,
    published,
    rates,
    ratios,
    record,
    scores,
    strata,
    thresholds,
)
from fairgap.steps import TABLES

_MODULES = (
    published,
    models,
    rates,
    gaps,
    labels,
    metrics,
    ratios,
    strata,
    drivers,
    mitigations,
    frontier,
    thresholds,
    scores,
    pockets,
)
TOPICS = [*(module.TOPIC for module in _MODULES), *record.TOPICS]
FIGURES = {figure.name: figure for topic in TOPICS for figure in topic.figures}

# All that the wording of a finding or a figure depends on.
WORDING_SETTINGS = "data model decision audit mitigate pockets report"


@dataclass(frozen=True)
class Plate:
    """One file under figures/."""

    name: str
    caption: str
    tables: list[str]
    draw: Callable[[Content], Drawing | None]

    def image(self, content: Content, kind: FileType = "png") -> bytes:
        """Its rule declares the file before the data is seen, so an empty one is written too."""
        nothing = Drawing("This data leaves nothing to draw here", self.caption, [])
        return (self.draw(content) or nothing).image(kind)


def plate(figure: Figure, config: Config, attribute: str | None = None, index: int = 0) -> Plate:
    """The figure of an attribute; by default, of the lead finding's."""
    attributes, tables = attributes_of(config), figure.tables.split()
    if attribute is None and figure.of != "the run" and len(attributes) > 1:
        needed = list(dict.fromkeys([*tables, "gaps", "rates"]))
        return Plate(
            figure.name, figure.caption, needed, lambda c: figure.draw(c, lead_finding(c).attribute)
        )
    chosen = attribute or attributes[0]
    caption = f"{figure.caption} This is attribute {index + 1}." if index else figure.caption
    return Plate(numbered(figure.name, index), caption, tables, lambda c: figure.draw(c, chosen))


def plates(config: Config) -> list[Plate]:
    found = []
    for figure in (figure for figure in FIGURES.values() if figure.applies(config)):
        if figure.of == "each attribute":
            found += [
                plate(figure, config, name, at) for at, name in enumerate(attributes_of(config))
            ]
        else:
            found.append(plate(figure, config))
    return found


def reported_tables(config: Config) -> list[str]:
    """Those that the page is made from. It shows no row of a user's table."""
    drawn = (name for figure in plates(config) for name in figure.tables)
    return list(
        dict.fromkeys([*(n for n, table in TABLES.items() if not table.spec.row_level), *drawn])
    )
