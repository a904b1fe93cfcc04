import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import fairgap


def audited(broken=False, scale=1, **settings):
    random = np.random.default_rng(0)
    x, shop = random.normal(size=30_000), random.choice(list("abcdefgh"), 30_000)
    score = expit(3 * x)
    chance = np.where((shop == "c") & broken, 1 - score, score)
    columns = {"x": x, "shop": shop, "y": random.random(30_000) < chance, "s": score * scale}
    frame = pd.DataFrame({"g": random.choice(["A", "B"], 30_000), **columns})
    keywords = {
        "groups": "g",
        "label": "y",
        "score": "s",
        "threshold": scale / 2,
        "search": ["x", "shop"],
    }
    return fairgap.audit(frame, **keywords, settings={"mitigate.approaches": [], **settings})


@pytest.mark.parametrize("target", ["errors", "false_negatives", "false_positives"])
def test_the_boundary_of_true_probabilities_is_no_failure(target):
    audit = audited(**{"pockets.target": target})
    found = audit.pockets
    assert len(found) and found.as_predicted.all() and "Errors gather" not in audit.summary()
    assert found.predicted_error_rate.tolist() == pytest.approx(found.error_rate.tolist(), abs=0.04)


def test_a_real_failure_is_the_one_that_is_reported():
    audit = audited(broken=True)
    first = audit.pockets.iloc[0]
    assert "shop = c" in first.rule and not first.as_predicted
    assert first.predicted_error_rate < 0.2 < 0.8 < first.error_rate
    assert "by the scores" in " ".join(audit.summary().split())


def test_other_scores_predict_nothing():
    audit = audited(scale=100)
    assert audit.pockets[["predicted_error_rate", "as_predicted"]].isna().all(axis=None)
    assert "Errors gather" in audit.summary()
