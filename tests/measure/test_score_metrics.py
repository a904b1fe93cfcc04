import numpy as np
import pytest
from measure.samples import audit, scored
from scipy.special import ndtr
from sklearn.metrics import brier_score_loss, roc_auc_score
from support import row

SAMPLES = 600


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("digits", [1, 12])
def test_auc_and_brier_agree_with_scikit_learn(digits, weighted):
    df = scored(digits, digits=digits)
    df["w"] = df.w / 3 if weighted else 1
    higher, lower = (
        audit(df, direction=direction, weight="w" if weighted else None).score_metrics
        for direction in ("higher", "lower")
    )
    for group, own in df.groupby("g"):
        auc, brier = (
            f(own.y, own.s, sample_weight=own.w) for f in (roc_auc_score, brier_score_loss)
        )
        assert row(higher, group=group, metric="auc").value == pytest.approx(auc)
        assert row(higher, group=group, metric="brier").value == pytest.approx(brier)
        assert row(lower, group=group).value == pytest.approx(1 - auc)


def test_one_class_has_a_brier_score_and_no_auc():
    found = audit({"g": "a", "y": [1, 1], "s": [0.9, 0.6]}).score_metrics
    assert row(found, metric="brier").value == pytest.approx(0.085)
    assert row(found, metric="auc")[["value", "low", "high"]].isna().all()


def coverage(y, s, **truths):
    """Each sample is a group of one audit."""
    found = audit({"g": np.arange(len(y)) % SAMPLES, "y": y, "s": s}).score_metrics
    found = found[found.metric.isin(truths)]
    truth = found.metric.map(truths)
    return ((found.low <= truth) & (truth <= found.high)).groupby(found.metric).mean()


@pytest.mark.parametrize(
    ("positives", "negatives", "shift"), [(5, 5, 1), (10, 300, 1), (30, 30, 2.5), (200, 200, 0.5)]
)
def test_auc_intervals_cover(positives, negatives, shift):
    y = np.repeat([1, 0], [positives * SAMPLES, negatives * SAMPLES])
    s = np.random.default_rng(0).normal(y * shift)
    assert coverage(y, s, auc=ndtr(shift / np.sqrt(2))).auc >= 0.93


@pytest.mark.parametrize("factor", [1, 0.6])
@pytest.mark.parametrize(("rows", "a", "b"), [(15, 1, 1), (100, 1, 30), (500, 2, 5)])
def test_brier_and_ece_intervals_cover(rows, a, b, factor):
    random = np.random.default_rng(0)
    s = random.beta(a, b, rows * SAMPLES)
    mean, square = a / (a + b), a * (a + 1) / ((a + b) * (a + b + 1))
    truths = {"brier": square * (1 - 2 * factor) + factor * mean, "ece": (1 - factor) * mean}
    assert coverage(random.binomial(1, s * factor), s, **truths).min() >= 0.93
