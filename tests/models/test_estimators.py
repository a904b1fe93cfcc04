import pytest

from fairgap import InputError
from fairgap.config.composing import load_config
from fairgap.models.estimators import build_estimator, check_model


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
