"""The tables that only a sweep has. Each starts with a column for each swept key."""

from fairgap.steps import TABLES
from fairgap.steps.declaring import TableSpec
from fairgap.steps.keeping import kept_scores

_SUBJECT = ("approach", "attribute", "criterion")

CELL_LIST = TableSpec(
    "cells",
    "Every cell, with the `reason` for each that was too thin to fit.",
    (),
    {"flag": "fitted", "text": "reason", "any": "*"},
)
SUMMARY = TableSpec(
    "summary",
    "Each measure over a setting's seeds, with its Monte Carlo error and the `cells` behind it.",
    (*_SUBJECT, "measure"),
    {
        "text": " ".join([*_SUBJECT, "measure"]),
        "number": "value mc_error",
        "whole": "cells",
        "any": "*",
    },
)
PLANNING = TableSpec(
    "planning",
    "The `rows` that were enough to settle each verdict, or why none were.",
    _SUBJECT,
    {
        "text": " ".join([*_SUBJECT, "status", "answer"]),
        "number": "rows settled largest target gap_truth? rows_extrapolated extrapolated_from",
        "whole": "cells extrapolated_cells",
        "any": "*",
    },
)


def _with_limits(names: str) -> str:
    return " ".join(name + side for name in names.split() for side in ("", "_low", "_high"))


COMPARISON = TableSpec(
    "comparison",
    "The table for a paper: each approach's means over the `seeds`, and its paired changes from "
    "the audited one, with intervals that allow for splits sharing their rows. The `gap` is among "
    "the large groups. With costs set, `lead` is the cost that it saves over the frontier of the "
    "`best_model` in its `panel`, which is a data set, at the same gap.",
    _SUBJECT,
    {
        "text": " ".join(_SUBJECT),
        "whole": "panel seeds",
        "number": _with_limits("accuracy gap cost accuracy_change gap_change cost_change lead")
        + " degenerate *_change *_change_low *_change_high",
        "flag": "group_blind retrains best_model beats_frontier all_groups",
        "any": "*",
    },
)
FRONTIERS = TableSpec(
    "frontiers",
    "Each model's post-processed frontier on the leading criterion, as means over the seeds.",
    ("attribute", "criterion", "tolerance"),
    {
        "text": "attribute criterion",
        "whole": "panel",
        "number": "tolerance gap accuracy cost degenerate",
        "flag": "best_model all_groups",
        "any": "*",
    },
)

SUMMARIES = {spec.name: spec for spec in (SUMMARY, PLANNING, COMPARISON, FRONTIERS)}
SWEEP_TABLES = {spec.name: spec for spec in (CELL_LIST, *SUMMARIES.values(), kept_scores.spec)}

# Those that are collected from the cells.
CELL_TABLES = {t.spec.name: t for t in (*TABLES.values(), kept_scores) if t.spec.swept}
