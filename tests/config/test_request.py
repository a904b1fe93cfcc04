"""Composing, checking and naming what was asked for."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairgap import InputError
from fairgap.config.composing import load_config
from fairgap.config.overrides import parse_overrides
from fairgap.config.request import build_request
from fairgap.models.estimators import build_estimator, check_model
from fairgap.steps.checking import check_outside


def request(*overrides):
    return build_request(overrides)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("data.groups.B.intercpt=1", r"'data.groups.B.intercpt'. Did you mean 'intercept'"),
        ("data.n=abc", r"data.n: 'abc' is not valid"),
        ("data.n=true", r"data.n: it takes a number"),
        ("data.n.x=1", r"no settings under it"),
        ("data.prevalence=1.5", r"data.prevalence: 1.5 .* less than 1"),
        ("data.pocket.group=C", r"Choose from 'A', 'B'"),
        ("data.kind=x", r"'synthetic', 'table'"),
        ("audit.tolerance=nan", r"audit.tolerance"),
        ("audit.selected_is=fine", r"'good' or 'bad'"),
        ("model=bosting", r"Did you mean 'boosting'"),
        ("experiment=none", r"'reference'"),
        ("mitigate.approaches=[reweighed]", r"Did you mean 'reweighted'"),
        ("decision.threshold=5", r"from 0 to 1"),
        ("model.params.c=1", r"Did you mean 'C'"),
        ("model.params.C=-1", r"'C' parameter"),
        ("model.estimator=sklearn.svm.SVR", r"not a classifier"),
        ("model.estimator=sklearn.svm.SVCC", r"Did you mean 'sklearn.svm.SVC'"),
        ("seed", r"KEY=VALUE"),
    ],
)
def test_a_wrong_setting_is_named_with_its_choices(override, message):
    with pytest.raises(InputError, match=message):
        check_outside(load_config(override))


def test_any_classifier_can_be_named():
    config = load_config("model.estimator=sklearn.ensemble.RandomForestClassifier", "seed=5")
    check_model(config)
    assert build_estimator(config.model, config.seed).random_state == 5


def test_only_the_plain_reference_is_judged_by_its_figures():
    assert request().name == request("experiment=reference").name == "reference"
    assert request().golden and request().config({}).mitigate.tune_on_test
    assert request("experiment=reference", "seed=42").golden is None
    varied = request("seed=7").config({})
    assert not varied.mitigate.tune_on_test and varied.bootstrap.method == "cells"


def test_other_settings_get_another_folder():
    asked = [
        ["seed=1,2"],
        ["seed=range(1,2)"],
        ["seed=1"],
        ["data.n=1"],
        ["experiment=seeds", "seed=1"],
    ]
    assert len({request(*overrides).name for overrides in asked}) == len(asked)
    assert request("seed=1", "data.n=9").name == request("data.n=9", "seed=1").name


def test_a_typed_value_replaces_an_experiments_sweep_of_that_key():
    assert list(request("experiment=sensitivity", "data.n=500").axes) == ["seed", "data.prevalence"]
    assert request("experiment=seeds", "seed=3").axes == {}


def test_interpolations_follow_swept_values():
    swept = request("seed=1,2", "bootstrap.seed=${seed}")
    assert swept.config({"seed": 2}).bootstrap.seed == 2


@pytest.mark.parametrize(
    "override", ["seed=range(3,3)", "seed=1,1", "seed=interval(0,1)", "seed=range(1,inf)"]
)
def test_a_senseless_sweep_is_refused(override):
    with pytest.raises(InputError, match="seed"):
        request(override)


@given(st.integers(-50, 50), st.integers(-50, 50), st.integers(1, 9))
def test_decimal_ranges_are_exact(start, stop, step):
    text = f"x=range({start / 100},{stop / 100},{step / 100})"
    assert list(parse_overrides([text]).swept["x"]) == [k / 100 for k in range(start, stop, step)]
