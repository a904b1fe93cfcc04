import numpy as np
import pytest
from measure.samples import scored
from mitigate.oracle import cost, fit, least_single_cost
from scipy.special import logit
from sklearn.calibration import _SigmoidCalibration
from sklearn.isotonic import IsotonicRegression

from fairgap.api.inputs import read_inputs
from fairgap.mitigate.calibrators import calibrated_rule, calibrated_scores, calibrators_table
from fairgap.mitigate.fitting import Problem


def calibrate(df, calibrator, sign=1):
    """Each row's calibrated score, and its decision."""
    keywords = {"groups": "g", "label": "y", "score": "s", "threshold": 0, "count": "w"}
    keywords["direction"] = "higher" if sign > 0 else "lower"
    config, people = read_inputs(df, keywords, {"mitigate.calibrator": calibrator})
    attribute, score = people.attribute(None), people.score
    problem = Problem.of(people, attribute, score, config.mitigate)
    calibrated = calibrated_scores(calibrators_table(problem, sign), attribute, score, sign)
    return calibrated, calibrated_rule(problem).chance(attribute, score)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("digits", [1, 9])
def test_isotonic_agrees_with_scikit_learn(digits, sign):
    df = scored(digits, digits=digits)
    found, _ = calibrate(df.assign(s=df.s * sign), "isotonic", sign)
    for _, own in df.groupby("g"):
        expected = IsotonicRegression().fit(own.s, own.y, own.w).predict(own.s)
        assert found[own.index] == pytest.approx(expected)


@pytest.mark.parametrize("probabilities", [True, False])
@pytest.mark.parametrize("rows", [300, 30_000])
def test_sigmoid_agrees_with_scikit_learn(rows, probabilities):
    df = scored(2, rows=rows, digits=9)
    margin = logit(df.s).to_numpy() * 40
    found, _ = calibrate(df if probabilities else df.assign(s=margin), "sigmoid")
    for _, own in df.groupby("g"):
        x = margin[own.index]
        expected = _SigmoidCalibration().fit(x, own.y.to_numpy(), own.w.to_numpy(float)).predict(x)
        assert np.abs(found[own.index] - expected).mean() < 5e-4


@pytest.mark.parametrize("calibrator", ["isotonic", "sigmoid"])
@pytest.mark.parametrize("seed", range(5))
def test_decisions_are_the_best_single_cut_on_calibrated_scores(seed, calibrator):
    df = scored(seed, skill=(-0.5, 2))
    calibrated, decision = calibrate(df, calibrator)
    assert calibrated[decision].min() > calibrated[~decision].max()
    assert cost(df, decision) == pytest.approx(least_single_cost(df.assign(s=calibrated)))


def test_a_thin_group_has_no_calibrator_and_the_budget_holds():
    df = scored(0)
    df.loc[:1, "g"] = "thin"
    assert np.isnan(calibrate(df, "isotonic")[0]).tolist() == (df.g == "thin").tolist()
    assert 0 < fit(df, criterion="group_calibration", budget=0.2).fitted.selection_rate <= 0.2
