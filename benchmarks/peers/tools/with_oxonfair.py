"""oxonfair's group metrics, in a bootstrap loop."""

import numpy as np
from oxonfair import group_metrics

from benchmarks.peers.work import METRICS, Arrays, Work, samples, with_limits

_NAMES = {
    "selection_rate": "pos_pred_rate",
    "tpr": "true_pos_rate",
    "fpr": "false_pos_rate",
    "ppv": "pos_pred_val",
}
_PER_GROUP = [getattr(group_metrics, _NAMES.get(name, name)).per_group for name in METRICS]


def rates(data: Arrays, replicates: int) -> Work:
    """The usual way: each metric reads the rows."""

    def run() -> Arrays:
        found = [[metric(*rows)[0] for metric in _PER_GROUP] for rows in samples(data, replicates)]
        return with_limits(np.swapaxes(found, 1, 2))

    return Work(run, dict)


def rates_counted_once(data: Arrays, replicates: int) -> Work:
    """The fastest way: a custom metric returns the counts, and the others take all of those."""
    count = group_metrics.GroupMetric(lambda tp, fp, fn, tn: (tn, fn, fp, tp), "counts").per_group

    def run() -> Arrays:
        counts = np.concatenate([count(*rows) for rows in samples(data, replicates)], axis=1)
        return with_limits(np.stack([metric(counts) for metric in _PER_GROUP], axis=-1))

    return Work(run, dict)
