"""Averages over the seeds of a setting, with Monte Carlo standard errors.

Each function takes one row a cell in every group, leaves nulls out, and gives long rows of
`measure`, `value`, `mc_error` and `cells`. One cell has no Monte Carlo error.
"""

import numpy as np
import pandas as pd

from fairgap.sweeps.cells import SUBJECT

Column = pd.Series

# A truth of exactly 0 comes out of the integration as about 1e-17.
ROUNDING = 1e-9


class Averages:
    """Groups rows by their setting and by whichever of approach, attribute and criterion apply."""

    def __init__(self, rows: pd.DataFrame) -> None:
        by = [name for name in ("setting", *SUBJECT) if name in rows]
        self._group = rows.groupby(by, sort=False, dropna=False).ngroup().to_numpy()
        self._labels = rows[by].iloc[np.unique(self._group, return_index=True)[1]]

    def _moments(self, values: Column) -> tuple[Column, Column, Column]:
        """The mean, the sample variance and the count."""
        grouped = values.astype(float).groupby(self._group)
        return grouped.mean(), grouped.var(), grouped.count()

    def _rows(self, measure: str, value: Column, variance: Column, cells: Column) -> pd.DataFrame:
        columns = {"value": value, "mc_error": variance**0.5, "cells": cells}
        return self._labels.assign(measure=measure, **{k: v.to_numpy() for k, v in columns.items()})

    def mean(self, measure: str, values: Column) -> pd.DataFrame:
        """The error is s / sqrt(n)."""
        mean, variance, cells = self._moments(values)
        return self._rows(measure, mean, variance / cells, cells)

    def share(self, measure: str, values: Column) -> pd.DataFrame:
        """The error is sqrt(p (1 - p) / n), or its like where a cell's value is itself a share."""
        mean, variance, cells = self._moments(values)
        return self._rows(measure, mean, variance * (cells - 1) / cells**2, cells)

    def spread(self, measure: str, values: Column) -> pd.DataFrame:
        """The standard deviation s. Its error is that of s², over 2s (the delta method).

        The usual s / sqrt(2 (n - 1)) assumes a normal shape, which a gap does not have.
        """
        mean, variance, cells = self._moments(values)
        fourth = self._moments((values - mean.to_numpy()[self._group]) ** 4)[0]
        of_variance = (fourth - variance**2 * (cells - 3) / (cells - 1)) / cells
        error = (of_variance.clip(lower=0) / (4 * variance)).mask(variance == 0, 0.0)
        return self._rows(measure, variance**0.5, error, cells)

    def estimate(self, name: str, values: Column, truth: Column | None) -> list[pd.DataFrame]:
        """A figure's mean and spread, and where it is known its mean truth and its bias."""
        found = [self.mean(f"{name}_mean", values), self.spread(f"{name}_spread", values)]
        if truth is not None:
            found += [self.mean(f"{name}_truth", truth), self.mean(f"{name}_bias", values - truth)]
        return found


def covers(low: Column, high: Column, truth: Column) -> Column:
    """1 where an interval holds the truth, 0 where it misses, and null without either."""
    held = (low - ROUNDING <= truth) & (truth <= high + ROUNDING)
    return held.astype(float).where(low.notna() & high.notna() & truth.notna())
