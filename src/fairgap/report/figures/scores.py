"""Figures of the scores: calibration in each group, and the threshold sweep."""

from dataclasses import replace
from itertools import cycle
from math import exp

import numpy as np
import pandas as pd

from fairgap.criteria import CRITERIA
from fairgap.mitigate.approaches import (
    CALIBRATED,
)
from fairgap.mitigate.lineup import lineup
from fairgap.report import words
from fairgap.report.content import Content
from fairgap.report.figures.measures import group_pen, judged_on, tolerance_key
from fairgap.report.figures.panel import (
    Panel,
    across,
    extent,
    percent_tick,
    plain_tick,
    points_tick,
    runs,
)
from fairgap.report.figures.sheet import DASHED, DOTTED, LIMIT, MUTED, SHADE, Pen, Sheet
from fairgap.report.formats import capitalised, number, sentences, shortened
from fairgap.report.groups import (
    FEWEST_IN_BIN,
    Group,
    all_groups,
    calibration_groups,
    enough_people,
)

_MOST_OVERLAID, _PER_ROW = 3, 4

# Colours of Paul Tol's that the first groups do not have.
_ACCURACY, _SELECTED = Pen("#117733", width=1.6), Pen(MUTED, dashes=DASHED, width=1.6)
_COLOURS = ("#332288", "#882255", "#999933", "#44AA99", "#888888")
_DASHES = ((5, 1.5), (2.5, 1), (1, 1), (5, 1, 1, 1), (2, 2.5), (8, 2))
_CRITERION_PENS = {
    name: Pen(colour, dashes=(0, dashes))
    for name, colour, dashes in zip(CRITERIA, cycle(_COLOURS), cycle(_DASHES))
}


def calibration(content: Content, attribute: str) -> Sheet | None:
    """A few groups share a panel, beside their recalibrated scores; more get a panel each."""
    groups, every = calibration_groups(content, attribute), len(all_groups(content, attribute))
    if not groups:
        return None
    bins = content.select("calibration", attribute=attribute, group=[g.name for g in groups])
    bins = bins.dropna(subset="observed")
    enough = enough_people(content, bins["rows"], FEWEST_IN_BIN)
    note = sentences(
        f"{len(groups)} of {every:,} groups are shown: the miscalibrated, then the largest."
        * (len(groups) < every),
        f"Bins of under {FEWEST_IN_BIN} people are left out." * (not enough.all()),
    )
    bins = bins[enough]
    own = bins[bins["approach"] == lineup(content.config)[0].name]
    overlaid = len(groups) <= _MOST_OVERLAID
    panels = [(group.name, own, [group]) for group in groups]
    if overlaid:
        panels = [(capitalised(words.subject(content.config)), own, groups)]
        if len(after := bins[bins["approach"] == CALIBRATED.name]):
            panels.append(("After group calibration, on the test rows", after, groups))
    sheet = Sheet(f"Calibration by {shortened(attribute)}", sentences(judged_on(content), note))
    x = extent(0, *(part["predicted"] for _, part, _ in panels))
    y = extent(0, x[1] / 1.05, *(part["high"] for _, part, _ in panels))
    places = list(across(len(panels) if overlaid else _PER_ROW, 0.7, 0.25))
    heading, height = (0.25, 2.2) if overlaid else (0.38, 1.25)
    for start in range(0, len(panels), len(places)):
        last = start + len(places) >= len(panels)
        for index, ((title, part, shown), (left, width)) in enumerate(
            zip(panels[start:], places, strict=False)
        ):
            panel = Panel(sheet, left, sheet.top + heading, width, height, x, y)
            panel.title(title, 2)
            panel.x_axis(percent_tick, "Mean score" * last)
            panel.y_axis(None if index else percent_tick, "" if index else "Observed rate")
            _reliability(panel, part, shown)
        sheet.top += heading + height + (0.42 if last else 0.18)
    key = [(group.name, group_pen(group)) for group in groups] * overlaid
    sheet.legend([*key, ("perfect calibration", LIMIT)])
    return sheet


def _reliability(panel: Panel, bins: pd.DataFrame, groups: list[Group]) -> None:
    end = min(panel.x_limits[1], panel.y_limits[1])
    panel.line([0, end], [0, end], LIMIT)
    for group in groups:
        own, pen = bins[bins["group"] == group.name], replace(group_pen(group), size=3.5)
        x = own["predicted"]
        panel.segments(x, own["low"], x, own["high"], replace(pen, width=0.7))
        panel.line(x, own["observed"], pen)


def thresholds(content: Content, attribute: str) -> Sheet | None:
    config = content.config
    table = content.select("thresholds", approach=lineup(config)[0].name, attribute=attribute)
    if len(table) < 2 or table["demographic_parity"].isna().all():
        return None
    cuts, lead = table["threshold"].to_numpy(), config.criterion
    marked = [] if (used := content.cut_off) is None else [used]
    criteria = [name for name in CRITERIA if name in table and table[name].notna().any()]
    sheet = Sheet(f"Threshold sweep by {shortened(attribute)}", judged_on(content))
    x = extent(cuts, marked, least=0)
    # A grid that crowds towards zero, as for a rare label, is spread out by its logarithm.
    logarithmic = bool(min([cuts[0], *marked]) > 0 and np.median(cuts) < cuts[-1] / 4)
    if logarithmic:
        first, last = extent(np.log([*cuts, *marked]), least=0)
        x = exp(first), exp(last)
    degenerate = table["degenerate"].to_numpy()
    low, high = (table[f"{lead}_{side}"].mask(degenerate) for side in ("low", "high"))
    tallest = extent(0, config.audit.tolerance, table[criteria], high)
    overall, gaps = (
        Panel(sheet, left, sheet.top + 0.25, width, 2.0, x, y, logarithmic)
        for (left, width), y in zip(across(2, 0.5, 0.5), (extent(0, 1), tallest), strict=True)
    )
    edges = np.concatenate([cuts[:1], (cuts[1:] + cuts[:-1]) / 2, cuts[-1:]])
    for panel, title, tick in (
        (overall, "Everyone", percent_tick),
        (gaps, "Gaps, points", points_tick),
    ):
        for run in runs(degenerate):
            panel.box(edges[[run.start, run.stop]].tolist(), panel.y_limits, SHADE)
        panel.title(title)
        panel.x_axis(plain_tick, "Cut-off" + ", log scale" * logarithmic)
        panel.y_axis(tick)
        for cut in marked:
            panel.upright(cut, Pen(dashes=DOTTED))
    key = [("share selected", _SELECTED)]
    overall.line(cuts, table["selection_rate"], _SELECTED)
    if config.labelled:
        key.append(("accuracy", _ACCURACY))
        overall.band(cuts, table["accuracy_low"], table["accuracy_high"], _ACCURACY.colour)
        overall.line(cuts, table["accuracy"], _ACCURACY)
    key += [(f"cut-off used, {number(cut)}", Pen(dashes=DOTTED)) for cut in marked]
    key += [("degenerate", Pen(SHADE, width=8))] * bool(degenerate.any())
    sheet.top = overall.bottom + 0.42
    sheet.legend([*key, tolerance_key(content)])
    gaps.level(config.audit.tolerance, LIMIT)
    gaps.band(cuts, low, high, _CRITERION_PENS[lead].colour)
    pens = {**_CRITERION_PENS, lead: Pen(_CRITERION_PENS[lead].colour, width=2)}
    criteria.sort(key=lambda name: name != lead)
    for name in criteria:
        gaps.line(cuts, table[name], pens[name])
    sheet.legend([(words.spoken(c) + ", with interval" * (c == lead), pens[c]) for c in criteria])
    return sheet
