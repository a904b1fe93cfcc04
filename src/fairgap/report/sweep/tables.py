"""The page's tables. Each varies one thing, and its caption says what is held."""

from collections.abc import Iterator, Mapping, Sequence

from fairgap.report import words
from fairgap.report.blocks import Cell, Grid
from fairgap.report.content import Row
from fairgap.report.formats import (
    NULL,
    Format,
    capitalised,
    count,
    fixed,
    missing,
    percent,
    points,
    shortened,
    signed_points,
)
from fairgap.report.sweep.checks import Check, case_text
from fairgap.report.sweep.families import Family, Measure
from fairgap.report.sweep.settings import SIZE
from fairgap.report.sweep.view import View, evenly, records

SHOW: dict[str, Format] = {
    "share": percent,
    "percent": percent,
    "points": points,
    "signed": signed_points,
    "plain": fixed,
}

_MOST_ROWS, _MOST_CASES = 48, 10
_WHY_NOT = {
    "thin": "too thin",
    "degenerate": "degenerate",
    "undefined": "undefined",
    "near_tolerance": "too near the tolerance",
}


def _cell(view: View, row: Row | None, measure: Measure) -> Cell:
    """A figure over its Monte Carlo error, and over its count if it lacks some of the seeds."""
    if row is None or missing(row["value"]):
        return Cell(NULL, tone="null")
    error = fixed if measure.scale == "plain" else points
    notes = [f"± {error(row['mc_error'])}"] * bool(row["mc_error"] > 1e-9)
    notes += [view.of_seeds(row["cells"])] * (row["cells"] < view.seeds)
    return Cell(SHOW[measure.scale](row["value"]), notes)


def _grid(
    view: View,
    caption: str,
    headings: Sequence[str],
    rows: Sequence[tuple[Sequence[str], int, Mapping[str, str]]],
    measures: Sequence[Measure],
    folded: bool,
) -> Grid:
    """Each row is its labels, its setting, and its approach, attribute or criterion."""
    shown = evenly(rows, _MOST_ROWS)
    return Grid(
        caption,
        [*headings, *(measure.title for measure in measures)],
        [
            [*labels, *(_cell(view, view.find(m.name, setting, **subject), m) for m in measures)]
            for labels, setting, subject in shown
        ],
        len(headings),
        _some(len(shown), len(rows), "summary"),
        folded,
        printed=not folded,
    )


def _some(shown: int, rows: int, table: str) -> str:
    return f"{shown} of {rows:,} rows are shown; {table}.parquet has them all." * (shown < rows)


def family_tables(view: View, family: Family) -> Iterator[Grid]:
    """By approach, by criterion and by setting. The first is open and the others folded."""
    focus, measures = words.approach_name(view.focus), family.measures
    if family.by_approach:
        rows = [([view.approach_label(a)], view.lead, {"approach": a}) for a in view.approaches]
        yield _grid(view, f"By approach{view.at_lead}", ["Approach"], rows, measures, False)
    if family.stem in ("intervals", "gaps", "verdicts"):
        rows = [
            (
                [view.gap_name(a, c)],
                view.lead,
                {"approach": view.focus, "attribute": a, "criterion": c},
            )
            for a in view.attributes
            for c in view.criteria
        ]
        caption = f"By criterion, for the {focus}{view.at_lead}"
        yield _grid(view, caption, ["Criterion"], rows, measures, True)
    if view.axes or not family.by_approach:
        own = family.stem == "mitigations" and view.criterion in view.approaches
        approach = view.criterion if own else view.focus
        rows = [
            (view.labels(row, view.axes), index, {"approach": approach})
            for index, row in enumerate(view.settings)
        ]
        of = f", for the {words.approach_name(approach)}" * family.by_approach
        headings = [shortened(key) for key in view.axes]
        caption = f"By setting{of}" * bool(view.axes)
        yield _grid(view, caption, headings, rows, measures, family.by_approach)


def weakest_cases(view: View, found: Check, title: str) -> Grid:
    """The cases that come nearest to refuting a claim, with any that do first."""
    rows: list[list[Cell | str]] = [
        [
            case_text(view, case),
            Cell("fails", tone="exceeds") if case["fails"] else "within chance",
            _cell(view, case, Measure(case["measure"], title)),
        ]
        for case in records(found.cases[:_MOST_CASES])
        if view.seeds > 1
    ]
    note = (
        f"Of {len(found.cases):,} cases, {len(found.failures):,} miss their nominal level by more "
        "than chance allows among so many (Bonferroni, 5%)."
    )
    header = ["Case", "Claim", title]
    return Grid("The weakest cases", header, rows, 2, note, folded=found.failures.empty)


def _plan_cell(plan: Row | None) -> Cell:
    if plan is None:
        return Cell(NULL, tone="null")
    if plan["status"] in _WHY_NOT:
        return Cell(_WHY_NOT[plan["status"]], tone="null")
    needed = plan["rows_extrapolated"]
    reached = plan["status"] == "reached"
    # An extrapolation past a size that was enough is refuted by the sweep itself.
    useful = needed < plan["rows"] if reached else needed > plan["largest"]
    notes = [f"extrapolated {count(needed)}"] if useful else []
    if reached:
        return Cell(count(plan["rows"]), notes, "strong")
    return Cell(f"over {count(plan['largest'])}", notes)


def planning_tables(view: View) -> Iterator[Grid]:
    """The rows needed for each criterion: by approach, then by setting."""
    plans, others = view.plans, [key for key in view.axes if key != SIZE]

    def grid(caption: str, headings: list[str], rows: list[tuple[list[str], list[Row]]]) -> Grid:
        shown = evenly(rows, _MOST_ROWS)
        cells: list[list[Cell | str]] = []
        for labels, found in shown:
            # A wholly thin setting has one row, for no criterion in particular.
            own = {plan["criterion"]: plan for plan in found}
            thin = next((plan for plan in found if plan["status"] == "thin"), None)
            cells.append([*labels, *(_plan_cell(own.get(c, thin)) for c in view.criteria)])
        header = [*headings, *(capitalised(view.gap_name(None, c)) for c in view.criteria)]
        return Grid(caption, header, cells, len(headings), _some(len(shown), len(rows), "planning"))

    leading = plans[plans["leads"]]
    yield grid(
        "By approach" + f" at {view.held(SIZE)}" * bool(others),
        ["Approach"],
        [
            ([words.approach_name(a)], records(leading[leading["approach"] == a]))
            for a in view.approaches
        ],
    )
    if others and view.approaches:
        by_setting: dict[tuple[str, ...], list[Row]] = {}
        for plan in records(plans[plans["approach"].isna() | (plans["approach"] == view.focus)]):
            by_setting.setdefault(tuple(repr(plan[key]) for key in others), []).append(plan)
        yield grid(
            f"By setting, for the {words.approach_name(view.focus)}",
            [shortened(key) for key in others],
            [(view.labels(found[0], others), found) for found in by_setting.values()],
        )


def thin_table(view: View) -> Grid:
    """Why cells were too thin."""
    reasons = view.thin_reasons[:_MOST_CASES]
    rows = [[shortened(reason, 200), count(cells)] for reason, cells in reasons]
    note = _some(len(reasons), len(view.thin_reasons), "cells")
    return Grid("Why cells were too thin", ["Reason", "Cells"], rows, note=note)
