import numpy as np
import pytest
from fairlearn import metrics as fairlearn
from measure.samples import audit, limits, scored
from sklearn.metrics import accuracy_score, precision_score
from statsmodels.stats.proportion import proportion_confint
from support import row


def npv(y, d, sample_weight):
    return precision_score(y, d, sample_weight=sample_weight, pos_label=0)


PEERS = {
    "selection_rate": fairlearn.selection_rate,
    "tpr": fairlearn.true_positive_rate,
    "fpr": fairlearn.false_positive_rate,
    "fnr": fairlearn.false_negative_rate,
    "tnr": fairlearn.true_negative_rate,
    "ppv": precision_score,
    "npv": npv,
    "fdr": lambda y, d, sample_weight: 1 - precision_score(y, d, sample_weight=sample_weight),
    "for": lambda y, d, sample_weight: 1 - npv(y, d, sample_weight),
    "accuracy": accuracy_score,
    "prevalence": lambda y, d, sample_weight: np.average(y, weights=sample_weight),
}


@pytest.mark.parametrize("seed", range(4))
def test_rates_agree_with_fairlearn_and_scikit_learn(seed):
    df = scored(seed, groups=2 + seed)
    df["w"] = df.w / 3 if seed % 2 else 1
    found = audit(df, threshold=0.5, weight="w" if seed % 2 else None).rates
    assert set(found.metric) == set(PEERS)
    for record in found.itertuples():
        own = df[df.g == record.group]
        expected = PEERS[record.metric](own.y, (own.s >= 0.5).astype(int), sample_weight=own.w)
        assert record.value == pytest.approx(expected)


def test_a_rate_with_no_denominator_is_null():
    found = audit({"g": [*"aaaabb"], "y": [1, 1, 0, 0, 0, 0], "d": [1, 0, 0, 0, 1, 0]})
    assert row(found.rates, group="b", metric="tpr")[["value", "low", "high"]].isna().all()


@pytest.mark.parametrize("role", ["count", "weight"])
def test_weights_enter_rates_and_auc(role):
    columns = {"g": "a", "y": [1, 0, 0], "s": [0.8, 0.6, 0.9], "w": [3, 1, 0]}
    found = audit(columns, threshold=0.5, **{role: "w"})
    assert row(found.rates, metric="ppv").value == 0.75
    assert row(found.score_metrics, metric="auc").value == 1


def test_survey_intervals_use_the_effective_sample_size():
    random = np.random.default_rng(0)
    w, d = random.lognormal(size=400), random.integers(0, 2, 400)
    found = row(audit({"g": "a", "d": d, "w": w}, weight="w").rates)
    size = w.sum() ** 2 / (w**2).sum()
    expected = proportion_confint(np.average(d, weights=w) * size, size, method="wilson")
    assert limits(found) == pytest.approx(expected)
