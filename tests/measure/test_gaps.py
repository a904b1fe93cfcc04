from itertools import permutations

import numpy as np
import pytest
from fairlearn import metrics as fairlearn
from measure.samples import audit, confusion, limits, scored, selections
from scipy.stats import norm
from sklearn.metrics import precision_score
from statsmodels.stats.proportion import confint_proportions_2indep
from support import ROOT, row

from fairgap.config.composing import load_config
from simulations import intervals as simulation
from simulations import power


def test_twelve_files():
    gaps = confusion(A=(2, 1, 1, 2), B=(0, 1, 3, 2)).gaps.set_index("criterion").value
    criteria = ["demographic_parity", "equal_opportunity", "equalized_odds"]
    assert gaps[criteria].round(2).tolist() == [0.33, 0.67, 0.67]


def test_hiring_is_over_the_tolerance_and_unproven():
    gaps = confusion(A=(40, 10, 10, 40), B=(15, 35, 10, 40)).gaps
    assert row(gaps, criterion="demographic_parity").value == 0
    found = row(gaps, criterion="equal_opportunity")
    assert (found.value, *limits(found)) == pytest.approx((0.2, 0, 0.412), abs=5e-4)
    assert found[["verdict", "highest", "lowest", "people"]].tolist() == [
        "inconclusive",
        "A",
        "B",
        75,
    ]


@pytest.mark.parametrize("seed", range(4))
def test_gaps_agree_with_fairlearn(seed):
    df = scored(seed, groups=2 + seed)
    df["w"] = df.w / 3 if seed % 2 else 1
    found = audit(df, threshold=0.5, weight="w" if seed % 2 else None).gaps
    peers = {
        "demographic_parity": fairlearn.demographic_parity_difference,
        "equal_opportunity": fairlearn.equal_opportunity_difference,
        "equalized_odds": fairlearn.equalized_odds_difference,
        "predictive_equality": fairlearn.false_positive_rate_difference,
        "predictive_parity": fairlearn.make_derived_metric(
            metric=precision_score, transform="difference"
        ),
    }
    d = (df.s >= 0.5).astype(int)
    expected = {
        name: peer(df.y, d, sensitive_features=df.g, sample_weight=df.w)
        for name, peer in peers.items()
    }
    assert dict(found[["criterion", "value"]].values) == pytest.approx(expected)


def two_clusters(groups):
    """The alpha that the widest pair of two half-sized clusters passes in 2.5% of normal draws."""
    draws = np.random.default_rng(0).normal(size=(400_000, groups))
    widest = draws[:, : groups // 2].max(axis=1) - draws[:, groups // 2 :].min(axis=1)
    return 2 * norm.sf(np.quantile(widest, 0.975) / np.sqrt(2))


def newcombe(groups, alpha):
    pairs = permutations(groups, 2)
    return np.max(
        [confint_proportions_2indep(*a, *b, method="newcomb", alpha=alpha) for a, b in pairs],
        axis=0,
    )


@pytest.mark.parametrize("count", [3, 4, 7, 12, 30])
def test_only_the_lower_limit_allows_for_the_pairs(count):
    random = np.random.default_rng(count)
    sizes = random.integers(100, 900, count)
    groups = list(zip(random.binomial(sizes, np.linspace(0.2, 0.7, count)), sizes, strict=True))
    low, high = limits(row(selections({f"g{n}": own for n, own in enumerate(groups)}).gaps))
    assert low == pytest.approx(newcombe(groups, two_clusters(count))[0], abs=4e-4)
    assert high == pytest.approx(newcombe(groups, 0.05)[1])


def test_no_gap_is_shown_to_be_over_0_unless_bonferroni_shows_it():
    groups = [(500, 1000), (562, 1000), (530, 1000), (530, 1000), (530, 1000)]
    assert newcombe(groups, 0.005)[0] < 0 < newcombe(groups, two_clusters(5))[0]
    assert row(selections(dict(zip("abcde", groups, strict=True))).gaps).low == 0


def test_equalized_odds_shares_the_lower_limits_alpha_between_its_two_rates():
    found = row(confusion(a=(80, 30, 20, 70), b=(50, 35, 50, 65)).gaps, criterion="equalized_odds")
    tprs = [(80, 100), (50, 100)]
    assert limits(found) == pytest.approx((newcombe(tprs, 0.025)[0], newcombe(tprs, 0.05)[1]))


def test_a_one_class_group_leaves_its_criteria_undefined():
    gaps = confusion(a=(1, 0, 1, 2), b=(0, 1, 0, 1)).gaps.set_index("criterion")
    undefined = gaps.loc[["equal_opportunity", "equalized_odds"]]
    assert undefined.verdict.tolist() == ["undefined"] * 2
    assert undefined[["value", "low", "high", "highest", "lowest"]].isna().all(axis=None)
    assert gaps.value["predictive_equality"] == 0.5


def test_a_group_without_the_rate_rules_out_within():
    large = {"a": (5000,) * 4, "b": (5000,) * 4}
    assert row(confusion(**large).gaps, criterion="equal_opportunity").verdict == "within"
    found = row(confusion(**large, c=(0, 50, 0, 50)).gaps, criterion="equal_opportunity")
    assert (found.verdict, found.smallest) == ("inconclusive", "c")
    assert np.isnan(found.rows_needed)


@pytest.mark.parametrize("cells", [(0, 0, 900, 900), (900, 900, 0, 0), (0, 300, 900, 600)])
def test_selecting_nobody_everybody_or_no_positive_is_degenerate(cells):
    gaps = confusion(a=cells, b=cells).gaps
    assert set(gaps.verdict) == {"degenerate"}
    assert set(gaps.value.dropna()) == {0}


def test_gaps_of_opposite_sign_do_not_cancel():
    found = row(confusion(a=(2, 0, 0, 2), b=(1, 1, 1, 1)).gaps, criterion="equalized_odds")
    assert found.value == 0.5


def test_parity_and_equal_opportunity_can_hold_together_at_unequal_prevalence():
    gaps = confusion(a=(40, 10, 10, 40), b=(16, 34, 4, 46)).gaps.set_index("criterion").value
    assert gaps["demographic_parity"] == gaps["equal_opportunity"] == 0
    assert gaps["predictive_equality"] == pytest.approx(0.225)
    assert gaps["predictive_parity"] == pytest.approx(0.48)


def test_low_rates_exceed_by_their_ratio():
    found = row(selections({"a": (80, 2000), "b": (10, 2000)}).gaps)
    assert found.value < 0.05
    assert (found.ratio, found.verdict) == (pytest.approx(0.125), "exceeds")


def test_equal_low_rates_are_not_within_until_the_ratio_is_proven():
    found = row(selections({"a": (10, 2000), "b": (10, 2000)}).gaps)
    assert found.high < 0.05
    assert found.verdict == "inconclusive"


def test_a_tiny_group_is_named_and_manufactures_nothing():
    found = row(selections({"a": (2500, 5000), "b": (2500, 5000), "tiny": (0, 3)}).gaps)
    assert (found.value, found.verdict, found.smallest) == (0.5, "inconclusive", "tiny")


@pytest.mark.parametrize(
    ("groups", "assumed"),
    [
        ({"a": (40, 50), "b": (15, 25)}, "equal groups"),
        ({"a": (50, 100), "b": (49, 100)}, "equal groups"),
        ({"a": (5, 100), "b": (2, 100), "c": (1, 30)}, "equal groups"),
        ({"a": (600, 1000), "b": (520, 1000)}, "the gap as seen"),
        ({"a": (530, 1000), "b": (600, 1000), "c": (290, 500)}, "the gap as seen"),
        ({"a": (70, 1000), "b": (45, 1000)}, "the gap as seen"),
    ],
)
def test_rows_needed_give_a_verdict_four_times_in_five(groups, assumed):
    found = row(selections(groups).gaps)
    selected, sizes = np.array(list(groups.values())).T
    rates = (
        selected / sizes
        if assumed == "the gap as seen"
        else [selected.sum() / sizes.sum()] * len(sizes)
    )
    planned = np.ceil(sizes * found.rows_needed / found.rows).astype(int)
    assert found.planned_for == assumed
    assert power.share(rates, planned, 4000, "within", "exceeds") == pytest.approx(0.8, abs=0.06)


def test_no_number_of_rows_settles_a_gap_at_the_tolerance():
    small, large = (
        row(selections({"a": (55 * n, 100 * n), "b": (50 * n, 100 * n)}).gaps) for n in (1, 50)
    )
    assert np.isnan([small.rows_needed_as_seen, large.rows_needed]).all()
    assert (small.rows_needed, large.reason) == (4200, "near_limit")


def test_equal_groups_are_within_on_the_rows_that_are_promised():
    for groups, size in ((5, 3500), (12, 4600)):
        assert power.share([0.5] * groups, size, 3000, "within") >= 0.8
    assert power.planned_from_a_sample(2, 2000) >= 0.8


def test_eight_equal_groups_are_not_exceeds_though_the_bootstrap_says_so():
    setting = simulation.Setting((100,) * 8, (0.5,) * 8)
    ours, bootstrap = simulation.simulate(setting, 2000, load_config().audit)[:, 1]
    assert ours <= 0.05
    assert bootstrap > 0.95


def test_the_simulation_measures_what_an_audit_reports():
    sizes = np.array([5, 60, 900])
    events = np.random.default_rng(0).binomial(sizes, [0.3, 0.1, 0.25], (12, 3))
    simulated = simulation.parity_verdicts(events, sizes, load_config().audit)
    audits = [row(selections(dict(enumerate(np.column_stack([k, sizes])))).gaps) for k in events]
    assert np.transpose(simulated.gap.at((..., 0))[1:]) == pytest.approx(
        np.array([limits(a) for a in audits])
    )
    assert simulated.verdict[:, 0].tolist() == [a.verdict for a in audits]


@pytest.mark.slow
def test_intervals_and_verdicts_meet_their_targets_in_simulation():
    figures = simulation.figures(simulation.grid([2])[::3] + simulation.grid([3, 12])[::23])
    assert [figure for figure in figures if not figure.met] == []


def test_the_worst_exact_coverage_is_the_one_that_the_readme_states():
    audit = load_config().audit
    assert simulation.worst_two_groups([10], audit)[0] == pytest.approx(0.927, abs=0.003)
    worst, _ = simulation.worst_two_groups(range(1, 13), audit)
    assert f"{worst:.1%}" in (ROOT / "README.md").read_text()
