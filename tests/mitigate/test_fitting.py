import numpy as np
import pandas as pd
import pytest
from measure.samples import scored
from mitigate.oracle import cost, fit, least_single_cost, share

import fairgap


@pytest.mark.parametrize("costs", [{}, {"fp_cost": 1, "fn_cost": 3}, {"fp_cost": 2, "fn_cost": 1}])
@pytest.mark.parametrize("budget", [None, 0.15])
@pytest.mark.parametrize("seed", range(6))
def test_the_single_threshold_is_the_best_of_all(seed, budget, costs):
    df = scored(seed, rows=200, digits=[1, 2, 9][seed % 3], skill=(1, 2))
    df["w"] = df.w / 3 if seed % 2 else 1
    df.loc[:20, "g"] = None
    chance = fit(df, criterion="single_threshold", budget=budget, **costs).probability(df[["s"]])
    assert cost(df, chance, **costs) == pytest.approx(least_single_cost(df, budget, **costs))
    assert share(df, chance) <= (budget or 1) + 1e-9


@pytest.mark.parametrize("budget", [None, 0.15, 0.61])
@pytest.mark.parametrize(("groups", "skill"), [(2, (1, 2)), (12, (0, 0.1)), (3, (-0.2, 0.4))])
def test_the_coarse_search_over_many_scores_misses_nothing(groups, skill, budget):
    df = scored(groups, rows=30_000, groups=groups, digits=4, skill=skill)
    assert df.s.nunique() > 2048
    by_score = df.pivot_table("w", "s", "y", "sum", fill_value=0)[::-1].cumsum()
    errors = (by_score[0] / by_score[0].max() + 1 - by_score[1] / by_score[1].max()) / 2
    best = errors[by_score.sum(axis=1) <= (budget or 1) * df.w.sum()].min()
    chance = fit(df, criterion="single_threshold", budget=budget).probability(df)
    assert cost(df, chance) == pytest.approx(best, abs=1e-12)


def test_a_thin_group_is_named_and_drags_no_one_down():
    df = scored(0, groups=2).assign(w=1)
    thin = pd.DataFrame({"g": "thin", "y": [1] * 4 + [0] * 9, "s": [0.01] * 4 + [0.99] * 9, "w": 1})
    alone, beside = (fit(rows, fp_cost=1, fn_cost=1) for rows in (df, pd.concat([df, thin])))
    assert beside.thin_groups == ["thin"]
    assert "'thin'" in " ".join(beside.notes)
    assert beside.probability(df).tolist() == pytest.approx(alone.probability(df).tolist())
    assert fit(pd.concat([df, thin]), min_class=4).thin_groups == []


def test_survey_weights_do_not_make_a_group_thick():
    df = scored(0, groups=2).assign(w=1000.5)
    df.loc[:5, ["g", "y"]] = [["thin", label] for label in (0, 1) * 3]
    assert fit(df).thin_groups == ["thin"]


@pytest.mark.parametrize(
    ("change", "keywords", "message"),
    [
        ({"y": 0}, {}, "no positive label"),
        ({"y": 1}, {}, "no negative label"),
        ({"w": 1}, {"budget": 0.001}, "less than one of the 300 people"),
        ({"s": 0.5}, {"budget": 0.2, "criterion": "single_threshold"}, "Raise the budget"),
        ({}, {"criterion": "predictive_parity"}, "no policy for 'predictive_parity'"),
    ],
)
def test_an_infeasible_request_says_why(change, keywords, message):
    with pytest.raises(fairgap.InputError, match=message):
        fit(scored(0).assign(**change), **keywords)


def test_unlabelled_rows_do_not_move_a_policy_on_errors():
    df = scored(0)
    extra = df.assign(y=np.nan, s=1 - df.s)
    both, labelled = (fit(rows).probability(df) for rows in (pd.concat([df, extra]), df))
    np.testing.assert_allclose(both, labelled, atol=1e-12)
