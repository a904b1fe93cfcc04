"""Percentile bootstrap of count-based figures.

A resample of rows is a multinomial draw on the cells that they fall in, so drawing the cells gives
the same distribution at a cost that does not grow with the rows.
"""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from fairgap.criteria import RATES
from fairgap.data.ordering import in_order_of_appearance
from fairgap.data.people import Attribute, People
from fairgap.measure.counts import Counts, Tally
from fairgap.measure.rates import by_group, rates
from fairgap.measure.tallying import cell_counter, count_cells
from fairgap.seeds import counting_stream
from fairgap.tables import Array, Table, cross

_MOST_BUNDLES = 1000


def draw_cells(cells: Array, replicates: int, random: np.random.RandomState) -> Array:
    """Replicates of the counts of independent people."""
    flat = cells.reshape(-1).round(8)  # the last digits of a chance must not change the draws
    filled = np.flatnonzero(flat)
    draws = np.zeros((flat.size, replicates))  # as `rates` lays them out
    if len(filled):
        total = flat.sum()
        draws[filled] = random.multinomial(round(total), flat[filled] / total, replicates).T
    return draws.T.reshape(replicates, *cells.shape)


class Resampler:
    """Resamples of whole people with their weights, which every rule shares.

    Many people are dealt at random into bundles, which are as independent as they are. The rows
    are in the split's order, so the file's plays no part.
    """

    def __init__(self, people: People, replicates: int, seed: int) -> None:
        own = people.person
        person = np.arange(len(people)) if own is None else in_order_of_appearance(own)[0]
        count, random = person.max(initial=0) + 1, counting_stream(seed, "people")
        self._people, self._bundles = people, min(count, _MOST_BUNDLES)
        self._bundle = (random.permutation(count) % self._bundles)[person]
        self._draws = draw_cells(np.ones(self._bundles), replicates, random)

    def counter(self, attribute: Attribute) -> Callable[[Array], Array]:
        """From a rule's chances of selection to `[replicate, group, label, decision]`."""
        people, size = self._people, 3 * (len(attribute.groups) + 1)
        index = self._bundle * size + people.cells(attribute.codes)
        count = cell_counter(index, self._bundles * size, people.weight)
        shape = (len(self._draws), -1, 3, 2)
        return lambda chance: (self._draws @ count(chance).T.reshape(-1, 2 * size)).reshape(shape)


class CellDraws:
    """Each approach's replicates, from a stream of its own. Each is drawn once, and kept small."""

    def __init__(self, replicates: int, seed: int) -> None:
        self._replicates, self._seed = replicates, seed
        self._drawn: dict[tuple[str, str], Array] = {}

    def of(self, counts: Counts, at: int) -> Array:
        names = counts.approaches[at], counts.attribute
        if names in self._drawn:
            return self._drawn[names].astype(float)
        random = counting_stream(self._seed, "bootstrap", *names)
        draws = draw_cells(counts.tally.cells[at], self._replicates, random)
        self._drawn[names] = draws.astype(np.min_scalar_type(int(draws.max(initial=0))))
        return draws


def row_replicates(
    people: People, attribute: Attribute, chance: Array, replicates: int, seed: int
) -> Array:
    """Replicates that draw row positions from one legacy generator, as the published study does."""
    random, size = np.random.RandomState(seed), 3 * (len(attribute.groups) + 1)
    index, cells = people.cells(attribute.codes).astype(np.intp), []
    for _ in range(replicates):
        rows = random.randint(0, len(people), len(people))
        weight = None if people.weight is None else people.weight[rows]
        cells.append(count_cells(index[rows], size, chance[rows], weight))
    return np.reshape(cells, (replicates, -1, 3, 2))


def percentiles(draws: Array, alpha: float) -> tuple[Array, Array, Array]:
    """Lower and upper percentiles along the first axis, and how many draws were defined."""
    ordered = np.array(draws.reshape(len(draws), -1).T, order="C")
    ordered.sort()
    undefined = np.isnan(ordered)  # which sort last
    valid = np.where(undefined[:, -1], undefined.argmax(axis=1), len(draws))
    last, figure = np.maximum(valid - 1, 0), np.arange(len(ordered))
    position = np.multiply.outer([alpha / 2, 1 - alpha / 2], last)
    under = position.astype(int)
    below, above = ordered[figure, under], ordered[figure, np.minimum(under + 1, last)]
    low, high = (below + (above - below) * (position - under)).reshape(2, *draws.shape[1:])
    return low, high, valid.reshape(draws.shape[1:])


@cache
def _sources(metrics: tuple[str, ...]) -> tuple[tuple[str, ...], Array, Array]:
    """The rates to resample; and for each of these metrics, which one it is, or is 1 less."""
    first: dict[frozenset[frozenset[str]], str] = {}
    for rate in map(RATES.__getitem__, metrics):
        first.setdefault(rate.division, rate.name)
    own = tuple(first.values())
    sources = [first[RATES[name].division] for name in metrics]
    return own, np.array([*map(own.index, sources)]), np.not_equal(sources, metrics)[:, None]


def bootstrap_table(counts: Counts, replicates: Iterator[Array], alpha: float) -> Table:
    """Percentile limits of every rate. Replicates in which a rate is undefined are left out."""
    metrics = counts.metrics
    own, source, opposite = _sources(metrics)
    limits = [percentiles(rates(Tally(c).known, own).value, alpha) for c in replicates]
    low, high, valid = (np.array(part)[:, source] for part in zip(*limits, strict=True))
    return cross(
        counts.axes(group=counts.groups, metric=metrics),
        low=by_group(np.where(opposite, 1 - high, low)),
        high=by_group(np.where(opposite, 1 - low, high)),
        replicates=by_group(valid),
    )
