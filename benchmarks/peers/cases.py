"""The work that is compared, who does it, and how far ahead fairgap aims to be."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import pandas as pd

from benchmarks.inputs import pocketed, scored
from benchmarks.peers.agreement import identical, same_policy, same_rates
from benchmarks.peers.work import REPLICATES, Arrays


@dataclass(frozen=True)
class Peer:
    library: str
    function: str  # in the library's module under tools/
    way: str
    check: Callable[[Arrays, Arrays], None]
    options: Mapping[str, int] = field(default_factory=dict)

    @property
    def stretch(self) -> float:
        """From the time taken to that of all replicates. The estimate costs as much as one."""
        return (REPLICATES + 1) / (self.options.get("replicates", REPLICATES) + 1)


@dataclass(frozen=True)
class Case:
    title: str
    table: Callable[[], pd.DataFrame]
    function: str  # fairgap's
    peers: list[Peer]
    target: float  # times the speed of the fastest peer, which it must not fall under
    options: Mapping[str, int] = field(default_factory=dict)


def _resampling(library: str, function: str, way: str, replicates: int) -> Peer:
    check = partial(same_rates, replicates=replicates)
    return Peer(library, function, way, check, {"replicates": replicates})


def _rates(rows: int, target: int, replicates: int, *more: Peer) -> Case:
    peers = [
        _resampling("oxonfair", "rates_counted_once", "one count for all metrics", REPLICATES),
        _resampling("oxonfair", "rates", "a call for each metric", replicates),
        _resampling("aequitas", "rates", "`gen_metrics_df`", replicates),
        *more,
    ]
    title = f"rates with {REPLICATES:,} replicates, n = {rows:,}"
    return Case(title, partial(scored, rows, 2), "rates", peers, target)


def _curve(groups: int) -> Case:
    peer = Peer("scikit-learn", "curve", "`confusion_matrix_at_thresholds`", identical)
    title = f"counts at every threshold, n = 1M, {groups} groups"
    return Case(title, partial(scored, 10**6, groups), "curve", [peer], 3.4)


def _policy(groups: int) -> Case:
    peer = Peer("error-parity", "policy", "`RelaxedThresholdOptimizer`", same_policy)
    title = f"equalized-odds policy, n = 1M, {groups} groups"
    return Case(title, partial(scored, 10**6, groups), "policy", [peer], 6 if groups == 2 else 13)


def _pockets(depth: int, target: int) -> Case:
    options = {"depth": depth}
    peers = [
        Peer("pysubgroup", "apriori", "`Apriori`", identical, options),
        Peer("pysubgroup", "depth_first", "`DFS` on bit sets", identical, options),
    ]
    title = f"pockets, n = 100,000, depth {depth}"
    return Case(title, partial(pocketed, 100_000, depth), "pockets", peers, target, options)


CASES = {
    "rates-small": _rates(
        1500, 45, REPLICATES, _resampling("fairlearn", "rates", "`MetricFrame`", 100)
    ),
    "rates-large": _rates(100_000, 1860, 200),
    "curve-2": _curve(2),
    "curve-8": _curve(8),
    "policy-2": _policy(2),
    "policy-8": _policy(8),
    "pockets-2": _pockets(2, 8),
    "pockets-3": _pockets(3, 49),
}
