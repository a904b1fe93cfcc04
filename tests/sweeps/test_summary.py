from math import nan, sqrt

import numpy as np
import pandas as pd
import pytest
from support import row
from sweeps.handmade import RULE, TABLE, gap, summarised


def figure(summary, measure, **keys):
    return tuple(row(summary, measure=measure, **keys)[["value", "mc_error", "cells"]])


def about(*values):
    return pytest.approx(values, nan_ok=True)


def test_a_gaps_mean_spread_truth_and_bias_leave_nulls_out():
    pairs = [(0.1, 0.1), (0.2, 0.1), (0.6, nan), (nan, 0.4)]
    gaps = [gap(seed, value=value, truth=truth) for seed, (value, truth) in enumerate(pairs)]
    summary = summarised(4, gaps=gaps)["summary"]
    assert figure(summary, "gap_mean") == about(0.3, sqrt(0.07 / 3), 3)
    assert figure(summary, "gap_spread")[::2] == about(sqrt(0.07), 3)
    assert figure(summary, "gap_truth") == about(0.2, 0.1, 3)
    assert figure(summary, "gap_bias") == about(0.05, 0.05, 2)


def test_a_figure_with_no_cells_is_null_and_one_cell_has_no_error():
    summary = summarised(1, gaps=[gap(0, value=nan, low=nan, high=nan, truth=0.2)])["summary"]
    assert figure(summary, "gap_mean") == about(nan, nan, 0)
    assert figure(summary, "coverage") == about(nan, nan, 0)
    assert figure(summary, "gap_truth") == about(0.2, nan, 1)


def test_the_error_of_a_spread_matches_its_variation_over_skewed_samples():
    values = np.random.default_rng(0).exponential(0.05, (100, 200))
    gaps = [
        gap(seed, value=value, attribute=str(sample))
        for (sample, seed), value in np.ndenumerate(values)
    ]
    spreads = summarised(200, gaps=gaps)["summary"].query("measure == 'gap_spread'")
    assert spreads["mc_error"].mean() == pytest.approx(spreads["value"].std(), rel=0.2)


def test_coverage_counts_the_ends_and_takes_the_bootstrap_of_the_same_criterion():
    gaps = [gap(seed, truth=truth) for seed, truth in enumerate([0.0, 0.3, 0.31, 0.15, nan])]
    limits = {
        "equal_opportunity_bootstrap_low": 0.1,
        "equal_opportunity_bootstrap_high": 0.2,
        "equalized_odds_bootstrap_low": 0.0,
        "equalized_odds_bootstrap_high": 1.0,
    }
    mitigations = [{"seed": seed, **RULE, **limits} for seed in (3, 1, 0, 2, 4)]
    summary = summarised(5, gaps=gaps, mitigations=mitigations)["summary"]
    assert figure(summary, "coverage") == about(0.75, sqrt(0.75 * 0.25 / 4), 4)
    assert figure(summary, "bootstrap_coverage")[::2] == about(0.25, 4)
    assert figure(summary, "width")[::2] == about(0.3, 5)


def test_when_a_verdict_is_wrong():
    cases = [  # verdict, true gap, true ratio, wrong
        ("within", 0.05, nan, 0),
        ("within", 0.06, nan, 1),
        ("within", 0.01, 0.79, 1),
        ("within", 0.01, 0.8, 0),
        ("exceeds", 0.05, 0.9, 1),
        ("exceeds", 0.06, 0.9, 0),
        ("exceeds", 0.01, 0.79, 0),
        ("inconclusive", 0.5, nan, 0),
        ("exceeds", nan, nan, nan),
    ]
    gaps = [
        gap(seed, verdict, truth=truth, ratio_truth=ratio, attribute=attribute)
        for seed, (verdict, truth, ratio, _) in enumerate(cases)
        for attribute in ("together", f"alone {seed}")
    ]
    summary = summarised(len(cases), gaps=gaps)["summary"]
    alone = summary.query("measure == 'wrong' and attribute != 'together'")
    assert tuple(alone["value"]) == about(*(case[-1] for case in cases))
    for measure, share, cells in [
        ("verdict_exceeds", 4 / 9, 9),
        ("decided", 8 / 9, 9),
        ("wrong", 3 / 8, 8),
        ("wrong_within", 2 / 8, 8),
        ("wrong_exceeds", 1 / 8, 8),
        ("wrong_when_decided", 3 / 7, 7),
    ]:
        assert figure(summary, measure, attribute="together")[::2] == about(share, cells), measure


def test_within_is_wrong_where_the_truth_is_degenerate():
    gaps = [gap(0, "within", verdict_truth="degenerate"), gap(1, "within")]
    assert figure(summarised(2, gaps=gaps)["summary"], "wrong")[0] == 0.5


def test_thin_cells_are_counted_when_a_whole_setting_is_thin():
    settings = [{"data.n": 10}, {"data.n": 900}]
    gaps = [gap(1, "degenerate", **settings[1]), gap(2, "within", **settings[1])]
    summary = summarised(3, settings, thin=[(0, 0), (0, 1), (0, 2), (1, 0)], gaps=gaps)["summary"]
    assert figure(summary, "cells", **settings[0]) == (3, 0, 3)
    assert figure(summary, "thin", **settings[0]) == (1, 0, 3)
    assert figure(summary, "pocket_found", **settings[0]) == about(nan, nan, 0)
    assert figure(summary, "thin", **settings[1])[::2] == about(1 / 3, 3)
    assert figure(summary, "degenerate", **settings[1])[::2] == about(1 / 2, 2)
    assert figure(summary, "settled", **settings[1])[::2] == about(1 / 3, 3)


def test_a_wholly_thin_sweep_says_so():
    tables = summarised(2, thin=[(0, 0), (0, 1)])
    assert figure(tables["summary"], "thin") == (1, 0, 2)
    assert list(tables["planning"]["status"]) == ["thin"]


def test_keys_of_any_kind_identify_a_row():
    settings = [
        {"data.prevalence": prevalence, "mitigate.plain": plain, "model": "logistic"}
        for prevalence in (None, 0.1)
        for plain in (True, False)
    ]
    gaps = [gap(0, value=place / 10, **setting) for place, setting in enumerate(settings)]
    tables = summarised(1, settings, gaps=gaps)
    summary, subject = tables["summary"], [*settings[0], "approach", "attribute", "criterion"]
    assert list(summary) == [*subject, "measure", "value", "mc_error", "cells"]
    assert not summary.duplicated([*subject, "measure"]).any()
    means = summary.query("measure == 'gap_mean'")
    assert list(means["value"]) == [0, 0.1, 0.2, 0.3]
    assert list(means["data.prevalence"].isna()) == [True, True, False, False]
    assert len(tables["planning"]) == 4


def test_rates_are_scored_over_groups_and_in_the_smallest_with_a_rate():
    def rate(seed, group, people, low, high):
        labels = {"seed": seed, **RULE, "group": group, "metric": "tpr"}
        return labels | {"low": low, "high": high, "truth": 0.5, "denominator": people}

    rates = [rate(0, "A", 3, 0.6, 1), rate(0, "B", 50, 0.4, 0.6)]
    rates += [rate(1, "A", 0, nan, nan), rate(1, "B", 50, 0.4, 0.6)]
    bootstrap = [{**each, "low": 1.0, "high": 1.0} for each in rates[:2]]
    summary = summarised(2, rates=rates, bootstrap=bootstrap)["summary"]
    assert figure(summary, "tpr_coverage")[::2] == (0.75, 2)
    assert figure(summary, "tpr_coverage_smallest_group")[::2] == (0.5, 2)
    assert figure(summary, "tpr_bootstrap_coverage")[::2] == (0, 1)


def test_a_mitigations_true_cost_stands_beside_the_measured_one():
    costs = {"baseline": (0.5, 0.5), "single_threshold": (0.3, 0.35), "equalized_odds": (0.3, 0.4)}
    mitigations = [
        {"seed": 0, "approach": name, "attribute": "group", "cost": cost, "cost_truth": truth}
        for name, (cost, truth) in costs.items()
    ]
    summary = summarised(1, mitigations=mitigations)["summary"]
    found = summary.query("approach == 'equalized_odds'").set_index("measure")["value"]
    names = [
        "cost_mean",
        "cost_truth",
        "cost_bias",
        "cost_change_truth",
        "price_mean",
        "price_truth",
    ]
    assert tuple(found[names]) == about(0.3, 0.4, -0.1, -0.1, 0, 0.05)


def test_the_planted_pocket_needs_its_group_and_its_settings_edge():
    def pocket(seed, groups, low=None, high=None):
        tenure = {"column": "tenure", "low": low, "high": high, "values": None}
        group = {"column": "group", "low": None, "high": None, "values": groups}
        return {"seed": seed, "conditions": [group, tenure] if groups else [tenure]}

    found = [pocket(0, ["B"], 14.0), pocket(0, ["B"], 15.5), pocket(1, ["A"], 15.0)]
    found += [pocket(2, None, 15.0), pocket(3, ["B"], high=15.0), pocket(4, ["B"], 10.2)]
    found += [pocket(5, ["B"], 10.9)]
    settings = [{"data.pocket.edge": 15.0}, {"data.pocket.edge": 10.0}]
    pockets = [setting | each for setting in settings for each in found]
    summary = summarised(8, settings, pockets=pockets)["summary"].set_index("measure")
    assert list(summary.loc["pocket_found", "value"]) == [6 / 8, 6 / 8]
    assert list(summary.loc["planted_pocket_found", "value"]) == [1 / 8, 2 / 8]


def test_a_users_table_has_spreads_and_verdicts_but_no_truth():
    gaps = pd.DataFrame([gap(0, "exceeds", value=0.2), gap(1, value=0.1)]).drop(columns="truth")
    summary = summarised(2, base=TABLE, gaps=gaps)["summary"]
    assert figure(summary, "gap_spread")[0] == pytest.approx(sqrt(0.005))
    assert figure(summary, "verdict_exceeds")[0] == 0.5
    assert not summary["measure"].str.contains("truth|truly|bias|coverage|wrong|planted").any()
