import numpy as np
import pytest
from scipy.special import expit

from fairgap.config.composing import load_config
from fairgap.data.synthetic import generate, population

THIRD_GROUP = [f"data.groups.C.{key}" for key in ("intercept=-1", "income=0", "tenure=0")]


def spec(*overrides):
    return load_config(*overrides).data


def test_the_sample_follows_the_published_recipe():
    random = np.random.RandomState(42)
    b = random.binomial(1, 0.5, 5000)
    income, tenure = random.normal(2500, 600, 5000), random.uniform(0, 20, 5000)
    logit = np.where(
        b,
        -1.4 - 0.0006 * income - 0.04 * tenure + 1.2 * (tenure > 15),
        -2.2 - 0.0008 * income - 0.06 * tenure,
    )
    found = generate(spec(), 42)
    np.testing.assert_equal(found.columns, {"income": income, "tenure": tenure})
    assert found.grouping[0].codes.tolist() == b.tolist()
    assert found.label.tolist() == random.binomial(1, expit(logit)).tolist()


@pytest.mark.parametrize("others", [[], ["data=shifted", *THIRD_GROUP, "data.groups.C.share=0.1"]])
@pytest.mark.parametrize("prevalence", [0.002, 0.1, 0.9])
def test_the_prevalence_asked_for_is_reached(prevalence, others):
    data = spec(f"data.prevalence={prevalence}", "data.n=200000", *others)
    error = np.sqrt(prevalence * (1 - prevalence) / data.n)
    assert generate(data, 0).label.mean() == pytest.approx(prevalence, abs=3.5 * error)
    assert population(data, 20_000).mass[1].sum() == pytest.approx(prevalence, rel=1e-3)


def test_prevalence_shifts_every_groups_log_odds_alike():
    usual, raised = (population(spec(*o), 1000).mass for o in ([], ["data.prevalence=0.3"]))
    assert np.ptp(np.log(raised[1] / raised[0]) - np.log(usual[1] / usual[0])) < 1e-9


def test_three_groups_get_their_shares():
    data = spec(*THIRD_GROUP, "data.groups.A.share=0.6", "data.groups.C.share=0.1", "data.n=200000")
    drawn = np.bincount(generate(data, 0).grouping[0].codes) / data.n
    assert drawn == pytest.approx([0.6, 0.3, 0.1], abs=0.004)
    assert population(data, 1000).mass.sum(axis=(0, 2)) == pytest.approx([0.6, 0.3, 0.1])


def test_shifts_move_one_groups_features():
    usual, shifted = generate(spec(), 0), generate(spec("data=shifted"), 0)
    in_b = usual.grouping[0].codes
    assert shifted.columns["income"] - usual.columns["income"] == pytest.approx(-400 * in_b)
    assert shifted.columns["tenure"] - usual.columns["tenure"] == pytest.approx(2 * in_b)


def test_the_pocket_has_its_stated_group_edge_and_strength():
    planted = ("data.pocket.group=A", "data.pocket.edge=4", "data.pocket.strength=2")
    with_it, without = (population(spec(*o), 1000) for o in (planted, ["data.pocket.strength=0"]))
    odds = [(found.mass[1] / found.mass[0]).ravel() for found in (with_it, without)]
    inside = (without.people.grouping[0].codes == 0) & (without.people.columns["tenure"] > 4)
    assert np.log(odds[0] / odds[1]) == pytest.approx(2 * inside)
