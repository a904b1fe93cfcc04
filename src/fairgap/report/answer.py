"""An assessment in words, for the first screen of the terminal, the notebook and the page."""

from collections.abc import Iterator
from typing import assert_never

from fairgap.assess.assessment import Assessment, Caution, Option
from fairgap.assess.content import Content, missing
from fairgap.assess.finding import Finding, Pair
from fairgap.criteria import RATES
from fairgap.measure.gaps import TINY
from fairgap.report import words
from fairgap.report.formats import (
    capitalised,
    code,
    count,
    fixed,
    joined,
    percent,
    points,
    quoted,
    sentences,
    signed_points,
    span,
)


def headline(content: Content, finding: Finding) -> str:
    """Who is treated worse than whom, or else what stands in the way of saying."""
    by, criterion = f"By {code(finding.attribute)}", words.criterion(finding.criterion)
    pair = finding.elsewhere or finding.pair
    if finding.verdict == "degenerate":
        return f"{_degeneracy(content, finding)}, so its gaps say nothing about fairness."
    if finding.verdict == "within":
        every = joined(map(code, content.attributes), 4)
        return f"By {every}, {criterion} holds to within {words.tolerance(content.config)}."
    if pair is None:
        return f"{by}, {criterion} cannot be measured: fewer than two groups have its rate."
    if finding.verdict == "inconclusive":
        return f"{by}, the data cannot settle whether {criterion} holds."
    higher, lower = map(quoted, pair.groups)
    if finding.worse_off is None:
        rate = words.rate_title(content.config, pair.metric)
        return f"{by}, {lower} has a lower {rate} than {higher}."
    worse, better = (higher, lower) if finding.worse_off == pair.higher.group else (lower, higher)
    return f"{by}, {worse} is treated worse than {better}."


def _degeneracy(content: Content, finding: Finding) -> str:
    (total,) = content.audited("totals", attribute=finding.attribute)
    selected, rows = (
        total[n] - total[u] for n, u in (("selected", "unknown_selected"), ("rows", "unknown"))
    )
    does = "selects nobody" if not selected else "selects everybody"
    if 0 < selected < rows * (1 - 1e-9):
        does = f"selects nobody with {words.term(content, 'positive')}"
    return f"The rule, {words.term(content, 'selected')}, {does}"


def evidence(content: Content, finding: Finding) -> str:
    """By how much, on how many people and how surely; then the next step."""
    config, pair = content.config, finding.pair
    if pair is None:
        if finding.verdict == "undefined":
            return "Add rows until two groups have it, or lead with another criterion."
        return f"Audit a {'cut-off' if config.scored else 'rule'} that tells people apart."
    sides = [pair.higher, pair.lower]
    first, second = sides if finding.worse_off != pair.lower.group else sides[::-1]
    held_out = "held-out " if config.trains else ""
    rates = (
        f"{capitalised(words.rate(content, pair.metric))}: {percent(first.rate)} of "
        f"{words.people(first.people, config, held_out)} in {quoted(first.group)}, against "
        f"{percent(second.rate)} of {count(second.people)} in {quoted(second.group)}."
    )
    return sentences(rates, _difference(content, finding, pair), _next(content, finding))


def _difference(content: Content, finding: Finding, pair: Pair) -> str:
    config = content.config

    def show(value: float) -> str:
        return points(value, config.audit.tolerance) if value >= 0 else signed_points(value)

    said = f"The difference is {show(pair.difference)} points ({span(pair.low, pair.high, show)})"
    over = f"over the tolerance of {words.tolerance(config)}"
    if pair.ratio is not None:
        least = config.audit.min_ratio
        said += f", and the lower rate is {fixed(pair.ratio, 2, edge=least)} of the higher"
        over = f"under the {least:g} needed"
    limit, sure = (
        f"for {words.criterion(finding.criterion)}",
        f"at {words.level(config)} confidence",
    )
    if finding.verdict == "within":
        return f"{said}. No gap is {over}: that is shown {sure}."
    if finding.weakened:
        return f"{said}, {over}; but among {len(content.attributes)} attributes that may be chance."
    if pair.shown:
        return f"{said}, shown {sure} to be {over} {limit}."
    if finding.elsewhere:
        return f"{said}. The gap that is shown {sure} is between the two groups named above."
    if pair.ratio is not None or pair.difference > config.audit.tolerance + 1e-12:
        return f"{said}: {over}, but not shown to be so {sure}."
    return f"{said}: not {over}, but fairness is not shown {sure}."


def _next(content: Content, finding: Finding) -> str:
    config = content.config
    (gap,) = content.audited("gaps", attribute=finding.attribute, criterion=finding.criterion)
    if finding.verdict == "exceeds" and config.audit.selected_is is None:
        assert finding.pair is not None
        about_selection = RATES[finding.pair.metric].of in ("selected", "rejected")
        return (
            "To name who is worse off, give --selected-is good or bad." if about_selection else ""
        )
    if gap["verdict"] != "inconclusive" or gap["smallest_size"] == 0:
        return ""
    if missing(gap["rows_needed"]):
        return "At these rates more rows would not settle it: the gap is too near the limit."
    kind = "effective " if words.weighted(config) else "test " if config.trains else ""
    return f"At the same rates about {count(gap['rows_needed'])} {kind}rows in all would settle it."


def caution(content: Content, found: Caution) -> str:
    facts = found.facts
    match found.kind:
        case "other_criteria":
            return f"But a gap is shown in {joined(map(words.criterion, facts['criteria']))}."
        case "thin_group":
            size = words.people(facts["size"], content.config)
            if words.weighted(content.config):
                size = f"an effective size of {count(facts['size'])}"
            who = words.among(content, facts["metric"])
            return f"{quoted(facts['group'])} has only {size}{who}, which widens the interval."
        case "no_rate":
            return (
                f"{quoted(facts['group'])} lacks the people for its rate, so the verdict cannot be "
                "within. Collect them, or merge it with a similar group."
            )
        case "unknown_group":
            return (
                f"The group is unknown for {percent(facts['share'])} of people, of whom "
                f"{percent(facts['selection_rate'])} have {words.term(content, 'selected')}."
            )
        case "sees_group":
            return "The model has the group among its features, and so uses it when deciding."
        case "note":
            return str(facts["text"])
        case _:
            assert_never(found.kind)


def price(option: Option) -> str:
    """Both kinds of error against the rule in use."""
    changes = {"false positives": option.false_positives, "false negatives": option.false_negatives}
    said = [
        f"{abs(change):.0f} {'more' if change > 0 else 'fewer'} {kind}"
        for kind, change in changes.items()
        if round(change)
    ]
    return f"{joined(said)} in 1,000 people" if said else "as many errors as now"


def _moves(option: Option) -> str:
    if option.gap is None:
        return "has no gap to speak of"
    if option.gap_in_use is None or points(option.gap_in_use) == points(option.gap):
        return f"leaves a gap of {points(option.gap)} points"
    return f"takes the gap from {points(option.gap_in_use)} to {points(option.gap)} points"


def effect(option: Option, pause: str = "") -> str:
    """An approach's name, what it does to the leading gap, and its price."""
    name = words.approach(option.approach)
    return f"{name}{pause} {_moves(option)} ({option.verdict}), for {price(option)}"


def recommendation(content: Content, assessment: Assessment) -> Iterator[str]:
    """The fix and its price, or why there is none; and what can be done without the group."""
    fix, blind, rows = assessment.fix, assessment.group_blind, content.rows("mitigations")
    if fix is not None:
        budget, who = (
            content.config.mitigate.budget,
            words.people(fix.people, content.config, "held-out "),
        )
        yield sentences(
            f"Fix: on {who}, by {code(fix.attribute)}, the {effect(fix)}.",
            "It uses the group when deciding, which can be unlawful." if fix != blind else "",
            "It levels down: some group is worse off and none better." if fix.levels_down else "",
            f"It breaks {joined(map(words.criterion, fix.breaks))}." if fix.breaks else "",
            "" if budget is None else f"It was fitted to select at most {percent(budget)}.",
        )
    elif len(rows) > 1 and assessment.verdict in ("exceeds", "degenerate"):
        aim = "be within the tolerance" if rows[0]["degenerate"] else "narrow the gap"
        yield (
            f"No fix is recommended: by {code(rows[0]['attribute'])}, on held-out people, no "
            f"approach is shown both to {aim} and to do better than chance."
        )
        if large := assessment.among_large_groups:
            yield (
                f"Tiny groups blur that. Among the {rows[0]['large_groups']} groups with {TINY} "
                f"test rows of each label, the {words.approach(large.approach)} {_moves(large)}, "
                f"for {price(large)}."
            )
    else:
        return
    if blind is not None and blind != fix and blind.changes_errors:
        yield f"The best without the group, the {effect(blind, ',')}."
