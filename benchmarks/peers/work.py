"""What every library's module hands to the timer. It needs NumPy alone."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

Arrays = dict[str, np.ndarray]

# Peers compute only these, while fairgap's tables hold every rate that it has.
METRICS = ("selection_rate", "tpr", "fpr", "ppv", "accuracy")
THRESHOLD = 0.5
REPLICATES = 1000
QUANTILES = (0.025, 0.975)


class Work(NamedTuple):
    """Only `run` is timed. `answer` puts its result in the form that all libraries share."""

    run: Callable[[], Any]
    answer: Callable[[Any], Arrays]


def decided(data: Arrays) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Labels, decisions and groups, for the peers that take decisions."""
    return data["label"], (data["score"] >= THRESHOLD).astype(np.int64), data["group"]


def samples(data: Arrays, replicates: int) -> Iterator[list[np.ndarray]]:
    """The decided rows and then resamples of them, for the peers with no bootstrap of their own."""
    # Narrow integers are quicker to gather.
    columns = [column.astype(np.int8) for column in decided(data)]
    yield columns
    random, rows = np.random.default_rng(0), len(columns[0])
    for _ in range(replicates):
        drawn = random.integers(rows, size=rows)
        yield [column.take(drawn) for column in columns]


def with_limits(rates: np.ndarray) -> Arrays:
    """Estimates and percentile limits, from `[sample, group, metric]` in the order of `samples`."""
    low, high = np.quantile(rates[1:], QUANTILES, axis=0)
    return {"value": rates[0], "low": low, "high": high}
