"""What fails a run: its golden check, and the criteria that it must be shown to meet."""

from collections.abc import Iterator

import pandas as pd

from fairgap.config.schema import Config
from fairgap.mitigate.lineup import lineup
from fairgap.report.content import Content
from fairgap.report.differences import Differences
from fairgap.report.findings import finding
from fairgap.report.remarks import golden_remark

_MOST_GATES = 10


def failed_gates(gaps: pd.DataFrame, config: Config) -> pd.DataFrame:
    """The gated rows of a gaps table whose verdict is anything but `within`."""
    gated = (gaps["approach"] == lineup(config)[0].name) & gaps["criterion"].isin(config.audit.gate)
    return gaps[gated & (gaps["verdict"] != "within")]


def failures(content: Content) -> Iterator[str]:
    """A line or a paragraph on each check that failed."""
    config, golden = content.config, content.golden
    if golden and not golden["passed"]:
        yield golden_remark(golden)
        yield from Differences.of_golden(golden).lines()
        if golden["outdated"] and golden["source"] != "reference":
            yield (
                "The version of fairgap changed since these figures were frozen. If the changelog "
                "explains the differences, freeze again: fairgap freeze DIR --replace"
            )
    if config.audit.gate:
        if "cells" in content.tables and not content.tables["cells"]["fitted"].all():
            yield "The gate failed: some cells were too thin to fit."
        failed = failed_gates(content.tables["gaps"], config).head(_MOST_GATES)
        for row in Content(config, {"gaps": failed}, {}).rows("gaps"):
            yield f"The gate failed. {finding(row, config)}"
