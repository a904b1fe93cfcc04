"""The group-blind correction as a rule: a cut on a score's probability, less a sum over groups."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import isotonic_regression

from fairgap.tables import Array

# The model of the groups has the label as its last input, and is asked about each value of it.
LABEL_INPUT = "(label)"

_MOST_KNOTS, _ROWS_A_KNOT = 20, 100


def inferred(estimator: Any, matrix: Array, classes: int) -> Array:
    """`[row, label, class]`: P(group | features, label). It overwrites the matrix's last column."""
    from fairgap.models.inferring import chances  # scikit-learn is slow to import

    found = np.empty((len(matrix), 2, classes), np.float32)
    for label in (0, 1):
        matrix[:, -1] = label
        found[:, label] = chances(estimator, matrix, classes)
    return found


def calibration(score: Array, label: Array, weight: Array) -> tuple[Array, Array]:
    """The knots of a rising line from score to probability, which keeps the scores' order.

    It joins the centres of an isotonic regression on bins (Oron and Flournoy 2017).
    """
    bins = int(np.clip(len(score) // _ROWS_A_KNOT, 4, _MOST_KNOTS))
    edges = np.quantile(score, np.arange(1, bins) / bins, weights=weight, method="inverted_cdf")
    place = np.unique(np.searchsorted(edges, score), return_inverse=True)[1]
    size, positives, scores = (np.bincount(place, weight * x) for x in (1, label, score))
    starts = isotonic_regression(positives / size, weights=size).blocks[:-1]
    size, positives, scores = (np.add.reduceat(sums, starts) for sums in (size, positives, scores))
    knots, chance = scores / size, positives / size
    reach = np.ptp(score) * 1e-6 or 1.0
    knots = np.concatenate([[score.min() - reach], knots, [score.max() + reach]])
    chance = np.concatenate([0.9 * chance[:1], chance, 0.1 + 0.9 * chance[-1:]])
    return knots, 0.999 * chance + 0.001 * np.linspace(0, 1, len(chance))


@dataclass(frozen=True)
class Correction:
    """Selects where p - sum over y, g of P(y | score) P(g | features, y) weights[y, g] >= cut."""

    knots: Array  # scores, on the scale where higher is selected
    probabilities: Array  # p at each
    weights: Array  # `[label, class]`
    cut: float

    def margin(self, score: Array, groups: Array) -> Array:
        """How far over the cut each row is. `groups` is as `inferred` gives it."""
        positive = np.interp(score, self.knots, self.probabilities)
        sums = np.einsum("rlg,lg->lr", groups, self.weights)
        margin: Array = positive - (1 - positive) * sums[0] - positive * sums[1] - self.cut
        return margin
