"""The rules that meet a criterion at the least cost: with a lottery, and the nearest without."""

import numpy as np

from fairgap.criteria import Criterion
from fairgap.mitigate.fitting import Problem
from fairgap.mitigate.programme import NEGLIGIBLE, equalised_rates
from fairgap.mitigate.quotas import to_quota
from fairgap.mitigate.rules import Rule
from fairgap.tables import Array


def optimal_rule(problem: Problem, criterion: Criterion, tolerance: float) -> Rule:
    """The cheapest mixture of cut-offs whose gap is at most the tolerance."""
    if not problem.covered:
        return problem.rule([])
    programme = problem.programme(criterion)
    weights = programme.weights(tolerance)
    used = np.flatnonzero(weights)
    steps = tuple(zip(programme.cuts[used].tolist(), weights[used].tolist(), strict=True))
    ends = np.cumsum(np.bincount(programme.owner[used])).tolist()
    return problem.rule([steps[start:end] for start, end in zip([0, *ends], ends, strict=False)])


def optimal_rules(problem: Problem, criterion: Criterion, tolerances: Array) -> list[Rule]:
    """For rising tolerances. The best rule at a wide one is the best at any that it meets."""
    rules, gap = [], np.inf
    for tolerance in tolerances[::-1].tolist():
        if gap > tolerance:
            rule, gap = optimal_rule(problem, criterion, tolerance), 0
            if problem.covered:
                gap = np.ptp(problem.programme(criterion).rates(tolerance), axis=1).max()
        rules.append(rule)
    return rules[::-1]


def plain_rule(problem: Problem, criterion: Criterion, tolerance: float) -> Rule:
    """One cut-off a group: the one whose rates are nearest the optimal mixture's.

    Exact parity is rarely within reach of single cut-offs, except by selecting nobody or everybody.
    Under a budget no group selects more than its mixture does.
    """
    if not problem.covered:
        return problem.rule([])
    programme, points, distances = problem.programme(criterion), [], []
    targets = programme.rates(tolerance).T[..., None]
    allowances = programme.mean(programme.selected.sum(axis=0), tolerance) * (1 + 1e-9)
    for curve, target, allowance in zip(problem.choices, targets, allowances, strict=True):
        reached = equalised_rates(curve.selected, curve.total[:, None], criterion)
        distance = np.abs(reached - target).max(axis=0)
        if problem.settings.budget is not None:
            distance[curve.selected.sum(axis=0) > allowance] = np.inf
        nearest = np.flatnonzero(distance <= distance.min() + NEGLIGIBLE)
        points.append(int(nearest[problem.cost(curve.selected[:, nearest]).argmin()]))
        distances.append(distance)
    if problem.aim is not None:
        points = to_quota(problem.choices, points, distances, problem.quota_left)
    return problem.plain(points)
