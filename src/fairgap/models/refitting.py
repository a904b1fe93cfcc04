"""Refitting a logistic regression on a fold, by Newton's method from the whole model's optimum.

The penalised likelihood has one optimum, so the start leaves no trace of the held-out rows. Three
or four steps reach it, in a tenth of the time that scikit-learn takes to check its inputs and fit.
"""

import numpy as np
from scipy.special import expit

from fairgap.config.schema import ModelSettings
from fairgap.tables import Array

_MOST_STEPS = 12
_CONVERGED = 1e-10  # the fall in the loss that one more step promises


def can_refit(settings: ModelSettings) -> bool:
    """Whether the model is the plain L2-penalised one that `refit` solves."""
    return settings.is_logistic and set(settings.params) <= {"C"}


def logistic_scores(line: Array, matrix: Array) -> Array:
    """Probabilities under coefficients that end with the intercept."""
    scores: Array = expit(matrix @ line[:-1] + line[-1])
    return scores


def refit(
    start: Array, c: float, matrix: Array, label: Array, weight: Array | None
) -> Array | None:
    """Minimise sum(weight x log-loss) + |coefficients|² / 2C. None if it does not converge."""
    line, penalty = start.copy(), np.append(np.full(len(start) - 1, 1 / c), 0)
    hessian = np.empty((len(line), len(line)))
    for _ in range(_MOST_STEPS):
        chance = logistic_scores(line, matrix)
        error, curvature = chance - label, chance * (1 - chance)
        if weight is not None:
            error *= weight
            curvature *= weight
        gradient = np.append(error @ matrix, error.sum()) + penalty * line
        scaled = matrix.T * curvature
        hessian[:-1, :-1] = scaled @ matrix
        hessian[-1] = hessian[:, -1] = np.append(scaled.sum(axis=1), curvature.sum())
        try:
            step = np.linalg.solve(hessian + np.diag(penalty), gradient)
        except np.linalg.LinAlgError:
            return None
        if not np.abs(step).max() < 1e100:
            return None
        line -= step
        if abs(gradient @ step) < _CONVERGED:
            return line
    return None
