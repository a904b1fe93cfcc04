"""What a sweep found over all its settings, on one screen."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from fairgap.assess.content import Content, Row, missing, records
from fairgap.report import words
from fairgap.report.blocks import Block, Bullets, Callout, Code, Grid, Heading
from fairgap.report.formats import capitalised, code, count, joined, percent, points, shortened
from fairgap.report.sweep import benchmark
from fairgap.report.sweep.checks import check, claimed, coverage_check, pooled
from fairgap.report.sweep.settings import rerun_command, setting_text
from fairgap.report.sweep.view import View, column
from fairgap.report.terminal import MOST_LINES, as_lines
from fairgap.report.topic import Measure
from fairgap.report.topics import labels, record

_FEWEST_SEEDS = 30  # under this, a coverage of 85% would often pass for 95%

_OVERVIEW = [
    Measure("working_gap_mean", "gap", "points"),
    Measure("working_gap_truth", "true gap", "points"),
    Measure("verdict_within", "within"),
    Measure("verdict_exceeds", "exceeds"),
    Measure("degenerate", "degenerate"),
]


def scope(view: View) -> str:
    """How many cells, of what."""
    if not view.axes:
        return f"{view.of_seeds(view.seeds)} of one setting"
    keys = joined(map(code, view.axes))
    return f"{view.of_seeds(view.seeds)} in each of {len(view.settings):,} settings of {keys}"


def _worst(cases: pd.DataFrame) -> str:
    name = cases["criterion"].iloc[0]
    return "" if missing(name) else f", worst in {words.criterion(name)}"


def _headline(view: View) -> Callout:
    if not view.approaches:
        return Callout("Every cell was too thin to fit, so nothing could be measured.", "exceeds")
    if not view.has_truth:
        shares = {
            v: pooled(view.leading(f"verdict_{v}", view.focus))
            for v in ("exceeds", "within", "inconclusive", "degenerate", "undefined")
        }
        given = joined(
            f'"{verdict}" in {percent(share)}' for verdict, share in shares.items() if share
        )
        worst = ", the worst attribute" if view.summary["attribute"].nunique() > 1 else ""
        return Callout(
            f"By {joined(map(code, view.attributes.unique()), 3)}{worst}, the verdict on "
            f"{view.criterion} under the {view.title(view.focus)} is {given} of cells.",
            max(shares, key=shares.__getitem__),
        )
    claims = {
        "intervals cover less often than they should": coverage_check(view),
        "verdicts are wrong more often than they should be": check(view, "wrong"),
    }
    if failed := [
        f"{claim} in {cases['fails'].sum():,} of {len(cases):,} cases{_worst(cases)}"
        for claim, cases in claims.items()
        if cases["fails"].any()
    ]:
        return Callout(f"Beyond Monte Carlo error, {joined(failed)}.", "exceeds")
    if view.seeds < _FEWEST_SEEDS:
        few = f"With {view.of_seeds(view.seeds)} a setting, this sweep cannot tell"
        return Callout(
            f"{few} whether the intervals and verdicts hold: use seed='range(0,200)'.",
            "inconclusive",
        )
    return Callout(
        "The intervals hold and the verdicts are seldom wrong, in every setting.", "within"
    )


def _labels_headline(view: View) -> Callout:
    """The first setting in which the recorded label mostly hides an unfair rule."""
    settings, name = range(len(view.settings)), "recorded_passes_unfair"
    shares = np.nan_to_num([view.value(name, at, view.focus) for at in settings])
    at = int((shares > 0.5).argmax() if shares.max() > 0.5 else shares.argmax())
    lead = f"On {view.criterion}, an audit on the recorded label"
    if not shares[at]:
        return Callout(f"{lead} passes no rule that is unfair by the true one.", "within")
    where = f" at {setting_text(view.settings[at], view.axes)}" if view.axes else ""
    if len(view.axes) == 1 and shares[at] > 0.5:
        where = f", first{where}"
    true = view.value(labels.over_seeds(view.config)[0].name, at, view.focus)
    return Callout(
        f"{lead} passes a truly unfair rule{where}: in {percent(shares[at])} of {view.unit}s, with "
        f"a true gap of {points(true)} points and a recorded one of "
        f"{points(view.value('recorded_gap_mean', at, view.focus))}.",
        "exceeds",
    )


def _usual_fix(view: View, setting: int) -> str | None:
    """What the setting's cells recommend most often, which may be nothing."""
    shares = {view.title(a): view.value("recommended", setting, a) for a in view.approaches}
    shares = {title: share for title, share in shares.items() if not missing(share)}
    shares["none"] = 1 - sum(shares.values())
    return max(shares, key=shares.__getitem__) if len(shares) > 2 else None


def _overview(view: View, most: int) -> Grid:
    """A row for each setting, or else their range. With one setting, a row for each approach."""
    gap = f"{capitalised(view.criterion)}: gaps in points"
    measures, rest = _OVERVIEW, "The rest are inconclusive or undefined."
    if view.config.has_true_label:
        measures = [
            replace(m, title=m.title.lower().removesuffix(", points"))
            for m in labels.over_seeds(view.config)
        ]
        rest = "To pass wrongly is to pass a rule that is unfair by the true label."
    if not view.axes:
        cost = Measure(
            "cost_truth" if view.has_truth else "cost_mean", words.cost(view.config), "plain"
        )
        measures = [*measures, cost]
        rows = [view.row(0, approach, measures) for approach in view.approaches]
        return Grid(
            rows,
            [Heading("approach", "approach"), *map(column, measures)],
            f"{gap}, and verdicts by {view.unit}. {rest}",
        )
    rows = [
        {**view.row(at, view.focus, measures), "best": _usual_fix(view, at)}
        for at in range(len(view.settings))
    ]
    note = f"{gap} and verdicts, for the {view.title(view.focus)}. {rest}"
    if len(rows) <= most:
        usual = Heading("usual fix", "best")
        return Grid(rows, [*view.key_columns, *map(column, measures), usual], note)
    figures = pd.DataFrame(rows)[[measure.name for measure in measures]].quantile([0, 0.5, 1])
    ranges = records(figures.assign(of=["lowest", "median", "highest"]))
    best = Counter(row["best"] for row in rows if row["best"]).most_common(1)
    note += "".join(f" The usual fix in {n:,} settings: {fix}." for fix, n in best)
    return Grid(ranges, [Heading(f"of {len(rows):,} settings", "of"), *map(column, measures)], note)


def _range(rows: pd.DataFrame, unit: str) -> str:
    low, high = rows["value"].min(), rows["value"].max()
    return (
        f"{percent(low)} of {unit}s"
        if low == high
        else f"{percent(low)} to {percent(high)} of {unit}s, by setting"
    )


def _rows_needed(view: View, plans: list[Row]) -> str:
    lead = f"Rows needed for {view.criterion}"
    if len(plans) == 1:
        return f"{lead}. {plans[0]['answer']}"
    enough = sorted(plan["rows"] for plan in plans if plan["status"] == "reached")
    sizes = " to ".join(dict.fromkeys(map(count, enough[:1] + enough[-1:])))
    found = f"{sizes} in {len(enough):,} of the {len(plans):,} settings of the other keys"
    return f"{lead}: {found if enough else 'more than were tried, in every setting'}."


def _remarks(view: View) -> Iterator[str]:
    if view.focus != (audited := view.content.approach.name):
        share = percent(pooled(view.leading("degenerate", audited)))
        yield (
            f"The {view.title(audited)} is degenerate in {share} of cells, as when it selects "
            f"nobody, so the {view.title(view.focus)} stands in for it."
        )
    if view.approaches and view.has_truth:
        ours, theirs = (
            percent(pooled(claimed(view, n))) for n in ("coverage", "bootstrap_coverage")
        )
        wrong, decided = claimed(view, "wrong"), percent(pooled(claimed(view, "decided")))
        yield (
            f"Over all settings, criteria and approaches, our intervals held the true gap {ours} "
            f"of the time (the percentile bootstrap's {theirs}); {decided} of verdicts are "
            f"decided, and {(wrong['value'] * wrong['cells']).sum():,.0f} of "
            f"{wrong['cells'].sum():,} are wrong."
        )
    elif view.approaches and view.seeds > 1:
        yield "Seeds change only the split, so new data would vary more."
    if (error := view.leading("truth_error", view.focus)["value"].max()) > 0:
        yield (
            "The truth is from one large draw a setting, so a true gap has a standard error of up "
            f"to {100 * error:.2f} points."
        )
    name, what = (
        ("planted_pocket_found", "The planted pocket")
        if len(view.measure("planted_pocket_found"))
        else ("pocket_found", "A pocket")
    )
    if view.measure(name)["value"].max() > 0:
        yield f"{what} is found in {_range(view.measure(name), view.unit)}."
    plans = [
        plan
        for plan in view.plans
        if plan["approach"] == view.focus
        and plan["criterion"] == plan.get("audit.criterion", view.config.criterion)
    ]
    if plans and view.has_truth:
        yield _rows_needed(view, plans)
    if reasons := Counter(view.cells["reason"].dropna()):
        reason = shortened(reasons.most_common(1)[0][0], 120)
        yield f"{reasons.total():,} of {len(view.cells):,} cells were too thin to fit. {reason}"
    yield from record.golden_remarks(view.content)


def opening(view: View, most: int) -> list[Block]:
    """The headline, up to `most` settings, and what holds over all of them."""
    lead, remarks = [*record.golden_lead(view.content)], [*_remarks(view)]
    if not view.approaches:
        return [*lead, _headline(view), Bullets(remarks)]
    overview, found = _overview(view, most), _headline(view)
    if view.config.has_true_label:
        return [*lead, _labels_headline(view), overview, Bullets([found.text, *remarks])]
    if (beaten := benchmark.headline(view)) is None:
        return [*lead, found, overview, Bullets(remarks)]
    return [*lead, beaten, benchmark.leads(view, most), Bullets([found.text, *remarks])]


def example(view: View) -> str:
    """The command for one cell alone: the middle setting's first that was fitted."""
    cells = view.cells[view.middle * view.seeds :][: view.seeds]
    seed = cells.sort_values("fitted", ascending=False, kind="stable")["seed"].iloc[0]
    return rerun_command(view.content, view.content.points[view.middle][0], seed)


def summary_text(content: Content) -> str:
    view = View(content)
    for most in (MOST_LINES, 0):
        alone = Code(f"One cell alone: {example(view)}")
        lines = as_lines([*opening(view, most), f"The sweep: {scope(view)}.", alone])
        if len(lines) <= MOST_LINES:
            break
    return "\n".join(lines)
