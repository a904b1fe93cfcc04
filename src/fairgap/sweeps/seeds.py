"""Means over a setting's seeds, with intervals that allow for the rows which the seeds share."""

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from fairgap.config.schema import Config
from fairgap.sweeps.cells import SweepTables
from fairgap.tables import Array


def _overlap(config: Config) -> float:
    """Test rows over training rows where each seed splits one table; NaN where the same rows judge
    every seed."""
    if config.has_truth:
        return 0.0
    if config.split.column is not None or not config.trains:
        return np.nan
    return config.split.test_share / (1 - config.split.test_share)


def over_seeds(
    sweep: SweepTables, rows: pd.DataFrame, name: str, among: "pd.Series[int] | int" = 1
) -> pd.DataFrame:
    """By setting and approach: the mean of a column, and limits for one `among` so many.

    Over J seeds its variance is s² / J for fresh samples, and s² (1 / J + test / train) for splits
    of one table (Nadeau and Bengio 2003). Where the judging rows are always the same, or there is
    one seed, s² says nothing of their sampling error, so the cells' own intervals are added.
    """
    value = rows[name]
    cells = rows[["setting", "approach"]].assign(
        value=value, down=value - rows[f"{name}_low"], up=rows[f"{name}_high"] - value, among=among
    )
    grouped = cells.groupby(["setting", "approach"], sort=False)
    mean, seeds = grouped.mean(), grouped["value"].count().to_numpy()
    settings = mean.reset_index()
    overlap, alpha = (sweep.each(settings, f) for f in (_overlap, lambda c: c.audit.alpha))
    strict = alpha / mean["among"].to_numpy()
    variance = grouped["value"].var().to_numpy() * (
        1 / np.maximum(seeds, 1) + np.nan_to_num(overlap)
    )
    between = np.nan_to_num(stdtrit(seeds - 1, 1 - strict / 2) * np.sqrt(variance))
    same_rows = np.isnan(overlap) | (seeds < 2)

    def reach(side: str) -> Array:
        within = mean[side].to_numpy() * ndtri(strict / 2) / ndtri(alpha / 2)
        found: Array = np.hypot(between, np.where(same_rows, within, 0))
        return found

    limits = {
        f"{name}_low": mean["value"] - reach("down"),
        f"{name}_high": mean["value"] + reach("up"),
    }
    return pd.DataFrame({name: mean["value"], **limits})
