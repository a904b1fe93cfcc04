"""Training weights that balance groups and labels, and resampling in place of weights."""

import numpy as np

from fairgap.measure.intervals import divide
from fairgap.tables import Array


def _cells(codes: Array, label: Array, weight: Array | None) -> tuple[Array, Array]:
    cell = codes * 2 + label
    return cell, np.bincount(cell, weight, 2 * (int(codes.max()) + 1)).reshape(-1, 2)


def reweighted(codes: Array, label: Array, weight: Array | None = None) -> Array:
    """n / (cells x rows in the row's group x label cell): every cell weighs the same."""
    cell, sizes = _cells(codes, label, weight)
    factors: Array = divide(sizes.sum() / np.count_nonzero(sizes), sizes).reshape(-1)[cell]
    return factors


def kamiran_calders(codes: Array, label: Array, weight: Array | None = None) -> Array:
    """P(group) P(label) / P(group, label) (Kamiran and Calders 2012): the base rate is kept."""
    cell, sizes = _cells(codes, label, weight)
    independent = np.outer(sizes.sum(axis=1), sizes.sum(axis=0)) / sizes.sum()
    factors: Array = divide(independent, sizes).reshape(-1)[cell]
    return factors


_MOST_DRAWS = 1_000_000


def resample(label: Array, weight: Array, random: np.random.Generator) -> Array:
    """Row positions in proportion to weight.

    The draw is systematic along rows sorted by label, so each label keeps its share and a rare one
    cannot be lost by chance.
    """
    order = np.argsort(label, kind="stable")
    running = np.cumsum(weight[order])
    draws = min(round(running[-1]), max(len(label), _MOST_DRAWS))
    marks = (np.arange(draws) + random.random()) * (running[-1] / draws)
    picked = np.minimum(np.searchsorted(running, marks), len(order) - 1)
    return random.permutation(order[picked])
