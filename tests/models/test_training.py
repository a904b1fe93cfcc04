import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from support import public_data, row
from walking import Walk

import fairgap
from fairgap.api.inputs import read_inputs
from fairgap.config.composing import load_config

KEYWORDS = {"groups": "g", "label": "y", "features": ["x", "c"]}


def table(rows=900):
    """The label depends on a number, on whether it is missing, on a category and on the group."""
    random = np.random.default_rng(0)
    x, c, g = random.normal(size=rows), random.integers(0, 3, rows), random.integers(0, 2, rows)
    missing = random.random(rows) < 0.2
    y = random.binomial(1, expit(np.where(missing, 3, 2 * x) + 2 * (c - 1) + 2 * g - 1.5))
    return pd.DataFrame(
        {
            "g": np.array(["a", "b"])[g],
            "y": y,
            "x": np.where(missing, np.nan, x * 1000),
            "c": np.array(["low", None, "high"])[c],
            "w": random.integers(1, 4, rows),
        }
    )


def study(df, settings=None, split=None, **keywords):
    config, people = read_inputs(df, KEYWORDS | keywords, settings)
    return Walk(config, data=people, **({} if split is None else {"split": split}))


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("logistic", {}),
        ("boosting", {"model.params.max_iter": 20}),
        ("neighbours", {}),
        ("boosting", {"model.estimator": "sklearn.svm.LinearSVC"}),
    ],
)
def test_every_kind_of_model_learns_from_missing_and_categorical_features(model, settings):
    config, people = read_inputs(table(), KEYWORDS | {"model": model}, settings)
    if has_no_probabilities := "model.estimator" in settings:
        config = config.model_copy(update={"model": config.model.model_copy(update={"params": {}})})
    found = fairgap.Audit(config, people)
    assert len(found.mitigations) == 15
    # These features say nothing of the group, so a blind rule pays dearly to close the gap.
    assert found.mitigations.query("approach != 'blind_correction'").accuracy.min() > 0.72
    assert ("brier" in set(found.score_metrics.query("approach == 'baseline'").metric)) != (
        has_no_probabilities
    )


def test_scores_are_scikit_learns_out_of_fold_and_then_on_test_rows():
    found = Walk(load_config("data.n=1500"))
    train, test = (np.column_stack([*p.columns.values()]) for p in (found.train, found.test))
    model, label = LogisticRegression(solver="newton-cg", tol=1e-10), found.train.label
    folds = PredefinedSplit(found.split.fold[: len(train)])
    expected = cross_val_predict(model, train, label, cv=folds, method="predict_proba")[:, 1]
    assert found.train_score("baseline") == pytest.approx(expected, abs=1e-5)
    expected = model.fit(train, label).predict_proba(test)[:, 1]
    assert found.test_score("baseline") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("asked", [False, True])
def test_the_group_is_no_feature_unless_asked(asked):
    df = table()
    found = study(df, {"model.group_as_feature": asked})
    swapped = study(df.assign(g=df.g.map({"a": "b", "b": "a"}))).data
    for name, model in found.models.items():
        sees = asked and name != "without_proxies"
        assert np.array_equal(model.score(found.data), model.score(swapped)) != sees
    mitigations = fairgap.Audit(found.config, found.data).mitigations
    assert row(mitigations, approach="baseline").group_blind != asked


def test_the_scale_of_survey_weights_changes_no_model():
    df = table()
    first, second = (study(df.assign(w=df.w * k), weight="w").scores for k in (0.001, 50))
    for name in first:
        assert first[name] == pytest.approx(second[name], nan_ok=True)


def test_too_few_positives_are_refused():
    df = table(40).assign(y=[1] + [0] * 39)
    with pytest.raises(fairgap.InputError, match="fewer than 2 positive labels"):
        fairgap.audit(df, **KEYWORDS).table("gaps")


def test_adult_accuracy():
    features = [
        "age",
        "workclass",
        "education_num",
        "marital_status",
        "occupation",
        "capital_gain",
        "capital_loss",
        "hours_per_week",
    ]
    found = fairgap.audit(
        pd.read_csv(public_data("adult_clean.csv")),
        groups="sex",
        label="income",
        positive=">50K",
        features=features,
        settings={"mitigate.approaches": [], "split.folds": 2},
    )
    assert row(found.mitigations).accuracy == pytest.approx(0.85, abs=0.01)


def test_counts_train_the_model_that_repeated_rows_train():
    df = table(300)
    counted, listed = study(df, count="w"), study(df.loc[df.index.repeat(df.w)])
    for name, model in counted.models.items():
        expected = listed.models[name].score(counted.data)
        assert model.score(counted.data) == pytest.approx(expected, abs=1e-6)
