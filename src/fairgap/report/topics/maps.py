"""Figures of the errors over two features."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fairgap.assess.content import Content
from fairgap.config.sources import Synthetic
from fairgap.measure.intervals import rate_limits
from fairgap.pockets.conditions import EVERYONE
from fairgap.report import words
from fairgap.report.drawing import (
    INK,
    LIMIT,
    SHADE,
    TURNED,
    Drawing,
    label,
    name_y,
    plain_tick,
    ticks,
)
from fairgap.report.formats import capitalised
from fairgap.report.topics.ratios import in_people

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RATE_NAMES = {
    "errors": "error rate",
    "false_negatives": "false negative rate",
    "false_positives": "false positive rate",
}

_MOST_PANELS = 4
# A rate among fewer people is mostly noise, and says too much about each of them.
_FEWEST_IN_CELL = 10


def _fewest(content: Content) -> int:
    return max(_FEWEST_IN_CELL, content.config.report.min_people)


def shown_cells(content: Content, name: str) -> pd.DataFrame:
    """A map's cells with no rate where people are few, and the rate that each is `shown` to
    reach."""
    cells = content.tables[name]
    people = in_people(content, cells["rows"].to_numpy(float))
    rate = np.where(people >= _fewest(content), cells["error_rate"], np.nan)
    return cells.assign(
        error_rate=rate, shown=rate_limits(rate, people, content.config.audit.alpha).low
    )


def _map(cells: pd.DataFrame, darkest: float, ax: "Axes") -> None:
    def grid(column: str) -> pd.DataFrame:
        return cells.pivot(index="y_index", columns="x_index", values=column)

    rate, first = grid("error_rate").to_numpy(float), cells.iloc[0]
    ax.pcolormesh(grid("shown").to_numpy(float), cmap="Oranges", vmin=0, vmax=1.6 * darkest)
    for y, x in np.argwhere(~np.isnan(rate)):
        ax.text(
            x + 0.5,
            y + 0.5,
            f"{100 * rate[y, x]:.0f}",
            ha="center",
            va="center",
            size=7,
            in_layout=False,
        )
    inside = np.pad(grid("inside").to_numpy(bool), 1)
    y, x = np.nonzero(inside[1:-1, 1:] != inside[1:-1, :-1])
    ax.vlines(x, y, y + 1, INK, linewidth=2, clip_on=False, label="the pocket's edge")
    y, x = np.nonzero(inside[1:, 1:-1] != inside[:-1, 1:-1])
    ax.hlines(y, x, x + 1, INK, linewidth=2, clip_on=False)
    across, up = grid("x_label").iloc[0], grid("y_label").iloc[:, 0]
    ax.set_xticks(np.arange(len(across)) + 0.5, [label(text, 18, 1) for text in across], **TURNED)
    ax.set_yticks(np.arange(len(up)) + 0.5, [label(text, 20, 1) for text in up], size=7)
    ax.set(xlabel=label(first["x_column"], 40, 1), facecolor=SHADE)
    if isinstance(first["y_column"], str):
        name_y(ax, first["y_column"])
    if first["panel"] != EVERYONE:
        ax.set_title(label(first["panel"], 40))
    ax.grid(False)


def draw_map(content: Content, name: str) -> Drawing | None:
    cells = shown_cells(content, name)
    if cells["error_rate"].isna().all():
        return None
    parts = sorted(
        (part for _, part in cells.groupby("panel", sort=False)),
        key=lambda part: not part["inside"].any(),
    )
    panels = [partial(_map, part, max(cells["shown"].max(), 0.01)) for part in parts[:_MOST_PANELS]]
    note = (
        "Percentages on the confirming rows. The colour is the least rate that a cell is shown to "
        f"have, and grey cells have under {_fewest(content)} people. A range includes its top end."
    )
    title = (
        f"{capitalised(RATE_NAMES[content.config.pockets.target])} around {cells['rule'].iloc[0]}"
    )
    return Drawing(title, note, panels, 1.1 + 0.2 * cells["y_index"].nunique(), 2, sharey=True)


def _scatter(people: pd.DataFrame, edge: float | None, ax: "Axes") -> None:
    wrong, x, y = people["error"] > 0.5, people["tenure"], people["income"]
    ax.plot(x[~wrong], y[~wrong], ".", color="#b9bfc6", markersize=3, label="decided rightly")
    ax.plot(x[wrong], y[wrong], "x", color="#D55E00", markersize=4, label="error")
    if edge is not None:
        ax.axvline(edge, label=f"the planted pocket's edge, tenure > {edge:g}", **LIMIT)
    ax.set(title=label(f"Group {people['group'].iloc[0]}"), xlabel="tenure")
    name_y(ax, "income")
    ticks(ax.xaxis, plain_tick, 5)
    ticks(ax.yaxis, plain_tick, 5)


def draw_scatter(content: Content, attribute: str) -> Drawing | None:
    data, people = content.config.data, content.tables["error_scatter"]
    if people.empty or not isinstance(data, Synthetic):
        return None
    parts = sorted(people.groupby("group"), key=lambda part: part[0] != data.pocket.group)[
        :_MOST_PANELS
    ]
    panels = [
        partial(_scatter, part, data.pocket.edge if name == data.pocket.group else None)
        for name, part in parts
    ]
    title = words.approach(content.config, people["approach"].iloc[0])
    note = f"The {title}, on {len(people):,} test rows."
    return Drawing("Where the errors fall", note, panels, 2.4, 2, sharey=True)
