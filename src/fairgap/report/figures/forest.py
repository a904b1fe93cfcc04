"""Rows of estimates with their intervals, in panels side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan

import numpy as np

from fairgap.report.figures.panel import Panel, across, extent
from fairgap.report.figures.sheet import INK, LIMIT, MARGIN, MUTED, WIDTH, Pen, Sheet
from fairgap.report.figures.typesetting import SMALL, text_width, wrapped
from fairgap.report.formats import NULL, Format, missing

TRUTH = Pen(INK, "x", "none", size=3.5)
_STRIPE = "#f5f6f8"


@dataclass(frozen=True)
class Mark:
    """An estimate, its interval and perhaps its population value."""

    value: float
    low: float
    high: float
    pen: Pen
    truth: float = nan


@dataclass(frozen=True)
class Column:
    """A panel with a mark or a blank for each row. Its scale also takes in `holds`."""

    title: str
    marks: Sequence[Mark | None]
    tick: Format
    limit: float = nan
    holds: Sequence[float] = (0.0,)


def forest(
    sheet: Sheet,
    labels: Sequence[str],
    columns: Sequence[Column],
    *,
    asides: Sequence[str] = (),
    key: Sequence[tuple[str, Pen]] = (),
    label_width: float = 2.0,
) -> None:
    """Draw the rows, each with its label on the left and any aside on the right, then the key."""
    names = [wrapped(label, label_width, 2) for label in labels]
    sides = [wrapped(aside, 1.5, 2, SMALL) for aside in asides]
    left = MARGIN + max(text_width(line) for lines in names for line in lines) + 0.12
    right = max((text_width(line, SMALL) + 0.1 for lines in sides for line in lines), default=0.1)
    pitch = 0.31 if any(len(lines) > 1 for lines in (*names, *sides)) else 0.22
    places = list(across(len(columns), left, 0.25, right))
    heading = max(len(wrapped(c.title, places[0][1] + 0.1, 2, bold=True)) for c in columns)
    top, height = sheet.top + 0.1 + 0.14 * heading, pitch * len(labels)
    for row in range(1, len(labels), 2) if len(labels) > 4 else ():
        edges = top + pitch * np.array([row, row, row + 1, row + 1])
        sheet.fill([MARGIN, WIDTH - MARGIN, WIDTH - MARGIN, MARGIN], edges, _STRIPE)
    for column, (edge, width) in zip(columns, places, strict=True):
        figures = [(m.value, m.low, m.high, m.truth) for m in column.marks if m]
        limits = extent(figures, column.holds, column.limit)
        _column(Panel(sheet, edge, top, width, height, limits, (len(labels) - 0.5, -0.5)), column)
    for row, lines in enumerate(names):
        sheet.text(left - 0.1, top + pitch * (row + 0.5), lines, align="right")
    for row, lines in enumerate(sides):
        x = WIDTH - MARGIN - right + 0.1
        sheet.text(x, top + pitch * (row + 0.5), lines, size=SMALL, colour=MUTED)
    sheet.top = top + height + 0.26
    known = any(m and np.isfinite(m.truth) for column in columns for m in column.marks)
    sheet.legend([*key, *[("population value", TRUTH)] * known])


def _column(panel: Panel, column: Column) -> None:
    panel.title(column.title, 2)
    panel.x_axis(column.tick)
    if not missing(column.limit):
        panel.upright(column.limit, LIMIT)
    by_pen: dict[Pen, list[tuple[float, ...]]] = {}
    for row, mark in enumerate(column.marks):
        if mark and missing(mark.value):
            panel.sheet.text(panel.left + 0.1, float(panel.y(row)), NULL, size=SMALL, colour=MUTED)
        elif mark:
            by_pen.setdefault(mark.pen, []).append((row, mark.value, mark.low, mark.high))
    for pen, marks in by_pen.items():
        rows, value, low, high = np.array(marks, float).T
        panel.segments(low, rows, high, rows, pen)
        panel.dots(value, rows, pen)
    truth = [mark.truth if mark else nan for mark in column.marks]
    if np.isfinite(truth).any():
        # Just under the row, where it cannot hide an estimate that equals it.
        panel.dots(truth, np.arange(len(truth)) + 0.3, TRUTH)
