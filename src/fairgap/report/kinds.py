"""What a run and a sweep each report: the tables, the figures, the page and the summary."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from fairgap.config.schema import Config
from fairgap.config.sources import Synthetic, UserTable
from fairgap.mitigate.lineup import lineup
from fairgap.report import page, summary
from fairgap.report.blocks import stem
from fairgap.report.content import Content
from fairgap.report.figures import measures, mitigations, pockets, scores
from fairgap.report.figures.sheet import Sheet
from fairgap.report.sweep import figures as sweep_figures
from fairgap.report.sweep import page as sweep_page
from fairgap.report.sweep import summary as sweep_summary
from fairgap.report.sweep.view import View
from fairgap.steps import TABLES

# All that the wording of a finding or a figure depends on.
SETTINGS = "data model decision audit mitigate pockets"


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    tables: list[str]
    draw: Callable[[Content], Sheet | None]

    def png(self, content: Content) -> bytes:
        return (self.draw(content) or Sheet(self.caption, "There is nothing to show.")).png()


@dataclass(frozen=True)
class Kind:
    tables: list[str]
    figures: Callable[[Config, Mapping[str, Any]], list[Figure]]
    page: Callable[[Content, Mapping[str, bytes]], str]
    summary: Callable[[Content], str]


def _run_figures(config: Config, axes: Mapping[str, Any]) -> list[Figure]:
    data, groups = config.data, ["counts", "gaps", "ratios"]
    columns = len(data.groups) if isinstance(data, UserTable) else 1
    within = isinstance(data, UserTable) and data.within is not None
    compared, searched = len(lineup(config)) > 1, ["pocket_search", "gaps"]
    found = [
        Figure(draw.__name__, caption, tables, draw)
        for draw, caption, tables, applies in (
            (measures.gaps, "Each gap against the tolerance.", ["gaps"], True),
            (mitigations.mitigations, "The approaches.", ["mitigations"], compared),
            (mitigations.frontier, "Cost against the gap.", ["mitigations", "frontier"], compared),
            (
                pockets.pockets,
                "Error pockets.",
                [*searched, "pockets", "declared_pockets"],
                config.labelled,
            ),
            (
                pockets.error_map,
                "Errors around the leading pocket.",
                [*searched, "error_map"],
                config.labelled,
            ),
            (
                pockets.declared_map,
                "Errors around the declared pocket.",
                [*searched, "declared_map"],
                config.pockets.declared,
            ),
        )
        if applies
    ]
    for index in range(columns + (columns > 1 and config.audit.intersections)):
        for draw, caption, tables, applies in (
            (measures.rates, "Each group's rates.", [*groups, "rates"], True),
            (measures.ratios, "Impact ratios.", groups, True),
            (measures.strata, "Gaps within strata.", [*groups, "strata"], within),
            (
                scores.calibration,
                "Calibration in each group.",
                [*groups, "calibration", "calibration_tests"],
                config.scored and config.labelled,
            ),
            (
                scores.thresholds,
                "Gaps at each cut-off.",
                ["gaps", "thresholds", "cut_offs"],
                config.scored,
            ),
        ):
            if applies:
                found.append(Figure(stem(draw.__name__, index), caption, tables, _of(draw, index)))
    return found


def _of(
    draw: Callable[[Content, str], Sheet | None], index: int
) -> Callable[[Content], Sheet | None]:
    return lambda content: draw(content, content.attributes[index])


def _sweep_figures(config: Config, axes: Mapping[str, Any]) -> list[Figure]:
    names = ["gaps", "verdicts", "mitigations", "pockets"]
    if isinstance(config.data, Synthetic):
        names += ["intervals", "rates"]
    if set(axes) == {"seed"}:
        names = [f"{name}_by_approach" for name in names if name != "pockets"]
    names += [
        name
        for name, applies in (
            ("coverage", isinstance(config.data, Synthetic)),
            ("planning", "data.n" in axes),
        )
        if applies
    ]

    def figure(name: str) -> Figure:
        caption = f"The sweep's {name.replace('_', ' ')}."
        return Figure(
            name,
            caption,
            SWEEP.tables,
            lambda content: dict(sweep_figures.sheets(View(content))).get(name),
        )

    return [figure(name) for name in names]


RUN = Kind(
    [name for name, table in TABLES.items() if not table.spec.row_level],
    _run_figures,
    page.render_page,
    summary.summary_text,
)
SWEEP = Kind(
    ["cells", "summary", "planning"],
    _sweep_figures,
    sweep_page.render_page,
    sweep_summary.summary_text,
)
