"""Rates of the confusion matrix, over any leading axes."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from fairgap.measure.counts import Counts, Tally
from fairgap.measure.intervals import Estimate, divide, rate_limits
from fairgap.tables import Array, Table, cross

# A group's six cells in memory order; u is unlabelled, with its decision.
_CELLS = ("tn", "fp", "fn", "tp", "u0", "u1")
_LABELLED = "tn fp fn tp"

# metric: (numerator, denominator)
METRICS = {
    "selection_rate": ("tp fp u1", f"{_LABELLED} u0 u1"),
    "tpr": ("tp", "tp fn"),
    "fpr": ("fp", "fp tn"),
    "fnr": ("fn", "tp fn"),
    "tnr": ("tn", "fp tn"),
    "ppv": ("tp", "tp fp"),
    "npv": ("tn", "tn fn"),
    "fdr": ("fp", "tp fp"),
    "for": ("fn", "tn fn"),
    "accuracy": ("tp tn", _LABELLED),
    "prevalence": ("tp fn", _LABELLED),
}


class Rates(NamedTuple):
    """Arrays of `[..., metric, group]`. `size` is the denominator's effective sample size."""

    value: Array
    numerator: Array
    denominator: Array
    size: Array

    def limits(self, alpha: float | Array) -> Estimate:
        return rate_limits(self.value, self.size, alpha)


def metrics_for(labelled: bool) -> tuple[str, ...]:
    """The rates that can be measured."""
    return tuple(METRICS) if labelled else ("selection_rate",)


@cache
def _masks(metrics: tuple[str, ...], side: int) -> Array:
    return np.array([[cell in METRICS[m][side].split() for cell in _CELLS] for m in metrics], float)


def _sums(cells: Array, metrics: tuple[str, ...], side: int) -> Array:
    flat = cells.reshape(-1, len(_CELLS)) @ _masks(metrics, side).T
    return np.swapaxes(flat.reshape(*cells.shape[:-2], len(metrics)), -1, -2)


def rates(tally: Tally, metrics: Sequence[str]) -> Rates:
    """Each metric in each group. With survey weights the size is Kish's (sum w)² / sum w²."""
    names = tuple(metrics)
    numerator, denominator = _sums(tally.cells, names, 0), _sums(tally.cells, names, 1)
    size = denominator
    if tally.squares is not None:
        size = np.nan_to_num(divide(denominator**2, _sums(tally.squares, names, 1)))
    return Rates(np.minimum(divide(numerator, denominator), 1), numerator, denominator, size)


def by_group(values: Array) -> Array:
    """`[approach, metric, group]` in a table's order: approach, attribute, group, metric."""
    return np.swapaxes(values, -1, -2)[:, None]


def rates_table(counts: Counts, alpha: float, truth: Tally | None = None) -> Table:
    """Every rate of every group, with its interval."""
    metrics = metrics_for(counts.labelled)
    found = rates(counts.tally.known, metrics)
    columns = {
        **found.limits(alpha)._asdict(),
        "numerator": found.numerator,
        "denominator": found.denominator,
        "effective_size": found.size,
    }
    if truth is not None:
        columns["truth"] = rates(truth.known, metrics).value
    axes = counts.axes(group=counts.groups, metric=metrics)
    return cross(axes, **{name: by_group(values) for name, values in columns.items()})
