"""Rates of the confusion matrix, over any leading axes."""

from collections.abc import Sequence
from functools import cache
from math import prod
from typing import NamedTuple

import numpy as np

from fairgap.criteria import CELLS, RATES
from fairgap.data.people import UNLABELLED
from fairgap.measure.counts import Counts, Tally, masks
from fairgap.measure.dependence import weighted_size
from fairgap.measure.intervals import Estimate, divide, rate_limits
from fairgap.tables import Array, Table, cross

_FEW_BLANKS = 10


class Rates(NamedTuple):
    """Arrays of `[..., metric, group]`.

    `size` is the denominator's effective sample size, and `people` its people or survey weight.
    """

    value: Array
    numerator: Array
    denominator: Array
    size: Array
    people: Array

    def limits(self, alpha: float | Array) -> Estimate:
        return rate_limits(self.value, self.size, alpha)

    def seen(self, tally: Tally) -> Array:
        """How many people were observed, for which survey weights say nothing."""
        return self.people if tally.squares is None else self.size

    @property
    def pooled(self) -> "Rates":
        """`[..., metric]`, of all the groups together."""
        events, total = self.numerator.sum(axis=-1), self.denominator.sum(axis=-1)
        size = total
        if self.size is not self.denominator:
            spread = np.nansum(divide(self.denominator**2, self.size), axis=-1)
            size = np.nan_to_num(divide(total**2, spread))
        value = np.minimum(divide(events, total), 1)
        return Rates(value, events, total, size, self.people.sum(axis=-1))


@cache
def _rows_of_masks(metrics: tuple[str, ...]) -> Array:
    return masks(metrics).swapaxes(1, 2).reshape(-1, len(CELLS))


def _sums(cells: Array, metrics: tuple[str, ...]) -> Array:
    """`[numerator or denominator, ..., metric, group]`.

    In memory the leading axes come last, since numpy is slow along a short axis such as the groups.
    """
    *leading, groups = cells.shape[:-2]
    flat = cells.reshape(prod(leading), groups, len(CELLS)).T.reshape(len(CELLS), -1)
    sums = (_rows_of_masks(metrics) @ flat).reshape(2, len(metrics), groups, *leading)
    return sums.transpose(0, *range(3, sums.ndim), 1, 2)


def labels_are_one_sided(cells: Array) -> Array:
    """`[..., group]`: whether nobody among the selected, or among the rejected, has a label.

    That is judged over everyone, and in each group that has enough such people to tell.
    """

    def holds(own: Array, fewest: float) -> Array:
        labelled = own[..., :UNLABELLED, :].sum(axis=-2) > 0
        lacking = ~labelled & (own[..., UNLABELLED, :] > fewest)
        found: Array = lacking.any(axis=-1) & labelled.any(axis=-1)
        return found

    return holds(cells.sum(axis=-3, keepdims=True), 0) | holds(cells, _FEW_BLANKS)


def rates(tally: Tally, metrics: Sequence[str]) -> Rates:
    """Each metric in each group. One that needs labels on both sides is null without them."""
    names = tuple(metrics)
    numerator, denominator = _sums(tally.cells, names)
    if tally.cells[..., UNLABELLED, :].any():
        needs = np.array([RATES[name].needs_both_sides for name in names])
        known = ~(labels_are_one_sided(tally.cells)[..., None, :] & needs[:, None])
        numerator, denominator = numerator * known, denominator * known
    size = people = denominator
    if tally.squares is not None:
        event_squares, squares = _sums(tally.squares, names)
        size = weighted_size(denominator, numerator, squares, event_squares)
    if tally.persons is not None:
        own = tally.persons[..., [list(RATES).index(name) for name in names], :]
        by_person, heads = np.swapaxes(np.moveaxis(own, -1, 0), -1, -2)
        size = np.minimum(size, by_person.round(9))
        people = heads * (denominator > 0) if tally.squares is None else people
    value = divide(numerator, denominator)
    return Rates(np.minimum(value, 1, out=value), numerator, denominator, size, people)


class Truth(NamedTuple):
    """Each approach's shares of a whole population, and the size of any draw that they are from."""

    shares: Tally
    size: float | None = None

    def error(self, metrics: Sequence[str]) -> Array:
        """Each true rate's standard error."""
        found = rates(self.shares.known, metrics)
        variance = divide(found.value * (1 - found.value), found.denominator)
        error: Array = np.sqrt(variance / (self.size or np.inf))
        return error


def by_group(values: Array) -> Array:
    """`[approach, metric, group]` in a table's order: approach, attribute, group, metric."""
    return np.swapaxes(values, -1, -2)[:, None]


def rates_table(counts: Counts, alpha: float, truth: Truth | None = None) -> Table:
    """Every rate of every group, with its interval."""
    metrics = counts.metrics
    found = rates(counts.tally.known, metrics)
    columns = {
        **found.limits(alpha)._asdict(),
        "numerator": found.numerator,
        "denominator": found.denominator,
        "people": found.people,
        "effective_size": found.size,
    }
    if truth is not None:
        columns["truth"] = rates(truth.shares.known, metrics).value
        if truth.size is not None:
            columns["truth_error"] = truth.error(metrics)
    axes = counts.axes(group=counts.groups, metric=metrics)
    return cross(axes, **{name: by_group(values) for name, values in columns.items()})
