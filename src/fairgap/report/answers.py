"""The first screen: a reviewer's questions, answered from the gap that matters most."""

from dataclasses import dataclass

from fairgap.measure.gaps import TINY
from fairgap.report import words
from fairgap.report.conclusion import Conclusion
from fairgap.report.content import Content, Row
from fairgap.report.findings import describe, on_ratio
from fairgap.report.formats import (
    capitalised,
    flag,
    joined,
    missing,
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
        gap += ", judged by the ratio of the rates"
    line = {
        "exceeds": f"There is a proven gap in {name}: {gap}",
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
    action = capitalised(found.step)
    if conclusion is not None and lead["verdict"] != "within":
        action = sentences(action * (lead["verdict"] != "exceeds"), conclusion.answer)
    questions = {
        "Between whom?": sentences(found.groups, firmest_contrast(content, lead)),
        "By which definition?": f"{found.title}: {found.definition}, to within "
        f"{words.tolerance(lead['tolerance'])}.",
        "On how many people?": sentences(
            found.size,
            f"{capitalised(words.subject(config))} {'is' if config.trains else 'are'} measured "
            f"on {words.measured_on(config)}.",
        ),
        "How sure are we?": found.proof,
        "Is anything else proven?": _also_proven(others),
        "Does the gap reverse?": sentences(*reversals(content)[:2]),
        "What can be done?": action,
    }
    return Answers(*headline(content), {q: answer for q, answer in questions.items() if answer})


def _degeneracy(content: Content, attribute: str) -> str:
    counts = content.select("counts", approach=content.config.audited, attribute=attribute)
    does = words.degeneracy(counts["selected"].sum(), counts["rows"].sum())
    return f"{capitalised(words.the(content.config.audited))} {does}"


def _also_proven(gaps: list[Row]) -> str:
    by_attribute: dict[str, list[str]] = {}
    for gap in gaps:
        if gap["verdict"] == "exceeds":
            shown = f"{words.spoken(gap['criterion'])} ({points(gap['value'])} points)"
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
