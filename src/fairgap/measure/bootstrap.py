"""Percentile bootstrap of count-based figures.

A resample of rows is a multinomial draw on the cells that they fall in, so drawing the cells gives
the same distribution at a cost that does not grow with the rows.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from fairgap.data.people import Attribute, People
from fairgap.measure.counts import Counts, Tally, tally
from fairgap.measure.intervals import divide
from fairgap.measure.rates import by_group, rates
from fairgap.seeds import counting_stream
from fairgap.tables import Array, Table, cross


def draw_cells(
    observed: Tally, replicates: int, random: np.random.RandomState
) -> tuple[Array, Array]:
    """Whole-number replicates of a tally whose first axis is the group, and the weight of one draw.

    That weight is 1, except with survey weights, where each group is drawn at its effective size.
    """
    cells, unit = observed.cells, np.ones(())
    if observed.squares is not None:
        inner = tuple(range(1, cells.ndim))
        weight, squares = (a.sum(axis=inner, keepdims=True) for a in (cells, observed.squares))
        unit = np.nan_to_num(divide(squares, weight), nan=1)
    flat = (cells / unit).reshape(-1)
    filled = np.flatnonzero(flat)
    draws = np.zeros((replicates, flat.size), np.int64)
    if len(filled):
        total = flat.sum()
        draws[:, filled] = random.multinomial(round(total), flat[filled] / total, replicates)
    return draws.reshape(replicates, *cells.shape), unit


def resample_cells(observed: Tally, replicates: int, random: np.random.RandomState) -> Array:
    """Replicates of a tally, on its own scale."""
    resampled: Array = np.multiply(*draw_cells(observed, replicates, random))
    return resampled


def cell_replicates(counts: Counts, replicates: int, seed: int) -> Iterator[Array]:
    """Each approach's replicates, from a stream of its own."""
    for index, approach in enumerate(counts.approaches):
        random = counting_stream(seed, "bootstrap", approach, counts.attribute)
        yield resample_cells(counts.tally[index], replicates, random)


def row_replicates(
    people: People, attribute: Attribute, chance: Array, replicates: int, seed: int
) -> Array:
    """Replicates that draw row positions from one legacy generator, as the published study does."""
    random = np.random.RandomState(seed)
    bare = People((attribute,), people.label, weight=people.weight)
    cells = []
    for _ in range(replicates):
        rows = random.randint(0, len(people), len(people))
        drawn = bare.take(rows)
        cells.append(tally(drawn, drawn.grouping[0], chance[rows]).cells)
    return np.stack(cells)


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


def bootstrap_table(counts: Counts, replicates: Iterator[Array], alpha: float) -> Table:
    """Percentile limits of every rate. Replicates in which a rate is undefined are left out."""
    metrics = counts.metrics
    limits = [percentiles(rates(Tally(c).known, metrics).value, alpha) for c in replicates]
    columns: Mapping[str, Array] = {
        name: by_group(np.stack(parts))
        for name, parts in zip(
            ("low", "high", "replicates"), zip(*limits, strict=True), strict=True
        )
    }
    return cross(counts.axes(group=counts.groups, metric=metrics), **columns)
