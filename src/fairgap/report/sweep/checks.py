"""The two claims that a sweep can refute: intervals cover, and verdicts are seldom wrong."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fairgap.criteria import CRITERIA, equalised
from fairgap.measure.intervals import rate_limits
from fairgap.mitigate.approaches import TUNED_ON_TEST
from fairgap.report.sweep.view import View
from fairgap.tables import Array

# The braces take "bootstrap_" for the percentile interval's.
RATE_COVERAGE = {rate: rate + "_{}coverage_smallest_group" for rate in equalised(CRITERIA.values())}

_FALSE_ALARM = 0.05


def monte_carlo_limits(rows: pd.DataFrame, share: bool, alpha: float = 0.05) -> tuple[Array, Array]:
    """Student's limits of summary rows; for a share binomial ones, which do not vanish at 0."""
    value, error, cells = (rows[name].to_numpy(float) for name in ("value", "mc_error", "cells"))
    if not share:
        reach = stdtrit(cells - 1, 1 - alpha / 2) * error
        return value - reach, value + reach
    _, low, high = rate_limits(np.where(np.isnan(error), np.nan, value), cells, alpha)
    return low, high


def claimed(view: View, *measures: str) -> pd.DataFrame:
    """The figures that we vouch for. A rule tuned on the rows that judge it voids its intervals."""
    rows = pd.concat([view.measure(name) for name in measures])
    return rows[(rows["approach"] != TUNED_ON_TEST.name) & (rows["cells"] > 0)]


def pooled(rows: pd.DataFrame) -> float:
    """The share over all these rows' cells together; NaN with none."""
    cells = rows["cells"].sum()
    return float((rows["value"] * rows["cells"]).sum() / cells) if cells else float("nan")


def check(view: View, *measures: str) -> pd.DataFrame:
    """Every case from the weakest up. One `fails` if it misses its setting's confidence by more
    than chance allows among so many (Bonferroni)."""
    rows = claimed(view, *measures)
    shares = rows.assign(value=rows["value"].mask(rows["measure"] == "wrong", 1 - rows["value"]))
    nominal = view.measure("confidence")["value"].to_numpy()[rows["setting"].to_numpy(int)]
    simultaneous = monte_carlo_limits(shares, True, _FALSE_ALARM / max(len(rows), 1))[1]
    # Ranked by the upper limit: one miss in four cells is weaker evidence than 20 in 200.
    shortfall = nominal - monte_carlo_limits(shares, True)[1]
    rows = rows.assign(shortfall=shortfall, fails=simultaneous < nominal)
    return rows.sort_values(["fails", "shortfall"], ascending=False, kind="stable")


def coverage_check(view: View) -> pd.DataFrame:
    """Of the gaps, and of the rates in the smallest group."""
    return check(view, "coverage", *(name.format("") for name in RATE_COVERAGE.values()))
