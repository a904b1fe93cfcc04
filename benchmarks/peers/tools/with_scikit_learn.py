"""scikit-learn's counts at every threshold, a group at a time."""

import numpy as np
from sklearn.metrics import confusion_matrix_at_thresholds

from benchmarks.peers.work import Arrays, Work

Curves = list[tuple[np.ndarray, ...]]


def curve(data: Arrays) -> Work:
    group, label, score = data["group"], data["label"], data["score"]

    def run() -> Curves:
        members = (np.flatnonzero(group == code) for code in range(group.max() + 1))
        return [confusion_matrix_at_thresholds(label[rows], score[rows]) for rows in members]

    def answer(curves: Curves) -> Arrays:
        return dict(zip(("tn", "fp", "fn", "tp", "threshold"), np.hstack(curves), strict=True))

    return Work(run, answer)
