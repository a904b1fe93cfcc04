"""Accuracy against the gap on each data set, and whether any method beats post-processing."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fairgap.assess.content import Row, flag, missing, records
from fairgap.report import words
from fairgap.report.blocks import Block, Callout, Fold, Grid, Heading, Picture, estimate
from fairgap.report.drawing import INK, Drawing, label, percent_tick, points_tick, series, ticks
from fairgap.report.formats import (
    Format,
    fixed,
    joined,
    percent,
    points,
    shortened,
    signed,
    signed_points,
    with_span,
)
from fairgap.report.sweep.settings import value_text
from fairgap.report.sweep.view import View, evenly

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CAPTION = "Accuracy against the gap on each data set, over each model's post-processed frontier."

_MOST_PANELS, _MOST_MODELS, _MOST_ROWS = 12, 7, 200
_HEADINGS = {
    "accuracy": "accuracy, %",
    "gap": "gap, points",
    "accuracy_change": "change in accuracy",
    "gap_change": "change in gap",
    "lead": "lead over the frontier",
}
_MARKERS = "os^Dv<>ph*PXd8H"


def _keys(view: View) -> tuple[list[str], list[str]]:
    """Those that tell the data sets apart, and those that tell the models apart in one."""
    inside = view.content.tables["comparison"].groupby("panel")[view.keys].nunique(dropna=False)
    models = [key for key in view.keys if inside[key].max() > 1]
    return [key for key in view.axes if key not in models], models


def _named(row: Row, keys: Sequence[str]) -> str:
    """`boosting, max_depth = 3`. A data set or a model goes by its own name."""
    return ", ".join(
        value_text(row[key])
        if key in ("data", "model")
        else f"{key.rpartition('.')[2]} = {value_text(row[key])}"
        for key in keys
        if not missing(row[key])
    )


def _rows(view: View, table: str) -> list[Row]:
    if view.content.tables["comparison"].empty:
        return []
    sets, models = _keys(view)
    return [
        {**row, "data_set": _named(row, sets), "model_name": _named(row, models)}
        | ({"title": view.title(row["approach"])} if "approach" in row else {})
        for row in view.content.rows(table)
    ]


def _best_methods(view: View) -> list[Row]:
    """For each data set, the retrained model with the greatest lead, and which model is best."""
    rows = _rows(view, "comparison")
    found: list[Row] = []
    for panel in dict.fromkeys(row["panel"] for row in rows):
        own = [row for row in rows if row["panel"] == panel]
        if tried := [row for row in own if row["retrains"] and not missing(row["lead"])]:
            first = max(tried, key=lambda row: (flag(row["beats_frontier"]), row["lead"]))
            found.append({**first, "best": next(r for r in own if r["best_model"])["model_name"]})
    return found


def _unit(view: View) -> str:
    costs = {(c.mitigate.fp_cost or 1, c.mitigate.fn_cost or 1) for c in view.configs}
    return "points of accuracy" if costs == {(1, 1)} else "cost saved on 100 people"


def _lead(value: float) -> str:
    return fixed(None if missing(value) else 100 * value, 2, signed=True)


def _method(row: Row) -> str:
    return str(row["title"]) + (f" ({row['model_name']})" if row["model_name"] else "")


def headline(view: View) -> Callout | None:
    """None unless costs are set, the frontier is traced and some model is retrained."""
    if not (best := _best_methods(view)):
        return None
    frontier = f"the best model's post-processed frontier on {view.criterion}"
    beaten = [row["data_set"] for row in best if flag(row["beats_frontier"])]
    if not beaten:
        sets = f", on any of {len(best):,} data sets" if len(best) > 1 else ""
        return Callout(f"No training-time method is shown to beat {frontier}{sets}.")
    sets = f", on {joined(beaten, 4)}" if len(best) > 1 else ""
    return Callout(f"A training-time method beats {frontier}{sets}.")


def leads(view: View, most: int) -> Grid:
    rows = [{**row, "method": _method(row)} for row in _best_methods(view)]
    columns = [Heading("data", "data_set"), Heading("best model", "best")]
    figures = [
        Heading(title, f"lead{side}", _lead)
        for title, side in (("lead", ""), ("low", "_low"), ("high", "_high"))
    ]
    note = f"Each lead is over the frontier at the method's own gap, in {_unit(view)}."
    return Grid(rows[:most], [*columns, Heading("best method", "method"), *figures], note)


def _floor(rows: list[Row], curves: list[Row]) -> float:
    """A method that is far behind would squash the frontiers into one line."""
    accuracy = [row["accuracy"] for row in curves or rows]
    return float(min(accuracy) - max(2 * np.ptp(accuracy), 0.01))


def _panel(
    rows: list[Row], curves: list[Row], models: list[str], titles: list[str], ax: "Axes"
) -> None:
    curves = [point for point in curves if point["degenerate"] <= 0.5]
    floor, bars = _floor(rows, curves), []
    for place, model in enumerate(models):
        colour, own = series(place)["color"], [c for c in curves if c["model_name"] == model]
        name = f"{model}: frontier" if model else "frontier"
        line = ([point[column] for point in own] for column in ("gap", "accuracy"))
        ax.plot(*line, color=colour, label=label(name if curves else model, 50, 1))
        for row in (row for row in rows if row["model_name"] == model):
            x, y = row["gap"], max(row["accuracy"], floor)
            marker = _MARKERS[titles.index(row["title"]) % len(_MARKERS)]
            ax.plot(x, y, marker, color=colour, mfc=colour if row["group_blind"] else "white")
            if y == floor:
                below = f"\N{DOWNWARDS ARROW}{percent(row['accuracy'])}"
                ax.annotate(
                    below,
                    (x, y),
                    (0, 5 + 7 * place),
                    textcoords="offset points",
                    ha="center",
                    size=6,
                    color=colour,
                )
            else:
                bars.append(([row["gap_low"], row["gap_high"]], [y, y], colour))
                bars.append(([x, x], [row["accuracy_low"], row["accuracy_high"]], colour))
    for place, title in enumerate(titles):
        ax.plot([], [], _MARKERS[place % len(_MARKERS)], color=INK, label=label(title, 40, 1))
    ax.margins(0.08)
    ax.set(xlim=(0, ax.get_xlim()[1]), ylim=ax.get_ylim())  # before the intervals widen them
    for xs, ys, colour in bars:
        ax.plot(xs, ys, color=colour, linewidth=0.6, alpha=0.3, zorder=1)
    ax.set(title=label(rows[0]["data_set"], 44), xlabel="Gap, points", ylabel="Accuracy")
    ticks(ax.xaxis, points_tick, 5)
    ticks(ax.yaxis, percent_tick)


def draw(view: View) -> Drawing | None:
    rows = [row for row in _rows(view, "comparison") if not missing(row["gap"])]
    if not rows:
        return None
    curves, titles = _rows(view, "frontiers"), [*dict.fromkeys(row["title"] for row in rows)]
    panels, models = ([*dict.fromkeys(row[key] for row in rows)] for key in ("panel", "model_name"))
    best = {row["model_name"] for row in rows if row["best_model"]}
    drawn = sorted(models, key=lambda model: model not in best)[:_MOST_MODELS]
    drawn.sort(key=models.index)
    note = (
        f"Means over {view.of_seeds(view.seeds)}, held out, with {words.level(view.config)} "
        "intervals. Lines are each model's policies as their tolerance moves. Points are filled if "
        "group-blind. An arrow marks one that is off the scale. Degenerate rules are left out."
    )
    if len(panels) > _MOST_PANELS or len(models) > _MOST_MODELS:
        note += " Only some settings are drawn."

    def of(table: list[Row], panel: int) -> list[Row]:
        return [row for row in table if row["panel"] == panel]

    shown = evenly(panels, _MOST_PANELS)
    each = [partial(_panel, of(rows, at), of(curves, at), drawn, titles) for at in shown]
    return Drawing(f"Accuracy against the gap in {view.criterion}", note, each, 2.6, 2)


def blocks(view: View) -> Iterator[Block]:
    if not (rows := _rows(view, "comparison")):
        return
    yield (
        f"Each approach's means over the {view.unit}s, and its changes from the audited rule on "
        "the same people. The intervals allow for splits of one table sharing their rows."
    )
    if view.config.sweep.frontier and not view.config.mitigate.has_costs:
        yield (
            "With no costs set, each policy selects as many people as the audited rule, so the "
            "frontier is not the most accurate one. To ask whether a method beats it, add "
            "mitigate.fp_cost=1."
        )
    yield Picture("benchmark")
    named = [Heading("Model", "model_name"), Heading("Approach", "title")]
    means = [*estimate("Accuracy", "accuracy", percent), *estimate("Gap, points", "gap", points)]
    changes = [
        *estimate("Change in accuracy, points", "accuracy_change", signed_points),
        *estimate("Change in gap, points", "gap_change", signed_points),
        *(
            c
            for name in view.config.audit.metrics
            for c in estimate(f"Change in {name}", f"{name}_change", signed)
        ),
    ]
    lead = estimate(f"Lead, {_unit(view)}", "lead", _lead)
    for panel in evenly([*dict.fromkeys(row["panel"] for row in rows)], _MOST_PANELS):
        own = [row for row in rows if row["panel"] == panel][:_MOST_ROWS]
        yield Fold(
            shortened(own[0]["data_set"], 100) or "Every approach",
            Grid(own, [*named, *means, *lead]),
            Grid(own, [*named, *changes]),
        )


def typeset(table: pd.DataFrame, swept: Sequence[str]) -> pd.DataFrame:
    """`comparison` for a paper: each mean with its interval, in percent or points."""
    own = [c.removesuffix("_low") for c in map(str, table) if c.endswith("_change_low")]
    shown: dict[str, Format] = {"accuracy": points, "gap": points}
    shown |= dict.fromkeys(("accuracy_change", "gap_change"), signed_points) | {"lead": _lead}
    shown |= {name: signed for name in own if name not in (*shown, "cost_change")}
    rows = records(table)
    figures: dict[str, Any] = {
        _HEADINGS.get(name, name.replace("_", " ")): [
            None
            if missing(r[name])
            else with_span(r[name], r[f"{name}_low"], r[f"{name}_high"], show)
            for r in rows
        ]
        for name, show in shown.items()
        if table[name].notna().any()
    }
    return table[[*(key for key in swept if key in table), "approach"]].assign(**figures)
