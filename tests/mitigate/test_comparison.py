import numpy as np
import pandas as pd
import pytest
from measure.samples import audit, scored
from mitigate.oracle import AMONG, cost, gap
from support import public_data, row
from walking import Walk

import fairgap
from fairgap.api.inputs import read_inputs
from fairgap.data.split import Split


def compared(first, second, settings=None, **keywords):
    """The mitigation table and the policies, with two folds given."""
    keywords = {"groups": "g", "label": "y", "score": "s", "threshold": 0.5, **keywords}
    config, people = read_inputs(
        pd.concat([first, second]), keywords, {"split.folds": 2, **(settings or {})}
    )
    split = Split(np.arange(len(people)), np.repeat([0, 1], [len(first), len(second)]), len(first))
    study = Walk(config, data=people, split=split)
    return study.table("mitigations"), study.policies


def out_of_fold(first, second, name, **keywords):
    """Each row's chance under the policy that an audit of the other fold alone saves."""
    keywords = {"groups": "g", "label": "y", "score": "s", "threshold": 0.5, **keywords}
    return pd.concat(
        fairgap.audit(other, **keywords).policies[name].probability(own)
        for own, other in ((first, second), (second, first))
    )


def fifty_of(scores):
    return pd.concat([pd.DataFrame({"g": [*"aabb"], "y": [1, 0, 1, 0], "s": scores})] * 50)


def test_parity_that_does_not_carry_over_shows_as_held_out():
    folds = fifty_of([0.8, 0.4, 0.5, 0.2]), fifty_of([0.9, 0.85, 0.15, 0.1])
    table, policies = compared(*folds, fp_cost=1)
    assert policies["demographic_parity"].fitted.gap == 0
    chance, df = out_of_fold(*folds, "demographic_parity", fp_cost=1), pd.concat(folds).assign(w=1)
    assert chance[200:].groupby(folds[1].g.to_numpy()).mean().tolist() == [1, 0]
    found = row(table, approach="demographic_parity")
    assert found.demographic_parity == pytest.approx(
        abs(np.diff(chance.groupby(df.g.to_numpy()).mean())[0])
    )
    assert found.demographic_parity_verdict != "within"


@pytest.mark.parametrize("costs", [{}, {"fp_cost": 1, "fn_cost": 2}])
def test_every_row_is_judged_by_the_policy_of_the_other_fold(costs):
    df = scored(0, rows=900).eval("w = w / 3")
    folds, test = (df[:600], df[600:]), df
    table, policies = compared(*folds, weight="w", plain=True, **costs)
    assert set(table.approach) == set(policies) and len(table) == 11
    for found in table.itertuples():
        chance = out_of_fold(*folds, found.approach, weight="w", **costs)
        assert found.cost == pytest.approx(cost(test, chance, **costs))
        assert found.accuracy == pytest.approx(1 - cost(test, chance, 1, 1))
        assert found.balanced_accuracy == pytest.approx(1 - cost(test, chance))
        assert found.cost_change == pytest.approx(found.cost - row(table, approach="given").cost)
        single = row(table, approach="single_threshold")
        assert found.price == pytest.approx(found.cost - single.cost)
        assert found.group_blind == (found.approach in ("given", "single_threshold"))
        for criterion in AMONG:
            assert getattr(found, criterion) == pytest.approx(gap(test, chance, criterion, "abc"))


def test_changes_have_the_interval_of_paired_differences():
    df = scored(1, rows=6000)
    folds = df[:3000], df[3000:]
    table, _ = compared(*folds)
    name = "equal_opportunity_plain"
    right = {n: (out_of_fold(*folds, n) == df.y).astype(int) for n in ("given", name)}
    change, found = right[name] - right["given"], row(table, approach=name)
    expected = change.mean() + np.array([-1.96, 1.96]) * change.sem()
    ends = found[["accuracy_change_low", "accuracy_change_high"]].tolist()
    assert ends == pytest.approx(expected, abs=0.2 * change.sem())
    assert row(table, approach="given").filter(like="_change").eq(0).all()


@pytest.mark.parametrize(("selected_is", "flag"), [("good", True), ("bad", False), (None, None)])
def test_levelling_down_depends_on_whether_selection_helps(selected_is, flag):
    def group(name, positives):
        y = np.arange(100) < positives
        return pd.DataFrame({"g": name, "y": y, "s": np.where(y, 0.9, 0.1)})

    # False positives are dear, so parity comes from selecting fewer of a.
    df = pd.concat([group("a", 60), group("b", 20)])
    table, _ = compared(df, df, fp_cost=5, fn_cost=1, selected_is=selected_is)
    found = row(table, approach="demographic_parity")
    assert (found.tpr_a, found.tpr_b) == pytest.approx((1 / 3, 1))
    assert found.levels_down == flag


def test_decisions_or_unlabelled_scores_have_no_mitigations():
    df = scored(0)
    assert audit(df.assign(d=df.s > 0.5)).mitigations.empty
    assert audit(df.drop(columns="y")).mitigations.empty


def test_compas_by_race_and_sex_completes():
    df = pd.read_csv(public_data("compas_two_year.csv"))
    found = fairgap.audit(
        df, groups=["race", "sex"], label="two_year_recid", score="decile_score", threshold=5
    )
    assert set(found.mitigations.approach) > set(AMONG)
    assert found.mitigations.accuracy.between(0.55, 0.7).all()
    assert not found.mitigations.degenerate.any()
    for criterion in AMONG:
        assert found.policies[criterion].fitted.gap < 1e-7
        assert "Asian & Female" in found.policies[criterion].thin_groups
