"""What fails a run: its golden check, a gate that is not shown to hold, or an alarm's gap."""

from collections.abc import Iterable, Iterator

from fairgap.assess.content import Content, Row, missing
from fairgap.report import words
from fairgap.report.differences import Differences, golden_result
from fairgap.report.formats import code, joined, plain, points, with_span

_MOST_GATES = 10


def failed_gates(content: Content) -> list[Row]:
    """The gated gaps whose verdict is anything but `within`."""
    gated = content.rows("gaps", approach=content.judged, criterion=content.config.audit.gate)
    return [gap for gap in gated if gap["verdict"] != "within"]


def alarms(content: Content) -> list[Row]:
    """The gaps under an alarm that are shown, allowing for the number of attributes."""
    return content.rows(
        "gaps", approach=content.judged, criterion=content.config.audit.alarm, alarm=True
    )


def _named(content: Content, gap: Row) -> str:
    whose = f" of {code(gap['approach'])}" if len(content.judged) > 1 else ""
    return (
        f"{words.criterion(gap['criterion'])}{whose} by {code(gap['attribute'])} ({gap['verdict']})"
    )


def remarks(content: Content) -> Iterator[str]:
    """The results of the gate and the alarm that were asked for."""
    audit = content.config.audit
    if failed := failed_gates(content):
        yield f"The gate fails on {joined((_named(content, gap) for gap in failed), 2)}."
    elif audit.gate:
        yield f"The gate passes: every gap in {joined(map(words.criterion, audit.gate))} is within."
    if raised := alarms(content):
        yield f"The alarm is raised on {joined((_named(content, gap) for gap in raised), 2)}."
    elif audit.alarm:
        yield (
            f"No alarm: no gap in {joined(map(words.criterion, audit.alarm))} is shown. That does "
            "not show fairness."
        )


def _lines(content: Content, lead: str, gaps: Iterable[Row]) -> Iterator[str]:
    alike: dict[str, list[Row]] = {}
    for gap in gaps:
        alike.setdefault(f"{_named(content, gap)}: {gap['reason'].replace('_', ' ')}", []).append(
            gap
        )
    for named, (gap, *others) in list(alike.items())[:_MOST_GATES]:
        size = with_span(gap["value"], gap["low"], gap["high"], points)
        more = (
            "" if missing(gap["value"]) or content.unveiled else f", with a gap in points of {size}"
        )
        if "cells" in content.tables:
            more = f", in {len(others) + 1:,} of {len(content.tables['cells']):,} cells"
        yield plain(f"{lead} {named}{more}.")


def failures(content: Content) -> Iterator[str]:
    """A line on each check that failed."""
    golden, audit = content.golden, content.config.audit
    if golden and not golden["passed"]:
        yield plain(golden_result(golden))
        yield from Differences.of_golden(golden).lines()
        if golden["outdated"] and golden["source"] != "reference":
            yield (
                "The version of fairgap changed since these figures were frozen. If the changelog "
                "explains the differences, freeze again: fairgap freeze DIR --replace"
            )
    if audit.gate:
        if "cells" in content.tables and not content.tables["cells"]["fitted"].all():
            yield "The gate failed: some cells were too thin to fit."
        yield from _lines(content, "The gate failed on", failed_gates(content))
    if audit.alarm:
        yield from _lines(content, "The alarm was raised on", alarms(content))
