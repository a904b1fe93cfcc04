from itertools import product

import numpy as np
import pytest

from fairgap.data.people import Attribute
from fairgap.pockets.axes import axes_of
from fairgap.pockets.sample import Feature, Sample
from fairgap.pockets.screen import best_box, count_cube


def row_score(inside, parent, error, weight):
    rate = np.average(error[parent], weights=weight[parent]) if parent.any() else 0
    rows = weight[inside].sum()
    surplus = (weight * error)[inside].sum() - rows * rate
    if surplus < 1e-9:
        return 0.0
    variance = rows * (1 - rows / weight[parent].sum()) * rate * (1 - rate)
    return surplus**2 / (variance + surplus / 3)


def every_box(axes, error, weight):
    """The score of each box's weakest comparison, and its cost, from the rows themselves."""
    for places in product(*(range(len(axis.spans.start) - 1) for axis in axes)):
        chosen = list(zip(axes, places, strict=True))
        met = [(a.codes >= a.spans.start[p]) & (a.codes < a.spans.stop[p]) for a, p in chosen]
        parents = [np.all(met[:k] + met[k + 1 :], axis=0) for k in range(len(met))]
        parents.append(np.ones(len(error), bool))
        weakest = min(row_score(np.all(met, axis=0), p, error, weight) for p in parents)
        yield places, weakest, sum(a.spans.cost[p] for a, p in chosen)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("depth", "seed"), [(2, 0), (2, 1), (2, 2), (3, 3), (3, 4), (4, 5)])
def test_pruned_search_finds_what_brute_force_finds(depth, seed, weighted):
    random, rows = np.random.default_rng(seed), 1500
    codes = random.integers(0, 4 if depth < 4 else 3, (depth, rows))
    columns = [np.where(random.random(rows) < 0.1, np.nan, own) for own in codes]
    columns[seed % depth] = Attribute("c", ("a", "b", "c"), codes[seed % depth].astype(np.int16))
    error = random.random(rows) < 0.1 + 0.5 * (codes <= 1).all(axis=0)
    weight = random.uniform(0.2, 2, rows) if weighted else None
    sample = Sample(tuple(Feature(str(k), c) for k, c in enumerate(columns)), error, weight)
    axes = axes_of(sample)
    cube = count_cube(sample, [axis.codes for axis in axes], [axis.bins for axis in axes])
    boxes = list(every_box(axes, error, weight if weighted else np.ones(rows)))
    highest = max(weakest for _, weakest, _ in boxes)
    for floor in (0.3 * highest, 0.999 * highest):
        box = best_box(cube, [axis.spans for axis in axes], floor)
        net = {places: weakest - cost for places, weakest, cost in boxes if weakest >= floor}
        assert net[box.spans] == pytest.approx(max(net.values()), rel=1e-3)
        assert box.score == pytest.approx(next(w for p, w, _ in boxes if p == box.spans), rel=1e-3)
    assert best_box(cube, [axis.spans for axis in axes], 1.001 * highest) is None
