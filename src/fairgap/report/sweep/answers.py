"""What a sweep found, in plain words. The first sentence of an answer can stand alone."""

from fairgap.mitigate.approaches import (
    SINGLE,
    TUNED_ON_TEST,
)
from fairgap.mitigate.lineup import lineup
from fairgap.report import words
from fairgap.report.content import Row
from fairgap.report.formats import fixed, joined, missing, percent, points, shortened
from fairgap.report.sweep.checks import (
    RATE_COVERAGE,
    Check,
    case_text,
    check,
    claimed,
    coverage_check,
    pooled,
)
from fairgap.report.sweep.settings import SIZE, rerun_command, setting_text
from fairgap.report.sweep.view import View, records

_FEWEST_SEEDS = 30  # under this, a coverage of 85% would often pass for 95%
_VERDICTS = ("within", "exceeds", "inconclusive", "degenerate", "undefined")

MITIGATIONS, RERUN = "What do mitigations", "To rerun one cell alone"


def scope(view: View) -> str:
    """How many cells, of what."""
    size = f"{len(view.cells):,} cell{'s' * (len(view.cells) != 1)}: {view.of_seeds(view.seeds)}"
    keys = joined(map(shortened, view.axes))
    if not view.axes:
        return f"{view.of_seeds(view.seeds)} of one setting"
    return size + f" in each of {len(view.settings):,} settings of {keys}"


def headline(view: View) -> tuple[str, str]:
    """A tone and one sentence."""
    if not view.approaches:
        return "exceeds", "Every cell was too thin to fit, so nothing could be measured."
    if not view.has_truth:
        return "undefined", (
            "Your table has no known truth, so this sweep shows how far the results depend on the "
            "split and the settings, not whether they are right."
        )
    claims = {
        "intervals cover less often than they should": coverage_check(view),
        "verdicts are wrong more often than they should be": check(view, "wrong"),
    }
    if failed := [
        f"{claim} in {len(found.failures):,} of {len(found.cases):,} cases"
        for claim, found in claims.items()
        if len(found.failures)
    ]:
        return "exceeds", f"Beyond Monte Carlo error, {joined(failed)}."
    if view.seeds < _FEWEST_SEEDS:
        return "inconclusive", (
            f"With {view.of_seeds(view.seeds)} a setting, this sweep cannot tell whether the "
            "intervals and verdicts hold: use seed='range(0,200)'."
        )
    return "within", (
        "The intervals hold and the verdicts are seldom wrong: no case falls short by more than "
        "Monte Carlo error."
    )


def _pooling(view: View) -> str:
    tuned = " but the one tuned on test" * (TUNED_ON_TEST.name in view.approaches)
    return f"Pooled over all {'settings, ' * bool(view.axes)}criteria and approaches{tuned}"


def _weakest(view: View, found: Check, what: str) -> str:
    if view.seeds == 1 or found.cases.empty:
        return ""
    case = records(found.cases[:1])[0]
    return (
        f"{what} {percent(case['value'])} of {view.of_seeds(case['cells'])} "
        f"({case_text(view, case)})."
    )


def _intervals(view: View) -> list[str]:
    def held(name: str) -> tuple[str, ...]:
        return tuple(percent(pooled(claimed(view, name.format(k)))) for k in ("", "bootstrap_"))

    gaps, rates = held("{}coverage"), held(RATE_COVERAGE["tpr"])
    return [
        f"{_pooling(view)}, ours held the true gap {gaps[0]} of the time and the percentile "
        f"bootstrap's {gaps[1]}.",
        f"For the smallest group's true positive rate: {rates[0]} and {rates[1]}.",
        _weakest(view, coverage_check(view), "Our weakest case covers in"),
    ]


def _verdict_shares(view: View, approach: str) -> str:
    shares = {v: view.value(f"verdict_{v}", view.lead, approach=approach) for v in _VERDICTS}
    given = [f'"{name}" in {percent(share)}' for name, share in shares.items() if share > 0]
    return f"the verdict on the {words.approach_name(approach)} is {joined(given)} of {view.unit}s"


def _verdicts(view: View) -> list[str]:
    lead = f"For {view.gap_name()}{view.at_lead}, {_verdict_shares(view, view.focus)}."
    if not view.has_truth:
        return [lead]
    found = check(view, "wrong")
    wrong = round(pooled(found.cases) * found.cases["cells"].sum()) if len(found.cases) else 0
    return [
        f"{_pooling(view)}, {percent(pooled(claimed(view, 'decided')))} are decided, and "
        f"{wrong:,} of all {found.cases['cells'].sum():,} are wrong.",
        _weakest(view, found, "The weakest case is wrong in") * bool(wrong),
        lead,
    ]


def _stability(view: View) -> list[str]:
    mean, spread = (
        points(view.value(name, view.lead, approach=view.focus))
        for name in ("gap_mean", "gap_spread")
    )
    subject = f"The {view.gap} of the {words.approach_name(view.focus)}{view.at_lead}"
    if not view.config.trains and view.focus == lineup(view.config)[0].name:
        return [f"{subject} is {mean} points in every split, since it is measured on all rows."]
    if view.seeds == 1:
        return [f"{subject} is {mean} points. One split cannot show its spread."]
    return [
        f"{subject} averages {mean} points, with a standard deviation of {spread} over splits.",
        "Splits share their people, so new data would vary more.",
    ]


def _mitigations(view: View) -> list[str]:
    kind, cost = "truth" if view.has_truth else "mean", words.cost_name(view.config)

    def figure(name: str, approach: str) -> float:
        return view.value(name, view.lead, approach=approach)

    def effect(approach: str) -> str:
        gap = f"{points(figure(f'gap_{kind}', approach))} points"
        measured = f" (measured as {points(figure('gap_mean', approach))})" * view.has_truth
        return f"{gap}{measured}, for a {cost} of {fixed(figure(f'cost_{kind}', approach))}"

    usable = [
        name
        for name in view.approaches
        if name != TUNED_ON_TEST.name
        and not (view.is_idle(name, view.lead) or missing(figure(f"gap_{kind}", name)))
    ]
    if not usable:
        return [f"Every approach is degenerate or undefined in most {view.unit}s{view.at_lead}."]
    named = [n for n in (view.criterion, SINGLE.name) if n in usable] or usable[-1:]
    said = [
        f"On average{view.at_lead}, the {words.approach_name(named[0])} leaves the "
        f"{'true ' * view.has_truth}{view.gap} at {effect(named[0])}.",
        *(f"The {words.approach_name(name)} leaves it at {effect(name)}." for name in named[1:]),
    ]
    if view.is_idle(audited := lineup(view.config)[0].name, view.lead):
        share = percent(figure("degenerate", audited))
        said.append(f"The {words.approach_name(audited)} is degenerate in {share} of {view.unit}s.")
    return said


def _pockets(view: View) -> list[str]:
    if not view.config.labelled:
        return []
    found = percent(view.value("pocket_found", view.lead))
    if not view.has_truth:
        return [f"A pocket is confirmed in {found} of splits{view.at_lead}."]
    planted = view.measure("planted_pocket_found").dropna(subset="value")
    said = [
        f"The planted one in {percent(view.value('planted_pocket_found', view.lead))} of seeds"
        f"{view.at_lead}, and some pocket in {found}."
    ]
    if planted["value"].nunique() > 1:
        best = records(planted.nlargest(1, "value"))[0]
        said.append(
            f"Over the settings the planted one runs from {percent(planted['value'].min())} to "
            f"{percent(best['value'])} ({setting_text(best, view.axes)})."
        )
    return said


def _rows_needed(view: View) -> list[str]:
    plans = view.plans[view.plans["leads"] & (view.plans["criterion"] == view.criterion)]
    held = f" at {view.held(SIZE)}" * bool(view.held(SIZE))
    return [
        f"For {view.gap_name()} under the {words.approach_name(approach)}{held}: "
        f"{plan['answer'][0].lower()}{plan['answer'][1:]}"
        for approach in dict.fromkeys([view.focus, lineup(view.config)[0].name])
        for plan in records(plans[plans["approach"] == approach])
    ]


def _thin(view: View) -> list[str]:
    if not view.thin_reasons:
        return [f"None of the {len(view.cells):,}."]
    (reason, cells), thin = view.thin_reasons[0], sum(n for _, n in view.thin_reasons)
    worst = records(view.measure("thin").nlargest(1, "value"))[0]
    where = f", at worst {percent(worst['value'])} at {setting_text(worst, view.axes)}"
    most = f"In {cells:,} of them: " * (cells < thin)
    return [
        f"{thin:,} of {len(view.cells):,}{where * bool(view.axes)}. {most}{shortened(reason, 200)}",
        "Other shares are of the fitted cells, except in planning.",
    ]


def example_cell(view: View) -> Row:
    """The first cell of the leading setting that was fitted, if any was."""
    cells = view.cells[view.lead * view.seeds :][: view.seeds]
    return records(cells.sort_values("fitted", ascending=False, kind="stable")[:1])[0]


def answers(view: View) -> dict[str, list[str]]:
    """Each question that applies, with its answer's sentences."""
    said = {}
    if view.approaches:
        truly = "truly " * view.has_truth
        if view.has_truth:
            said["Do the intervals hold?"] = _intervals(view)
        else:
            said["How stable is the gap?"] = _stability(view)
        said[f"Are verdicts decided{' and right' * view.has_truth}?"] = _verdicts(view)
        if len(view.approaches) > 1:
            said[f"{MITIGATIONS} {truly}achieve?"] = _mitigations(view)
        said["Is the pocket found?" if view.has_truth else "Are there pockets?"] = _pockets(view)
        said["How many rows are needed?"] = _rows_needed(view)
    said["How many cells were too thin?"] = _thin(view)
    said[RERUN] = [rerun_command(view.content, example_cell(view))]
    return {question: parts for question, parts in said.items() if parts}
