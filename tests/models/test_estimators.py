from functools import partial

import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss

from fairgap import InputError
from fairgap.config.composing import load_config
from fairgap.models.estimators import build_estimator, check_model, fit_weighted


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.estimator=sklearn.svm.SVX", "Did you mean 'sklearn.svm.SV"),
        ("model.params.penalti=l2", "model.params.penalti"),
        ("model.params.C=-1", "'C' parameter"),
    ],
)
def test_a_wrong_model_is_refused_before_training(override, message):
    with pytest.raises(InputError, match=message):
        check_model(load_config(override))


def test_a_random_classifier_gets_the_seed():
    assert build_estimator(load_config("model=boosting").model, 7).random_state == 7


def test_weighted_trees_on_binned_numbers_predict_as_well_as_on_the_numbers():
    random = np.random.default_rng(0)
    matrix = np.column_stack([random.lognormal(size=(12_000, 2)), random.integers(5, size=12_000)])
    label = random.random(12_000) < expit(np.log(matrix[:, 0]) - (matrix[:, 2] == 3))
    weight, kept = random.uniform(0.3, 3, 6000), matrix.copy()
    trees = partial(HistGradientBoostingClassifier, max_iter=25)
    ours = fit_weighted(trees(), matrix[:6000], label[:6000], weight, 0)
    theirs = trees().fit(matrix[:6000], label[:6000], sample_weight=weight)
    losses = [log_loss(label[6000:], own.predict_proba(matrix[6000:])) for own in (ours, theirs)]
    assert losses[0] == pytest.approx(losses[1], abs=0.003) and (matrix == kept).all()
