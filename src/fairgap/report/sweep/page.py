"""The self-contained HTML report of a sweep."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from fairgap.assess.content import Content, Row, missing, records
from fairgap.config.grids import SIZE
from fairgap.mitigate.approaches import TUNED_ON_TEST
from fairgap.report import words
from fairgap.report.blocks import Block, Callout, Code, Fold, Grid, Heading, Picture
from fairgap.report.figures import TOPICS, Plate
from fairgap.report.formats import count, joined, percent, shortened, yes_no
from fairgap.report.page import document
from fairgap.report.sweep import answer, benchmark
from fairgap.report.sweep.checks import check, coverage_check
from fairgap.report.sweep.figures import plates
from fairgap.report.sweep.settings import value_text
from fairgap.report.sweep.view import View, column, evenly
from fairgap.report.topic import Trend
from fairgap.report.topics import record

_MOST_OPEN, _MOST_FOLDED, _MOST_CASES = 24, 200, 10
_APPROACH = Heading("Approach", "approach")


def _thinned(rows: list[Any], most: int) -> tuple[list[Any], str]:
    some = f"{most} of {len(rows):,} rows are shown; the result tables hold them all."
    return evenly(rows, most), some if len(rows) > most else ""


def _weakest(view: View, cases: pd.DataFrame, title: str) -> Fold:
    """The cases that come nearest to refuting a claim, with any that do first."""
    rows = [
        {
            **view.row(case["setting"], case["approach"], []),
            **{k: case[k] for k in ("criterion", "measure", "value", "cells", "fails")},
        }
        for case in records(cases[:_MOST_CASES])
    ]
    what = [_APPROACH, Heading("Criterion", "criterion"), Heading("Measure", "measure")]
    figures = [
        Heading(title, "value", percent),
        Heading("Cells", "cells", count),
        Heading("Beyond chance", "fails", yes_no),
    ]
    note = (
        f"Of {len(cases):,} cases, {cases['fails'].sum():,} miss their level by more than chance "
        "allows among so many."
    )
    return Fold(
        "The weakest cases",
        Grid(rows if view.seeds > 1 else [], [*what, *view.key_columns, *figures], note),
    )


def _trend(view: View, trend: Trend) -> Iterator[Block]:
    measures, settings = trend.measures(view.config), range(len(view.settings))

    def grid(approaches: list[str], most: int) -> Grid:
        places, some = _thinned([(s, a) for s in settings for a in approaches], most)
        rows = [view.row(setting, approach, measures) for setting, approach in places]
        return Grid(rows, [*view.key_columns, _APPROACH, *map(column, measures)], some)

    yield trend.about
    yield Picture(trend.name)
    if trend.by_approach:
        yield Fold("Every setting and approach", grid(view.approaches, _MOST_FOLDED))
    else:
        yield grid([""], _MOST_OPEN)


def _cautions(view: View) -> Iterator[Block]:
    if TUNED_ON_TEST.name in view.approaches:
        yield (
            f"The {TUNED_ON_TEST.title} are {TUNED_ON_TEST.method}, so their measured figures "
            "flatter them."
        )
    blind = view.measure("group_blind")
    if aware := dict.fromkeys(blind["approach"][blind["value"] < 1]):
        names = joined(map(view.title, aware), 15)
        yield Callout(
            f"These use the group when deciding: {names}. {words.LEGAL_CAUTION}", "inconclusive"
        )


def _evidence(view: View, trend: Trend) -> Iterator[Block]:
    yield from _trend(view, trend)
    if trend.name == "intervals" and view.has_truth:
        yield Picture("coverage")
        yield _weakest(view, coverage_check(view), "Coverage")
    elif trend.name == "verdicts" and view.has_truth:
        yield _weakest(view, check(view, "wrong"), "Wrong")
    elif trend.name == "mitigations":
        yield from _cautions(view)
    elif trend.name == "pockets":
        reasons = Counter(view.cells["reason"].dropna()).most_common(_MOST_CASES)
        rows = [{"reason": reason, "cells": cells} for reason, cells in reasons]
        yield Grid(
            rows, [Heading("Why a cell was too thin", "reason"), Heading("Cells", "cells", count)]
        )


def _planning(view: View) -> Iterator[Block]:
    if not view.approaches:
        return
    others = [key for key in view.axes if key != SIZE]
    how = "decided and right" if view.has_truth else "decided"
    yield (
        f"The fewest rows tried, training and test together, at which the verdict is {how} in "
        f"{percent(view.plans[0]['target'])} of {view.unit}s. The extrapolation from the last size "
        "that fell short is rough: its rates are estimates, and more rows fit another rule."
    )
    yield Picture("planning")

    def shown(plan: Row) -> Row:
        # An extrapolation past a size that was enough is refuted by the sweep itself.
        needed, known = plan["rows_extrapolated"], not missing(plan["criterion"])
        useful = needed < plan["rows"] if plan["status"] == "reached" else needed > plan["largest"]
        return {
            **plan,
            **{f"key {key}": value_text(plan[key]) for key in others},
            "approach": view.title(plan["approach"]) if known else None,
            "criterion": words.criterion(plan["criterion"]) if known else None,
            "status": plan["status"].replace("_", " "),
            "rows_extrapolated": needed if useful else None,
        }

    def grid(plans: list[Row], most: int) -> Grid:
        rows, some = _thinned(plans, most)
        keys = [Heading(shortened(key), f"key {key}") for key in others]
        sizes = [
            Heading("Enough rows", "rows", count),
            Heading("Extrapolated", "rows_extrapolated", count),
        ]
        return Grid(
            map(shown, rows),
            [
                Heading("Criterion", "criterion"),
                *keys,
                _APPROACH,
                Heading("Status", "status"),
                *sizes,
            ],
            some,
        )

    yield grid([plan for plan in view.plans if plan["approach"] == view.focus], _MOST_OPEN)
    yield Fold("Every approach", grid(view.plans, _MOST_FOLDED))


def _provenance(view: View) -> Iterator[Block]:
    yield (
        "A cell is one whole audit, at one seed and one setting. summary.parquet has every figure "
        "with its Monte Carlo error. Any cell runs alone, with its own report:"
    )
    yield Code(answer.example(view))
    yield from record.provenance(view.content)


def render_page(content: Content, png: Callable[[Plate], bytes]) -> str:
    view = View(content)
    sections = [
        ("comparison", "Comparison", benchmark.blocks(view)),
        *(
            (
                t.anchor,
                t.title,
                [
                    b
                    for trend in t.trends
                    if any(map(trend.applies, view.configs))
                    for b in _evidence(view, trend)
                ],
            )
            for t in TOPICS
        ),
        ("planning", "Rows needed", _planning(view)),
        ("golden", "Golden check", record.golden_check(content)),
        ("provenance", "Provenance", _provenance(view)),
    ]
    figures = plates(view.configs, content.provenance["swept"])
    wanted = ("labels", "benchmark", "mitigations", "gaps")
    first = min((plate.name for plate in figures if plate.name in wanted), key=wanted.index)
    opening = [*answer.opening(view, 12), Picture(first)]
    return document(
        content, f"Fairness sweep: {answer.scope(view)}", opening, sections, figures, png
    )
