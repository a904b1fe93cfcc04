"""fairlearn's exponentiated gradient: a constrained model that is blind at decision time."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingRegressor

from fairgap.config.schema import Config
from fairgap.criteria import CRITERIA
from fairgap.errors import InputError
from fairgap.models.estimators import build_estimator, fit_weighted, positive_score
from fairgap.models.recipe import Aim
from fairgap.tables import Array


class _Weighted(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Lets the reduction weight any classifier."""

    def __init__(self, estimator: Any, seed: int) -> None:
        self.estimator, self.seed = estimator, seed

    def fit(self, matrix: Array, label: Array, sample_weight: Array) -> "_Weighted":
        label, weight = np.asarray(label), np.asarray(sample_weight)
        self.fitted_ = fit_weighted(clone(self.estimator), matrix, label, weight, self.seed)
        return self

    def predict(self, matrix: Array) -> Any:
        return self.fitted_.predict(matrix)


def _mixture(members: list[tuple[float, Any]]) -> Any:
    """A random choice among classifiers, as the mean of their votes: the chance of selection."""
    weights, fitted = map(list, zip(*members, strict=True))
    mixture = VotingRegressor(
        [(f"member{at}", own) for at, own in enumerate(fitted)], weights=weights
    )
    mixture.estimators_ = fitted
    return mixture


def fit_constrained(
    matrix: Array, label: Array, codes: Array, config: Config, aim: Aim | None
) -> Any:
    """Minimise the objective's cost subject to the leading criterion (Agarwal et al. 2018)."""
    from fairlearn import reductions

    name = CRITERIA[config.criterion].constraint
    if name is None:
        raise InputError(f"exponentiated_gradient cannot constrain {config.criterion}.")
    settings = config.mitigate
    costs = np.array(settings.unit_costs(*np.bincount(label)))
    if aim is not None and aim.cut is not None and 0 < aim.cut < 1:
        costs = np.array([aim.cut, 1 - aim.cut])  # under which that cut-off is the best one
    # fairlearn bounds each group's distance from the overall rate, which is half of a gap.
    constraint = getattr(reductions, name)
    reduction = reductions.ExponentiatedGradient(
        _Weighted(build_estimator(config.model, config.seed), config.seed),
        constraint(difference_bound=settings.tolerance / 2),
        objective=reductions.ErrorRate(
            costs=dict(zip(("fp", "fn"), costs / costs.max(), strict=True))
        ),
    )
    reduction.fit(matrix, label, sensitive_features=codes)
    weights = reduction.weights_[reduction.weights_ > 0]
    fitted = reduction.predictors_
    members = [(w, getattr(fitted[at], "fitted_", fitted[at])) for at, w in weights.items()]
    return _mixture(members if aim is None else _selecting(members, matrix, aim.share))


def _selecting(
    members: list[tuple[float, Any]], matrix: Array, share: float
) -> list[tuple[float, Any]]:
    """Mixed with selecting nobody or everybody, which widens no gap, until it selects that
    share."""
    now = positive_score(_mixture(members), matrix).mean()
    side = int(share > now)
    constant = DummyClassifier(strategy="constant", constant=side).fit(matrix[:1], [side])
    part = 0.0 if share == now else (share - now) / (side - now)
    total = sum(weight for weight, _ in members)
    return [*((weight / total * (1 - part), own) for weight, own in members), (part, constant)]
