"""The tables that only a sweep has. Each starts with a column for each swept key."""

from fairgap.steps.declaring import TableSpec

_SUBJECT = ("approach", "attribute", "criterion")

CELLS = TableSpec(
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

SWEEP_TABLES = {spec.name: spec for spec in (CELLS, SUMMARY, PLANNING)}
