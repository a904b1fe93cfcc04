"""Time one library's work, in that library's environment. `benchmarks.peers` starts it."""

import json
import os
import sys
from importlib import import_module
from time import perf_counter

import numpy as np

from benchmarks.peers.work import Work

# The best of at least this many runs, and of as many more as fit in this many seconds.
_LEAST_RUNS, _LEAST_SECONDS = 3, 2.0


def best_time(work: Work) -> float:
    times: list[float] = []
    while len(times) < _LEAST_RUNS or sum(times) < _LEAST_SECONDS:
        started = perf_counter()
        work.run()
        times.append(perf_counter() - started)
    return min(times)


def main(library: str, function: str, options: str, source: str, target: str) -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    module = import_module(f"benchmarks.peers.tools.with_{library.replace('-', '_')}")
    work = getattr(module, function)(dict(np.load(source)), **json.loads(options))
    answer = work.answer(work.run())  # This run warms it up too.
    np.savez(target, seconds=best_time(work), **answer)


if __name__ == "__main__":
    main(*sys.argv[1:])
