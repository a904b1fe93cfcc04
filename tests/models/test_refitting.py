import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from walking import Walk

from fairgap.config.composing import load_config
from fairgap.models.refitting import logistic_scores, refit


@given(st.integers(0, 999), st.sampled_from([0.01, 1.0, 100.0]), st.booleans())
def test_a_refit_is_scikit_learns_fit_on_the_same_rows(seed, c, weighted):
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(200, 3)) * [1, 600, 0.01] + [0, 2500, 0]
    label = (random.logistic(size=200) < matrix[:, 0] - 1).astype(np.int8)
    weight = random.exponential(size=160) if weighted else None
    model = LogisticRegression(C=c, solver="newton-cholesky", tol=1e-12)
    start = np.append(model.fit(matrix, label).coef_, model.intercept_)
    line = refit(start, 1 / c, matrix[:160], label[:160], weight)
    expected = model.fit(matrix[:160], label[:160], weight).predict_proba(matrix)[:, 1]
    assert logistic_scores(line, matrix) == pytest.approx(expected, abs=1e-7)


def test_a_start_too_far_off_is_given_up():
    matrix, label = np.arange(8.0)[:, None], np.array([0, 1] * 4)
    assert refit(np.array([0.0, 900.0]), 1.0, matrix, label, None) is None


@pytest.mark.parametrize("penalty", [[], ["model.params.C=0.0001"]])
def test_out_of_fold_scores_are_those_of_the_general_route(penalty):
    quick, general = (
        Walk(load_config(*penalty, *more)).scores for more in ([], ["model.params.max_iter=100"])
    )
    for name in ("baseline", "kamiran_calders"):
        assert quick[name] == pytest.approx(general[name], abs=1e-6)
