import numpy as np
import pytest
from measure.samples import audit, scored
from scipy.stats import binom, chi2
from sklearn.calibration import calibration_curve
from statsmodels.api import Logit
from support import row


def binning(bins, strategy):
    return {"calibration.bins": bins, "calibration.strategy": strategy}


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
@pytest.mark.parametrize("bins", [1, 5, 10])
def test_bins_agree_with_scikit_learn(bins, strategy):
    df = scored(bins, digits=12)
    found = audit(df, settings=binning(bins, strategy)).calibration.query("rows > 0")
    for group, own in df.groupby("g"):
        expected = calibration_curve(own.y, own.s, n_bins=bins, strategy=strategy)
        filled = found[found.group == group][["observed", "predicted"]].to_numpy()
        assert filled == pytest.approx(np.transpose(expected))


def test_empty_bins_are_listed_and_add_no_error():
    columns = {"g": "a", "s": [0.1, 0.1, 0.9, 0.9], "y": [0, 0, 1, 0]}
    found = audit(columns, settings=binning(4, "uniform"))
    assert found.calibration.rows.tolist() == [2, 0, 0, 2]
    assert found.calibration.observed.isna().tolist() == [False, True, True, False]
    assert row(found.score_metrics, metric="ece").value == pytest.approx(0.25)


@pytest.mark.parametrize("bins", [1, 2, 4, 8, 20])
def test_repeated_quantile_edges_lose_no_row(bins):
    columns = {"g": "a", "s": [0] * 6 + [0.5, 0.9], "y": [0] * 6 + [1, 1]}
    found = audit(columns, settings=binning(bins, "quantile")).calibration
    assert (found.rows.sum(), (found.rows * found.observed).sum()) == (8, pytest.approx(2))


@pytest.mark.parametrize("weight", [0.1, 0.7, 3.3])
def test_rounding_in_weights_moves_no_row_to_another_bin(weight):
    columns = {"g": "a", "s": np.arange(15) / 15, "y": np.arange(15) % 2, "w": weight}
    weighted, plain = audit(columns, weight="w").calibration, audit(columns).calibration
    assert weighted.rows.tolist() == pytest.approx((plain.rows * weight).tolist())


def test_scores_that_are_no_probabilities_are_not_called_miscalibrated():
    found = audit(scored(0).eval("s = s * 10"), threshold=5)
    assert found.calibration.empty and found.calibration_tests.empty
    assert set(found.score_metrics.metric) == {"auc"}


def test_with_few_events_the_p_value_is_a_corrected_exact_binomial_tail():
    columns = {"g": "a", "s": 0.1, "y": [1] * 11 + [0] * 39}
    expected = 2 * binom.sf(10, 50, 0.1) / 0.8
    assert row(audit(columns).calibration_tests).p_value == pytest.approx(expected)


def test_otherwise_it_is_the_score_test_of_a_logistic_regression():
    random = np.random.default_rng(1)
    logits = random.logistic(size=1000)
    y = random.random(1000) < 1 / (1 + np.exp(-0.8 * logits))
    model = Logit(y * 1.0, np.column_stack([np.ones(1000), logits]))
    slope, curvature = model.score(np.array([0, 1.0])), model.hessian(np.array([0, 1.0]))
    expected = chi2.sf(slope @ np.linalg.solve(-curvature, slope), 2) / 0.8
    found = audit({"g": "a", "y": y, "s": 1 / (1 + np.exp(-logits))}).calibration_tests
    assert row(found).p_value == pytest.approx(expected)


def test_the_noise_floor_is_what_perfect_scores_show():
    random = np.random.default_rng(0)
    s = random.random(400_000)
    found = audit({"g": np.arange(len(s)) % 400, "y": random.random(len(s)) < s, "s": s})
    ece = found.score_metrics.query("metric == 'ece'")
    assert ece.noise_floor.mean() == pytest.approx(ece.value.mean(), rel=0.04)


def p_values(rows, beta, true_chance, weighted=False, samples=500):
    """Each sample is a group of one audit."""
    random = np.random.default_rng(0)
    s = random.beta(*beta, rows * samples)
    columns = {"g": np.arange(len(s)) % samples, "s": s, "y": random.binomial(1, true_chance(s))}
    found = audit({**columns, "w": random.lognormal(size=len(s))}, weight="w" if weighted else None)
    return found.calibration_tests.p_value


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("rows", "beta"), [(10, (1, 1)), (200, (1, 30)), (600, (4, 4))])
def test_calibrated_scores_rarely_raise_an_alarm(rows, beta, weighted):
    assert (p_values(rows, beta, lambda s: s, weighted) < 0.05).mean() <= 0.05


def test_overconfident_scores_are_caught_though_their_mean_is_right():
    assert (p_values(500, (1, 1), lambda s: 0.25 + s / 2, samples=100) < 0.05).mean() >= 0.95
