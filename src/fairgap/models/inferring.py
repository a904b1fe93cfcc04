"""Helper models, which predict a person's group or decision from other columns, out of fold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier

from fairgap.data.people import People
from fairgap.models.weights import resample
from fairgap.seeds import stream
from fairgap.tables import Array

# Each class takes a tree a round, so more than these get a linear model.
_MOST_BOOSTED = 8
_MOST_EXAMPLES, _FEWEST_EXAMPLES = 100_000, 40
_TREES = {"learning_rate": 0.15, "max_leaf_nodes": 12, "l2_regularization": 5.0}
_MOST_ROUNDS = 150


def examples(people: People, seed: int) -> Array:
    """The rows to learn from, each about as often as it weighs. Leaves count rows, not weights."""
    random, rows = stream(seed, "helpers"), np.arange(len(people))
    if people.weight is not None:
        weight = (
            people.weight if people.counts is not None else people.weight / people.weight.mean()
        )
        rows = resample(people.label, weight, random)
    if len(rows) > _MOST_EXAMPLES:
        rows = np.sort(random.choice(rows, _MOST_EXAMPLES, replace=False))
    return rows


def chances(estimator: Any, matrix: Array, classes: int) -> Array:
    """`[row, class]`, with 0 for a class that the estimator never saw."""
    found = np.zeros((len(matrix), classes), np.float32)
    if len(matrix):
        found[:, estimator.classes_] = estimator.predict_proba(matrix)
    return found


@dataclass
class Learner:
    """Fits models of one target on parts of some rows.

    The first fit stops when its left-out rows are predicted no better. The others take as many
    rounds.
    """

    matrix: Array
    target: Array  # classes from 0
    seed: int
    rounds: int = 0

    def fit(self, left_out: Array | None = None) -> Any:
        kept = np.ones(len(self.target), bool) if left_out is None else ~left_out
        matrix, target = self.matrix[kept], self.target[kept]
        seen = np.unique(target)
        if len(seen) < 2 or len(target) < _FEWEST_EXAMPLES or not np.ptp(matrix, axis=0).any():
            return DummyClassifier().fit(self.matrix, self.target)
        if len(np.unique(self.target)) > _MOST_BOOSTED:
            return LinearDiscriminantAnalysis("lsqr", 0.02).fit(matrix, target)
        trees = HistGradientBoostingClassifier(
            max_iter=self.rounds or _MOST_ROUNDS // 5,
            early_stopping=False,
            random_state=self.seed,
            **_TREES,
        )
        checking = ~kept & np.isin(self.target, seen)
        if self.rounds or not checking.any():
            return trees.fit(matrix, target)
        trees.set_params(max_iter=_MOST_ROUNDS, early_stopping=True, n_iter_no_change=8, tol=1e-4)
        trees.fit(matrix, target, X_val=self.matrix[checking], y_val=self.target[checking])
        self.rounds = max(int(trees.validation_score_.argmax()), 3)
        return trees
