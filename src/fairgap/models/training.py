"""Training one approach's model, with out-of-fold scores where something is fitted on them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import config_context

from fairgap.config.schema import Config
from fairgap.config.sources import Synthetic
from fairgap.data.people import Column, People
from fairgap.data.synthetic import FEATURES
from fairgap.errors import InputError, TooThinError
from fairgap.models.encoding import Encoder, fit_encoder
from fairgap.models.estimators import build_estimator, fit_weighted, positive_score
from fairgap.models.recipe import Aim, Training
from fairgap.models.refitting import logistic_scores, plain_penalty, refit
from fairgap.models.weights import resample
from fairgap.seeds import stream
from fairgap.tables import Array, Table, cross

# With two, every fold's model sees both labels.
_FEWEST_OF_A_LABEL = 2


@dataclass(frozen=True)
class Model:
    """A fitted classifier, and its training rows' scores from models that did not see them."""

    encoder: Encoder
    estimator: Any
    out_of_fold: Array | None

    def score(self, people: People) -> Array:
        columns = {name: _column(people, name) for name in self.encoder.features}
        with config_context(assume_finite=True):
            return positive_score(self.estimator, self.encoder.matrix(columns))

    def coefficients(self, approach: str) -> Table:
        """A linear model's intercept and coefficients, on the encoded features; else no rows."""
        names, values = [], []
        if hasattr(self.estimator, "coef_") and hasattr(self.estimator, "intercept_"):
            names = ["(intercept)", *self.encoder.names]
            values = [*np.ravel(self.estimator.intercept_), *np.ravel(self.estimator.coef_)]
        return cross({"approach": [approach], "term": names}, value=values)

    @property
    def stopped_short(self) -> bool:
        """Whether an iterative solver ran out of steps. For an ensemble that is the usual end."""
        most = getattr(self.estimator, "max_iter", None)
        if most is None or type(self.estimator).__module__.startswith("sklearn.ensemble"):
            return False
        return bool(0 < most <= np.max(getattr(self.estimator, "n_iter_", 0)))


def _column(people: People, name: str) -> Column:
    return people.columns[name] if name in people.columns else people.attribute(name)


def _features(config: Config, people: People) -> dict[str, Column]:
    names = FEATURES if isinstance(config.data, Synthetic) else config.data.features
    if config.model.group_as_feature:
        names = [*names, *(attribute.name for attribute in people.grouping)]
    return {name: _column(people, name) for name in names}


def _rows(matrix: Array, rows: Array | slice) -> Array:
    """Rows of a column-major matrix, which stay column-major: linear models fit faster so."""
    return matrix[rows] if isinstance(rows, slice) else matrix.T.compress(rows, axis=1).T


def check_trainable(train: People, fold: Array) -> None:
    """Refuse training rows that leave some model without one of the labels."""
    for value, name in enumerate(("negative", "positive")):
        if np.count_nonzero(np.bincount(fold[train.label == value])) < _FEWEST_OF_A_LABEL:
            raise TooThinError(
                f"The training rows hold fewer than {_FEWEST_OF_A_LABEL} {name} labels, "
                "too few to train a model."
            )


def train_model(
    how: Training,
    train: People,
    fold: Array,
    config: Config,
    cross_fitted: bool,
    aim: Aim | None = None,
) -> Model:
    """Fit on the training rows alone, and if `cross_fitted` score them out of fold."""
    check_trainable(train, fold)
    settings = config.model
    if train.weight is not None and not (train.survey or settings.is_logistic):
        return _train_listed(how, train, fold, config, cross_fitted, aim)
    on_table = not isinstance(config.data, Synthetic)
    standardise = settings.standardise == "always" or (
        settings.standardise == "tables" and on_table
    )
    features = _features(config, train)
    encoder = fit_encoder(features, standardise, train.weight)
    matrix = encoder.matrix(features)
    codes = train.attribute(config.mitigate.attribute).codes
    weights = train.weight
    if weights is not None and train.survey:
        # The scale of survey weights is arbitrary, and must not set the penalty's strength.
        weights = weights / weights.mean()

    def examples(rows: Array | slice) -> tuple[Array, Array, Array | None]:
        label, weight = train.label[rows], None if weights is None else weights[rows]
        if how.weights is not None:
            factors = how.weights(codes[rows], label, weight)
            weight = factors if weight is None else factors * weight
        return _rows(matrix, rows), label, weight

    def held_out_scores(whole: Any, held: Array) -> Array:
        others = examples(~held)
        if strength := plain_penalty(settings):
            line = refit(np.append(whole.coef_, whole.intercept_), strength, *others)
            if line is not None:
                return logistic_scores(line, _rows(matrix, held))
        return positive_score(_fit(config, *others), _rows(matrix, held))

    if how.fit is not None:
        drawn: Array | slice = slice(None)
        if weights is not None:
            drawn = resample(train.label, weights, stream(config.seed, "resample"))
        fitted = how.fit(matrix[drawn], train.label[drawn], codes[drawn], config, aim)
        return Model(encoder, fitted, None)
    # The encoder leaves no blanks, and check_model has seen the parameters.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        estimator, out_of_fold = _fit(config, *examples(slice(None))), None
        if cross_fitted:
            out_of_fold = np.empty(len(train))
            for number in np.flatnonzero(np.bincount(fold)):
                held = fold == number
                out_of_fold[held] = held_out_scores(estimator, held)
    return Model(encoder, estimator, out_of_fold)


def _train_listed(
    how: Training,
    train: People,
    fold: Array,
    config: Config,
    cross_fitted: bool,
    aim: Aim | None = None,
) -> Model:
    """Fit on the people of aggregated rows one by one. Leaves and neighbours count rows, so only
    a logistic regression is known to take a weight as that many people."""
    assert train.weight is not None
    rows = np.repeat(np.arange(len(train)), train.weight.astype(np.int64))
    rows = stream(config.seed, "listing").permutation(rows)
    listed = replace(train.take(rows), weight=None)
    model = train_model(how, listed, fold[rows], config, cross_fitted, aim)
    if model.out_of_fold is None:
        return model
    return replace(model, out_of_fold=np.bincount(rows, model.out_of_fold) / train.weight)


def _fit(config: Config, matrix: Array, label: Array, weight: Array | None) -> Any:
    estimator = build_estimator(config.model, config.seed)
    if getattr(estimator, "n_neighbors", 0) > len(label):
        raise TooThinError("The training rows are fewer than the model's neighbours.")
    try:
        return fit_weighted(estimator, matrix, label, weight, config.seed)
    except ValueError as error:
        raise InputError(f"{config.model.estimator} cannot be fitted: {error}") from None
