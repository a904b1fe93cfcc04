"""fairgap in scikit-learn's terms: the group-blind correction as a classifier, and a scorer."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.metrics import make_scorer
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from fairgap.api.inputs import read_inputs
from fairgap.config.schema import Config
from fairgap.criteria import CRITERIA
from fairgap.data.frames import as_features, columns_of
from fairgap.data.people import Column, People
from fairgap.data.split import Dealing, split_rows
from fairgap.data.values import RawTable
from fairgap.deploy.reading import read_features
from fairgap.errors import InputError, choices
from fairgap.measure.degeneracy import beats_chance, is_degenerate
from fairgap.measure.gaps import gap_value
from fairgap.measure.tallying import tally
from fairgap.mitigate.blind import Fitting, Objective, covered_groups
from fairgap.mitigate.correction import LABEL_INPUT
from fairgap.models.estimators import fit_weighted, positive_score, seeded
from fairgap.models.training import check_trainable
from fairgap.tables import Array

_DEGENERATE = -3.0


def _people(
    sensitive_features: Any, label: Array, weight: Any, settings: dict[str, Any]
) -> tuple[Config, People]:
    """The groups are read as an audit reads them, and several columns are crossed."""
    if sensitive_features is None:
        raise InputError(
            "Give sensitive_features=, each row's group. In a Pipeline or a search, first call "
            "sklearn.set_config(enable_metadata_routing=True)."
        )
    groups = [own.array for _, own in columns_of(sensitive_features, "group")]
    if len(groups[0]) != len(label):
        raise InputError(f"sensitive_features has {len(groups[0]):,} rows, and y {len(label):,}.")
    columns = {f"group{at or ''}": own for at, own in enumerate(groups)}
    keywords: dict[str, Any] = {"groups": [*columns], "label": "y", "decision": "d", "id": "none"}
    frame = pd.DataFrame({**columns, "y": label, "d": label})
    if weight is not None:
        frame["weight"], keywords["weight"] = np.asarray(weight), "weight"
    return read_inputs(frame, keywords, settings)


class GroupBlindClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier whose decisions are corrected towards a criterion without seeing the group.

    It is the audit's `blind_correction`. `fit` needs each row's group, and `predict` does not.

    Args:
        estimator: Any binary classifier. It is cloned.
        criterion: `demographic_parity`, `equal_opportunity`, `predictive_equality` or
            `equalized_odds`. The positive label is `classes_[1]`.
        tolerance: The gap to allow on the fitting rows, out of fold.
        fp_cost, fn_cost: The cost of each kind of error. One that is not given is 1.
        cv: The number of folds.
        random_state: The seed of the folds, and of any estimator that has none.
    """

    __metadata_request__fit: ClassVar = {"sensitive_features": True}

    def __init__(
        self,
        estimator: Any,
        *,
        criterion: str = "equal_opportunity",
        tolerance: float = 0.0,
        fp_cost: float | None = None,
        fn_cost: float | None = None,
        cv: int = 5,
        random_state: int = 0,
    ) -> None:
        self.estimator, self.criterion, self.tolerance = estimator, criterion, tolerance
        self.fp_cost, self.fn_cost, self.cv, self.random_state = fp_cost, fn_cost, cv, random_state

    def fit(
        self, X: Any, y: Any, sensitive_features: Any = None, sample_weight: Any = None
    ) -> Self:
        valid = [name for name, own in CRITERIA.items() if own.has_policy]
        if self.criterion not in valid:
            raise InputError(
                f"There is no correction for {self.criterion!r}. {choices(self.criterion, valid)}"
            )
        y, raw = column_or_1d(y), RawTable(as_features(X))
        self.classes_, label = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2 or len(y) != len(raw.frame):
            raise InputError("y must have two classes, and a value for each row of X.")
        settings = {
            **{
                f"mitigate.{name}": vars(self)[name] for name in ("tolerance", "fp_cost", "fn_cost")
            },
            "split.folds": self.cv,
            "seed": self.random_state or 0,
        }
        config, everyone = _people(sensitive_features, label, sample_weight, settings)
        split = split_rows(
            everyone, Dealing(everyone.attribute(None), config.split, config.seed), True
        )
        people = split.everyone(everyone)
        assert people.source_row is not None and people.fold is not None
        check_trainable(people, people.fold)
        rows = people.source_row
        attribute = people.attribute(None)
        criterion = CRITERIA[self.criterion]
        covered = covered_groups(people, attribute, criterion, config.mitigate.min_class)
        if len(covered) < 2:
            raise InputError(
                f"Fewer than two groups have the rows to measure {criterion.title} in."
            )

        def fitted(own: Array) -> Any:
            weight = None if people.weight is None else people.weight[own]
            taken = _safe_indexing(X, rows[own]), y[rows[own]], weight
            return fit_weighted(seeded(self.estimator, config.seed), *taken, config.seed)

        score = np.empty(len(people))
        for held in (people.fold == fold for fold in np.unique(people.fold)):
            score[held] = self._score(fitted(np.flatnonzero(~held)), _safe_indexing(X, rows[held]))
        features = {name: raw.feature(name)[rows] for name in raw.frame.columns}
        found = Fitting(people, attribute, covered, criterion, features, score, config.seed)
        fp_cost, fn_cost = self.fp_cost or 1, self.fn_cost or 1
        objective = Objective(None, fp_cost / (fp_cost + fn_cost), None)
        (self.correction_,) = found.corrections(objective, [config.mitigate.tolerance])
        self.estimator_, self.group_model_ = fitted(np.argsort(rows)), found.model
        self.n_features_in_, self._names, self._dates = len(features), [*features], raw.dated
        return self

    def _score(self, estimator: Any, X: Any) -> Array:
        if hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function"):
            return positive_score(estimator, X)
        return np.asarray(estimator.predict(X) == self.classes_[1], float)

    def decision_function(self, X: Any) -> Array:
        """The corrected score, which selects from 0 up."""
        check_is_fitted(self)
        score, raw = self._score(self.estimator_, X), RawTable(as_features(X))
        if not hasattr(X, "columns"):
            raw.frame.columns = pd.Index(self._names)
        inputs = {
            name: own.model_copy(update={"kind": "date"}) if name in self._dates else own
            for name, own in self.group_model_.encoder.inputs.items()
            if name != LABEL_INPUT
        }
        features: dict[str, Column] = read_features(raw, inputs)
        return self.correction_.margin(
            score, self.group_model_.infer(features, np.arange(len(score)))
        )

    def predict(self, X: Any) -> Array:
        selected = self.decision_function(X) >= 0
        found: Array = self.classes_[selected.astype(int)]
        return found

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def _fairness(
    y_true: Any,
    y_pred: Any,
    *,
    criterion: str,
    positive: object,
    sensitive_features: Any = None,
    sample_weight: Any = None,
) -> float:
    y_true, y_pred = column_or_1d(y_true), column_or_1d(y_pred)
    classes = np.union1d(y_true, y_pred)
    if len(classes) > 2 or (positive is not None and len(classes) > 1 and positive not in classes):
        raise InputError(
            f"y must have two classes, one of them the positive. It has {len(classes)}."
        )
    positive = classes[-1] if positive is None else positive
    config, people = _people(sensitive_features, y_true == positive, sample_weight, {})
    selected = (y_pred == positive)[slice(None) if people.source_row is None else people.source_row]
    counts, alpha = tally(people, people.attribute(None), selected), config.audit.alpha
    if is_degenerate(counts.known, alpha):
        return _DEGENERATE
    gap = float(gap_value(counts, CRITERIA[criterion]))
    return -gap if beats_chance(counts.known, alpha) else -1 - gap


def scorer(criterion: str, *, positive: object = None) -> Any:
    """A scikit-learn scorer: minus the criterion's gap, so greater is better.

    A rule that is not shown to beat chance scores 1 lower, and a degenerate one -3, under any
    other. `sensitive_features` reach it by metadata routing. The `positive` label is the greater
    one by default, as in scikit-learn.
    """
    if criterion not in CRITERIA:
        raise InputError(f"There is no criterion {criterion!r}. {choices(criterion, CRITERIA)}")
    with config_context(enable_metadata_routing=True):
        made = make_scorer(_fairness, criterion=criterion, positive=positive)
        return made.set_score_request(sensitive_features=True)
