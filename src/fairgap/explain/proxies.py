"""How well one column alone tells a group from the reference."""

import numpy as np

from fairgap.data.people import Attribute, Column
from fairgap.explain.drivers import quantiles
from fairgap.measure.intervals import divide
from fairgap.tables import Array

_BINS, _MOST_VALUES, _SAMPLED = 32, 200, 100_000


def _binned(column: Column, weight: Array) -> tuple[Array, int]:
    """Each row's bin, and their number. The last is of blanks, or of a category's rare values."""
    if isinstance(column, Attribute):
        rank = np.argsort(np.argsort(-np.bincount(column.codes, weight), kind="stable"))
        return np.minimum(rank, _MOST_VALUES)[column.codes], min(len(rank), _MOST_VALUES + 1)
    some = slice(None, None, len(weight) // _SAMPLED + 1)
    edges = quantiles(column[some], weight[some], _BINS)[:-1]
    return np.where(np.isnan(column), len(edges) + 1, np.searchsorted(edges, column)), len(
        edges
    ) + 2


def _wins(own: Array, other: Array, score: Array) -> float:
    """The pairs in which the group's bin has the higher score, with ties as halves."""
    return float(own @ (np.sign(score[:, None] - score) + 1) @ other / 2)


def proxy_aucs(column: Column, classes: Array, size: int, fold: Array, weight: Array) -> Array:
    """For each class against class 0, the chance that the column ranks a pair of people rightly.

    Its bins are ranked on the other folds, so a column that says nothing gets about a half. A
    number may also keep its own order.
    """
    place, bins = _binned(column, weight)
    shape = (int(fold.max()) + 1, size + 1, bins)
    cells = np.ravel_multi_index((fold, classes, place), shape)
    counts = np.bincount(cells, weight, int(np.prod(shape))).reshape(shape)
    whole, found = counts.sum(axis=0), np.full(size, np.nan)
    for group in np.flatnonzero(whole[1:size].any(axis=1)) + 1:
        own, other = counts[:, group], counts[:, 0]
        # Each bin's share of the group, pulled towards the pair's by a few rows' weight.
        pull, share = 2 * weight.mean(), own.sum() / (own.sum() + other.sum())
        seen, unseen = whole[group] - own, whole[0] - other
        scores = ((seen + pull * share) / (seen + unseen + pull)).round(12)
        wins = sum(map(_wins, own, other, scores))
        found[group] = np.fmax(divide(wins, own.sum(axis=1) @ other.sum(axis=1)), 0.5)
        if not isinstance(column, Attribute):
            order = np.append(np.arange(bins - 1.0), bins / 2 - 1)
            rising = _wins(whole[group], whole[0], order) / own.sum() / other.sum()
            found[group] = max(found[group], rising, 1 - rising)
    return found
