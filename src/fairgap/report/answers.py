"""The first screen: a reviewer's questions, answered from the gap that matters most."""

from dataclasses import dataclass

from fairgap.config.schema import Config
from fairgap.config.sources import UserTable
from fairgap.measure.gaps import TINY
from fairgap.mitigate.lineup import lineup
from fairgap.report import words
from fairgap.report.conclusion import Conclusion
from fairgap.report.content import Content, Row
from fairgap.report.findings import describe, on_ratio
from fairgap.report.formats import (
    capitalised,
    fixed,
    flag,
    joined,
    missing,
    number,
    points,
    quoted,
    sentences,
    signed_points,
    with_span,
)
from fairgap.report.remarks import strata_remark

_URGENCY = ("exceeds", "degenerate", "inconclusive", "undefined", "within")


@dataclass(frozen=True)
class Answers:
    """A headline with its verdict, and each question with its answer."""

    verdict: str
    headline: str
    questions: dict[str, str]


def ordered_gaps(content: Content) -> list[Row]:
    """The audited gaps: the leading criterion first, then the most urgent verdicts."""
    return sorted(
        content.audited("gaps"),
        key=lambda g: (g["criterion"] != content.config.criterion, _URGENCY.index(g["verdict"])),
    )


def headline(content: Content) -> tuple[str, str]:
    """The verdict to show and one line on it. A proven gap is never hidden behind the lead."""
    lead, *others = ordered_gaps(content)
    name = f"{words.spoken(lead['criterion'])} by {quoted(lead['attribute'])}"
    gap = f"{points(lead['value'], lead['tolerance'])} points"
    if on_ratio(lead, content.config):
        gap += ", but the verdict turns on the ratio of the rates"
    line = {
        "exceeds": f"There is a proven gap in {name}: {_proven(lead, content.config)}",
        "degenerate": f"{_degeneracy(content, lead['attribute'])}, so its gaps say nothing "
        "about fairness",
        "inconclusive": f"The data cannot settle {name}: the observed gap is {gap}",
        "undefined": f"{capitalised(name)} cannot be measured on these rows",
        "within": f"{capitalised(name)} is proven within the tolerance",
    }[lead["verdict"]]
    proven = [words.spoken(g["criterion"]) for g in others if g["verdict"] == "exceeds"]
    if proven and lead["verdict"] != "exceeds":
        return "exceeds", f"{line}. But a gap is proven in {joined(dict.fromkeys(proven))}."
    return lead["verdict"], f"{line}."


def reversals(content: Content) -> list[str]:
    """The gaps that change direction within strata."""
    pooled = content.audited("strata", kind="pooled")
    return [strata_remark(row, content.config) for row in pooled if flag(row["reverses"])]


def answers(content: Content, conclusion: Conclusion | None) -> Answers:
    """The questions that have an answer in this run."""
    config = content.config
    lead, *others = ordered_gaps(content)
    found = describe(lead, config)
    questions = {
        "Between whom?": sentences(found.groups, firmest_contrast(content, lead)),
        "By which definition?": f"{found.title}: {found.definition}, to within "
        f"{words.tolerance(lead['tolerance'])}. {_terms(content)}",
        "On how many people?": sentences(
            found.size,
            f"{capitalised(words.subject(config))} {'is' if config.trains else 'are'} measured "
            f"on {words.measured_on(config)}.",
        ),
        "How sure are we?": found.proof,
        "Is anything else proven?": _also_proven(others, config),
        "Does the gap reverse?": sentences(*reversals(content)[:2]),
        "What can be done?": _action(capitalised(found.step), lead["verdict"], conclusion),
    }
    return Answers(*headline(content), {q: answer for q, answer in questions.items() if answer})


def _degeneracy(content: Content, attribute: str) -> str:
    counts = content.select("counts", approach=lineup(content.config)[0].name, attribute=attribute)
    does = words.degeneracy(counts["selected"].sum(), counts["rows"].sum())
    return f"{capitalised(words.the(lineup(content.config)[0].name))} {does}"


def _proven(gap: Row, config: Config) -> str:
    """How large a proven gap is. Only its interval's lower end is proven, not what was seen."""
    if on_ratio(gap, config):
        return f"the lowest rate is {fixed(gap['ratio'], 2)} of the highest"
    least = points(gap["low"], gap["tolerance"])
    return f"{points(gap['value'], gap['tolerance'])} points observed, at least {least}"


def _terms(content: Content) -> str:
    """What selection and a positive label are in this data."""
    config, data = content.config, content.config.data
    table = data if isinstance(data, UserTable) else None
    said = []
    if (cut := content.cut_off) is not None:
        score = quoted(table.score) if table and table.score else "the model's score"
        side = "at least" if config.decision.sign > 0 else "at most"
        said.append(f"Selected: {score} is {side} {number(cut)}.")
    elif table and table.decision:
        said.append(f"Selected: {quoted(table.decision)} is {_value(table.selected)}.")
    if table is None:
        said.append("Positive label: the person defaults.")
    elif table.label:
        least = table.label_at_least
        value = _value(table.positive) if least is None else f"at least {number(least)}"
        said.append(f"Positive label: {quoted(table.label)} is {value}.")
    return sentences(*said)


def _value(stated: str | None) -> str:
    return "1, yes or the like" if stated is None else quoted(stated)


def _action(step: str, verdict: str, conclusion: Conclusion | None) -> str:
    if conclusion is None or verdict in ("within", "undefined"):
        return step
    blind, best = conclusion.group_blind, conclusion.recommended
    option = ""
    if blind is not None and blind != best:
        caveat = "see Mitigations for its limits" if best else "it is not shown to be a fix"
        option = f"The best group-blind option is {words.the(blind)}; {caveat}."
    legal = "Using the group to decide can be unlawful." * (best not in (None, blind))
    return sentences(
        step * (best is None or verdict != "exceeds"), conclusion.answer, legal, option
    )


def _also_proven(gaps: list[Row], config: Config) -> str:
    by_attribute: dict[str, list[str]] = {}
    for gap in gaps:
        if gap["verdict"] == "exceeds":
            size = (
                "by the ratio" if on_ratio(gap, config) else f"at least {points(gap['low'])} points"
            )
            shown = f"{words.spoken(gap['criterion'])} ({size})"
            by_attribute.setdefault(gap["attribute"], []).append(shown)
    parts = [f"By {quoted(name)}: {joined(shown)}." for name, shown in by_attribute.items()]
    return sentences("Yes, these gaps exceed their limit.", *parts) if parts else ""


def firmest_contrast(content: Content, gap: Row) -> str:
    """With many groups a small one often sets an end of the gap, while larger ones prove it."""
    if gap["verdict"] != "exceeds" or min(gap["highest_people"], gap["lowest_people"]) >= TINY:
        return ""
    rows = content.audited("contrasts", attribute=gap["attribute"], metric=gap["metric"])
    rows = [row for row in rows if not missing(row["difference"])]
    firm = max(rows, key=lambda row: max(row["low"], -row["high"]), default=None)
    if firm is None or firm["low"] <= 0 <= firm["high"]:
        return ""
    shown = with_span(firm["difference"], firm["low"], firm["high"], signed_points)
    return (
        f"One end of that gap is a tiny group; a firmer contrast is {quoted(firm['group'])} "
        f"against {quoted(firm['reference'])}, at {shown} points."
    )
