"""A user's criteria and metrics, against scikit-learn, fairlearn and a known truth."""

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame
from sklearn import metrics
from support import row

import fairgap
from fairgap import InputError

OWN = {"f1": "sklearn.metrics.f1_score", "mcc": "sklearn.metrics.matthews_corrcoef"}


def audited(frame, settings, **keywords):
    given = {"score": "x", "threshold": 0.5} if "decision" not in keywords else {}
    return fairgap.audit(frame, groups="g", label="y", **given, **keywords, settings=settings)


@pytest.mark.slow
def test_a_criterion_that_repeats_one_of_ours_has_all_its_figures(frame):
    settings = {"audit.criteria.again": ["tpr", "fpr"]}
    ours = audited(frame, {}, criterion="equalized_odds", features=["z", "x"], within="h")
    own = audited(frame, settings, criterion="again", features=["z", "x"], within="h", gate="again")
    for name, key in (("gaps", "criterion"), ("changes", "measure"), ("frontier", "criterion")):
        mine = own.table(name).query(f"{key} == 'again'").select_dtypes("number")
        theirs = ours.table(name).query(f"{key} == 'equalized_odds'").select_dtypes("number")
        columns = [c for c in ("value", "low", "high", "gap", "cost") if c in mine]
        assert len(theirs) and mine[columns].to_numpy()[: len(theirs)] == pytest.approx(
            theirs[columns].to_numpy()
        )
    both = own.mitigations.set_index("approach")
    assert both.again["again"] == pytest.approx(both.equalized_odds["equalized_odds"])
    assert not own.passed and "again" in own.summary()


@pytest.mark.parametrize("rates", [["npv", "ppv"], ["accuracy"], ["fnr", "tpr", "selection_rate"]])
def test_a_criterion_over_any_rates_is_their_widest_gap(frame, rates, tmp_path):
    audit = audited(frame, {"audit.criteria.mine": rates}, criterion="mine", features=["z", "x"])
    values = audit.rates.query("metric in @rates").groupby("metric").value
    assert row(audit.gaps, criterion="mine").value == pytest.approx(values.agg(np.ptp).max())
    assert ("mine" in audit.policies) == ("tpr" in rates)
    assert "Mine: every group has the same" in audit.report(tmp_path / "page.html").read_text()


def test_metrics_are_fairlearns_by_group_and_under_weights(frame):
    frame = frame.assign(w=1 + frame.z.abs())
    audit = audited(frame, {"audit.metrics": OWN}, weight="w")
    for name, function in (("f1", metrics.f1_score), ("mcc", metrics.matthews_corrcoef)):
        theirs = MetricFrame(
            metrics=function,
            y_true=frame.y,
            y_pred=frame.x >= 0.5,
            sensitive_features=frame.g,
            sample_params={"sample_weight": frame.w},
        )
        assert list(audit.rates[audit.rates.metric == name].value) == pytest.approx(
            list(theirs.by_group)
        )


def test_a_metric_that_is_a_rate_has_its_interval_and_its_change(frame):
    own = {"recall": "sklearn.metrics.recall_score", "right": "sklearn.metrics.accuracy_score"}
    audit = audited(frame, {"audit.metrics": own, "mitigate.approaches": ["equal_opportunity"]})
    limits = ["value", "low", "high"]
    recall, tpr = (audit.rates.query("metric == @m")[limits].to_numpy() for m in ("recall", "tpr"))
    assert recall == pytest.approx(tpr)
    right, accuracy = (
        audit.changes[audit.changes.measure == m][limits].to_numpy() for m in ("right", "accuracy")
    )
    assert right == pytest.approx(accuracy, abs=3e-4)


def test_an_undefined_metric_is_null_whatever_the_function_says(frame):
    own = {"precise": "sklearn.metrics.precision_score"}
    audit = audited(
        frame.assign(d=(frame.x > 0) & (frame.g == "a")), {"audit.metrics": own}, decision="d"
    )
    assert list(audit.rates.query("metric == 'precise'").value.isna()) == [False, True]


@pytest.mark.parametrize("size", [40, 400])
def test_a_metrics_interval_covers(size):
    """Each group is one sample of the same population."""
    shares, samples = np.array([0.6, 0.1, 0.1, 0.2]), 300
    counts = np.random.default_rng(size).multinomial(size, shares, samples).ravel()
    cells = {"y": [0, 0, 1, 1] * samples, "d": [0, 1, 0, 1] * samples}
    table = pd.DataFrame({"g": np.arange(samples).repeat(4), **cells, "n": counts})
    rates = audited(table, {"audit.metrics.f1": "own_code.f1"}, decision="d", count="n").rates
    own = rates[rates.metric == "f1"]
    assert 0.92 <= ((own.low <= 2 / 3) & (own.high >= 2 / 3)).mean() <= 0.99


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"audit.metrics.mine": "own_code.unweighted"}, "must use its sample_weight"),
        ({"audit.metrics.mine": "os.path.join"}, "unexpected keyword argument 'sample_weight'"),
        ({"audit.metrics.mine": metrics.roc_auc_score}, "is of scores"),
        ({"audit.metrics.mine": metrics.confusion_matrix}, "must return one number"),
        ({"audit.metrics.mine": lambda *_: 1}, "top level of a module"),
        ({"audit.metrics.gap": OWN["f1"]}, "'gap' is taken"),
        ({"audit.metrics.tpr": OWN["f1"]}, "'tpr' is taken"),
        ({"audit.criteria.cost": ["tpr"]}, "'cost' is taken"),
        ({"audit.criteria.equal_opportunity": ["fpr"]}, "is taken"),
        ({"audit.criteria.mine": ["tp"]}, "Did you mean 'tpr'"),
        ({"audit.criteria.mine": []}, "audit.criteria.mine"),
    ],
)
def test_a_faulty_measure_gets_its_cause(frame, settings, message):
    with pytest.raises(InputError, match=message):
        audited(frame, settings)
