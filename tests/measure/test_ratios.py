import numpy as np
import pandas as pd
import pytest
from measure.samples import audit, confusion, selections
from scipy.stats import fisher_exact
from support import public_data, row

import fairgap


def test_exactly_four_fifths_is_not_below():
    found = row(selections({"a": (4, 6), "b": (5, 6)}).ratios, group="a")
    assert (found.impact_ratio, found.below_four_fifths) == (0.8, False)


@pytest.mark.parametrize("weight", [0.1, 0.3, 0.7, 1.1, 1 / 3])
def test_rounding_in_weights_does_not_tip_the_edge(weight):
    columns = {"g": [*"aaaaaabbbbbb"], "d": [1, 1, 1, 1, 0, 0, 1, 1, 1, 1, 1, 0], "w": weight}
    assert not row(audit(columns, weight="w").ratios, group="a").below_four_fifths


def test_one_person_under_four_fifths_is_below():
    groups = {"a": (4 * 10**10 - 1, 10**11), "b": (5 * 10**10, 10**11)}
    assert row(selections(groups).ratios, group="a").below_four_fifths


def test_selecting_nobody_has_no_ratio_or_ppv():
    found = confusion(a=(0, 0, 2, 2), b=(0, 0, 1, 3))
    assert found.ratios[["impact_ratio", "low", "high", "below_four_fifths"]].isna().all(axis=None)
    assert found.rates[found.rates.metric == "ppv"].value.isna().all()


def test_a_ratio_is_proven_below_only_with_enough_people():
    few, many = (selections({"a": (3 * k, 10 * k), "b": (5 * k, 10 * k)}).ratios for k in (1, 100))
    assert few.below_four_fifths.tolist() == many.below_four_fifths.tolist() == [True, False]
    assert (few.proven_below.tolist(), many.proven_below.tolist()) == ([False] * 2, [True, False])


def test_a_small_category_leaves_the_ratios_and_stays_in_the_table():
    groups = {"a": (50, 100), "b": (40, 100), "c": (2, 2)}
    ratios = selections(groups, settings={"audit.min_share": 0.02}).ratios
    assert ratios.impact_ratio.tolist() == pytest.approx([1, 0.8, np.nan], nan_ok=True)
    assert row(ratios, group="c")[["rate", "excluded"]].tolist() == [1, True]


def test_intervals_cover_the_ratio_to_the_truly_best_group():
    sizes, rates = np.array([30, 200, 1000]), np.array([0.5, 0.45, 0.3])
    truth, covered = rates / rates.max(), []
    for events in np.random.default_rng(0).binomial(sizes, rates, (100, 3)):
        found = selections(dict(enumerate(np.column_stack([events, sizes])))).ratios
        covered.append((found.low <= truth) & (truth <= found.high))
    assert np.mean(covered, axis=0).min() >= 0.95


def test_when_selection_harms_ratios_are_of_those_not_flagged():
    df = pd.read_csv(public_data("compas_two_year.csv"))
    keywords = {"groups": "race", "score": "decile_score", "threshold": 5}
    ratios = fairgap.audit(df, **keywords, selected_is="bad").ratios
    spared = (df.decile_score < 5).groupby(df.race).mean()
    assert ratios.impact_ratio.tolist() == pytest.approx((spared / spared.max()).tolist())
    assert row(ratios, group="African-American").proven_below
    assert not row(ratios, group="Caucasian").below_four_fifths
    unstated = fairgap.audit(df, **keywords).ratios
    assert unstated.unselected_impact_ratio.tolist() == ratios.impact_ratio.tolist()


def test_new_yorks_worked_example():
    df = pd.read_csv(public_data("nyc_selection_example.csv"))
    ratios = fairgap.audit(df, groups=["sex", "race"], decision="selected", count="people").ratios
    assert row(ratios, group="Male")[["selected", "rows"]].tolist() == [667, 1390]
    assert row(ratios, group="Female")[["selected", "rows"]].tolist() == [555, 1181]
    for group, ratio, against in [
        ("Female", 0.979, "Male"),
        ("Male & Black or African American", 0.806, "Male & White"),
        ("Female & Native American or Alaska Native", 0.789, "Male & White"),
    ]:
        found = row(ratios, group=group)
        assert (round(found.impact_ratio, 3), found.against) == (ratio, against)
        assert found.below_four_fifths == (ratio < 0.8)


@pytest.mark.parametrize(("a", "b"), [((760, 2000), (1000, 2000)), ((3, 10), (9, 12))])
def test_the_p_value_is_fishers_and_the_shortfall_is_in_people(a, b):
    lower, best = selections({"a": a, "b": b}).ratios.itertuples()
    expected = fisher_exact([[k, n - k] for k, n in (a, b)]).pvalue
    assert (lower.p_value, best.p_value) == pytest.approx((expected, 1), rel=1e-6, abs=0)
    assert (lower.shortfall, best.shortfall) == pytest.approx((b[0] / b[1] * a[1] - a[0], 0))


def test_a_stratums_ratios_are_those_of_its_rows_alone():
    random = np.random.default_rng(0)
    columns = {"g": list("abc"), "site": list("xy"), "d": [0, 1, 1]}
    df = pd.DataFrame({name: random.choice(values, 600) for name, values in columns.items()})
    found = fairgap.audit(df, groups="g", decision="d", within="site").stratum_ratios
    for site, part in df.groupby("site"):
        alone = fairgap.audit(part, groups="g", decision="d").ratios
        own = found.loc[found.stratum == site, alone.columns].reset_index(drop=True)
        pd.testing.assert_frame_equal(own, alone)
