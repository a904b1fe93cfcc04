"""A feature as small bins, and the conditions that can be put on it."""

from dataclasses import dataclass
from functools import cache
from math import log
from typing import NamedTuple

import numpy as np

from fairgap.data.people import Attribute
from fairgap.pockets.conditions import Condition
from fairgap.pockets.edges import bin_codes, round_edges
from fairgap.pockets.evidence import excess, score
from fairgap.pockets.sample import Sample
from fairgap.tables import Array

# Tails are where pockets most often are, so they are cut finer.
_SHARES = np.r_[0, 0.002, 0.005, 0.01, np.linspace(0.02, 0.98, 49), 0.99, 0.995, 0.998, 1]
_MOST_CATEGORIES = 250
_MOST_VALUES = 5  # in one condition

# By the number of conditions in a rule: the numeric bins and the categories that are screened.
_COARSE = {2: (12, 64), 3: (10, 24), 4: (6, 12)}

# What a more elaborate condition must add to the score: a second edge, a less round one, a value.
_BAND_COST, _DIGIT_COST, _VALUE_COST = 4.0, 0.5, 4.0


class Spans(NamedTuple):
    """Conditions as runs of bins, start <= bin < stop. The last is no condition at all."""

    start: Array
    stop: Array
    cost: Array
    member: Array  # [span, bin], 1 where the span holds the bin


@cache
def _spans(values: int, bins: int, ordered: bool, missing: bool) -> Spans:
    """Every tail and band of ordered values or each single category, and "is missing"."""
    if ordered:
        runs = [(a, b) for a in range(values) for b in range(a + 1, values + 1) if b - a < values]
    else:
        runs = [(a, a + 1) for a in range(values)]
    if missing:
        runs.append((bins - 1, bins))
    start, stop = np.array([*runs, (0, bins)]).T.copy()
    member = (start[:, None] <= np.arange(bins)) & (np.arange(bins) < stop[:, None])
    cost = _BAND_COST * (ordered & (start > 0) & (stop < values))
    return Spans(start, stop, cost, member.astype(np.float32))


class Coarse(NamedTuple):
    """An axis with its bins pooled, so that all combinations of conditions can be scored."""

    pooled: Array  # each fine bin's coarse one
    bins: int
    spans: Spans


@dataclass(frozen=True)
class Axis:
    """Bins of values, then one for the categories left over and one for missing, if needed."""

    feature: int
    name: str
    codes: Array
    counts: Array  # [rows or errors, bin]
    missing: bool
    categories: tuple[str, ...] | None = None
    edges: Array | None = None
    costs: Array | None = None  # of each span
    value_cost: float = 0.0  # of each category after the first
    dated: bool = False

    @property
    def bins(self) -> int:
        return int(self.counts.shape[1])

    @property
    def values(self) -> int:
        return self.bins - self.missing if self.categories is None else len(self.categories)

    @property
    def spans(self) -> Spans:
        return _spans(self.values, self.bins, self.categories is None, self.missing)

    def coarse(self, level: int) -> Coarse:
        """The bins that rules of `level` conditions are screened on."""
        ordered = self.categories is None
        most = _COARSE[level][not ordered]
        pooled, values = np.arange(self.bins - self.missing), min(self.values, most)
        if not ordered:
            pooled = np.minimum(pooled, most)
        elif self.values > most:
            rows = self.counts[0, : self.values]
            part = np.minimum((rows.cumsum() - rows / 2) * (most / rows.sum()), most - 1).astype(
                int
            )
            pooled = np.append(0, np.cumsum(part[1:] != part[:-1]))
            values = int(pooled[-1]) + 1
        if self.missing:
            pooled = np.append(pooled, pooled[-1] + 1)
        bins = int(pooled[-1]) + 1
        return Coarse(pooled.astype(np.uint8), bins, _spans(values, bins, ordered, self.missing))

    def best(self, counts: Array) -> tuple[Array, float]:
        """The bins of the condition that stands out most in these counts, and its score."""
        start, stop, *_ = self.spans
        reached = np.zeros((2, self.bins + 1))
        counts.cumsum(axis=1, out=reached[:, 1:])
        everyone = reached[:, -1]
        scores = score(*excess(reached.take(stop, 1) - reached.take(start, 1), everyone))[:-1]
        top = int((scores if self.costs is None else scores - self.costs).argmax())
        chosen = np.zeros(self.bins, bool)
        if self.categories is not None and top < self.values and self.values > 2:
            ranked = np.argsort(-scores[: self.values], kind="stable")[:_MOST_VALUES]
            scores = score(*excess(counts[:, ranked].cumsum(axis=1), everyone))
            top = int((scores - self.value_cost * np.arange(len(ranked))).argmax())
            chosen[ranked[: top + 1]] = True
        else:
            chosen[start[top] : stop[top]] = True
        return chosen, float(scores[top])

    def condition(self, chosen: Array) -> Condition:
        """The condition that selects these bins."""
        bins = np.flatnonzero(chosen).tolist()
        if bins[0] >= self.values:
            return Condition(self.feature, self.name, missing=True)
        if self.categories is not None:
            values = tuple(sorted(self.categories[code] for code in bins))
            return Condition(self.feature, self.name, values=values)
        assert self.edges is not None
        edges = [None, *self.edges.tolist(), None]
        return Condition(
            self.feature, self.name, edges[bins[0]], edges[bins[-1] + 1], dated=self.dated
        )


def axes_of(sample: Sample) -> list[Axis]:
    """The features that divide the rows, binned."""
    axes = (
        _categories(sample, position, name, column)
        if isinstance(column, Attribute)
        else _numbers(sample, position, name, column)
        for position, (name, column, *_) in enumerate(sample.features)
    )
    return [axis for axis in axes if np.count_nonzero(axis.counts[0]) > 1]


def _numbers(sample: Sample, feature: int, name: str, numbers: Array) -> Axis:
    edges, roughness = round_edges(numbers, sample.weight, _SHARES)
    codes, values = bin_codes(numbers, edges), len(edges) + 1
    counts = sample.count(codes, values + 1)
    missing = bool(counts[0, -1])
    start, stop, cost, _ = _spans(values, values + missing, True, missing)
    digits = _DIGIT_COST * np.concatenate([[0], roughness, [0, 0]])
    costs = (cost + digits[start] + digits[stop])[:-1]
    counts, dated = counts[:, : values + missing], sample.features[feature].dated
    return Axis(feature, name, codes, counts, missing, None, edges, costs, dated=dated)


def _categories(sample: Sample, feature: int, name: str, column: Attribute) -> Axis:
    """Categories in the order in which they are given up last: the worst and the commonest."""
    counts = sample.count(column.codes, len(column.groups) + 1)
    known = counts[:, :-1]
    worst = np.argsort(-score(*excess(known, counts.sum(axis=1))), kind="stable")
    commonest = np.argsort(-known[0], kind="stable")
    in_turn = np.column_stack([worst, commonest])[:_MOST_CATEGORIES].reshape(-1).tolist()
    kept = list(dict.fromkeys(in_turn))[:_MOST_CATEGORIES]
    missing = bool(counts[0, -1])
    last = len(kept) + (len(kept) < len(column.groups))
    recode = np.full(len(column.groups) + 1, len(kept), np.uint8)
    recode[kept], recode[-1] = np.arange(len(kept)), last
    counts = np.array([np.bincount(recode, part)[: last + missing] for part in counts])
    names = tuple(column.groups[code] for code in kept)
    # The luckiest of k categories scores about 2 ln k by chance.
    cost = _VALUE_COST + 2 * log(max(len(column.groups), 1))
    return Axis(feature, name, recode.take(column.codes), counts, missing, names, value_cost=cost)
