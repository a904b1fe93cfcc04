"""pysubgroup's exhaustive searches. They search every row, and confirm nothing."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pysubgroup as ps

from benchmarks.peers.work import Arrays, Work


def _search(algorithm: Callable[[], Any], data: Arrays, depth: int) -> Work:
    table = pd.DataFrame(data)

    def run() -> ps.SubgroupDiscoveryResult:
        space = [
            ps.EqualitySelector(name, value)
            for name in table.columns.drop("wrong")
            for value in table[name].unique()
        ]
        # The binomial test's ranking, which puts a small pocket above the rules that contain it.
        quality, target = ps.StandardQF(0.5), ps.BinaryTarget("wrong", True)
        task = ps.SubgroupDiscoveryTask(table, target, space, quality, depth=depth)
        with np.errstate(invalid="ignore"):  # It divides by the size of empty rules.
            return algorithm().execute(task)

    def answer(found: ps.SubgroupDiscoveryResult) -> Arrays:
        _, best = found.to_descriptions()[0]
        return {"inside": best.covers(table)}

    return Work(run, answer)


def apriori(data: Arrays, depth: int) -> Work:
    return _search(ps.Apriori, data, depth)


def depth_first(data: Arrays, depth: int) -> Work:
    return _search(lambda: ps.DFS(ps.BitSetRepresentation), data, depth)
