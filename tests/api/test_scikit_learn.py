import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from fairlearn import metrics
from sklearn import clone, config_context
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fairgap
from simulations.correcting import FEATURES, people

PAST, NEW = people(0, 6000), people(1, 30_000)
NUMBERS = ["merit", "postcode"]
SELECTED = PAST.s >= 0.5


def values(audit):
    return audit.rates.drop(columns="attribute")


@pytest.mark.parametrize("form", [lambda s: s, np.asarray, list, pl.Series, pd.Categorical])
def test_arrays_give_what_a_table_gives(form):
    found = fairgap.audit(groups=form(PAST.g), label=form(PAST.y), decision=form(SELECTED))
    expected = fairgap.audit(PAST.assign(d=SELECTED), groups="g", label="y", decision="d")
    assert values(found).equals(values(expected))


def test_arrays_are_named_and_may_stand_beside_a_table():
    found = fairgap.audit(
        groups=[PAST.g, PAST.work.to_numpy()], label=PAST.y, decision=SELECTED.rename("y")
    )
    assert found.config.data.groups == ["g", "group1"]
    beside = fairgap.audit(
        PAST, groups=PAST.columns[:1], label="y", score={"new": PAST.s.to_numpy()}, threshold=0.5
    )
    assert beside.config.data.score == ["new"] and "new" not in PAST
    assert beside.counts.selected.sum() == SELECTED.sum()


def test_a_group_among_the_features_is_seen_to_be_one():
    found = fairgap.audit(
        groups=PAST.g,
        label=PAST.y,
        features=PAST[["g", "merit"]],
        settings={"mitigate.approaches": []},
    )
    assert not found.mitigations.group_blind[0]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"groups": "g"}, "With no table, groups takes values"),
        ({"label": PAST.y[:10]}, "label has 10 rows, and decision has 6,000"),
        ({"label": PAST.y[::-1]}, "same index in different orders"),
        ({"label": PAST[["y", "g"]]}, "label takes one column"),
        ({"model": LogisticRegression()}, "trained on features"),
        ({"model": StandardScaler()}, "a scikit-learn classifier"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(keywords, message):
    with pytest.raises(fairgap.InputError, match=message):
        fairgap.audit(**{"groups": PAST.g, "label": PAST.y, "decision": SELECTED} | keywords)


def test_an_estimator_object_gives_what_its_name_gives():
    keywords = {"groups": PAST.g, "label": PAST.y, "features": PAST[NUMBERS].to_numpy()}
    model = LogisticRegression(tol=1e-10).fit(PAST[["s"]], ~PAST.y)
    before, found = model.coef_.copy(), fairgap.audit(**keywords, model=model)
    assert found.counts.query("approach == 'baseline'").equals(
        fairgap.audit(**keywords).counts.query("approach == 'baseline'")
    )
    assert np.array_equal(model.coef_, before) and "without the group" in " ".join(
        found.summary().split()
    )


@pytest.mark.parametrize(
    ("criterion", "gap"),
    [
        ("demographic_parity", metrics.demographic_parity_difference),
        ("equal_opportunity", metrics.true_positive_rate_difference),
        ("predictive_equality", metrics.false_positive_rate_difference),
        ("equalized_odds", metrics.equalized_odds_difference),
    ],
)
def test_the_classifier_closes_the_gap_that_the_scorer_measures(criterion, gap):
    past, new = (
        own.assign(y=(own.s > np.random.default_rng(0).random(len(own)))) for own in (PAST, NEW)
    )
    plain = LogisticRegression().fit(past[NUMBERS], past.y)
    blind = fairgap.GroupBlindClassifier(plain, criterion=criterion).fit(
        past[NUMBERS], past.y, sensitive_features=past.g
    )
    gaps = [
        gap(new.y, own.predict(new[NUMBERS]), sensitive_features=new.g) for own in (blind, plain)
    ]
    assert gaps[0] < 0.04 < 0.1 < gaps[1]
    with config_context(enable_metadata_routing=True):
        found = fairgap.scorer(criterion)(plain, new[NUMBERS], new.y, sensitive_features=new.g)
    assert found == pytest.approx(-gaps[1])


def test_it_clones_pickles_and_takes_words_for_labels_and_features():
    encode = make_column_transformer((OneHotEncoder(), ["work"]), remainder="passthrough")
    model = clone(
        fairgap.GroupBlindClassifier(make_pipeline(encode, LogisticRegression()), tolerance=0.02)
    )
    model.fit(
        PAST[FEATURES], PAST.y.map({True: "yes", False: "no"}), sensitive_features=PAST[["g"]]
    )
    found = pickle.loads(pickle.dumps(model)).predict(NEW[FEATURES])
    assert np.array_equal(found, model.predict(NEW[FEATURES])) and (found == "yes").sum() > 10_000
    assert model.score(NEW[FEATURES], NEW.y.map({True: "yes", False: "no"})) > 0.7
    assert not hasattr(clone(model), "classes_")


def test_with_no_constraint_it_is_the_estimator_and_costs_move_its_cut():
    def fitted(**costs):
        model = fairgap.GroupBlindClassifier(LogisticRegression(), tolerance=1, **costs)
        return model.fit(PAST[NUMBERS].to_numpy(), PAST.y, PAST.g).predict(NEW[NUMBERS].to_numpy())

    chance = LogisticRegression().fit(PAST[NUMBERS], PAST.y).predict_proba(NEW[NUMBERS])[:, 1]
    assert np.mean(fitted() == (chance >= 0.5)) > 0.96
    assert np.mean(fitted(fp_cost=4) == (chance >= 0.8)) > 0.96


def test_it_sits_in_a_pipeline_with_or_without_routing():
    steps = Pipeline(
        [("scale", StandardScaler()), ("blind", fairgap.GroupBlindClassifier(LogisticRegression()))]
    )
    first = clone(steps).fit(PAST[NUMBERS], PAST.y, blind__sensitive_features=PAST.g)
    with config_context(enable_metadata_routing=True):
        second = clone(steps).fit(PAST[NUMBERS], PAST.y, sensitive_features=PAST.g)
    assert np.array_equal(first.predict(NEW[NUMBERS]), second.predict(NEW[NUMBERS]))
    with pytest.raises(fairgap.InputError, match="Give sensitive_features"):
        steps.fit(PAST[NUMBERS], PAST.y)


def test_a_search_never_prefers_a_rule_that_is_degenerate_or_a_coin():
    rules = [
        DummyClassifier(strategy="constant", constant=0),
        DummyClassifier(strategy="constant", constant=1),
        LogisticRegression(class_weight={0: 200, 1: 1}),
        DummyClassifier(strategy="uniform", random_state=0),
        LogisticRegression(),
        fairgap.GroupBlindClassifier(LogisticRegression(), criterion="demographic_parity"),
    ]
    label = (np.random.default_rng(0).random(len(PAST)) < PAST.s).astype(int)
    with config_context(enable_metadata_routing=True):
        search = GridSearchCV(
            Pipeline([("rule", rules[-1])]),
            {"rule": rules[-1:]},
            cv=2,
            error_score="raise",
            scoring=fairgap.scorer("demographic_parity"),
        )
        best = search.fit(PAST[NUMBERS], label, sensitive_features=PAST.g).best_score_
        search.set_params(estimator=Pipeline([("rule", rules[0])]), param_grid={"rule": rules[:-1]})
        scores = search.fit(PAST[NUMBERS], label, sensitive_features=PAST.g).cv_results_[
            "mean_test_score"
        ]
    assert search.best_index_ == 4 and scores[:3].max() < scores[3] < scores[4] < best


@pytest.mark.parametrize("criterion", ["demographic_parity", "equal_opportunity", "equalized_odds"])
def test_a_model_that_is_fair_already_is_not_ruined(criterion):
    X, y = make_classification(5000, random_state=0)
    model = fairgap.GroupBlindClassifier(LogisticRegression(), criterion=criterion)
    groups = (np.random.default_rng(seed).integers(2 + seed % 3, size=2500) for seed in range(8))
    found = [model.fit(X[:2500], y[:2500], own).score(X[2500:], y[2500:]) for own in groups]
    assert (
        min(found) > LogisticRegression().fit(X[:2500], y[:2500]).score(X[2500:], y[2500:]) - 0.03
    )


def test_a_policy_that_was_trained_on_a_matrix_takes_one():
    X = PAST[NUMBERS].to_numpy()
    policy = fairgap.audit(groups=PAST.g, label=PAST.y, features=X).policies["blind_correction"]
    assert policy.decide(X).equals(policy.decide(pd.DataFrame(X, columns=["x0", "x1"])))
