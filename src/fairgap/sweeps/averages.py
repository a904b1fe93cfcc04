"""Averages over the seeds of a setting, with Monte Carlo standard errors.

Each function takes one row a cell in every group, leaves nulls out, and gives long rows of
`measure`, `value`, `mc_error` and `cells`. One cell has no Monte Carlo error.
"""

import numpy as np
import pandas as pd

from fairgap.measure.intervals import divide
from fairgap.sweeps.cells import SUBJECT
from fairgap.tables import Array, Table

Measured = pd.Series

# A truth of exactly 0 comes out of the integration as about 1e-17.
INTEGRATION_ERROR = 1e-9


class Averages:
    """Groups rows by their setting and by whichever of approach, attribute and criterion apply."""

    def __init__(self, rows: pd.DataFrame) -> None:
        by = [name for name in ("setting", *SUBJECT) if name in rows]
        self._group = rows.groupby(by, sort=False, dropna=False).ngroup().to_numpy(int)
        self._first = np.unique(self._group, return_index=True)[1]
        self._labels = {name: rows[name].iloc[self._first].to_numpy() for name in by}

    def _sums(self, values: Array) -> Array:
        return np.bincount(self._group, np.nan_to_num(values), len(self._first))

    def _moments(self, column: Measured) -> tuple[Array, Array, Array, Array]:
        """The count, the mean, the sample variance and the fourth central moment."""
        values = column.to_numpy(float)
        cells = self._sums(~np.isnan(values))
        mean = divide(self._sums(values), cells)
        squares = (values - mean[self._group]) ** 2
        variance = np.where(cells > 1, divide(self._sums(squares), cells - 1), np.nan)
        return cells, mean, variance, divide(self._sums(squares**2), cells)

    def _rows(self, measure: str, value: Array, variance: Array, cells: Array) -> Table:
        columns = {"value": value, "mc_error": np.sqrt(variance), "cells": cells.astype(int)}
        return {**self._labels, "measure": np.full(len(cells), measure, object), **columns}

    def mean(self, measure: str, values: Measured) -> Table:
        """The error is s / sqrt(n)."""
        cells, mean, variance, _ = self._moments(values)
        return self._rows(measure, mean, divide(variance, cells), cells)

    def share(self, measure: str, values: Measured) -> Table:
        """The error is sqrt(p (1 - p) / n), or its like where a cell's value is itself a share."""
        cells, mean, variance, _ = self._moments(values)
        return self._rows(measure, mean, divide(variance * (cells - 1), cells**2), cells)

    def spread(self, measure: str, values: Measured) -> Table:
        """The standard deviation s. Its error is that of s², over 2s (the delta method).

        The usual s / sqrt(2 (n - 1)) assumes a normal shape, which a gap does not have.
        """
        cells, _, variance, fourth = self._moments(values)
        of_variance = divide(fourth - variance**2 * divide(cells - 3, cells - 1), cells)
        error = np.where(variance == 0, 0, divide(np.maximum(of_variance, 0), 4 * variance))
        return self._rows(measure, np.sqrt(variance), error, cells)

    def estimate(self, name: str, values: Measured, truth: Measured | None) -> list[Table]:
        """A figure's mean and spread, and where it is known its mean truth and its bias."""
        found = [self.mean(f"{name}_mean", values), self.spread(f"{name}_spread", values)]
        if truth is not None:
            found += [self.mean(f"{name}_truth", truth), self.mean(f"{name}_bias", values - truth)]
        return found


def covers(low: Measured, high: Measured, truth: Measured) -> Measured:
    """1 where an interval holds the truth, 0 where it misses, and null without either."""
    held = (low - INTEGRATION_ERROR <= truth) & (truth <= high + INTEGRATION_ERROR)
    return held.astype(float).where(low.notna() & high.notna() & truth.notna())
