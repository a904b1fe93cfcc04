"""A row of panels, each a measure against the values of one swept key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairgap.report.content import Row
from fairgap.report.figures.panel import (
    Panel,
    across,
    extent,
    percent_tick,
    plain_tick,
    points_tick,
)
from fairgap.report.figures.sheet import FAINT, LIMIT, MUTED, Pen, Sheet
from fairgap.report.figures.typesetting import SMALL, text_width, wrapped
from fairgap.report.formats import NULL, Format
from fairgap.report.sweep.families import Measure, monte_carlo_limits
from fairgap.report.sweep.settings import PREVALENCE, SIZE, is_number, value_text
from fairgap.report.sweep.view import View, evenly
from fairgap.tables import Array

TICKS: dict[str, Format] = {
    "share": percent_tick,
    "percent": percent_tick,
    "points": points_tick,
    "signed": points_tick,
    "plain": plain_tick,
}
GUIDES = {
    "tolerance": "the tolerance",
    "confidence": "the nominal coverage",
    "alpha": "the most that should be wrong",
    "target": "the target share",
}

_MOST_NUMBERS, _MOST_NAMES = 10, 5
_HEIGHT = 1.42
_AXIS_NAMES = {SIZE: "rows (data.n)", PREVALENCE: "prevalence"}


@dataclass(frozen=True)
class Line:
    """A series: its setting for each value of the key, and which rows it takes there."""

    name: str
    pen: Pen
    settings: Mapping[str, int]
    subject: Mapping[str, str]


def guide(view: View, measure: Measure, setting: int) -> float:
    """Where the measure's nominal line lies in a setting; NaN if it has none."""
    if measure.guide == "alpha":
        return 1 - view.value("confidence", setting)
    if measure.guide == "target":
        return float(view.plans["target"].iloc[0])
    return 0.0 if measure.guide == "zero" else view.value(measure.guide, setting)


def with_limits(rows: Sequence[Row | None], measure: Measure) -> Array:
    """`[value, low, high]` by row, null where there is no figure."""
    table = pd.DataFrame([row or {} for row in rows], columns=["value", "mc_error", "cells"])
    low, high = monte_carlo_limits(table, measure.scale == "share")
    if measure.scale == "points":
        low = np.maximum(low, 0)
    return np.array([table["value"].to_numpy(float), low, high])


def holds(measure: Measure, beside: Sequence[tuple[Measure, Array]]) -> tuple[float, ...]:
    """What a measure's scale takes in, so that noise is not blown up into a trend.

    Our coverage and the bootstrap's are there to be compared, so they share a scale.
    """
    if measure.guide == "confidence":
        lows = [np.fmin.reduce(found, None) for m, found in beside if m.guide == "confidence"]
        return (*lows, 0.9, 1.0)
    if measure.scale == "share" and measure.guide != "alpha":
        return (0.0, 1.0)
    return (0.0,) if measure.scale in ("share", "points") else ()


class Axis:
    """A key's values along a line: numbers to scale, logarithmic if they span a decade."""

    def __init__(self, view: View, key: str) -> None:
        every = view.levels(key)
        self.numeric = all(map(is_number, every))
        self.levels = evenly(every, _MOST_NUMBERS if self.numeric else _MOST_NAMES)
        self.places = np.array(self.levels if self.numeric else range(len(self.levels)), float)
        if self.numeric and 0 < 10 * every[0] <= every[-1]:
            self.places = np.log(self.places)
        self.span = float(np.ptp(self.places))
        room = 0.1 * self.span if self.numeric else 0.5
        self.limits = (self.places[0] - room, self.places[-1] + room)
        some = f" ({len(self.levels)} of {len(every):,})" * (len(every) > len(self.levels))
        self.label = _AXIS_NAMES.get(key, key) + some

    def _tick(self, value: Any) -> str:
        for unit, suffix in ((1_000_000, "M"), (1000, "k")):
            if self.numeric and value >= unit and value % (unit // 10) == 0:
                return f"{value / unit:g}{suffix}"
        return value_text(value)

    def draw(self, panel: Panel) -> None:
        """A tick at each swept value that has room for its label."""
        sheet, (low, high) = panel.sheet, panel.y_limits
        panel.segments(self.places, low, self.places, high, Pen(FAINT, width=0.6))
        panel.level(low, Pen(MUTED, width=0.7))
        room, taken = 1.0 if self.numeric else panel.width / len(self.levels), 0.0
        for value, x in zip(self.levels, panel.x(self.places), strict=True):
            lines = wrapped(self._tick(value), room - 0.02, 1 if self.numeric else 2, SMALL)
            half = text_width(lines[0], SMALL) / 2
            if x - half > taken or not self.numeric:
                y = panel.bottom + 0.04 + 0.06 * len(lines)
                sheet.text(x, y, lines, align="center", size=SMALL, colour=MUTED)
                taken = x + half + 0.04
        label = wrapped(self.label, panel.width + 0.5, 1)
        below = 0.27 if self.numeric else 0.37
        sheet.text(panel.left + panel.width / 2, panel.bottom + below, label, align="center")


def trend_row(
    sheet: Sheet,
    view: View,
    key: str,
    panels: Sequence[tuple[Measure, Sequence[Line]]],
) -> None:
    """Draw the panels and move down. Lines are nudged apart so that their bars can be told."""
    axis, top = Axis(view, key), sheet.top + 0.26
    names = [repr(level) for level in axis.levels]
    figures = [
        np.array(
            [
                with_limits(
                    [view.find(measure.name, line.settings[n], **line.subject) for n in names],
                    measure,
                )
                for line in lines
            ]
        )
        for measure, lines in panels
    ]
    beside = [(measure, found) for (measure, _), found in zip(panels, figures, strict=True)]
    places = across(len(panels), 0.55, 0.55)
    for (measure, lines), found, (left, width) in zip(panels, figures, places, strict=True):
        nominal = np.array([guide(view, measure, lines[0].settings[name]) for name in names])
        limits = extent(found, nominal, holds(measure, beside))
        panel = Panel(sheet, left, top, width, _HEIGHT, axis.limits, limits)
        panel.title(measure.title)
        axis.draw(panel)
        panel.y_axis(TICKS[measure.scale])
        if measure.guide and np.ptp(nominal) == 0:
            panel.level(nominal[0], LIMIT)
        elif measure.guide:
            panel.line(axis.places, nominal, LIMIT)
        if np.isnan(found[:, 0]).all():
            sheet.text(left + width / 2, top + _HEIGHT / 2, NULL, align="center", colour=MUTED)
        step = min(0.022, 0.12 / len(names)) * axis.span if axis.numeric else 0.13
        for index, (line, (value, low, high)) in enumerate(zip(lines, found, strict=True)):
            x = axis.places + step * (index - (len(lines) - 1) / 2)
            panel.segments(x, low, x, high, replace(line.pen, width=0.7))
            (panel.line if axis.numeric else panel.dots)(x, value, line.pen)
    sheet.top = top + _HEIGHT + (0.42 if axis.numeric else 0.52)
