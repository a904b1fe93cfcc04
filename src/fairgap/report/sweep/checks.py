"""The two claims that a sweep can refute: intervals cover, and verdicts are seldom wrong."""

from dataclasses import dataclass

import pandas as pd

from fairgap.mitigate.approaches import (
    TUNED_ON_TEST,
)
from fairgap.report import words
from fairgap.report.content import Row
from fairgap.report.formats import missing
from fairgap.report.sweep.families import monte_carlo_limits
from fairgap.report.sweep.settings import setting_text
from fairgap.report.sweep.view import View

# The braces take "bootstrap_" for the percentile interval's.
RATE_COVERAGE = {rate: rate + "_{}coverage_smallest_group" for rate in words.AMONG}

_FALSE_ALARM = 0.05


def claimed(view: View, *measures: str) -> pd.DataFrame:
    """The figures that we vouch for. A rule tuned on the rows that judge it voids its intervals."""
    rows = pd.concat([view.measure(name) for name in measures])
    return rows[(rows["approach"] != TUNED_ON_TEST.name) & (rows["cells"] > 0)]


def pooled(rows: pd.DataFrame) -> float:
    """The share over all these rows' cells together; NaN with none."""
    cells = rows["cells"].sum()
    return float((rows["value"] * rows["cells"]).sum() / cells) if cells else float("nan")


@dataclass(frozen=True)
class Check:
    """Every case of a claim from the weakest up, and those of them that refute it."""

    cases: pd.DataFrame
    failures: pd.DataFrame


def check(view: View, *measures: str) -> Check:
    """A case fails when it misses its setting's confidence by more than chance allows.

    Among thousands of cases some miss by chance alone, so the limits are Bonferroni's.
    """
    rows = claimed(view, *measures)
    good = rows["value"].mask(rows["measure"] == "wrong", 1 - rows["value"])
    nominal = view.measure("confidence")["value"].to_numpy()[rows["setting"].to_numpy(int)]
    shares = rows.assign(value=good)
    simultaneous = monte_carlo_limits(shares, True, _FALSE_ALARM / max(len(rows), 1))[1]
    # Ranked by the upper limit: one miss in four cells is weaker evidence than 20 in 200.
    shortfall = nominal - monte_carlo_limits(shares, True)[1]
    rows = rows.assign(nominal=nominal, shortfall=shortfall, fails=simultaneous < nominal)
    rows = rows.sort_values(["fails", "shortfall"], ascending=False, kind="stable")
    return Check(rows, rows[rows["fails"]])


def coverage_check(view: View) -> Check:
    """Of the gaps, and of the rates in the smallest group."""
    return check(view, "coverage", *(name.format("") for name in RATE_COVERAGE.values()))


def case_text(view: View, case: Row) -> str:
    """Which approach, gap or rate, and setting a figure is of."""
    if missing(case["criterion"]):
        what = words.METRICS[case["measure"].partition("_coverage")[0]]
    else:
        what = view.gap_name(case["attribute"], case["criterion"])
    parts = [words.approach_name(case["approach"]), what, setting_text(case, view.axes)]
    return ", ".join(filter(None, parts))
