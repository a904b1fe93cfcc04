"""A rectangle of a sheet with scales of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from fairgap.report.figures.sheet import FAINT, MARGIN, MUTED, WIDTH, Pen, Sheet
from fairgap.report.figures.typesetting import SMALL, wrapped
from fairgap.report.formats import Format
from fairgap.tables import Array

Limits = tuple[float, float]

_GRID, _AXIS = Pen(FAINT, width=0.6), Pen(MUTED, width=0.7)


def percent_tick(value: float) -> str:
    return f"{points_tick(value)}%"


def points_tick(value: float) -> str:
    return plain_tick(100 * value)


def plain_tick(value: float) -> str:
    return f"{round(value, 12) + 0.0:,.8g}"


def extent(*values: ArrayLike, least: float = 0.01) -> Limits:
    """Limits that hold all the finite values with some room, and are at least `least` apart."""
    flat = np.concatenate([np.ravel(np.asarray(part, float)) for part in values])
    flat = flat[np.isfinite(flat)]
    low, high = (float(flat.min()), float(flat.max())) if len(flat) else (0.0, 1.0)
    high = max(high, low + least)
    room = 0.05 * (high - low)
    return low - room, high + room


def across(count: int, left: float, gap: float, right: float = 0.1) -> Iterator[Limits]:
    """The left edge and the width of each of several panels that fill a row."""
    width = (WIDTH - MARGIN - right - left - gap * (count - 1)) / count
    return ((left + index * (width + gap), width) for index in range(count))


@dataclass(frozen=True)
class Panel:
    """Draws in the data's units. Nothing is clipped, so the limits must hold what is drawn."""

    sheet: Sheet
    left: float
    top: float
    width: float
    height: float
    x_limits: Limits
    y_limits: Limits
    logarithmic: bool = False  # of x

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def x(self, values: ArrayLike) -> Array:
        """Where values fall on the sheet."""
        return self.left + self.width * _along(values, self.x_limits, self.logarithmic)

    def y(self, values: ArrayLike) -> Array:
        """Where values fall on the sheet."""
        return self.bottom - self.height * _along(values, self.y_limits)

    def title(self, text: str, lines: int = 1) -> None:
        """Write above the panel, which needs 0.1 inches and 0.14 more a line."""
        shown = wrapped(text, self.width + 0.1, lines, bold=True)
        middle = self.top - 0.06 - 0.07 * len(shown)
        self.sheet.text(self.left + self.width / 2, middle, shown, align="center", bold=True)

    def x_axis(self, show: Format, label: str = "") -> None:
        """Grid lines and ticks, which need 0.2 inches below; 0.4 with a label."""
        ticks = _ticks(self.x_limits, self.width / 0.4, self.logarithmic)
        self.segments(ticks, self.y_limits[0], ticks, self.y_limits[1], _GRID)
        self.line(self.x_limits, [self.y_limits[0]] * 2, _AXIS)
        for tick, x in zip(ticks, self.x(ticks), strict=True):
            self.sheet.text(
                x, self.bottom + 0.1, show(tick), align="center", size=SMALL, colour=MUTED
            )
        if label:
            shown = wrapped(label, self.width + 0.3, 1)
            self.sheet.text(self.left + self.width / 2, self.bottom + 0.28, shown, align="center")

    def y_axis(self, show: Format | None, label: str = "") -> None:
        """Grid lines, with ticks that need 0.4 inches on the left; 0.55 with a label."""
        ticks = _ticks(self.y_limits, self.height / 0.35)
        self.segments(self.x_limits[0], ticks, self.x_limits[1], ticks, _GRID)
        if show is not None:
            for tick, y in zip(ticks, self.y(ticks), strict=True):
                self.sheet.text(
                    self.left - 0.04, y, show(tick), align="right", size=SMALL, colour=MUTED
                )
        if label:
            middle = self.top + self.height / 2
            self.sheet.text(self.left - 0.5, middle, label, align="center", upright=True)

    def line(self, x: ArrayLike, y: ArrayLike, pen: Pen) -> None:
        self.sheet.draw(self.x(x), self.y(y), pen)

    def dots(self, x: ArrayLike, y: ArrayLike, pen: Pen) -> None:
        self.line(np.atleast_1d(x), np.atleast_1d(y), replace(pen, dashes="none"))

    def segments(
        self, x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, pen: Pen
    ) -> None:
        """Separate straight lines, such as intervals. The arguments broadcast."""
        ends = np.column_stack(np.broadcast_arrays(x0, x1, np.nan, y0, y1, np.nan))
        self.line(ends[:, :3].ravel(), ends[:, 3:].ravel(), replace(pen, marker="none"))

    def upright(self, x: float, pen: Pen) -> None:
        """A line from the bottom to the top."""
        self.line([x, x], self.y_limits, pen)

    def level(self, y: float, pen: Pen) -> None:
        """A line from side to side."""
        self.line(self.x_limits, [y, y], pen)

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str) -> None:
        """Tint between two curves, wherever both are defined."""
        across, lower, upper = self.x(x), self.y(low), self.y(high)
        for run in runs(np.isfinite(across + lower + upper)):
            self.sheet.fill(
                np.append(across[run], across[run][::-1]),
                np.append(lower[run], upper[run][::-1]),
                colour,
                0.17,
            )

    def box(self, x: Sequence[float], y: Sequence[float], colour: Any) -> None:
        """Fill the rectangle between two values on each axis."""
        self.sheet.fill(self.x(x)[[0, 1, 1, 0]], self.y(y)[[0, 0, 1, 1]], colour)


def runs(truth: Array) -> list[slice]:
    """Each unbroken stretch of true values."""
    edges = np.flatnonzero(np.diff(np.asarray(truth, int), prepend=0, append=0))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2)]


def _along(values: ArrayLike, limits: Limits, logarithmic: bool = False) -> Array:
    """0 at the first limit and 1 at the second."""
    scaled, ends = np.asarray(values, float), np.array(limits)
    if logarithmic:
        scaled, ends = np.log(scaled), np.log(ends)
    share: Array = (scaled - ends[0]) / (ends[1] - ends[0])
    return share


def _ticks(limits: Limits, most: float, logarithmic: bool = False) -> Array:
    low, high = sorted(limits)
    bins = int(np.clip(most, 3, 8))
    if logarithmic:
        decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high))
        ticks = np.outer(decades, [1, 2, 5] if 3 * np.log10(high / low) <= bins else [1]).ravel()
    else:
        ticks = np.asarray(MaxNLocator(bins, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high))
    inside: Array = ticks[(ticks >= low) & (ticks <= high)]
    return inside
