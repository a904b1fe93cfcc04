"""What each step towards parity costs."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from fairgap.assess.assessment import Assessment
from fairgap.assess.content import Content, Row
from fairgap.mitigate.approaches import approach_named
from fairgap.report import words
from fairgap.report.blocks import Block, Column, Fold, Grid, Picture, estimate
from fairgap.report.drawing import INK, LIMIT, Drawing, percent_tick, plain_tick, points_tick, ticks
from fairgap.report.formats import capitalised, fixed, percent, points, yes_no
from fairgap.report.topic import Figure, Topic
from fairgap.report.topics.gaps import tolerance_line
from fairgap.report.topics.mitigations import compared

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOUR, _MARKERS = "#332288", "s^Dv<>ph*PXd"


def _panel(
    content: Content, table: pd.DataFrame, others: Sequence[Row], column: str, ax: "Axes"
) -> None:
    criterion = table["criterion"].iloc[0]
    ax.plot(
        table["fitted_gap"],
        table[f"fitted_{column}"],
        ":",
        color=_COLOUR,
        label="on the fitting rows",
    )
    # Held-out gaps need not rise with the tolerance, and a band cannot double back.
    held = table.sort_values("gap", kind="stable")
    ax.fill_between(
        held["gap"],
        held[f"{column}_low"],
        held[f"{column}_high"],
        color=_COLOUR,
        alpha=0.15,
        linewidth=0,
    )
    ax.hlines(held[column], held["gap_low"], held["gap_high"], "#b5afd4", linewidth=0.6)
    ax.plot(held["gap"], held[column], "o-", color=_COLOUR, markersize=3, label="held out")
    for place, row in enumerate(others):
        fill, marker = INK if row["group_blind"] else "white", _MARKERS[place % len(_MARKERS)]
        ax.plot(
            row["large_groups_gap" if criterion == content.config.criterion else criterion],
            row[column],
            marker,
            color=INK,
            markerfacecolor=fill,
            label=words.approach(row["approach"]),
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
    table = content.tables["frontier"]
    table = table[table["gap"].notna() & ~table["degenerate"].astype(bool)]
    if table.empty:
        return None
    criterion = min(table["criterion"], key=lambda name: name != content.config.criterion)
    others = [
        r
        for r in content.rows("mitigations", degenerate=False)
        if r["approach"] != criterion and not approach_named(r["approach"]).plain
    ]
    panels = [
        partial(_panel, content, table[table["criterion"] == criterion], others, c)
        for c in ("cost", "accuracy")
    ]
    note = (
        f"One policy for each tolerance, with {words.level(content.config)} intervals. Other "
        "approaches are points, filled if group-blind. Degenerate rules and plain policies are "
        "left out."
    )
    return Drawing(f"The {words.criterion(criterion)} frontier", note, panels, 2.5)


def _blocks(content: Content, assessment: Assessment) -> Iterator[Block]:
    if _draw(content, "") is None:
        return
    yield (
        "Each point is the cheapest policy that keeps its gap within one tolerance on its fitting "
        "rows. Expect the held-out figures in use. The held-out gap is among the large groups."
    )
    yield Picture("frontier")
    rows = [
        {**row, "name": capitalised(words.criterion(row["criterion"]))}
        for row in content.rows("frontier")
    ]
    columns = [
        Column("Criterion", "name"),
        Column("Tolerance, points", "tolerance", points),
        Column("Fitted gap", "fitted_gap", points),
        *estimate("Held-out gap", "gap", points),
        Column(capitalised(words.cost(content.config)), "cost", fixed),
        Column("Accuracy", "accuracy", percent),
        Column("Degenerate", "degenerate", yes_no),
    ]
    yield Fold("The frontier of each criterion", Grid(rows, columns))


TOPIC = Topic(
    "frontier",
    "Frontier",
    _blocks,
    [
        Figure(
            "frontier",
            "Cost and accuracy against the gap, as a policy's tolerance moves.",
            "frontier mitigations",
            _draw,
            lambda config: compared(config) and config.mitigate.frontier,
        )
    ],
)
