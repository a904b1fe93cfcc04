"""How many rows an audit needs before its verdict is decided, and right, in most seeds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fairgap.config.grids import SIZE
from fairgap.data.spelling import row_count
from fairgap.sweeps.averages import INTEGRATION_ERROR
from fairgap.sweeps.cells import SUBJECT, SweepTables

SETTLED_SHARE = 0.8  # the share of seeds to settle

# Telling a gap from a limit this near takes some 150,000 people behind each group's rate.
NEAR = 0.005

_PLAN = ["plan", *SUBJECT]
_COLUMNS = [
    *("status", "rows", "settled", "largest", "target", "cells", "gap_truth"),
    *("rows_extrapolated", "extrapolated_from", "extrapolated_cells", "answer"),
]


def _other_keys(sweep: SweepTables) -> list[str]:
    return [key for key in sweep.keys if key != SIZE]


def outcomes(sweep: SweepTables, gaps: pd.DataFrame) -> pd.DataFrame:
    """Every seed of every verdict, with whether it is `settled`: decided, and not wrong.

    Settings that differ only in size share a `plan`. A thin cell has no gaps but is listed here,
    unsettled: leaving it out would flatter the small sizes.
    """
    by_plan = sweep.settings.assign(plan=0).groupby(
        ["plan", *_other_keys(sweep)], dropna=False, sort=False
    )
    plans = by_plan.ngroup().to_numpy()
    cells = sweep.cells.assign(plan=plans[sweep.cells["setting"]])
    subjects = gaps.assign(plan=plans[gaps["setting"]])[_PLAN].drop_duplicates()
    rows = cells.merge(subjects, on="plan", how="left").merge(
        gaps.drop(columns="setting"), on=["cell", *SUBJECT], how="left"
    )
    decided = rows["decided"].eq(True)
    right = 1 - rows["wrong"] if sweep.has_truth else 1.0
    # `rows_needed` counts the rows that judge a rule: of a trained model's, the test rows.
    judging = sweep.held_out_share(rows)
    needed = rows["rows_needed"].fillna(np.inf).where(rows["verdict"] == "inconclusive")
    total = sweep.each(rows, lambda config: getattr(config.data, "n", np.nan))
    return rows.assign(
        settled=decided.astype(float).mask(decided, right),
        size=pd.Series(total).fillna(rows["rows"] / judging),
        needed=needed / judging,
    )


def _by_size(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each verdict at each size, from the smallest size up."""
    fitted = rows["verdict"].notna()
    rows = rows.assign(
        degenerate=rows["verdict"].eq("degenerate").astype(float).where(fitted),
        undefined=rows["verdict"].eq("undefined").astype(float).where(fitted),
        near=(rows["margin"].abs() < NEAR).astype(float).where(rows["margin"].notna()),
    )
    grouped = rows.groupby([*_PLAN, "setting"], sort=False, dropna=False)
    sizes = grouped[["size", "settled", "degenerate", "undefined", "near", "truth"]].mean()
    sizes["cells"], sizes["open"] = grouped["settled"].count(), grouped["needed"].count()
    # An estimate that chance puts beside the tolerance asks for millions, so no mean would do.
    sizes["needed"] = grouped["needed"].median()
    sizes = sizes.reset_index()
    sizes["question"] = sizes.groupby(_PLAN, sort=False, dropna=False).ngroup()
    return sizes.sort_values(["question", "size"], kind="stable").set_index("question")


def _plans(sizes: pd.DataFrame) -> pd.DataFrame:
    """One row for each verdict, over its sizes."""

    def last(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[~rows.index.duplicated(keep="last")].reindex(sizes.index.unique())

    reaches = sizes["settled"] >= SETTLED_SHARE
    largest, first = last(sizes), last(sizes[reaches].iloc[::-1])
    passed = reaches.groupby(level=0).cummax()
    # The nearest size that falls short has the best estimates of those that need extrapolating.
    short = last(sizes[~passed & (sizes["open"] > 0)])
    least = sizes[["degenerate", "undefined"]].groupby(level=0).min()
    statuses = {
        "reached": first["settled"].notna(),
        "thin": least["degenerate"].isna(),
        "degenerate": least["degenerate"] > 0.5,
        "undefined": least["undefined"] > 0.5,
        "near_tolerance": largest["near"] > 1 - SETTLED_SHARE + INTEGRATION_ERROR,
    }
    status = np.select(list(statuses.values()), list(statuses), "not_reached")
    short = short.where(pd.Series(np.isin(status, ["reached", "not_reached"]), short.index), axis=0)
    needed = short["needed"].replace(np.inf, np.nan)
    shown = first.where(statuses["reached"], largest, axis=0)
    return largest[["setting", *SUBJECT]].assign(
        status=status,
        rows=first["size"].astype(float).round(),
        settled=shown["settled"],
        largest=largest["size"].round(),
        target=SETTLED_SHARE,
        cells=shown["cells"].astype(int),
        gap_truth=shown["truth"],
        rows_extrapolated=needed.map(lambda rows: float(f"{rows:.2g}")),
        extrapolated_from=short["size"].round(),
        extrapolated_cells=short["open"].fillna(0).astype(int),
        blocked=largest["settled"] + largest["open"] / largest["cells"]
        < SETTLED_SHARE - INTEGRATION_ERROR,
        lapses=(passed & ~reaches).groupby(level=0).any(),
    )


def _answer(plan: Mapping[Any, Any], has_truth: bool) -> str:
    """The row in plain words."""
    how, unit = ("decided and right", "seed") if has_truth else ("decided", "split")
    share = f"{how} in {plan['settled']:.0%} of {row_count(plan['cells'], unit)}"
    # A user's table is sized from its test rows, whose share is rounded.
    about = "" if has_truth else "about "
    match plan["status"]:
        case "thin":
            return "Every cell was too thin to fit: try more rows."
        case "degenerate":
            return (
                "The rule is degenerate in most seeds at every size tried: it needs another "
                "cut-off, not more rows."
            )
        case "undefined":
            return "The gap is undefined in most seeds at every size tried: a group lacks its rate."
        case "near_tolerance":
            return (
                f"No practical size would do: in over {1 - SETTLED_SHARE:.0%} of seeds the truth "
                f"is within {100 * NEAR:g} points of the tolerance or of the least ratio allowed."
            )
        case "reached":
            lapse = " A larger size falls short again." if plan["lapses"] else ""
            size = f"{about}{plan['rows']:,.0f}".capitalize()
            return f"{size} rows are enough: the verdict is {share}.{lapse}"
    needed = plan["rows_extrapolated"]
    if plan["blocked"]:
        more = "Thin cells, degenerate rules, undefined gaps or wrong verdicts hold it back."
    elif pd.isna(needed):
        more = "Most estimates lie too near the tolerance to extrapolate."
    else:
        more = f"Extrapolation suggests about {needed:,.0f}."
    return f"More than {about}{plan['largest']:,.0f} rows, where the verdict is {share}. {more}"


def planning_table(sweep: SweepTables, rows: pd.DataFrame) -> pd.DataFrame:
    """For each setting of the other keys and each verdict: the size that settles it, or why none.

    `rows` is the smallest size tried at which the `settled` share reaches `target`.
    `rows_extrapolated` is the median, over the inconclusive seeds at `extrapolated_from` rows, of
    each one's `rows_needed`. It is rough, as more rows fit another rule.
    """
    plans = _plans(_by_size(rows))
    plans["answer"] = [_answer(plan, sweep.has_truth) for plan in plans.to_dict("records")]
    columns = [name for name in _COLUMNS if sweep.has_truth or name != "gap_truth"]
    return sweep.labelled(plans, _other_keys(sweep), [*SUBJECT, *columns])
