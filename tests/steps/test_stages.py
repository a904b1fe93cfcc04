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


def test_a_folds_labels_change_nothing_in_the_rule_that_it_judges():
    keywords = {"groups": "g", "label": "y", "score": "s", "top": 0.3}
    config, people = read_inputs(scored(0), keywords, None)
    study = Walk(config, data=people)
    label, held = people.label.copy(), study.split.rows[study.split.fold == 2]
    label[held] = np.random.default_rng(0).permutation(label[held])
    other = Walk(config, data=replace(people, label=label), split=study.split)
    fitted = [name for name, fit in study.fits.items() if fit.folds]
    assert len(fitted) == 10
    assert all(other.fits[name].folds[2] == study.fits[name].folds[2] for name in fitted)
    assert other.fits["equalized_odds"].folds[1] != study.fits["equalized_odds"].folds[1]
