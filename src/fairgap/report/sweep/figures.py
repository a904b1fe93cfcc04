"""The figures of a sweep. Each says which settings it shows, and none averages over them."""

from collections.abc import Iterator, Sequence
from math import nan

import numpy as np

from fairgap.report import words
from fairgap.report.content import Content
from fairgap.report.figures.forest import Column, Mark, forest
from fairgap.report.figures.panel import Panel, across, extent, percent_tick
from fairgap.report.figures.sheet import INK, LIMIT, Pen, Sheet
from fairgap.report.formats import joined, sentences
from fairgap.report.groups import COLOURS, MARKERS
from fairgap.report.sweep.checks import RATE_COVERAGE, claimed
from fairgap.report.sweep.families import Family, Measure, families
from fairgap.report.sweep.settings import SIZE, setting_text
from fairgap.report.sweep.trends import GUIDES, TICKS, Line, guide, holds, trend_row, with_limits
from fairgap.report.sweep.view import View, evenly

_MOST_KEYS, _MOST_LEVELS = 3, 5
_FEWEST_SEEDS = 10  # for a share to be worth a dot with no bar


def draw_figures(content: Content) -> dict[str, bytes]:
    """Each figure that applies, as PNG bytes under its file's stem."""
    return {name: sheet.png() for name, sheet in sheets(View(content))}


def sheets(view: View) -> Iterator[tuple[str, Sheet]]:
    """Each figure before it is rendered."""
    if view.has_truth and view.approaches and view.seeds >= _FEWEST_SEEDS:
        yield "coverage", _coverage(view)
    for family in families(view):
        if view.axes:
            yield family.stem, _trends(view, family)
        if family.by_approach and (not view.axes or family.stem == "mitigations"):
            yield family.stem + "_by_approach", _by_approach(view, family)
    if SIZE in view.axes and view.approaches:
        yield "planning", _planning(view)


def _pen(place: int) -> Pen:
    return Pen(COLOURS[place], MARKERS[place], size=3.5)


def _bars(view: View) -> str:
    if view.seeds == 1:
        return f"One {view.unit} a setting, so there are no error bars."
    return f"Bars are 95% Monte Carlo intervals over {view.of_seeds(view.seeds)}."


def _guide_key(measures: Sequence[Measure]) -> list[tuple[str, Pen]]:
    named = dict.fromkeys(GUIDES[measure.guide] for measure in measures if measure.guide in GUIDES)
    return [(name, LIMIT) for name in named]


def _level_lines(view: View, key: str, **subject: str) -> tuple[list[Line], str]:
    """A line for some values of the next key, and a sentence on what is held or left out."""
    other = next((name for name in view.axes if name != key), None)
    if other is None:
        return [Line("", _pen(0), view.along(key), subject)], ""
    every = view.levels(other)
    lines = [
        Line(setting_text({other: v}, [other]), _pen(i), view.along(key, **{other: v}), subject)
        for i, v in enumerate(evenly(every, _MOST_LEVELS))
    ]
    some = f"{len(lines)} of the {len(every):,} values of {other} are shown."
    held = view.held(key, other)
    return lines, sentences(f"At {held}." * bool(held), some * (len(lines) < len(every)))


def _key(lines: Sequence[Line]) -> list[tuple[str, Pen]]:
    return [(line.name, line.pen) for line in lines if line.name]


def _trends(view: View, family: Family) -> Sheet:
    measures, keys = [m for m in family.measures if m.drawn], view.axes[:_MOST_KEYS]
    some = f"{len(view.lined)} of the {len(view.approaches)} approaches are shown."
    sheet = Sheet(
        family.title,
        sentences(
            family.about,
            _bars(view),
            some * (family.by_approach and view.lined != view.approaches),
            f"Not drawn against {joined(view.axes[_MOST_KEYS:])}." * (keys != view.axes),
        ),
    )
    for key in keys:
        if family.by_approach:
            lines = [
                Line(view.approach_label(name), _pen(place), view.along(key), {"approach": name})
                for place, name in enumerate(view.lined)
            ]
            note = f"At {view.held(key)}:" * bool(view.held(key))
        else:
            lines, note = _level_lines(view, key)
        sheet.paragraph(note, colour=INK)
        trend_row(sheet, view, key, [(measure, lines) for measure in measures])
        if key == keys[-1] or not family.by_approach:
            sheet.legend([*_key(lines), *_guide_key(measures)])
            sheet.top += 0.1 * (key != keys[-1])
    return sheet


def _by_approach(view: View, family: Family) -> Sheet:
    """Every approach in the leading setting; a truth goes as a cross beside its estimate."""
    measures, columns = [m for m in family.measures if m.drawn], []
    found = []
    for measure in measures:
        name = measure.measured or measure.name
        rows = [view.find(name, view.lead, approach=approach) for approach in view.approaches]
        found.append((measure, with_limits(rows, measure)))
    for measure, figures in found:
        truths = [
            view.value(measure.name, view.lead, approach=approach) if measure.measured else nan
            for approach in view.approaches
        ]
        marks = [
            Mark(value, low, high, _pen(0), truth)
            for value, low, high, truth in zip(*figures, truths, strict=True)
        ]
        title = measure.title.replace("True", "Mean") if measure.measured else measure.title
        limit, scale = guide(view, measure, view.lead), holds(measure, found)
        columns.append(Column(title, marks, TICKS[measure.scale], limit, scale))
    sheet = Sheet(family.title + view.at_lead, sentences(family.about, _bars(view)))
    measured = [("as measured", _pen(0))] * any(measure.measured for measure in measures)
    labels = [view.approach_label(approach) for approach in view.approaches]
    forest(sheet, labels, columns, key=[*_guide_key(measures), *measured], label_width=1.8)
    return sheet


def _planning(view: View) -> Sheet:
    how = "decided and right" if view.has_truth else "decided"
    criteria = list(dict.fromkeys([view.criterion, "demographic_parity", *view.criteria[::-1]]))
    panels = []
    for criterion in criteria[:3]:
        lines, note = _level_lines(view, SIZE, approach=view.focus, criterion=criterion)
        title = words.spoken(criterion).capitalize()
        panels.append((Measure("settled", title, guide="target"), lines))
    sheet = Sheet(
        "How many rows an audit needs",
        sentences(
            f"The share of {view.unit}s in which the verdict on the "
            f"{words.approach_name(view.focus)} is {how}. A thin cell counts as undecided.",
            _bars(view),
            note,
        ),
    )
    trend_row(sheet, view, SIZE, panels)
    sheet.legend([*_key(lines), *_guide_key([panels[0][0]])])
    return sheet


def _coverage(view: View) -> Sheet:
    """The one figure with every setting in it."""
    sheet = Sheet(
        "Coverage in every setting",
        f"A dot for each setting and approach whose interval is defined in at least half of its "
        f"{view.of_seeds(view.seeds)}, leaving out any tuned on test. Rates are those of the group "
        "with the fewest people behind them.",
    )
    rows = {f"{words.spoken(c)} gap": ("{}coverage", c) for c in view.criteria}
    rows |= {words.METRICS[rate]: (name, "") for rate, name in RATE_COVERAGE.items()}
    found = {}
    for kind in ("", "bootstrap_"):
        for place, (name, criterion) in enumerate(rows.values()):
            table = claimed(view, name.format(kind))
            table = table[(table["criterion"].fillna("") == criterion)]
            found[kind, place] = table["value"][2 * table["cells"] >= view.seeds].to_numpy()
    nominal = view.measure("confidence")["value"].unique()
    top, pitch, limits = sheet.top + 0.26, 0.24, extent(*found.values(), nominal, [0.9, 1])
    titles = {"": "Our intervals", "bootstrap_": "The percentile bootstrap's"}
    for (kind, title), (left, width) in zip(titles.items(), across(2, 1.7, 0.3), strict=True):
        panel = Panel(sheet, left, top, width, pitch * len(rows), limits, (len(rows) - 0.5, -0.5))
        panel.title(title)
        panel.x_axis(percent_tick)
        for place in range(len(rows)):
            # Spread by the golden ratio, so that equal shares do not hide each other.
            values = np.array(evenly(np.sort(found[kind, place]).tolist(), 400))
            offsets = 0.6 * (np.arange(len(values)) * 0.618 % 1 - 0.5)
            panel.dots(values, place + offsets, Pen(COLOURS[5 if kind else 0], "o", size=1.3))
        for level in nominal:
            panel.upright(level, LIMIT)
    for place, label in enumerate(rows):
        sheet.text(1.62, top + pitch * (place + 0.5), label, align="right")
    sheet.top = top + pitch * len(rows) + 0.26
    sheet.legend([(GUIDES["confidence"], LIMIT)])
    return sheet
