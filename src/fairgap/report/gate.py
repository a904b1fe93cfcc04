"""What fails a run: its golden check, and the criteria that it must be shown to meet."""

from collections.abc import Iterator

from fairgap.assess.content import Content, Row, missing
from fairgap.report import words
from fairgap.report.differences import Differences, golden_result
from fairgap.report.formats import code, joined, plain, points, with_span

_MOST_GATES = 10


def failed_gates(content: Content) -> list[Row]:
    """The gated gaps whose verdict is anything but `within`."""
    gated = content.audited("gaps", criterion=content.config.audit.gate)
    return [gap for gap in gated if gap["verdict"] != "within"]


def _named(gap: Row) -> str:
    return f"{words.criterion(gap['criterion'])} by {code(gap['attribute'])} ({gap['verdict']})"


def gate_remark(content: Content) -> str:
    """The gate's result, if one was asked for."""
    if not (gate := content.config.audit.gate):
        return ""
    if failed := failed_gates(content):
        return f"The gate fails on {joined(map(_named, failed), 2)}."
    return f"The gate passes: every gap in {joined(map(words.criterion, gate))} is within."


def failures(content: Content) -> Iterator[str]:
    """A line on each check that failed."""
    golden = content.golden
    if golden and not golden["passed"]:
        yield golden_result(golden)
        yield from Differences.of_golden(golden).lines()
        if golden["outdated"] and golden["source"] != "reference":
            yield (
                "The version of fairgap changed since these figures were frozen. If the changelog "
                "explains the differences, freeze again: fairgap freeze DIR --replace"
            )
    if content.config.audit.gate:
        if "cells" in content.tables and not content.tables["cells"]["fitted"].all():
            yield "The gate failed: some cells were too thin to fit."
        failed: dict[str, list[Row]] = {}
        for gap in failed_gates(content):
            failed.setdefault(f"{_named(gap)}: {gap['reason'].replace('_', ' ')}", []).append(gap)
        for named, (gap, *others) in list(failed.items())[:_MOST_GATES]:
            size = with_span(gap["value"], gap["low"], gap["high"], points)
            more = "" if missing(gap["value"]) else f", with a gap in points of {size}"
            if "cells" in content.tables:
                more = f", in {len(others) + 1:,} of {len(content.tables['cells']):,} cells"
            yield plain(f"The gate failed on {named}{more}.")
