"""The scikit-learn classifier that the settings name."""

from collections.abc import Mapping
from inspect import Parameter, signature
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from fairgap.config.schema import Config, GivenModel, ModelSettings
from fairgap.errors import InputError, choices
from fairgap.models.recipe import Answer
from fairgap.models.weights import resample
from fairgap.outside import blamed, built, imported, top_package
from fairgap.seeds import stream
from fairgap.tables import Array

# Converges on unscaled features, where the default solver stops short, and in a fifth of the time.
_NEWTON = {"solver": "newton-cholesky", "tol": 1e-8}

SENSITIVE = "sensitive_features"
# The first is fairlearn's own for the chances behind its random `predict`.
ANSWERS = ("_pmf_predict", "predict_proba", "decision_function", "predict")


def build_estimator(settings: ModelSettings, seed: int) -> Any:
    """An unfitted classifier, seeded if it draws random numbers."""
    if isinstance(settings, GivenModel):
        return seeded(settings.instance, seed)
    plain = settings.is_logistic and {"solver", "penalty", "l1_ratio"}.isdisjoint(settings.params)
    preset = _NEWTON if plain else {}
    params = built(settings.params, "model.params")
    estimator = imported(settings.estimator, "model.estimator")(**{**preset, **params})
    if any(hasattr(part, "get_params") for part in params.values()):
        return seeded(estimator, seed)
    if getattr(estimator, "random_state", 0) is None:
        estimator.random_state = seed
    return estimator


def seeded(estimator: Any, seed: int) -> Any:
    """A clone, with a seed wherever it or a part of it has none."""
    found = clone(estimator)
    unset = [n for n, v in found.get_params().items() if n.endswith("random_state") and v is None]
    return found.set_params(**dict.fromkeys(unset, seed))


def _all_numbers(trees: Any, matrix: Any) -> bool:
    return isinstance(matrix, np.ndarray) and isinstance(trees.categorical_features, str | None)


def _in_bins(matrix: Array, bins: int) -> Array:
    """Each number as the median of its bin. The trees would bin them too, but under weights they
    sort a column again for each edge, which takes twice as long as growing them."""
    binned = matrix.copy(order="F")
    for column in binned.T:
        if len(np.unique(column)) > bins and not np.isnan(column).any():
            marks = np.sort(column)[(np.arange(1, 2 * bins) * len(column)) // (2 * bins)]
            column[:] = marks[::2][np.searchsorted(marks[1::2], column)]
    return binned


def fit_weighted(
    estimator: Any, matrix: Array, label: Array, weight: Array | None, seed: int
) -> Any:
    """Fit with sample weights, or on a seeded resample if the classifier takes none."""
    if weight is None:
        return estimator.fit(matrix, label)
    if type(estimator).__name__ == "HistGradientBoostingClassifier" and _all_numbers(
        estimator, matrix
    ):
        matrix = _in_bins(matrix, estimator.max_bins)
    if has_fit_parameter(estimator, "sample_weight"):
        return estimator.fit(matrix, label, sample_weight=weight)
    rows = resample(label, weight, stream(seed, "resample"))
    return estimator.fit(_safe_indexing(matrix, rows), label[rows])


def gives_probabilities(settings: ModelSettings) -> bool:
    """Whether the classifier's scores claim to be probabilities."""
    return hasattr(build_estimator(settings, 0), "predict_proba")


def _last(estimator: Any) -> Any:
    return estimator[-1] if isinstance(estimator, Pipeline) else estimator


def answer_of(estimator: Any, offered: bool) -> Answer:
    """The first way that it has, unless the groups are `offered` and only a later one takes
    them."""
    last = _last(estimator)
    names = [name for name in ANSWERS if hasattr(last, name)]
    for name in names if offered else ():
        takes = signature(getattr(last, name)).parameters
        if SENSITIVE in takes or _takes_any(takes):
            return Answer(name, takes_group=True)
    return Answer(names[0])


def _takes_any(parameters: Mapping[str, Parameter]) -> bool:
    return any(own.kind is own.VAR_KEYWORD for own in parameters.values())


def positive_score(estimator: Any, matrix: Any, groups: Array | None = None) -> Array:
    """The probability of the positive label, or the decision function squashed to (0, 1), or else
    the chance of selection."""
    last, answer = _last(estimator), answer_of(estimator, groups is not None)
    if last is not estimator and len(estimator) > 1:
        matrix = estimator[:-1].transform(matrix)
    given = getattr(last, answer.name)(
        matrix, **({SENSITIVE: groups} if answer.takes_group else {})
    )
    score = np.asarray(given, float)
    score = np.ascontiguousarray(score[:, -1]) if score.ndim == 2 else score
    if answer.name == "decision_function":
        score = expit(score)
    return score.round(12) if answer.decides else score  # a mean of votes, perhaps


def checked_scores(name: str, estimator: Any, matrix: Any, groups: Array | None = None) -> Array:
    """The same of a model that may be the user's own."""
    asked = f"{name}: {answer_of(estimator, groups is not None).name}"
    with blamed(asked):
        score = positive_score(estimator, matrix, groups)
    if score.shape != (len(matrix),) or not ((score >= 0) & (score <= 1 + 1e-9)).all():
        raise InputError(f"{asked} must give each row a number from 0 to 1.")
    return score


def check_model(config: Config) -> None:
    """Refuse a classifier or a parameter that does not exist, before anything is run."""
    settings = config.model
    if isinstance(settings, GivenModel):
        return
    name = settings.estimator
    try:
        kind = imported(name, "model.estimator")
    except InputError:
        if "." in name and top_package(name) != "sklearn":
            raise
        from sklearn.utils import all_estimators

        known = [f"{c.__module__.split('._')[0]}.{n}" for n, c in all_estimators("classifier")]
        raise InputError(
            f"model.estimator: {name!r} is not a scikit-learn classifier. {choices(name, known)}"
        ) from None
    if not (isinstance(kind, type) and issubclass(kind, BaseEstimator)):
        raise InputError(
            f"model.estimator: {name!r} is not a scikit-learn classifier: it must be a class that "
            "inherits from ClassifierMixin and BaseEstimator."
        )
    valid = signature(kind).parameters
    if not _takes_any(valid):
        for key in (key for key in settings.params if key not in valid):
            raise InputError(f"Unknown setting 'model.params.{key}'. {choices(key, valid)}")
    try:
        estimator = build_estimator(settings, config.seed)
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"model.params: {error}") from None
    if not is_classifier(estimator):
        raise InputError(f"model.estimator: {name!r} is not a classifier.")
