"""Calibrating scores in each group, and deciding at one cut-off on the calibrated scale.

A calibrator is a rising step function, held as a `Curve` whose cuts are the steps' lower edges.
Because it rises, one calibrated cut-off is one raw cut-off in each group.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from fairgap.data.people import NEGATIVE, POSITIVE, UNLABELLED, Attribute
from fairgap.measure.curves import Curve
from fairgap.measure.score_metrics import effective_rows
from fairgap.mitigate.fitting import Problem, labelled_points
from fairgap.mitigate.quotas import to_quota
from fairgap.mitigate.rules import Rule
from fairgap.tables import Array, Table, cross, length, stack

_SIGMOID_STEPS = 2000


def _isotonic(hull: Curve) -> tuple[Curve, Array]:
    steps = np.diff(hull.selected[:UNLABELLED])
    return hull, (steps[POSITIVE] / steps.sum(axis=0)).round(12)


def _sigmoid(curve: Curve) -> tuple[Curve, Array]:
    """Platt's (1999) scaling with his smoothed targets, on the log-odds of probabilities."""
    points = np.unique(np.linspace(0, len(curve.cuts) - 1, _SIGMOID_STEPS + 1).round().astype(int))
    coarse = curve[points]
    x = curve.cuts[(points[:-1] + points[1:] + 1) // 2]
    if 0 <= x.min() <= x.max() <= 1:
        x = logit(np.clip(x, 1e-9, 1 - 1e-9))
    x = x / (np.abs(x).max() or 1)  # so that squaring cannot overflow
    x = (x - x.mean()) / (x.std() or 1)
    steps = np.diff(coarse.selected[:UNLABELLED])
    negatives, positives = (effective_rows(curve, [label]) for label in (NEGATIVE, POSITIVE))
    people = steps.sum(axis=0) / steps.sum()
    target = steps[POSITIVE] * (positives + 1) / (positives + 2) + steps[NEGATIVE] / (negatives + 2)
    target /= steps.sum()

    def loss(line: Array) -> tuple[float, Array]:
        z = line[0] + line[1] * x
        error = people * expit(z) - target
        value = (people * np.logaddexp(0, z) - target * z).sum()
        return value, np.array([error.sum(), (error * x).sum()])

    line = minimize(loss, [0.0, 1.0], jac=True, bounds=[(None, None), (0, None)], tol=1e-12).x
    return coarse, expit(line[0] + line[1] * x)


def _calibrators(problem: Problem) -> list[tuple[Curve, Array]]:
    if problem.settings.calibrator == "isotonic":
        return [_isotonic(hull) for hull in problem.hulls]
    return [_sigmoid(labelled_points(problem.curves[code])) for code in problem.covered]


def calibrated_rule(problem: Problem) -> Rule:
    """The objective's best single cut-off on calibrated scores, as raw cut-offs."""
    fitted = _calibrators(problem)
    if not fitted:
        return problem.rule([])
    curves = [replace(steps, cuts=np.append(np.inf, chance)) for steps, chance in fitted]
    best = problem.cut(curves, problem.quota_left)
    full, points, distances = problem.choices, [], []
    for curve, (steps, chance) in zip(full, fitted, strict=True):
        points.append(int(curve.position(steps.cuts[np.count_nonzero(chance >= best)])))
        if problem.aim is not None:
            step = np.searchsorted(-steps.cuts[1:], -curve.cuts).clip(max=len(chance) - 1)
            distances.append(np.abs(chance[step] - min(best, 1)))
    if problem.aim is not None:
        # Inside a step, the raw scores break the tie.
        points = to_quota(full, points, distances, problem.quota_left)
    return problem.plain(points)


def calibrators_table(problem: Problem, sign: int) -> Table:
    """Each covered group's steps, from the most selected score on."""
    return stack(
        cross(
            {"group": [problem.groups[code]], "step": np.arange(1, len(chance) + 1)},
            score=steps.cuts[1:] * sign,
            probability=chance,
        )
        for code, (steps, chance) in zip(problem.covered, _calibrators(problem), strict=True)
    )


def calibrated_scores(calibrators: Table, attribute: Attribute, score: Array, sign: int) -> Array:
    """Probabilities for oriented scores; NaN in groups that have no calibrator."""
    result = np.full(len(score), np.nan)
    starts = np.flatnonzero(calibrators["step"] == 1)
    steps = np.split(np.arange(length(calibrators)), starts[1:])
    by_group = dict(zip(calibrators["group"][starts], steps, strict=False))
    for group, rows in zip(attribute.groups, attribute.members(), strict=False):
        if (own := by_group.get(group)) is not None:
            step = np.searchsorted(-calibrators["score"][own] * sign, -score[rows])
            result[rows] = calibrators["probability"][own].take(step, mode="clip")
    return result
