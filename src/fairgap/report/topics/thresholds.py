"""What other cut-offs would do."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fairgap.assess.assessment import Assessment
from fairgap.assess.content import Content
from fairgap.config.schema import Config
from fairgap.report import words
from fairgap.report.blocks import Block, Fold, Grid, Heading, Picture, estimate
from fairgap.report.drawing import (
    INK,
    LIMIT,
    MUTED,
    SHADE,
    Drawing,
    percent_tick,
    plain_tick,
    points_tick,
    series,
    ticks,
)
from fairgap.report.formats import capitalised, number, percent, points, yes_no
from fairgap.report.topic import Figure, Topic, measured
from fairgap.report.topics.gaps import tolerance_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS, _LEAD, _ACCURACY = 120, "#332288", "#117733"


def _frame(table: pd.DataFrame, used: float, ax: "Axes") -> None:
    cuts = table["threshold"].to_numpy()
    if (degenerate := table["degenerate"].to_numpy(bool)).any():
        edges = np.concatenate([cuts[:1], np.repeat((cuts[1:] + cuts[:-1]) / 2, 2), cuts[-1:]])
        place, where = ax.get_xaxis_transform(), degenerate.repeat(2).tolist()
        ax.fill_between(
            edges, 0, 1, where=where, transform=place, color=SHADE, zorder=0, label="degenerate"
        )
    if np.isfinite(used):
        ax.axvline(used, color=INK, linestyle=":", label=f"cut-off in use, {number(used)}")
    ticks(ax.xaxis, plain_tick, 5)
    ax.set_xlabel("Cut-off")
    # A grid that crowds towards zero, as for a rare label, is spread out by its logarithm.
    if min(cuts[0], used) > 0 and np.median(cuts) < cuts[-1] / 4:
        from matplotlib.ticker import LogLocator

        ax.set(xscale="log", xlabel="Cut-off, log scale")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.xaxis.set_major_formatter(lambda value, _: plain_tick(value))
        ax.minorticks_off()


def _gaps(table: pd.DataFrame, used: float, config: Config, ax: "Axes") -> None:
    lead, cuts = config.criterion, table["threshold"]
    low, high = (table[f"{lead}_{side}"].mask(table["degenerate"]) for side in ("low", "high"))
    ax.fill_between(cuts, low, high, color=_LEAD, alpha=0.15, linewidth=0)
    ax.plot(cuts, table[lead], color=_LEAD, linewidth=2, label=words.criterion(lead), zorder=3)
    for place, name in enumerate(config.audit.every_criterion, 1):
        if name != lead and table[name].notna().any():
            style = {"color": series(place)["color"], "dashes": (place, 1.2), "linewidth": 1}
            ax.plot(cuts, table[name], label=words.criterion(name), **style)
    name, tolerance = tolerance_line(config)
    ax.axhline(tolerance, label=name, **LIMIT)
    ax.set_title("Gaps, points")
    ticks(ax.yaxis, points_tick)
    _frame(table, used, ax)


def _everyone(table: pd.DataFrame, used: float, ax: "Axes") -> None:
    cuts = table["threshold"]
    ax.plot(cuts, table["selection_rate"], "--", color=MUTED, label="share selected")
    if table["accuracy"].notna().any():
        low, high = table["accuracy_low"], table["accuracy_high"]
        ax.fill_between(cuts, low, high, color=_ACCURACY, alpha=0.15, linewidth=0)
        ax.plot(cuts, table["accuracy"], color=_ACCURACY, label="accuracy")
    ax.set(title="Everyone", ylim=(-0.04, 1.04))
    ticks(ax.yaxis, percent_tick, 5)
    _frame(table, used, ax)


def _draw(content: Content, attribute: str) -> Drawing | None:
    table = content.select("thresholds", approach=content.approach.name, attribute=attribute)
    if len(table) < 2 or table["demographic_parity"].isna().all():
        return None
    used = content.audited("cut_offs")[0]["cut_off"]
    panels = [partial(_gaps, table, used, content.config), partial(_everyone, table, used)]
    return Drawing(f"Every cut-off, by {attribute}", measured(content.config), panels, 2.4)


def _blocks(content: Content, assessment: Assessment) -> Iterator[Block]:
    config, attribute = content.config, assessment.finding.attribute
    if not config.scored or _draw(content, attribute) is None:
        return
    yield (
        "What one cut-off for everyone would do. A cut-off picked from here is tuned on the rows "
        "that judge it, and will look better than in use."
    )
    yield Picture("thresholds")
    columns = [
        Heading("Cut-off", "threshold", number),
        Heading("Share selected", "selection_rate", percent),
        Heading("Accuracy", "accuracy", percent),
        *estimate(
            f"{capitalised(words.criterion(config.criterion))} gap, points",
            config.criterion,
            points,
        ),
        Heading("Degenerate", "degenerate", yes_no),
    ]
    for approach in dict.fromkeys(content.tables["thresholds"]["approach"]):
        rows = content.rows("thresholds", approach=approach, attribute=attribute)
        step = len(rows) // _MOST_ROWS + 1
        yield Fold(
            f"The scores of the {words.approach(content.config, approach)}",
            Grid(rows[::step], columns),
        )


TOPIC = Topic(
    "thresholds",
    "Cut-offs",
    _blocks,
    [
        Figure(
            "thresholds",
            "The gaps, accuracy and the share selected at each cut-off.",
            "thresholds cut_offs",
            _draw,
            lambda config: config.scored,
            "the lead attribute",
        )
    ],
)
