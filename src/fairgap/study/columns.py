"""The result tables, and the columns that each has even when it has no rows."""

import numpy as np

from fairgap.names import CRITERIA
from fairgap.tables import Table


def _table(text: str, numbers: str = "") -> dict[str, type]:
    return {**dict.fromkeys(text.split(), object), **dict.fromkeys(numbers.split(), float)}


_GROUP = "approach attribute group"
_GAPS = " ".join(CRITERIA)

COLUMNS = {
    "parts": _table("part", "rows prevalence"),
    "composition": _table("part attribute group", "rows share prevalence"),
    "coefficients": _table("approach term", "value"),
    "cut_offs": _table(_GROUP, "step cut_off weight"),
    "calibrators": _table("group", "score probability"),
    "truth": _table(_GROUP, "tp fp fn tn"),
    "notes": _table("note"),
    "counts": _table(_GROUP, "tp fp fn tn"),
    "totals": _table("approach attribute", "rows unknown"),
    "rates": _table(f"{_GROUP} metric", "value low high numerator denominator"),
    "gaps": _table("approach attribute criterion verdict", "value low high tolerance"),
    "ratios": _table(f"{_GROUP} below_four_fifths", "impact_ratio low high"),
    "contrasts": _table(f"{_GROUP} metric reference", "difference low high ratio"),
    "strata": _table("approach attribute criterion within kind stratum", "value low high"),
    "thresholds": _table("approach attribute", f"threshold accuracy {_GAPS}"),
    "bootstrap": _table(f"{_GROUP} metric", "low high replicates"),
    "score_metrics": _table(f"{_GROUP} metric", "value low high"),
    "calibration": _table(_GROUP, "bin rows predicted observed"),
    "calibration_tests": _table(f"{_GROUP} miscalibrated", "rows predicted observed p_value"),
    "mitigations": _table("approach uses_group degenerate", f"accuracy {_GAPS}"),
    "frontier": _table("criterion", "tolerance cost accuracy gap"),
    "pockets": _table(
        "approach rule conditions", "rank rows errors share error_rate low high lift p_value"
    ),
    "pocket_search": _table("approach target", "rows error_rate"),
    "declared_pockets": _table("name rule conditions", "rows error_rate"),
    "error_map": _table("rule panel", "rows error_rate"),
    "declared_map": _table("rule panel", "rows error_rate"),
    "confident_errors": _table("", "row score"),
}

MAPS = ("error_map", "declared_map")
POCKET_TABLES = ("pockets", "pocket_search", "declared_pockets", *MAPS, "confident_errors")

# A report holds aggregates only.
REPORTED_TABLES = tuple(name for name in COLUMNS if name != "confident_errors")

# What a sweep keeps of each cell. The rest describe one run's rows or are inputs to other steps.
SWEPT_TABLES = tuple(
    name
    for name in COLUMNS
    if name not in ("parts", "calibrators", "truth", "notes", *MAPS, "confident_errors")
)


def empty_table(name: str) -> Table:
    """A table that does not apply."""
    return {column: np.empty(0, kind) for column, kind in COLUMNS[name].items()}
