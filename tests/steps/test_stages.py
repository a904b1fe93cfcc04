from dataclasses import replace

import numpy as np
import pytest
from measure.samples import scored
from walking import Walk

from fairgap.api.inputs import read_inputs
from fairgap.config.composing import load_config


def with_other_test_labels(study):
    label = study.data.label.copy()
    label[study.split.rows[study.split.boundary :]] ^= 1
    return Walk(study.config, data=replace(study.data, label=label), split=study.split)


@pytest.mark.parametrize(
    ("overrides", "changed"),
    [
        (["experiment=reference"], ["thresholds_tuned_on_test"]),
        (["decision.top=0.2", "mitigate.calibrator=sigmoid"], []),
    ],
)
def test_test_labels_change_nothing_fitted_but_the_labelled_row(overrides, changed):
    config = load_config("mitigate.plain=true", *overrides)
    study = Walk(config)
    other = with_other_test_labels(study)
    np.testing.assert_equal(other.scores, study.scores)
    assert other.table("calibrators").equals(study.table("calibrators"))
    assert len(study.policies) == 13 + len(changed)
    assert [n for n, p in study.policies.items() if other.policies[n] != p] == changed


def test_test_labels_change_no_policy_for_given_scores():
    keywords = {"groups": "g", "label": "y", "score": "s", "top": 0.3, "plain": True}
    config, people = read_inputs(scored(0), keywords, None)
    study = Walk(config, data=people)
    assert len(study.policies) == 11
    assert with_other_test_labels(study).policies == study.policies
