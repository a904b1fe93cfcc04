"""What a sound analysis says about the reference study's data."""

import numpy as np
import pytest
from scipy.stats import binomtest
from support import row
from walking import Walk

from fairgap.config.composing import load_config


def tables(*overrides):
    return Walk(load_config(*overrides)).table


@pytest.fixture(scope="module")
def reference():
    return tables("experiment=reference")


def test_zero_gaps_that_catch_no_defaulter_are_degenerate(reference):
    table = reference("mitigations")
    assert table[table.degenerate].approach.tolist() == ["baseline", "thresholds_tuned_on_test"]
    assert table[table.tuned_on_test].approach.tolist() == ["thresholds_tuned_on_test"]
    assert set(table[table.degenerate].equal_opportunity_verdict) == {"degenerate"}
    assert "thresholds_tuned_on_test" not in set(tables()("mitigations").approach)


def test_a_rate_of_zero_has_an_interval_and_one_with_no_denominator_is_null(reference):
    rates = reference("rates").query("approach == 'baseline' and group == 'A'")
    assert row(rates, metric="tpr").high == pytest.approx(1 - 0.025**0.1)
    assert np.isnan(row(rates, metric="ppv").value)


def test_the_tpr_gap_at_a_low_threshold_is_noise():
    found = tables("decision.threshold=0.03")
    gap = row(found("gaps"), approach="baseline", criterion="equal_opportunity")
    assert (round(gap.value, 3), gap.verdict) == (0.273, "inconclusive")
    assert gap.truth == pytest.approx(0.024, abs=0.002)
    tpr = found("rates").query("approach == 'baseline' and metric == 'tpr'")
    assert tpr.truth.tolist() == pytest.approx([0.778, 0.802], abs=0.002)
    b_less_a = row(found("contrasts"), approach="baseline", metric="tpr")
    assert (-b_less_a.high, -b_less_a.low) == pytest.approx((-0.554, 0.027), abs=5e-4)


def test_population_values(reference):
    rates = reference("rates").query("approach == 'reweighted'").groupby("metric").truth.agg(list)
    assert rates["prevalence"] == pytest.approx([0.0097, 0.0533], abs=1e-4)
    assert rates["tpr"] == pytest.approx([0.654, 0.461], abs=0.002)
    assert rates["selection_rate"] == pytest.approx([0.426, 0.426], abs=0.002)


def test_blind_rules_have_no_true_parity_gap_unless_the_features_shift(reference):
    def true_gaps(table):
        return table[table.group_blind & ~table.degenerate].demographic_parity_truth

    assert true_gaps(reference("mitigations")).tolist() == pytest.approx([0] * 3, abs=1e-12)
    assert true_gaps(tables("data=shifted")("mitigations")).min() > load_config().audit.tolerance


def test_the_baseline_is_miscalibrated_in_both_groups(reference):
    found = reference("calibration_tests").query("approach == 'baseline'")
    assert found.miscalibrated.tolist() == [True, True]
    assert found.predicted.round(3).tolist() == [0.036, 0.036]
    assert found.observed.round(3).tolist() == [0.013, 0.059]
    plain = [binomtest(round(g.observed * g.rows), g.rows, g.predicted) for g in found.itertuples()]
    assert [round(test.pvalue, 4) for test in plain] == [0.0003, 0.0015]


def test_lost_accuracy_comes_from_moving_the_base_rate():
    study = Walk(load_config())
    assert study.test_score("reweighted").mean() == pytest.approx(0.5, abs=0.03)
    kept = study.test_score("kamiran_calders")
    assert kept.mean() == pytest.approx(0.036, abs=0.002)
    assert kept.max() < 0.5
    assert len(study.decisions.compared) == 13
    for name in set(study.decisions.compared) - {"baseline"}:
        assert 0 < study.decisions.compared[name].mean() < 1


def test_thresholds_tuned_on_test_rows_understate_their_gap():
    config = load_config(
        "experiment=reference",
        "data.prevalence=0.2",
        "data.n=600",
        "decision.threshold=0.2",
        "mitigate.approaches=[]",
    )
    read, true = [], []
    for seed in range(12):
        gaps = Walk(config.model_copy(update={"seed": seed})).table("gaps")
        gap = row(gaps, approach="thresholds_tuned_on_test", criterion="equal_opportunity")
        read.append(gap.value)
        true.append(gap.truth)
    assert np.mean(true) > 1.5 * np.mean(read)
