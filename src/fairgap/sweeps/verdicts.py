"""Each cell's gaps and verdicts, scored against the truth."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fairgap.sweeps.averages import Averages, covers
from fairgap.sweeps.cells import SUBJECT, SweepTables
from fairgap.tables import Table

VERDICTS = ("within", "exceeds", "inconclusive", "degenerate", "undefined")

_NUMBERS = (
    "value",
    "low",
    "high",
    "truth",
    "truth_error",
    "ratio_truth",
    "rows",
    "rows_needed",
    "degenerate",
)


def judged_gaps(sweep: SweepTables) -> pd.DataFrame:
    """The gaps, with whether each verdict is `decided` and `wrong`.

    `margin` is how far the truth lies on the fair side of its setting's own limits.
    """
    gaps = sweep.table("gaps", [*SUBJECT, "verdict", "verdict_truth"], _NUMBERS)
    gaps = gaps.astype(dict.fromkeys(_NUMBERS, float))
    under_tolerance = sweep.each(gaps, lambda config: config.audit.tolerance) - gaps["truth"]
    over_ratio = gaps["ratio_truth"] - sweep.each(gaps, lambda config: config.audit.min_ratio)
    margin = under_tolerance.mask(over_ratio < under_tolerance, over_ratio)
    within, exceeds = gaps["verdict"] == "within", gaps["verdict"] == "exceeds"
    wrong = (within | exceeds) & (gaps["verdict"] != gaps["verdict_truth"])
    return gaps.assign(
        margin=margin, decided=within | exceeds, wrong=wrong.astype(float).where(margin.notna())
    )


def _percentile_limits(sweep: SweepTables, gaps: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The percentile bootstrap's limits for each gap, which the mitigation table holds wide."""
    criteria = pd.Index(gaps["criterion"].unique())
    names = [f"{criterion}_bootstrap_{side}" for criterion in criteria for side in ("low", "high")]
    wide = sweep.table("mitigations", SUBJECT[:2], names)
    on = ["cell", *SUBJECT[:2]]
    limits = gaps[on].merge(wide, on=on, how="left")[names].to_numpy(float)
    first = 2 * criteria.get_indexer(pd.Index(gaps["criterion"]))
    row = np.arange(len(gaps))
    return pd.Series(limits[row, first]), pd.Series(limits[row, first + 1])


def recorded_measures(sweep: SweepTables, gaps: pd.DataFrame) -> Iterator[Table]:
    """What the audit says on the recorded label. Where no truth is known, a rule is unfair if it
    exceeds on the true label."""
    if not any(config.has_true_label for config in sweep.configs):
        return
    recorded = sweep.table("recorded_gaps", [*SUBJECT, "verdict"], ["value"])
    both = gaps.merge(recorded, on=["cell", "setting", *SUBJECT], suffixes=("", "_recorded"))
    over, said = Averages(both), both["verdict_recorded"]
    yield over.mean("recorded_gap_mean", both["value_recorded"].where(said != "degenerate"))
    for verdict in VERDICTS[:2]:
        yield over.share(f"recorded_{verdict}", said == verdict)
    unfair = both["verdict_truth"].fillna(both["verdict"]) == "exceeds"
    yield over.share("recorded_passes_unfair", unfair & (said == "within"))


def gap_measures(sweep: SweepTables, gaps: pd.DataFrame) -> Iterator[Table]:
    """How the estimates, their intervals and their verdicts behave."""
    over, truth = Averages(gaps), gaps["truth"]
    yield from over.estimate("gap", gaps["value"], truth if sweep.has_truth else None)
    # A degenerate rule's gap is 0, and would flatter the mean.
    working = (gaps["verdict"] != "degenerate") & (gaps["degenerate"] != 1)
    yield over.mean("working_gap_mean", gaps["value"].where(working))
    if sweep.has_truth:
        yield over.mean("working_gap_truth", truth.where(working))
    if gaps["truth_error"].notna().any():
        yield over.mean("truth_error", gaps["truth_error"])
    intervals = {"": (gaps["low"], gaps["high"]), "bootstrap_": _percentile_limits(sweep, gaps)}
    for kind, (low, high) in intervals.items():
        yield over.mean(f"{kind}width", high - low)
        if sweep.has_truth:
            yield over.share(f"{kind}coverage", covers(low, high, truth))
    for verdict in VERDICTS:
        yield over.share(f"verdict_{verdict}", gaps["verdict"] == verdict)
    yield over.share("decided", gaps["decided"])
    if sweep.has_truth:
        yield over.share(
            "truly_within", (gaps["verdict_truth"] == "within").astype(float).where(truth.notna())
        )
        yield over.share("wrong", gaps["wrong"])
        for verdict in VERDICTS[:2]:
            yield over.share(f"wrong_{verdict}", gaps["wrong"] * (gaps["verdict"] == verdict))
        yield over.share("wrong_when_decided", gaps["wrong"].where(gaps["decided"]))
    rules = gaps.drop_duplicates(["cell", *SUBJECT[:2]]).drop(columns="criterion")
    yield Averages(rules).share("degenerate", rules["degenerate"])
