"""The lead finding and its cautions in words, for the terminal, the notebook and the page."""

from functools import partial
from typing import assert_never

from fairgap.assess.assessment import Caution
from fairgap.assess.content import Content, missing
from fairgap.assess.finding import Finding, Pair, Ratio, Side
from fairgap.config.sources import UserTable
from fairgap.criteria import RATES
from fairgap.measure.degeneracy import MISTAKES
from fairgap.measure.gap_table import EQUAL
from fairgap.measure.planning import POWER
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
    with_span,
)
from fairgap.report.reasons import reason


def headline(content: Content, finding: Finding) -> str:
    """Who is treated worse than whom, or else what stands in the way of saying."""
    by, criterion = f"By {code(finding.attribute)}", words.criterion(finding.criterion)
    if finding.reason is None:
        every = joined(map(code, content.attributes), 4)
        return f"By {every}, {criterion} holds to within {words.tolerance(content.config)}."
    why, pair = reason(content, finding.reason).why, finding.pair
    if finding.withheld:
        said = (
            f"a gap in {criterion} is shown"
            if finding.verdict == "exceeds"
            else f"the data cannot settle whether {criterion} holds"
        )
        return f"{by}, {said}. That rests on a few people whose figures are withheld."
    if finding.verdict == "degenerate":
        rule = words.term(content, "selected")
        gaps = "gaps in errors" if finding.reason in MISTAKES else "gaps"
        return f"The rule, {rule}, {why}, so its {gaps} say nothing about fairness."
    if pair is None:
        return f"{by}, {criterion} cannot be measured: {why}."
    if finding.verdict == "inconclusive":
        settle = f"{by}, the data cannot settle whether {criterion} holds"
        return f"{settle}." if finding.reason == "too_few_rows" else f"{settle}: {why}."
    if finding.elsewhere:
        between = joined(map(quoted, finding.elsewhere.groups))
        return f"{by}, a gap is shown between {between}, but none with the reference group."
    higher, lower = map(quoted, pair.groups)
    if finding.worse_off is None:
        rate = words.rate_title(content.config, pair.metric)
        doubt = ", but uneven blanks could explain all of it" if finding.may_be_blanks else ""
        return f"{by}, {lower} has a lower {rate} than {higher}{doubt}."
    worse, better = (higher, lower) if finding.worse_off == pair.higher.group else (lower, higher)
    return f"{by}, {worse} is treated worse than {better}."


def evidence(content: Content, finding: Finding) -> str:
    """By how much, on how many people and how surely; then the next step."""
    pair = finding.elsewhere or finding.pair
    if pair is None:
        return _next(content, finding)
    sides = [pair.higher, pair.lower]
    first, second = sides if finding.worse_off != pair.lower.group else sides[::-1]

    def side(own: Side, size: str) -> str:
        heads = f" from {words.persons(own.people)}" if content.repeated else ""
        return f"{percent(own.rate)} of {size}{heads} in {quoted(own.group)}"

    size = words.people(first.rows, content, "held-out " if content.config.trains else "")
    rates = (
        f"{capitalised(words.rate(content, pair.metric))}: {side(first, size)}, against "
        f"{side(second, count(second.rows))}."
    )
    beside = ""
    if finding.elsewhere and (own := finding.pair):
        apart = with_span(own.difference, own.low, own.high, signed_points)
        beside = f"With the reference, {' less '.join(map(quoted, own.groups))} is {apart} points."
    return sentences(rates, _difference(content, finding, pair), beside, _next(content, finding))


def _ratio(content: Content, pair: Pair, ratio: Ratio) -> tuple[str, str]:
    """The ratio with its interval, and the limit that it is past."""
    if not ratio.rare:
        share = with_span(
            ratio.value, ratio.low, ratio.high, partial(fixed, digits=2, edge=ratio.least)
        )
        rates = "the lower share not selected" if ratio.of_the_rest else "the lower rate"
        return f"{rates} is {share} of the higher", f"under the {ratio.least:g} needed"
    show = partial(fixed, digits=1, edge=1 / ratio.least)
    times = f"at least {show(1 / ratio.high)}"
    if ratio.low > 0:
        times = with_span(1 / ratio.value, 1 / ratio.high, 1 / ratio.low, show)
    what = "one's shortfall from 100%" if ratio.of_the_rest else "the higher rate"
    limit = f"over the {1 / ratio.least:g} that {code('audit.rare_ratio')} allows"
    return f"{what} is {times} times the other", limit


def _difference(content: Content, finding: Finding, pair: Pair) -> str:
    config = content.config

    def show(value: float) -> str:
        return points(value, config.audit.tolerance) if value >= 0 else signed_points(value)

    said = f"The difference is {show(pair.difference)} points ({span(pair.low, pair.high, show)})"
    over = f"over the tolerance of {words.tolerance(config)}"
    sure = f"at {words.level(config)} confidence"
    if finding.verdict == "within":
        return f"{said}. No gap is {over}: that is shown {sure}."
    if pair.ratio is not None:
        ratio, over = _ratio(content, pair, pair.ratio)
        said += f", and {ratio}"
    if finding.weakened:
        return (
            f"{said}, {over}. Alone that exceeds, as the tables say; among "
            f"{len(content.attributes)} attributes it may be chance."
        )
    if pair.shown:
        return f"{said}, shown {sure} to be {over} for {words.criterion(finding.criterion)}."
    if pair.ratio is not None or pair.difference > config.audit.tolerance + 1e-12:
        return f"{said}: {over}, but not shown to be so {sure}."
    return f"{said}: not {over}, but fairness is not shown {sure}."


def _next(content: Content, finding: Finding) -> str:
    config = content.config
    (gap,) = content.audited("gaps", attribute=finding.attribute, criterion=finding.criterion)
    if finding.may_be_blanks:
        return reason(content, "uneven_blanks").next
    if finding.verdict == "exceeds":
        if finding.pair is None:
            return "The tables in parquet and in Python hold them."
        about_selection = RATES[finding.pair.metric].of in ("selected", "rejected")
        unsaid = about_selection and config.audit.selected_is is None
        data = config.data
        unexplained = isinstance(data, UserTable) and not (
            data.control or data.features or data.within
        )
        if unsaid:
            return "To name who is worse off, give --selected-is good or bad."
        return "To see what drives it, give --control." if unexplained else ""
    if finding.reason is None or finding.weakened:
        return ""
    if finding.reason == "too_few_rows" and content.withheld(attribute=finding.attribute):
        return "Add rows, or merge the smallest groups."
    if missing(gap["rows_needed"]) or finding.reason not in ("too_few_rows", "rare_difference"):
        return reason(content, finding.reason).next
    effective = words.weighted(config) or content.repeated
    kind = "effective " if effective else "test " if config.trains else ""
    needed, as_seen = gap["rows_needed"], gap["rows_needed_as_seen"]
    size = f"about {count(needed)} {kind}rows in all give an {POWER:.0%} chance of a verdict"
    if gap["planned_for"] != EQUAL:
        return f"If the gap is as seen, {size}."
    otherwise = ""
    if missing(as_seen) or not 0.5 <= as_seen / needed <= 2:
        otherwise = (
            "; if the gap is as seen, "
            f"{'no practical number does' if missing(as_seen) else f'about {count(as_seen)}'}"
        )
    return f"If the groups are equal, as the data allows, {size}{otherwise}."


def _blanks(
    content: Content, kind: str, by_group: dict[str, float], by_decision: dict[str, float]
) -> str:
    data, lacks = content.config.data, "label"
    if kind == "left_out" and isinstance(data, UserTable):
        lacks = "score" if data.score else "decision" if data.decision else lacks
    ordered = sorted(by_group, key=by_group.__getitem__)
    groups = (
        f"{percent(by_group[g])} of {quoted(g)}" for g in dict.fromkeys([ordered[0], ordered[-1]])
    )
    sides = joined(f"{percent(share)} of the {side}" for side, share in by_decision.items())
    return (
        f"{joined(groups)} have no {lacks}{f' ({sides})' if sides else ''}. The blanks follow "
        "the group, the decision or the label more than chance allows."
    )


def _unknown_group(
    content: Content, attribute: str, share: float, selection_rate: float | None, left_out: bool
) -> str:
    group = code(attribute) if len(content.attributes) > 1 else "The group"
    said = f"{group} is unknown for {percent(share)} of people"
    if selection_rate is not None:
        said += f", of whom {percent(selection_rate)} have {words.term(content, 'selected')}"
    return f"{said}. {words.few_unknown(content.config)}" if left_out else f"{said}."


def caution(content: Content, found: Caution) -> str:
    facts = found.facts
    match found.kind:
        case "other_criteria":
            return f"But a gap is shown in {joined(map(words.criterion, facts['criteria']))}."
        case "thin_group":
            size = words.people(facts["size"], content)
            if words.weighted(content.config) or content.repeated:
                size = f"an effective size of {count(facts['size'])}"
            who = words.among(content, facts["metric"])
            return f"{quoted(facts['group'])} has only {size}{who}, which widens the interval."
        case "flaw":
            return "The rule {}. {}".format(*reason(content, facts["flaw"]))
        case "no_rate":
            return f"{quoted(facts['group'])} has nobody{words.among(content, facts['metric'])}."
        case "blanks":
            return _blanks(content, **facts)
        case "unknown_group":
            return _unknown_group(content, **facts)
        case "withheld":
            return words.withheld(content.config, **facts)
        case "sees_group":
            return "The model has the group among its features, and so uses it when deciding."
        case "note":
            return str(facts["text"])
        case _:
            assert_never(found.kind)
