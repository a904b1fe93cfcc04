import sys

import numpy as np
import pandas as pd
import pytest
from fairlearn.postprocessing import ThresholdOptimizer
from measure.samples import repeated, scored
from mitigate.oracle import AMONG, cost, every_cut, fit, gap, group_rates, least_cost, share
from sklearn.base import BaseEstimator
from support import ROOT, public_data, run_program

import fairgap
from benchmarks import inputs
from fairgap import InputError

criteria = pytest.mark.parametrize("criterion", AMONG)


def awkward(seed):
    """Ties, weights, a thin group, unknown groups, and scores that may be worse than chance."""
    random = np.random.default_rng(seed)

    def pick(*options):
        return options[random.integers(len(options))]

    df = scored(seed, pick(90, 150), pick(2, 3, 5), pick(1, 2, 9), pick((1, 2), (-1.5, 2)))
    df["w"] = pick(1, df.w, df.w * random.lognormal(size=len(df)))
    df.loc[: pick(-1, 1), "g"] = "thin"
    df.loc[len(df) - pick(0, 10) :, "g"] = None
    costs = pick({}, {"fp_cost": 1, "fn_cost": 4}, {"fp_cost": 0.6, "fn_cost": 0.4})
    return df, pick(0, 0, 0.03, 0.2, 1), pick(None, None, 0.2, 0.5), costs


@criteria
@pytest.mark.parametrize("seed", range(25))
def test_a_policy_meets_its_constraint_at_the_least_cost(seed, criterion):
    df, tolerance, budget, costs = awkward(seed)
    try:
        policy = fit(df, criterion=criterion, tolerance=tolerance, budget=budget, **costs)
    except InputError:
        # A refusal is right only where nothing within the budget beats selecting nobody.
        nobody, covered = np.zeros(len(df)), list(fit(df).cut_offs)
        best = least_cost(df, criterion, tolerance, covered, nobody, budget, **costs)
        assert budget and cost(df, nobody, **costs) == pytest.approx(best)
        return
    chance, covered = policy.probability(df), list(policy.cut_offs)
    reached = gap(df, chance, criterion, covered)
    assert reached <= tolerance + 1e-7
    assert share(df, chance) <= (budget or 1) + 1e-7
    best = least_cost(df, criterion, tolerance, covered, chance, budget, **costs)
    assert cost(df, chance, **costs) == pytest.approx(best, abs=1e-7)
    assert (policy.fitted.cost, policy.fitted.gap) == pytest.approx((best, reached), abs=1e-7)
    others = ~df.g.isin(covered)
    assert chance[others].tolist() == (df.s[others] >= policy.rule.shared).tolist()


class Given(BaseEstimator):
    def fit(self, matrix, label):
        return self

    def predict(self, matrix):
        return np.asarray(matrix)[:, 0]

    def __sklearn_is_fitted__(self):
        return True


@pytest.mark.parametrize(
    ("criterion", "constraint"),
    [
        ("demographic_parity", "demographic_parity"),
        ("equal_opportunity", "true_positive_rate_parity"),
        ("predictive_equality", "false_positive_rate_parity"),
        ("equalized_odds", "equalized_odds"),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_never_worse_than_fairlearn(seed, criterion, constraint):
    df = scored(seed, groups=2 + seed, digits=1 + seed).assign(w=1)
    peer = ThresholdOptimizer(
        estimator=Given(), constraints=constraint, prefit=True, predict_method="predict"
    ).fit(df[["s"]], df.y, sensitive_features=df.g)
    theirs = cost(df, peer._pmf_predict(df[["s"]], sensitive_features=df.g)[:, 1], 1, 1)
    ours = cost(df, fit(df, criterion=criterion, fp_cost=1, fn_cost=1).probability(df), 1, 1)
    assert theirs - 0.005 <= ours <= theirs + 1e-9


@pytest.mark.parametrize(
    ("criterion", "optimum"),
    [
        ("single_threshold", 99.35),
        ("equal_opportunity", 92.90),
        ("equalized_odds", 80.42),
        ("demographic_parity", 70.47),
    ],
)
def test_fico_profit_shares(criterion, optimum):
    df = pd.read_csv(public_data("fico_weighted.csv")).set_axis([*"sgyw"], axis=1)
    profit = df.w * (df.y - 0.82)
    unconstrained = sum((every_cut(own.s) @ profit[own.index]).max() for _, own in df.groupby("g"))
    chance = fit(df, criterion=criterion, fp_cost=0.82, fn_cost=0.18).probability(df)
    assert 100 * chance @ profit / unconstrained == pytest.approx(optimum, abs=0.05)


@criteria
def test_counts_fit_the_policy_that_repeated_rows_fit(criterion):
    df = scored(3, rows=60)
    listed = fit(repeated(df), criterion=criterion)
    assert fit(df, criterion=criterion, count="w") == fit(df, criterion=criterion) == listed


@criteria
def test_lower_scores_are_the_mirror_image(criterion):
    df = scored(4)
    mirrored = df.assign(s=-df.s)
    lower = fit(mirrored, criterion=criterion, direction="lower").probability(mirrored)
    assert lower.tolist() == fit(df, criterion=criterion).probability(df).tolist()


@criteria
@pytest.mark.parametrize("seed", range(10))
def test_a_plain_policy_never_randomises_and_states_its_gap(seed, criterion):
    df, tolerance, budget, costs = awkward(seed)
    policy = fit(
        df, criterion=criterion, tolerance=tolerance, budget=budget, randomise=False, **costs
    )
    chance = policy.probability(df)
    assert set(chance) <= {0, 1}
    assert policy.fitted.gap == pytest.approx(gap(df, chance, criterion, list(policy.cut_offs)))
    assert share(df, chance) <= (budget or 1) + 1e-7


@pytest.mark.parametrize("criterion", [name for name in AMONG if name != "equalized_odds"])
def test_on_fine_scores_a_plain_policy_is_within_a_person_of_parity(criterion):
    df = scored(5, rows=3000, digits=12).assign(w=1)
    plain, mixed = (fit(df, criterion=criterion, randomise=r).fitted for r in (False, True))
    assert plain.gap <= 1 / df.groupby(["g", "y"]).size().min()
    assert plain.cost <= mixed.cost + 0.01


@criteria
def test_rare_positives_are_still_selected(criterion):
    random = np.random.default_rng(0)
    y = random.binomial(1, 0.03, 4000)
    df = pd.DataFrame({"g": np.arange(4000) % 2, "y": y, "s": random.normal(y), "w": 1})
    chance = fit(df, criterion=criterion).probability(df)
    assert group_rates(df, chance, "equal_opportunity", [0, 1]).min() > 0.4


def test_a_session_that_has_used_the_solver_on_several_threads_can_fit():
    program = """
import highspy, pandas, fairgap
solver = highspy.Highs()
solver.setOptionValue("threads", 3)
solver.minimize(solver.addVariable(0, 1))
loans = pandas.read_csv("examples/loans.csv")
assert fairgap.fit_policy(loans, groups="sex", label="repaid", score="score").fitted.gap < 1e-9
"""
    run_program([sys.executable, "-c", program], ROOT, status=0)


@pytest.mark.parametrize("criterion", ["equal_opportunity", "equalized_odds"])
@pytest.mark.parametrize("tolerance", [0, 0.07])
def test_narrowing_by_steps_reaches_the_optimum_of_a_fresh_start(monkeypatch, criterion, tolerance):
    table = inputs.scored(6000, 40)
    columns = {"groups": "group", "label": "label", "score": "score"}
    found = []
    for many in (30, 1000):
        monkeypatch.setattr("fairgap.mitigate.programme._MANY_GROUPS", many)
        found.append(fairgap.fit_policy(table, **columns, criterion=criterion, tolerance=tolerance))
    assert found[0].fitted.cost == pytest.approx(found[1].fitted.cost, abs=1e-9)
    assert found[0].fitted.gap <= tolerance + 1e-7
