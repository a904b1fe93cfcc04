"""Optimal per-group policies, as one linear programme over the groups' ROC hulls.

The variables are each group's weights on its hull's vertices, and a floor for each constrained
rate: every group's rate lies from the floor to the floor plus the tolerance. This generalises
Hardt, Price and Srebro (2016). A point under a hull is reached by mixing in its two ends.
"""

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csc_array

from fairgap.criteria import PARITY, Criterion
from fairgap.data.people import UNLABELLED
from fairgap.measure.counts import Tally
from fairgap.measure.curves import Curve
from fairgap.measure.rates import rates
from fairgap.mitigate.fitting import Problem, mixture_of
from fairgap.mitigate.quotas import to_quota
from fairgap.mitigate.rules import Rule
from fairgap.tables import Array

_NEGLIGIBLE = 1e-10


def _rates(curve: Curve, criterion: Criterion) -> Array:
    """`[rate, point]` for the rates that the criterion equalises."""
    selected = curve.selected.T
    cells = np.stack([curve.total - selected, selected], -1)
    if criterion is not PARITY:
        cells[:, UNLABELLED] = 0  # or a point past the last label would have no rate
    return rates(Tally(cells), criterion.rates).value


def _hull_rates(problem: Problem, criterion: Criterion) -> list[Array]:
    """Every tolerance shares these."""
    if criterion.name not in problem.equalised:
        problem.equalised[criterion.name] = [_rates(hull, criterion) for hull in problem.hulls]
    return problem.equalised[criterion.name]


def _solve(problem: Problem, criterion: Criterion, tolerance: float) -> list[Array]:
    """Each covered group's weights on its vertices."""
    hulls = problem.hulls
    if not hulls:
        return []
    sizes = [len(hull.cuts) for hull in hulls]
    groups, vertices, floors = len(hulls), sum(sizes), len(criterion.rates)
    owner, vertex = np.repeat(np.arange(groups), sizes), np.arange(vertices)
    selected = np.hstack([hull.selected for hull in hulls])
    equalised = np.hstack(_hull_rates(problem, criterion))
    people = sum(hull.total.sum() for hull in hulls)
    # Rows: each group's weights sum to 1; each rate in each group; last, the share selected.
    entries = [(np.ones(vertices), owner, vertex)]
    for floor, rate in enumerate(equalised):
        top = groups * (floor + 1)
        entries.append((rate, top + owner, vertex))
        entries.append(
            (-np.ones(groups), top + np.arange(groups), np.full(groups, vertices + floor))
        )
    entries.append(
        (selected.sum(axis=0) / people, np.full(vertices, groups * (floors + 1)), vertex)
    )
    value, row, column = map(np.concatenate, zip(*entries, strict=True))
    lengths, share = [groups, groups * floors, 1], round(problem.quota_left / people, 12)
    cost = problem.cost(selected)
    # Among equally good rules, the last digits of the weights must not be what chooses.
    result = milp(
        np.append(cost * (1000 / np.abs(cost).max(initial=1e-300)), np.zeros(floors)).round(8),
        constraints=LinearConstraint(
            csc_array((value.round(12), (row, column))),
            np.repeat([1, 0, 0 if problem.aim is None else share], lengths),
            np.repeat([1, tolerance, share], lengths),
        ),
        bounds=Bounds(0, 1),
        options={"presolve": False},
    )
    if (
        not result.success
    ):  # One chance for everyone is always feasible, so this is the solver's fault.
        raise RuntimeError(f"HiGHS failed on the {criterion.name} programme: {result.message}")
    kept = np.where(result.x[:vertices] > _NEGLIGIBLE, result.x[:vertices], 0)
    return [weights / weights.sum() for weights in np.split(kept, np.cumsum(sizes)[:-1])]


def _solution(problem: Problem, criterion: Criterion, tolerance: float) -> list[Array]:
    """A policy, its plain form and its frontier share this."""
    if (criterion.name, tolerance) not in problem.solved:
        problem.solved[criterion.name, tolerance] = _solve(problem, criterion, tolerance)
    return problem.solved[criterion.name, tolerance]


def optimal_rules(problem: Problem, criterion: Criterion, tolerances: Array) -> list[Rule]:
    """For rising tolerances. The best rule at a wide one is the best at any that it meets."""
    rules, gap = [], np.inf
    for tolerance in tolerances[::-1].tolist():
        if gap > tolerance:
            rule, solution = (
                optimal_rule(problem, criterion, tolerance),
                _solution(problem, criterion, tolerance),
            )
            reached = [
                own @ w for own, w in zip(_hull_rates(problem, criterion), solution, strict=True)
            ]
            gap = np.ptp(reached, axis=0).max() if reached else 0
        rules.append(rule)
    return rules[::-1]


def optimal_rule(problem: Problem, criterion: Criterion, tolerance: float) -> Rule:
    """The cheapest mixture of cut-offs whose gap is at most the tolerance."""
    solution = zip(problem.hulls, _solution(problem, criterion, tolerance), strict=True)
    return problem.rule([mixture_of(hull, np.flatnonzero(w), w[w > 0]) for hull, w in solution])


def plain_rule(problem: Problem, criterion: Criterion, tolerance: float) -> Rule:
    """One cut-off a group: the one whose rates are nearest the optimal mixture's.

    Exact parity is rarely within reach of single cut-offs, except by selecting nobody or everybody.
    Under a budget no group selects more than its mixture does.
    """
    curves, points, distances = [problem.curves[code] for code in problem.covered], [], []
    solution = _solution(problem, criterion, tolerance)
    for curve, hull, own, weights in zip(
        curves, problem.hulls, _hull_rates(problem, criterion), solution, strict=True
    ):
        target = (own * weights).sum(axis=1, keepdims=True)
        distance = np.abs(_rates(curve, criterion) - target).max(axis=0)
        if problem.settings.budget is not None:
            allowance = (hull.selected * weights).sum() * (1 + 1e-9)
            distance[curve.selected.sum(axis=0) > allowance] = np.inf
        nearest = np.flatnonzero(distance <= distance.min() + _NEGLIGIBLE)
        points.append(int(nearest[problem.cost(curve.selected[:, nearest]).argmin()]))
        distances.append(distance)
    if problem.aim is not None and curves:
        points = to_quota(curves, points, distances, problem.quota_left)
    return problem.plain(points)
