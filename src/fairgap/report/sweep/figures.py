"""The figures of a sweep. Each says which settings it shows, and none averages over them."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fairgap.assess.content import Content
from fairgap.config.grids import SIZE
from fairgap.config.schema import Config
from fairgap.criteria import RATES
from fairgap.mitigate.approaches import SINGLE
from fairgap.report.drawing import (
    LIMIT,
    TURNED,
    Drawing,
    Forest,
    label,
    percent_tick,
    plain_tick,
    points_tick,
    series,
    ticks,
)
from fairgap.report.figures import TOPICS, Plate
from fairgap.report.formats import capitalised, sentences
from fairgap.report.sweep import benchmark
from fairgap.report.sweep.checks import RATE_COVERAGE, claimed, monte_carlo_limits
from fairgap.report.sweep.settings import is_number, setting_text, value_text
from fairgap.report.sweep.view import View, evenly
from fairgap.report.topic import Measure, Trend
from fairgap.tables import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TABLES = ["cells", "summary", "planning", "comparison", "frontiers"]

_TICKS = {
    "share": percent_tick,
    "percent": percent_tick,
    "points": points_tick,
    "signed": points_tick,
    "plain": plain_tick,
}
_GUIDES = {
    "tolerance": "the tolerance",
    "confidence": "the nominal coverage",
    "alpha": "the most that should be wrong",
}
_MOST_KEYS, _MOST_LINES, _MOST_LEVELS, _MOST_NUMBERS = 3, 4, 8, 24
_FEWEST_SEEDS = 10  # for a share to be worth a dot with no bar

_Line = tuple[str, str, list[int]]  # its name, its approach, and its setting at each value of a key


def _marks(view: View, measure: Measure, places: Sequence[tuple[int, str]]) -> Array:
    """`[value, low, high]` at each setting and approach."""
    rows = [view.find(measure.name, *place) for place in places]
    table = pd.DataFrame(rows, columns=["value", "mc_error", "cells"])
    low, high = monte_carlo_limits(table, measure.scale == "share")
    return np.array(
        [
            table["value"].to_numpy(float),
            np.maximum(low, 0) if measure.scale == "points" else low,
            high,
        ]
    )


def _guide(view: View, measure: Measure, setting: int) -> float:
    if measure.guide == "alpha":
        return 1 - view.value("confidence", setting)
    return view.value(measure.guide, setting)


def _holds(measure: Measure) -> tuple[float, ...]:
    """What a scale takes in, so that noise is not blown up into a trend."""
    if measure.scale == "share":
        return (0.5 if measure.guide == "confidence" else 0.0, 1.0)
    return (0.0,) if measure.scale in ("points", "signed") else ()


def _against(view: View, key: str, measure: Measure, lines: Sequence[_Line], ax: "Axes") -> None:
    """Numbers to scale, logarithmic if they span a decade. Lines are nudged apart."""
    numeric = all(map(is_number, view.levels(key)))
    most = _MOST_NUMBERS if numeric else _MOST_LEVELS
    levels = evenly(view.levels(key), most)
    x = np.array(levels if numeric else range(len(levels)), float)
    x = np.log(x) if numeric and 0 < 10 * x[0] <= x[-1] else x
    for place, (name, approach, settings) in enumerate(lines):
        value, low, high = _marks(view, measure, [(s, approach) for s in evenly(settings, most)])
        nudged = x + min(0.025 * np.ptp(x), np.diff(x).min() / 6) * (place - (len(lines) - 1) / 2)
        style = series(place)
        ax.vlines(nudged, low, high, style["color"], linewidth=0.7)
        ax.plot(
            nudged,
            value,
            "-" if numeric else " ",
            markersize=3.5,
            label=label(name, 40, 1),
            **style,
        )
    if measure.guide:
        guides = [_guide(view, measure, setting) for setting in evenly(lines[0][2], most)]
        ax.plot(x, guides, label=_GUIDES[measure.guide], **LIMIT)
    ax.plot([x[0]] * len(_holds(measure)), _holds(measure), " ")
    named = [0]
    for at in range(1, len(x)):
        if x[at] - x[named[-1]] >= np.ptp(x) / _MOST_LEVELS:
            named.append(at)
    texts = [label(value_text(levels[at]), 14, 1) for at in named]
    ax.set_xticks(x[named], texts, **(TURNED if sum(map(len, texts)) > 14 else {}))
    ax.set(title=label(measure.title, 22), xlabel=label(key, 26, 1))
    ticks(ax.yaxis, _TICKS[measure.scale])


def _by_next_key(view: View, key: str, approach: str) -> list[_Line]:
    other = next((name for name in view.axes if name != key), None)
    if other is None:
        return [("", approach, view.along(key))]
    levels = evenly(view.levels(other), _MOST_LINES)
    return [
        (setting_text({other: v}, [other]), approach, view.along(key, **{other: v})) for v in levels
    ]


def _note(view: View, about: str, held: Sequence[str]) -> str:
    bars = f"Bars are 95% Monte Carlo intervals over {view.of_seeds(view.seeds)}."
    held = [key for key in held if view.has_key(view.middle, key)]
    where = f"A key that is not varied is held: {setting_text(view.settings[view.middle], held)}."
    return sentences(about, bars if view.seeds > 1 else "", where if held else "")


def _trend(trend: Trend, view: View) -> Drawing | None:
    measures = [
        m
        for m in trend.measures(view.config)
        if m.drawn and view.measure(m.name)["value"].notna().any()
    ]
    title = capitalised(trend.name) + (f", for {view.criterion}" if trend.by_approach else "")
    if not view.axes:
        names, places = [*map(view.title, view.approaches)], [(0, a) for a in view.approaches]
        forests = [
            Forest(
                m.title,
                names,
                _marks(view, m, places).T.tolist(),
                [series(0)] * len(names),
                _TICKS[m.scale],
                (_GUIDES[m.guide], _guide(view, m, 0)) if m.guide else None,
                _holds(m),
            )
            for m in (measures if trend.by_approach else ())
        ]
        return Drawing.of_forests(title, _note(view, trend.about, []), forests)
    own = view.config.mitigate.custom
    first = [view.content.approach.name, *own, SINGLE.name, view.config.criterion, *view.approaches]
    lined = [name for name in dict.fromkeys(first) if name in view.approaches][:_MOST_LINES]
    if trend.by_approach:
        lines = {
            k: [(view.title(a), a, view.along(k)) for a in lined] for k in view.axes[:_MOST_KEYS]
        }
        held = view.axes if len(view.axes) > 1 else []
    else:
        lines, held = {view.axes[0]: _by_next_key(view, view.axes[0], "")}, view.axes[2:]
    panels = [
        partial(_against, view, key, m, drawn) for key, drawn in lines.items() for m in measures
    ]
    return (
        Drawing(title, _note(view, trend.about, held), panels, 2.0, len(measures))
        if panels
        else None
    )


def _planning(view: View) -> Drawing | None:
    if SIZE not in view.axes or not view.approaches:
        return None
    criterion = view.criterion
    how = "decided and right" if view.has_truth else "decided"
    approaches = [
        a for a in dict.fromkeys([view.focus, view.config.criterion]) if a in view.approaches
    ]
    panels = [
        partial(
            _against,
            view,
            SIZE,
            Measure("settled", capitalised(view.title(a))),
            _by_next_key(view, SIZE, a),
        )
        for a in approaches
    ]
    about = (
        f"The share of {view.unit}s whose verdict on {criterion} is {how}. A thin cell counts as "
        "undecided."
    )
    return Drawing("How many rows an audit needs", _note(view, about, view.axes[2:]), panels, 2.2)


def _dots(view: View, kind: str, ax: "Axes") -> None:
    criteria = view.config.audit.every_criterion
    rows = {f"{found.title} gap": ("{}coverage", name) for name, found in criteria.items()}
    rows |= {RATES[rate].title: (name, "") for rate, name in RATE_COVERAGE.items()}
    for place, (name, criterion) in enumerate(rows.values()):
        table = claimed(view, name.format(kind))
        table = table[
            (table["criterion"].fillna("") == criterion) & (2 * table["cells"] >= view.seeds)
        ]
        values = evenly(sorted(table["value"]), 400)
        # Spread by the golden ratio, so that equal shares do not hide each other.
        offsets = 0.6 * (np.arange(len(values)) * 0.618 % 1 - 0.5)
        ax.plot(
            values, place + offsets, ".", color=series(5 if kind else 0)["color"], markersize=2.5
        )
    for level in view.measure("confidence")["value"].unique():
        ax.axvline(level, label=_GUIDES["confidence"], **LIMIT)
    ax.set_yticks(range(len(rows)), list(rows))
    ax.set(
        title="The percentile bootstrap's" if kind else "Our intervals",
        xlim=(-0.04, 1.04),
        ylim=(len(rows) - 0.5, -0.5),
    )
    ax.grid(False, axis="y")
    ticks(ax.xaxis, percent_tick, 5)


def _coverage(view: View) -> Drawing | None:
    """The one figure with every setting in it."""
    if not view.approaches or view.seeds < _FEWEST_SEEDS:
        return None
    note = (
        f"A dot for each setting and approach whose interval is defined in at least half of its "
        f"{view.of_seeds(view.seeds)}. Rates are those of the group with the fewest people."
    )
    panels = [partial(_dots, view, kind) for kind in ("", "bootstrap_")]
    return Drawing("Coverage in every setting", note, panels, 2.6, sharey=True)


def plates(configs: Sequence[Config], swept: Collection[str]) -> list[Plate]:
    drawn: dict[str, tuple[str, Callable[[View], Drawing | None]]] = {
        trend.name: (trend.about, partial(_trend, trend))
        for topic in TOPICS
        for trend in topic.trends
        if any(map(trend.applies, configs)) and (trend.by_approach or set(swept) - {"seed"})
    }
    if any(config.sweep.frontier and config.labelled for config in configs):
        drawn["benchmark"] = benchmark.CAPTION, benchmark.draw
    if any(config.has_truth for config in configs):
        drawn["coverage"] = (
            "Coverage of our intervals and the bootstrap's in every setting.",
            _coverage,
        )
    if SIZE in swept:
        drawn["planning"] = "The share of verdicts that are settled, against the rows.", _planning

    def of(draw: Callable[[View], Drawing | None], content: Content) -> Drawing | None:
        return draw(View(content))

    return [Plate(name, about, TABLES, partial(of, draw)) for name, (about, draw) in drawn.items()]
