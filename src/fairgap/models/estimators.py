"""The scikit-learn classifier that the settings name."""

from inspect import signature
from pkgutil import resolve_name
from typing import Any

from scipy.special import expit
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from fairgap.config.schema import Config, GivenModel, ModelSettings
from fairgap.errors import InputError, choices
from fairgap.models.weights import resample
from fairgap.seeds import stream
from fairgap.tables import Array

# Converges on unscaled features, where the default solver stops short, and in a fifth of the time.
_NEWTON = {"solver": "newton-cholesky", "tol": 1e-8}


def build_estimator(settings: ModelSettings, seed: int) -> Any:
    """An unfitted classifier, seeded if it draws random numbers."""
    if isinstance(settings, GivenModel):
        return seeded(settings.instance, seed)
    plain = settings.is_logistic and {"solver", "penalty", "l1_ratio"}.isdisjoint(settings.params)
    preset = _NEWTON if plain else {}
    estimator = resolve_name(settings.estimator)(**{**preset, **settings.params})
    if getattr(estimator, "random_state", 0) is None:
        estimator.random_state = seed
    return estimator


def seeded(estimator: Any, seed: int) -> Any:
    """A clone, with a seed wherever it or a part of it has none."""
    found = clone(estimator)
    unset = [n for n, v in found.get_params().items() if n.endswith("random_state") and v is None]
    return found.set_params(**dict.fromkeys(unset, seed))


def fit_weighted(
    estimator: Any, matrix: Array, label: Array, weight: Array | None, seed: int
) -> Any:
    """Fit with sample weights, or on a seeded resample if the classifier takes none."""
    if weight is None:
        return estimator.fit(matrix, label)
    if has_fit_parameter(estimator, "sample_weight"):
        return estimator.fit(matrix, label, sample_weight=weight)
    rows = resample(label, weight, stream(seed, "resample"))
    return estimator.fit(_safe_indexing(matrix, rows), label[rows])


def gives_probabilities(settings: ModelSettings) -> bool:
    """Whether the classifier's scores claim to be probabilities."""
    return hasattr(build_estimator(settings, 0), "predict_proba")


def positive_score(estimator: Any, matrix: Any) -> Array:
    """The probability of the positive label, or else the decision function squashed to (0, 1)."""
    if hasattr(estimator, "predict_proba"):
        score: Array = estimator.predict_proba(matrix)[:, 1]
    elif hasattr(estimator, "decision_function"):
        score = expit(estimator.decision_function(matrix))
    else:
        score = estimator.predict(matrix).astype(float).round(12)  # a mean of votes, perhaps
    return score.astype(float)


def check_model(config: Config) -> None:
    """Refuse a classifier or a parameter that does not exist, before anything is run."""
    settings = config.model
    if isinstance(settings, GivenModel):
        return
    try:
        kind = resolve_name(settings.estimator)
    except (ImportError, AttributeError, ValueError):
        kind = None
    if not (isinstance(kind, type) and issubclass(kind, BaseEstimator)):
        from sklearn.utils import all_estimators

        known = [
            f"{found.__module__.split('._')[0]}.{name}"
            for name, found in all_estimators("classifier")
        ]
        raise InputError(
            f"model.estimator: {settings.estimator!r} is not a scikit-learn classifier. "
            + choices(settings.estimator, known)
        )
    valid = signature(kind).parameters
    for name in settings.params:
        if name not in valid:
            raise InputError(f"Unknown setting 'model.params.{name}'. {choices(name, valid)}")
    try:
        estimator = build_estimator(settings, config.seed)
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
    except (TypeError, ValueError) as error:
        raise InputError(f"model.params: {error}") from None
    if not is_classifier(estimator):
        raise InputError(f"model.estimator: {settings.estimator!r} is not a classifier.")
