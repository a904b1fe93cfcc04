"""Figures of the pockets: their rates, and the error around one of them."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib import colormaps

from fairgap.config.sources import UserTable
from fairgap.pockets.conditions import EVERYONE
from fairgap.report import words
from fairgap.report.content import Content
from fairgap.report.figures.forest import Column, Mark, forest
from fairgap.report.figures.panel import Panel, across, percent_tick
from fairgap.report.figures.sheet import INK, LIMIT, MUTED, SHADE, Pen, Sheet
from fairgap.report.figures.typesetting import SMALL, text_width, wrapped
from fairgap.report.formats import capitalised, count, missing, percent, sentences, shortened
from fairgap.report.groups import FEWEST_IN_CELL, enough_people
from fairgap.report.lettering import drawable
from fairgap.tables import Array

_MOST_POCKETS, _MOST_PANELS, _PER_ROW = 15, 4, 2

_CONFIRMED, _DECLARED = Pen(INK, "D"), Pen(MUTED, "o", hollow=True)
_EDGE = Pen(INK, width=2.2)
_SHADES = colormaps["Oranges"]


def _rate_name(content: Content) -> str:
    search = content.first("pocket_search")
    return words.POCKET_RATES[search["target"] if search else "errors"]


def pockets(content: Content) -> Sheet | None:
    search, confirmed = content.first("pocket_search"), content.rows("pockets")
    rows = [(row["rule"], row, _CONFIRMED) for row in confirmed[:_MOST_POCKETS]]
    declared = content.rows("declared_pockets")[:_MOST_POCKETS]
    rows += [(row["name"], row, _DECLARED) for row in declared]
    if not rows or search is None:
        return None
    sheet = Sheet(
        "Error pockets against the overall rate",
        sentences(
            f"{capitalised(words.the(search['approach']))} on the confirming rows, with "
            f"{words.level(content.config)} intervals.",
            f"The {_MOST_POCKETS} strongest are shown." * (len(confirmed) > _MOST_POCKETS),
        ),
    )
    marks = [Mark(row["error_rate"], row["low"], row["high"], pen) for _, row, pen in rows]
    key = [("confirmed", _CONFIRMED)] * bool(confirmed) + [("declared", _DECLARED)] * bool(declared)
    forest(
        sheet,
        [label for label, _, _ in rows],
        [Column(capitalised(_rate_name(content)), marks, percent_tick, search["error_rate"])],
        asides=[f"{count(row['errors'])} of {count(row['rows'])}" for _, row, _ in rows],
        key=[*key, (f"overall, {percent(search['error_rate'])}", LIMIT)],
        label_width=3.4,
    )
    return sheet


def shown_rates(cells: pd.DataFrame, content: Content) -> "pd.Series[float]":
    """The cells' error rates, null where a user's table has too few people to show."""
    if not isinstance(content.config.data, UserTable):
        return cells["error_rate"]
    return cells["error_rate"].where(enough_people(content, cells["rows"], FEWEST_IN_CELL))


def error_map(content: Content) -> Sheet | None:
    return _map(content.select("error_map"), content)


def declared_map(content: Content) -> Sheet | None:
    return _map(content.select("declared_map"), content)


def _map(cells: pd.DataFrame, content: Content) -> Sheet | None:
    if cells.empty or (rates := shown_rates(cells, content)).isna().all():
        return None
    cells, rule = cells.assign(error_rate=rates), cells["rule"].iloc[0]
    panels = [part for _, part in cells.groupby("panel", sort=False, dropna=False)]
    panels.sort(key=lambda part: not part["inside"].any())
    blank = f"under {FEWEST_IN_CELL} people" if isinstance(content.config.data, UserTable) else ""
    sheet = Sheet(
        f"{capitalised(_rate_name(content))} around {shortened(rule, 200)}",
        sentences(
            "Percentages on the confirming rows; darker is higher. A range includes its top end.",
            f"{_MOST_PANELS} of {len(panels)} panels are shown." * (len(panels) > _MOST_PANELS),
        ),
    )
    panels = panels[:_MOST_PANELS]
    columns, rows = _labels(cells, "x"), _labels(cells, "y")
    left = 0.4 + max(text_width(wrapped(label, 1.3, 1, SMALL)[0], SMALL) for label in rows.values())
    places = list(across(min(len(panels), _PER_ROW), left, 0.2))
    titled = 0.25 * (len(panels) > 1 or panels[0]["panel"].iloc[0] != EVERYONE)
    height = 0.26 * len(rows) + 0.2 * (len(rows) == 1)
    darkest = float(np.fmax.reduce(cells["error_rate"].to_numpy(), initial=0.01))
    for line in range(ceil(len(panels) / len(places))):
        below = 0.0
        for part, (edge, width) in zip(panels[line * len(places) :], places, strict=False):
            limits = (0, len(columns)), (0, len(rows))
            panel = Panel(sheet, edge, sheet.top + titled, width, height, *limits)
            if titled:
                panel.title(part["panel"].iloc[0])
            _cells(panel, part, list(columns), list(rows), darkest)
            below = _x_labels(panel, list(columns.values()), cells["x_column"].iloc[0])
            if edge == left:
                _y_labels(panel, list(rows.values()), cells["y_column"].iloc[0])
        sheet.top += titled + height + below
    empty = [(blank or "nobody", Pen(SHADE, width=8))] * bool(cells["error_rate"].isna().any())
    sheet.legend([("the pocket's edge", _EDGE), *empty])
    return sheet


def _labels(cells: pd.DataFrame, axis: str) -> dict[int, str]:
    """Each index on an axis with its label, in order."""
    index, labels = cells[f"{axis}_index"].fillna(0).astype(int), cells[f"{axis}_label"].fillna("")
    return dict(sorted(zip(index, labels, strict=True)))


def _cells(panel: Panel, part: pd.DataFrame, xs: list[int], ys: list[int], darkest: float) -> None:
    x, y = (
        np.searchsorted(order, part[f"{axis}_index"].fillna(0))
        for order, axis in ((xs, "x"), (ys, "y"))
    )
    panel.box(panel.x_limits, panel.y_limits, SHADE)
    for i, j, rate in zip(x, y, part["error_rate"], strict=True):
        if missing(rate):
            continue
        panel.box((i, i + 1), (j, j + 1), _SHADES(0.02 + 0.62 * rate / darkest))
        if panel.width / len(xs) > 0.22:
            place = float(panel.x(i + 0.5)), float(panel.y(j + 0.5))
            panel.sheet.text(*place, f"{100 * rate:.0f}", align="center", size=SMALL)
    inside = np.zeros((len(xs), len(ys)), bool)
    inside[x, y] = part["inside"].to_numpy(bool)
    _outline(panel, inside)


def _outline(panel: Panel, inside: Array) -> None:
    padded = np.pad(inside, 1)
    x, y = np.nonzero(padded[1:, 1:-1] != padded[:-1, 1:-1])
    panel.segments(x, y, x, y + 1, _EDGE)
    x, y = np.nonzero(padded[1:-1, 1:] != padded[1:-1, :-1])
    panel.segments(x, y, x + 1, y, _EDGE)


def _x_labels(panel: Panel, labels: list[str], name: str) -> float:
    """Label the columns, upright if they would not fit across; gives the room that they took."""
    room, sheet = panel.width / len(labels) - 0.07, panel.sheet
    level = [wrapped(label, room, 9, SMALL) for label in labels]
    whole_words = all(text_width(w, SMALL) <= room for label in labels for w in _words(label))
    upright = not whole_words or max(map(len, level)) > 3
    shown = [wrapped(label, 1.3, 1, SMALL) for label in labels] if upright else level
    depth = max(text_width(s[0], SMALL) if upright else 0.125 * len(s) for s in shown)
    for index, lines in enumerate(shown):
        sheet.text(
            float(panel.x(index + 0.5)),
            panel.bottom + 0.05 + (0 if upright else 0.0625 * len(lines)),
            lines,
            align="right" if upright else "center",
            size=SMALL,
            colour=MUTED,
            upright=upright,
        )
    middle = panel.left + panel.width / 2
    sheet.text(middle, panel.bottom + depth + 0.17, wrapped(name, panel.width, 1), align="center")
    return depth + 0.3


def _words(label: str) -> list[str]:
    return drawable(label).split()


def _y_labels(panel: Panel, labels: list[str], name: str | None) -> None:
    for index, label in enumerate(labels):
        place = panel.left - 0.05, float(panel.y(index + 0.5))
        shown = wrapped(label, 1.3, 1, SMALL)
        panel.sheet.text(*place, shown, align="right", size=SMALL, colour=MUTED)
    if not missing(name):
        shown = wrapped(name, panel.height + 0.6, 1)
        panel.sheet.text(0.18, panel.top + panel.height / 2, shown, align="center", upright=True)
