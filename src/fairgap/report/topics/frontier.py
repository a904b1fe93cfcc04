"""What each step towards parity costs."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from fairgap.assess.assessment import Assessment
from fairgap.assess.content import Content, Row
from fairgap.mitigate.lineup import approach_named
from fairgap.report import words
from fairgap.report.blocks import Block, Fold, Grid, Heading, Picture, estimate
from fairgap.report.drawing import INK, LIMIT, Drawing, percent_tick, plain_tick, points_tick, ticks
from fairgap.report.formats import capitalised, fixed, percent, points, yes_no
from fairgap.report.topic import Figure, Topic
from fairgap.report.topics.gaps import tolerance_line
from fairgap.report.topics.mitigations import compared

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KINDS = {"frontier": ("policies", "#332288"), "blind_frontier": ("blind correction", "#D55E00")}
_MARKERS = "s^Dv<>ph*PXd"


def _working(content: Content, kind: str) -> pd.DataFrame:
    table = content.tables[kind]
    return table[table["gap"].notna() & ~table["degenerate"].astype(bool)]


def _curve(table: pd.DataFrame, column: str, name: str, colour: str, ax: "Axes") -> None:
    fitted = f"{name}, on the fitting rows"
    ax.plot(table["fitted_gap"], table[f"fitted_{column}"], ":", color=colour, label=fitted)
    # Held-out gaps need not rise with the tolerance, and a band cannot double back.
    held = table.sort_values("gap", kind="stable")
    band = held["gap"], held[f"{column}_low"], held[f"{column}_high"]
    ax.fill_between(*band, color=colour, alpha=0.15, linewidth=0)
    ax.hlines(held[column], held["gap_low"], held["gap_high"], colour, linewidth=0.6, alpha=0.35)
    ax.plot(held["gap"], held[column], "o-", color=colour, markersize=3, label=f"{name}, held out")


def _panel(
    content: Content, criterion: str, others: Sequence[Row], column: str, ax: "Axes"
) -> None:
    for kind, (name, colour) in _KINDS.items():
        table = _working(content, kind)
        if len(table := table[table["criterion"] == criterion]):
            _curve(table, column, name, colour, ax)
    for place, row in enumerate(others):
        fill, marker = INK if row["group_blind"] else "white", _MARKERS[place % len(_MARKERS)]
        ax.plot(
            row["large_groups_gap" if criterion == content.config.criterion else criterion],
            row[column],
            marker,
            color=INK,
            markerfacecolor=fill,
            label=words.approach(content.config, row["approach"]),
        )
    name, tolerance = tolerance_line(content.config)
    ax.axvline(tolerance, label=name, **LIMIT)
    ax.set(
        title=capitalised(words.cost(content.config) if column == "cost" else column),
        xlabel="Gap, points",
    )
    ticks(ax.xaxis, points_tick, 5)
    ticks(ax.yaxis, plain_tick if column == "cost" else percent_tick)


def _draw(content: Content, attribute: str) -> Drawing | None:
    """The leading criterion's frontier, or else the first that has one."""
    criteria = [name for kind in _KINDS for name in _working(content, kind)["criterion"]]
    if not criteria:
        return None
    criterion = min(criteria, key=lambda name: name != content.config.criterion)
    rows = (
        (row, approach_named(content.config, row["approach"]))
        for row in content.rows("mitigations", degenerate=False)
    )
    others = [row for row, own in rows if own.name != criterion and not (own.plain or own.corrects)]
    panels = [partial(_panel, content, criterion, others, c) for c in ("cost", "accuracy")]
    note = (
        f"One rule for each tolerance, with {words.level(content.config)} intervals. Other "
        "approaches are points, filled if group-blind. Degenerate rules and plain policies are "
        "left out."
    )
    return Drawing(f"The {words.criterion(criterion)} frontier", note, panels, 2.5)


def _blocks(content: Content, assessment: Assessment) -> Iterator[Block]:
    if _draw(content, "") is None:
        return
    yield (
        "Each point is the cheapest rule of its kind that keeps its gap within one tolerance on "
        "its fitting "
        "rows. Expect the held-out figures in use. The held-out gap is among the large groups."
    )
    yield Picture("frontier")
    columns = [
        Heading("Criterion", "name"),
        Heading("Tolerance, points", "tolerance", points),
        Heading("Fitted gap", "fitted_gap", points),
        *estimate("Held-out gap", "gap", points),
        Heading(capitalised(words.cost(content.config)), "cost", fixed),
        Heading("Accuracy", "accuracy", percent),
        Heading("Degenerate", "degenerate", yes_no),
    ]
    for kind, (name, _) in _KINDS.items():
        rows = words.with_criteria(content.rows(kind))
        yield Fold(f"The frontier of the {name}", Grid(rows, columns))


TOPIC = Topic(
    "frontier",
    "Frontier",
    _blocks,
    [
        Figure(
            "frontier",
            "Cost and accuracy against the gap, as a policy's tolerance moves.",
            "frontier blind_frontier mitigations",
            _draw,
            lambda config: compared(config) and config.mitigate.frontier,
        )
    ],
)
