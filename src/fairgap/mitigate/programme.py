"""Optimal per-group mixtures of cut-offs, as one linear programme over the groups' ROC hulls.

The variables are each group's weights on its hull's vertices, and a floor for each constrained
rate: every group's rate lies from the floor to the floor plus the tolerance. This generalises
Hardt, Price and Srebro (2016). A point under a hull is reached by mixing in its two ends.
"""

from collections.abc import Callable
from typing import Any

import highspy
import numpy as np

from fairgap.criteria import Criterion
from fairgap.measure.counts import masks
from fairgap.measure.curves import Curve
from fairgap.tables import Array

NEGLIGIBLE = 1e-10

# With many groups, narrowing the tolerance by these steps is far quicker than starting afresh.
_MANY_GROUPS, _STEPS = 30, (1, 0.5, 0.3, 0.2, 0.15, 0.1, 0.05, 0.02, 0.01)
_DEVEX = 1
# Not `threads`: HiGHS refuses a number other than that of any earlier solve in the session.
_OPTIONS: dict[str, Any] = {
    "output_flag": False,
    "presolve": "off",
    "simplex_scale_strategy": 0,
    "simplex_dual_edge_weight_strategy": _DEVEX,
}


def equalised_rates(selected: Array, total: Array, criterion: Criterion) -> Array:
    """`[rate, point]` from `[label, point]` counts. Such a rate is linear in the selected."""
    events, among = masks(criterion.rates).reshape(2, 3, 2, -1).transpose(0, 2, 3, 1)
    found: Array = (events[1] @ selected + events[0] @ (total - selected)) / (among[1] @ total)
    return found


class Programme:
    """It selects as many people as the `quota` if that is `exact`, and otherwise at most that."""

    def __init__(
        self,
        hulls: list[Curve],
        criterion: Criterion,
        cost: Callable[[Array], Array],
        quota: float,
        exact: bool,
    ) -> None:
        sizes = [len(hull.cuts) for hull in hulls]
        self.owner, self.groups = np.repeat(np.arange(len(hulls)), sizes), len(hulls)
        self.selected = np.hstack([hull.selected for hull in hulls])
        ends = np.cumsum(sizes) - 1
        totals = self.selected[:, ends]
        self.cuts = np.concatenate([hull.cuts for hull in hulls])
        self.cuts[ends] = -np.inf  # everybody, including lower scores not yet seen
        self._rates = equalised_rates(self.selected, totals[:, self.owner], criterion)
        self._name, self._solved = criterion.name, dict[float, tuple[Array, Any]]()
        share = round(quota / totals.sum(), 12)
        self._shares = share if exact else 0, share
        self._lp = self._stated(cost(self.selected), self.selected.sum(axis=0) / totals.sum())

    def _stated(self, cost: Array, share: Array) -> Any:
        """Rows: each group's weights add up to 1; each rate in each group; the share selected."""
        (floors, vertices), groups, lp = self._rates.shape, self.groups, highspy.HighsLp()
        lp.num_col_, lp.num_row_ = vertices + floors, groups * (floors + 1) + 1
        # Among equally good rules, the last digits of the weights must not be what chooses.
        scaled = (cost * (1000 / np.abs(cost).max(initial=1e-300))).round(8)
        lp.col_cost_ = np.append(scaled, np.zeros(floors))
        lp.col_lower_, lp.col_upper_ = [0.0] * lp.num_col_, [1.0] * lp.num_col_
        rows = self.owner[:, None] + groups * np.arange(floors + 2)
        rows[:, -1] = lp.num_row_ - 1
        values = np.column_stack([np.ones(vertices), *self._rates, share]).round(12)
        lengths = np.repeat([floors + 2, groups], [vertices, floors])
        lp.a_matrix_.start_ = [0, *np.cumsum(lengths).tolist()]
        lp.a_matrix_.index_ = [*rows.ravel().tolist(), *range(groups, lp.num_row_ - 1)]
        lp.a_matrix_.value_ = [*values.ravel().tolist(), *[-1.0] * (groups * floors)]
        return lp

    def _solve(self, tolerance: float) -> tuple[Array, Any]:
        """Where it starts depends on nothing that was asked before, so neither do ties."""
        if tolerance in self._solved:
            return self._solved[tolerance]
        wider = [step for step in _STEPS if step > tolerance and self.groups > _MANY_GROUPS]
        start = self._solve(min(wider))[1] if wider else None
        lp, solver = self._lp, highspy.Highs()  # type: ignore[no-untyped-call]
        lengths = [self.groups, self.groups * len(self._rates), 1]
        lp.row_lower_ = np.repeat([1, 0, self._shares[0]], lengths).tolist()
        lp.row_upper_ = np.repeat([1, tolerance, self._shares[1]], lengths).tolist()
        for option, value in _OPTIONS.items():
            solver.setOptionValue(option, value)
        solver.passModel(lp)
        if start is not None:
            solver.setBasis(start)
        solver.run()
        # One chance for everyone is always feasible, so a failure is the solver's.
        if (status := solver.getModelStatus()) != highspy.HighsModelStatus.kOptimal:
            raise RuntimeError(f"HiGHS failed on the {self._name} programme: {status.name}")
        weights = np.array(solver.getSolution().col_value)[: len(self.owner)]
        weights[weights <= NEGLIGIBLE] = 0
        weights /= np.bincount(self.owner, weights)[self.owner]
        self._solved[tolerance] = weights, solver.getBasis()
        return self._solved[tolerance]

    def weights(self, tolerance: float) -> Array:
        """On each vertex."""
        return self._solve(tolerance)[0]

    def mean(self, values: Array, tolerance: float) -> Array:
        """`[group]`: the vertices' values under those weights."""
        return np.bincount(self.owner, values * self.weights(tolerance))

    def rates(self, tolerance: float) -> Array:
        """`[rate, group]`"""
        return np.array([self.mean(rate, tolerance) for rate in self._rates])
