"""Figures of the mitigations: the approaches side by side, and the frontier."""

from itertools import cycle
from math import nan

import pandas as pd

from fairgap.report import words
from fairgap.report.conclusion import flaws, limits
from fairgap.report.content import Content
from fairgap.report.figures.forest import Column, Mark, forest
from fairgap.report.figures.measures import VERDICT_PENS, tolerance_key
from fairgap.report.figures.panel import (
    Panel,
    across,
    extent,
    percent_tick,
    plain_tick,
    points_tick,
)
from fairgap.report.figures.sheet import INK, LIMIT, Pen, Sheet
from fairgap.report.formats import Format, capitalised, shortened
from fairgap.report.groups import telling_frontier

_FRONTIER = Pen("#332288", "o", size=3)
_WHISKER = Pen("#b5afd4", width=0.6)
_MARKERS = "s^Dv<>ph*PXd"


def mitigations(content: Content) -> Sheet | None:
    config, rows = content.config, content.rows("mitigations")
    if len(rows) < 2:
        return None
    criterion = config.criterion

    def marks(column: str) -> list[Mark]:
        return [
            Mark(
                *limits(row, column),
                VERDICT_PENS[row[f"{criterion}_verdict"]],
                row.get(f"{column}_truth", nan),
            )
            for row in rows
        ]

    sheet = Sheet(
        f"Mitigations by {shortened(rows[0]['attribute'])}",
        f"All on the same test rows, with {words.level(config)} intervals. On the right: where "
        "each uses the group, and any warning.",
    )
    gap = f"{capitalised(words.spoken(criterion))} gap, points"
    shown = {row[f"{criterion}_verdict"] for row in rows}
    forest(
        sheet,
        [words.approach_name(row["approach"]) for row in rows],
        [
            Column(gap, marks(criterion), points_tick, config.audit.tolerance),
            Column(capitalised(words.cost_name(config)), marks("cost"), plain_tick, holds=()),
            Column("Accuracy", marks("accuracy"), percent_tick, holds=()),
        ],
        asides=["; ".join([row["uses_group"], *flaws(row)]) for row in rows],
        key=[*((v, pen) for v, pen in VERDICT_PENS.items() if v in shown), tolerance_key(content)],
        label_width=1.6,
    )
    return sheet


def frontier(content: Content) -> Sheet | None:
    """The leading criterion's frontier, or the first that has one."""
    config, table = content.config, telling_frontier(content)
    if table.empty:
        return None
    criteria = list(table["criterion"])
    criterion = config.criterion if config.criterion in criteria else criteria[0]
    table = table[table["criterion"] == criterion]
    others = [row for row in content.rows("mitigations") if row["approach"] != criterion]
    shapes = {blind: cycle(_MARKERS) for blind in (True, False)}
    pens = [
        Pen(INK, next(shapes[row["group_blind"]]), "none", hollow=not row["group_blind"], size=5)
        for row in others
    ]
    sheet = Sheet(
        f"The {words.spoken(criterion)} frontier",
        f"One policy for each tolerance. Bands and whiskers are {words.level(config)} intervals. "
        "Other approaches are points, filled if group-blind.",
    )
    x = extent(
        0,
        config.audit.tolerance,
        table[["fitted_gap", "gap", "gap_high"]],
        [row[criterion] for row in others],
    )
    sheet.top += 0.2
    figures: dict[str, tuple[str, Format]] = {
        "cost": (capitalised(words.cost_name(config)), plain_tick),
        "accuracy": ("Accuracy", percent_tick),
    }
    for column, (label, tick) in figures.items():
        values = [row[column] for row in others]
        y = extent(table[[f"fitted_{column}", f"{column}_low", f"{column}_high"]], values)
        fitted, held = (
            Panel(sheet, left, sheet.top, width, 1.6, x, y) for left, width in across(2, 0.7, 0.25)
        )
        for panel, title in ((fitted, "On the fitting rows"), (held, "Held out, on the test rows")):
            if column == "cost":
                panel.title(title)
            panel.x_axis(points_tick, "Gap, points" * (column == "accuracy"))
            panel.upright(config.audit.tolerance, LIMIT)
        fitted.y_axis(tick, label)
        held.y_axis(None)
        fitted.line(table["fitted_gap"], table[f"fitted_{column}"], _FRONTIER)
        _held_out(held, table, column)
        for row, pen in zip(others, pens, strict=True):
            held.dots(row[criterion], row[column], pen)
        sheet.top += 1.88
    sheet.top += 0.15
    names = [words.approach_name(r["approach"]) + " (degenerate)" * r["degenerate"] for r in others]
    sheet.legend(
        [
            (f"{words.spoken(criterion)} policies", _FRONTIER),
            tolerance_key(content),
            *zip(names, pens, strict=True),
        ]
    )
    return sheet


def _held_out(panel: Panel, table: pd.DataFrame, column: str) -> None:
    # Held-out gaps need not rise with the tolerance, and a band cannot double back.
    table = table.sort_values("gap", kind="stable")
    gap, value = table["gap"], table[column]
    low, high = table[f"{column}_low"], table[f"{column}_high"]
    panel.band(gap, low, high, _FRONTIER.colour)
    panel.segments(gap, low, gap, high, _WHISKER)
    panel.segments(table["gap_low"], value, table["gap_high"], value, _WHISKER)
    panel.line(gap, value, _FRONTIER)
