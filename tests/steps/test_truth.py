import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm, qmc
from walking import Walk

from fairgap.config.composing import load_config
from fairgap.data.people import Attribute, People
from fairgap.measure.rates import rates


def sobol_rates(study, power):
    """`[approach, metric, group]` from scrambled Sobol points and the stated parameters."""
    data, found = study.config.data, []
    first, second = qmc.Sobol(2, seed=0).random_base2(power).T
    for code, (name, group) in enumerate(data.groups.items()):
        income = norm.ppf(first, data.income.mean + group.income_shift, data.income.sd)
        tenure = (
            data.tenure.low + second * (data.tenure.high - data.tenure.low) + group.tenure_shift
        )
        pocket = data.pocket.strength * (name == data.pocket.group) * (tenure > data.pocket.edge)
        risk = expit(group.intercept + group.income * income + group.tenure * tenure + pocket)
        attribute = Attribute("group", tuple(data.groups), np.full(len(risk), code))
        people = People((attribute,), risk * 0, columns={"income": income, "tenure": tenure})
        scores = {source: model.score(people) for source, model in study.models.items()}
        chances = [
            study.decisions.chance(approach, people, scores[approach.scores])
            for approach in study.decisions.approaches
        ]
        among = np.array([risk * 0 + 1, risk, 1 - risk])
        found.append(np.array(chances, float) @ among.T / among.sum(axis=1))
    return np.stack(found, axis=-1)


POLICIES = "mitigate.approaches=[group_calibration,single_threshold,equalized_odds]"


@pytest.mark.parametrize(
    ("overrides", "power"),
    [
        (["experiment=reference", "mitigate.plain=true"], 18),
        (["data=shifted", "model.group_as_feature=true", "data.groups.A.share=0.2"], 18),
        (["model=boosting", "model.params.max_iter=30", POLICIES], 18),
        (["model=neighbours", POLICIES], 17),
    ],
    ids=["reference", "shifted", "boosting", "neighbours"],
)
def test_true_rates_agree_with_an_independent_integral(overrides, power):
    study = Walk(load_config(*overrides))
    found = rates(study.truths["group"].shares.known, ["selection_rate", "tpr", "fpr"]).value
    expected = sobol_rates(study, power)
    assert found == pytest.approx(expected, abs=0.002)
    assert np.ptp(found, axis=-1) == pytest.approx(np.ptp(expected, axis=-1), abs=0.002)
    shares = study.truths["group"].shares.known.cells[0].sum(axis=(1, 2))
    assert shares == pytest.approx(study.config.data.shares)
