from dataclasses import replace

import numpy as np
import pytest
from measure.samples import scored

from fairgap.api.inputs import read_inputs
from fairgap.config.composing import load_config
from fairgap.names import TUNED_ON_TEST
from fairgap.study.study import Study


def with_other_test_labels(study):
    label = study.people.label.copy()
    label[study.split.rows[study.split.boundary :]] ^= 1
    return Study(study.config, people=replace(study.people, label=label), split=study.split)


@pytest.mark.parametrize(
    ("overrides", "changed"),
    [
        (["experiment=reference"], [TUNED_ON_TEST]),
        (["decision.top=0.2", "mitigate.calibrator=sigmoid"], []),
    ],
)
def test_test_labels_change_nothing_fitted_but_the_labelled_row(overrides, changed):
    config = load_config("mitigate.plain=true", *overrides)
    study = Study(config)
    other = with_other_test_labels(study)
    np.testing.assert_equal(other.scores, study.scores)
    np.testing.assert_equal(other.calibrators, study.calibrators)
    assert len(study.policies) == 13 + len(changed)
    assert [n for n, p in study.policies.items() if other.policies[n] != p] == changed


def test_test_labels_change_no_policy_for_given_scores():
    keywords = {"groups": "g", "label": "y", "score": "s", "top": 0.3, "plain": True}
    config, people = read_inputs(scored(0), keywords, None)
    study = Study(config, people=people)
    assert len(study.policies) == 11
    assert with_other_test_labels(study).policies == study.policies
