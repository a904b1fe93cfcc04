"""Rates of the confusion matrix, over any leading axes."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from fairgap.criteria import CELLS, RATES
from fairgap.measure.counts import Counts, Tally
from fairgap.measure.intervals import Estimate, divide, rate_limits
from fairgap.tables import Array, Table, cross


class Rates(NamedTuple):
    """Arrays of `[..., metric, group]`. `size` is the denominator's effective sample size."""

    value: Array
    numerator: Array
    denominator: Array
    size: Array

    def limits(self, alpha: float | Array) -> Estimate:
        return rate_limits(self.value, self.size, alpha)


@cache
def _masks(metrics: tuple[str, ...]) -> Array:
    """`[numerator or denominator, cell, metric]`."""
    sides = [(RATES[name].numerator, RATES[name].denominator) for name in metrics]
    masks = np.array([[[cell in s for s in pair] for cell in CELLS] for pair in sides], float)
    return np.ascontiguousarray(masks.T)


def _sums(cells: Array, metrics: tuple[str, ...], side: int) -> Array:
    flat: Array = cells.reshape(-1, len(CELLS)) @ _masks(metrics)[side]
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
    metrics = counts.metrics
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
