import numpy as np
import pandas as pd
import pytest
from support import row

import fairgap

CONSTRAINED = "exponentiated_gradient"


def audit(criterion, **keywords):
    random = np.random.default_rng(0)
    g, skill = random.integers(0, 2, 10_000), random.normal(size=10_000)
    df = pd.DataFrame({"g": g, "skill": skill, "proxy": random.normal(3 * g), "w": 1.5 + g})
    df["y"] = random.logistic(2 * skill + 3 * g - 1.5) > 0
    return fairgap.audit(
        df,
        groups="g",
        label="y",
        features=["skill", "proxy"],
        criterion=criterion,
        settings={"mitigate.approaches": [CONSTRAINED]},
        **keywords,
    )


@pytest.mark.parametrize(
    ("criterion", "weight"), [("demographic_parity", None), ("equal_opportunity", "w")]
)
def test_a_group_blind_model_closes_most_of_the_gap(criterion, weight):
    table = audit(criterion, weight=weight).mitigations
    before, after = row(table, approach="baseline"), row(table, approach=CONSTRAINED)
    assert before[f"{criterion}_verdict"] == "exceeds"
    assert after[f"{criterion}_low"] < 0.02
    assert after[criterion] < before[criterion] / 2
    assert after.balanced_accuracy > 0.68
    assert (after.uses_group, after.group_blind) == ("training", True)


def test_predictive_parity_cannot_be_constrained():
    with pytest.raises(fairgap.InputError, match="cannot constrain predictive_parity"):
        audit("predictive_parity").table("mitigations")
