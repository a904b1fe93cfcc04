"""Training one approach's model, with out-of-fold scores where something is fitted on them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.linear_model import LogisticRegression

from fairgap.config.schema import Config, GivenModel
from fairgap.config.sources import Synthetic
from fairgap.data.people import People
from fairgap.errors import TooThinError
from fairgap.models.encoding import Encoder, Passing, fit_encoder, fit_passing
from fairgap.models.estimators import build_estimator, checked_scores, fit_weighted
from fairgap.models.features import columns_named, model_features
from fairgap.models.methods import fit_method, method_scores
from fairgap.models.pipelines import as_pipeline
from fairgap.models.recipe import Aim, Training
from fairgap.models.refitting import logistic_scores, plain_penalty, refit
from fairgap.models.weights import resample
from fairgap.outside import blamed
from fairgap.seeds import stream
from fairgap.tables import Array, Table, cross

# With two, every fold's model sees both labels.
_FEWEST_OF_A_LABEL = 2


@dataclass(frozen=True)
class Model:
    """A fitted classifier, and its training rows' scores from models that did not see them."""

    encoder: Encoder | Passing
    estimator: Any
    out_of_fold: Array | None
    method: str | None = None  # the entry that it is, if it is not the classifier
    attribute: str | None = None  # whose groups that was given

    def score(self, people: People) -> Array:
        matrix = self.encoder.matrix(columns_named(people, self.encoder.inputs))
        if self.method is not None:
            groups = people.decided_by(self.attribute).names
            return method_scores(self.method, self.estimator, matrix, groups)
        with config_context(assume_finite=isinstance(self.encoder, Encoder)):
            return checked_scores(type(self.estimator).__name__, self.estimator, matrix)

    def nearly_score(self, people: People) -> Array:
        """The same but for the last digit, and for a logistic regression three times as fast."""
        if type(self.estimator) is not LogisticRegression or self.method is not None:
            return self.score(people)
        matrix = self.encoder.matrix(columns_named(people, self.encoder.inputs))
        return logistic_scores(_line(self.estimator), np.asarray(matrix))

    def pipeline(self) -> Any:
        return as_pipeline(self.encoder, self.estimator)

    def coefficients(self, approach: str) -> Table:
        """A linear model's intercept and coefficients, on the encoded features; else no rows."""
        names, values = [], []
        linear = hasattr(self.estimator, "coef_") and hasattr(self.estimator, "intercept_")
        if linear and isinstance(self.encoder, Encoder) and self.method is None:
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


def _line(logistic: Any) -> Array:
    return np.append(logistic.coef_, logistic.intercept_)


def _rows(matrix: Any, rows: Array | slice) -> Any:
    """Rows of a column-major matrix, which stay column-major: linear models fit faster so."""
    if isinstance(matrix, pd.DataFrame):
        return matrix.iloc[rows]
    return matrix.T.compress(rows, axis=1).T if np.asarray(rows).dtype == bool else matrix[rows]


def check_trainable(train: People, fold: Array) -> None:
    """Refuse training rows that leave some model without one of the labels."""
    for value, name in enumerate(("negative", "positive")):
        if np.count_nonzero(np.bincount(fold[train.label == value])) < _FEWEST_OF_A_LABEL:
            raise TooThinError(
                f"The training rows hold fewer than {_FEWEST_OF_A_LABEL} {name} labels, "
                "too few to train a model."
            )


class _Trainer:
    """The training rows, encoded."""

    def __init__(
        self, how: Training, train: People, config: Config, dropped: Collection[str]
    ) -> None:
        assert train.fold is not None
        check_trainable(train, train.fold)
        self._how, self._config, self._listed, settings = how, config, None, config.model
        if train.weight is not None and not (train.survey or settings.is_logistic):
            # Leaves and neighbours count rows, so only a logistic regression is known to take a
            # weight as that many people. Any other model gets them one by one.
            rows = np.repeat(np.arange(len(train)), train.weight.astype(np.int64))
            self._listed = stream(config.seed, "listing").permutation(rows)
            train = replace(train.take(self._listed), weight=None)
        features = model_features(config, train)
        self.encoder: Encoder | Passing
        if isinstance(settings, GivenModel) and settings.dtypes is not None:
            self.encoder = fit_passing(features, settings.dtypes, dropped)
        else:
            on_table = settings.standardise == "tables" and not isinstance(config.data, Synthetic)
            kept = {name: column for name, column in features.items() if name not in dropped}
            self.encoder = fit_encoder(
                kept, on_table or settings.standardise == "always", train.weight
            )
        self._matrix, self._train = self.encoder.matrix(features), train
        self._groups, self._weights = train.attribute(config.mitigate.attribute), train.weight
        if train.weight is not None and train.survey:
            # The scale of survey weights is arbitrary, and must not set the penalty's strength.
            self._weights = train.weight / train.weight.mean()

    def _examples(self, rows: Array | slice) -> tuple[Array, Array, Array | None]:
        label = self._train.label[rows]
        weight = None if self._weights is None else self._weights[rows]
        if self._how.weights is not None:
            factors = self._how.weights(self._groups.codes[rows], label, weight)
            weight = factors if weight is None else factors * weight
        return _rows(self._matrix, rows), label, weight

    def fit(self, aim: Aim | None, rows: Array | slice = slice(None)) -> Any:
        config, (matrix, label, weight) = self._config, self._examples(rows)
        if self._how.method is None:
            return _fit(config, matrix, label, weight)
        drawn: Array | slice = slice(None)
        if weight is not None:
            drawn = resample(label, weight, stream(config.seed, "resample"))
        examples = _rows(matrix, drawn), label[drawn], self._groups[rows][drawn].names
        return fit_method(self._how.method, config, aim, *examples)

    def _held_out(self, whole: Any, held: Array) -> Array:
        if (method := self._how.method) is not None:
            fitted, groups = self.fit(None, ~held), self._groups[held].names
            return method_scores(method, fitted, _rows(self._matrix, held), groups)
        others, matrix = self._examples(~held), _rows(self._matrix, held)
        if strength := plain_penalty(self._config.model):
            start = np.zeros(matrix.shape[1] + 1) if whole is None else _line(whole)
            if (line := refit(start, strength, *others)) is not None:
                return logistic_scores(line, matrix)
        fitted = _fit(self._config, *others)
        return checked_scores(type(fitted).__name__, fitted, matrix)

    def out_of_fold(self, whole: Any = None, halved: bool = False) -> Array:
        """A logistic regression starts from the `whole` model."""
        assert self._train.fold is not None
        fold = self._train.fold % 2 if halved else self._train.fold
        score = np.empty(len(self._train))
        for number in np.flatnonzero(np.bincount(fold)):
            score[fold == number] = self._held_out(whole, fold == number)
        if self._listed is None:
            return score
        return np.bincount(self._listed, score) / np.bincount(self._listed)


def _unchecked(config: Config, how: Training) -> Any:
    """The encoder leaves no blanks, and check_model has seen the parameters."""
    checked = how.method is None and not isinstance(config.model, GivenModel)
    return config_context(assume_finite=checked, skip_parameter_validation=checked)


def train_model(
    how: Training,
    train: People,
    config: Config,
    cross_fitted: bool,
    aim: Aim | None = None,
    dropped: Collection[str] = (),
) -> Model:
    """Fit on the training rows alone, and if `cross_fitted` score them out of fold."""
    trainer = _Trainer(how, train, config, dropped)
    with _unchecked(config, how):
        fitted = trainer.fit(aim)
        unseen = trainer.out_of_fold(fitted) if cross_fitted else None
    return Model(trainer.encoder, fitted, unseen, how.method, config.mitigate.attribute)


def scores_out_of_fold(
    train: People, config: Config, dropped: Collection[str], halved: bool
) -> Array:
    """Of the plain model without some features; in two folds, if `halved`."""
    plain = Training()
    with _unchecked(config, plain):
        return _Trainer(plain, train, config, dropped).out_of_fold(halved=halved)


def _fit(config: Config, matrix: Array, label: Array, weight: Array | None) -> Any:
    estimator = build_estimator(config.model, config.seed)
    if getattr(estimator, "n_neighbors", 0) > len(label):
        raise TooThinError("The training rows are fewer than the model's neighbours.")
    with blamed(f"Fitting {config.model.estimator}"):
        return fit_weighted(estimator, matrix, label, weight, config.seed)
