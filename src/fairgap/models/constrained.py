"""fairlearn's exponentiated gradient: a constrained model that is blind at decision time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingRegressor

from fairgap.config.schema import Config
from fairgap.criteria import CRITERIA
from fairgap.errors import InputError
from fairgap.models.estimators import fit_weighted, positive_score
from fairgap.models.recipe import REDUCTION, Aim
from fairgap.outside import TARGET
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


@dataclass
class Reduction:
    """Minimises the cost subject to a criterion (Agarwal et al. 2018). With no costs it is the
    balanced error, and given a `share` it selects that many."""

    estimator: Any
    criterion: str = "equal_opportunity"
    tolerance: float = 0.0
    costs: tuple[float, float] | None = None  # of a false positive, and of a false negative
    share: float | None = None
    random_state: int = 0

    def fit(self, matrix: Array, label: Array, sensitive_features: Array) -> None:
        from fairlearn import reductions

        name = CRITERIA[self.criterion].constraint if self.criterion in CRITERIA else None
        if name is None:
            raise InputError(f"{REDUCTION} cannot constrain {self.criterion}.")
        costs = np.array(self.costs or 1 / np.bincount(label))
        # fairlearn bounds each group's distance from the overall rate, which is half of a gap.
        reduction = reductions.ExponentiatedGradient(
            _Weighted(self.estimator, self.random_state),
            getattr(reductions, name)(difference_bound=self.tolerance / 2),
            objective=reductions.ErrorRate(
                costs=dict(zip(("fp", "fn"), costs / costs.max(), strict=True))
            ),
        )
        reduction.fit(matrix, label, sensitive_features=sensitive_features)
        weights, fitted = reduction.weights_[reduction.weights_ > 0], reduction.predictors_
        members = [(w, getattr(fitted[at], "fitted_", fitted[at])) for at, w in weights.items()]
        aimed = members if self.share is None else _selecting(members, matrix, self.share)
        self.mixture = _mixture(aimed)

    def predict(self, matrix: Array) -> Array:
        return positive_score(self.mixture, matrix)


def reduction_entry(config: Config, aim: Aim | None) -> dict[str, Any]:
    """The entry that we ship, which follows the run's criterion and objective."""
    settings = config.mitigate
    costs = (settings.fp_cost or 1, settings.fn_cost or 1) if settings.has_costs else None
    if aim is not None and aim.cut is not None and 0 < aim.cut < 1:
        costs = aim.cut, 1 - aim.cut  # under which that cut-off is the best one
    return {
        TARGET: f"{__name__}.{Reduction.__name__}",
        "criterion": config.criterion,
        "tolerance": settings.tolerance,
        "costs": costs,
        "share": aim and aim.share,
    }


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
