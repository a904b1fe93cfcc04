"""Refitting a logistic regression on a fold, by Newton's method from the whole model's optimum.

The penalised likelihood has one optimum, so the start leaves no trace of the held-out rows. Three
or four steps reach it, in a tenth of the time that scikit-learn takes to check its inputs and fit.
"""

import numpy as np

from fairgap.config.schema import ModelSettings
from fairgap.tables import Array

_CONVERGED = 1e-10  # the fall in the loss that one more step promises


def plain_penalty(settings: ModelSettings) -> float | None:
    """The L2 penalty's strength, if the model is the plain one that `refit` solves.

    scikit-learn calls it 1 / C, and from version 1.10 alpha.
    """
    params = settings.params
    if not settings.is_logistic or not set(params) <= {"C", "alpha"}:
        return None
    return float(1 / params["C"] if "C" in params else params.get("alpha", 1))


def logistic_scores(line: Array, matrix: Array) -> Array:
    """Probabilities under coefficients that end with the intercept."""
    with np.errstate(over="ignore"):  # scipy's expit takes four times as long
        scores: Array = 1 / (1 + np.exp(-line[-1] - matrix @ line[:-1]))
    return scores


def refit(
    start: Array,
    strength: float,
    matrix: Array,
    label: Array,
    weight: Array | None,
    steps: int = 12,
) -> Array | None:
    """Minimise sum(weight x log-loss) + strength x |coefficients|² / 2; None if that fails."""
    line, penalty = start.copy(), np.append(np.full(len(start) - 1, strength), 0)
    hessian = np.empty((len(line), len(line)))
    for _ in range(steps):
        chance = logistic_scores(line, matrix)
        error, curvature = chance - label, chance * (1 - chance)
        if weight is not None:
            error *= weight
            curvature *= weight
        gradient = np.append(error @ matrix, error.sum()) + penalty * line
        scaled = matrix.T * curvature
        hessian[:-1, :-1] = scaled @ matrix
        hessian[-1] = hessian[:, -1] = np.append(curvature @ matrix, curvature.sum())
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
