"""The paper's table, from cells written by hand and from splits of tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import row
from sweeps.handmade import summarised

from fairgap.sweeps.tables import COMPARISON
from fairgap.sweeps.withholding import shown_table

TRAINED = ("data=table", "data.groups=[g]", "data.label=y", "data.features=[x]")
VALUES = np.array([0.80, 0.82, 0.81, 0.84, 0.79])


def cell(seed, approach="baseline", accuracy=0.8, gap=0.1, reach=0.01, **more):
    figures = {"accuracy": accuracy, "cost": 1 - accuracy, "large_groups_gap": gap}
    figures |= {f"{name}_change": 0.0 for name in figures}
    sides = {"": 0, "_low": -reach, "_high": reach}
    limits = {name + side: v + by for name, v in figures.items() for side, by in sides.items()}
    named = {"seed": seed, "approach": approach, "attribute": "g"}
    return named | limits | {"degenerate": False, "group_blind": True} | more


@pytest.mark.parametrize(
    ("base", "factor", "added"),
    [((), 1 / 5, 0), (TRAINED, 1 / 5 + 3 / 7, 0), ((*TRAINED, "split.column=p"), 1 / 5, 0.01)],
    ids=["fresh samples", "splits of one table", "a published split"],
)
def test_the_interval_follows_what_the_seeds_share(base, factor, added):
    cells = [cell(seed, accuracy=value) for seed, value in enumerate(VALUES)]
    sizes = [{"seed": 0, "part": part, "rows": 9} for part in ("all", "test")]
    found = summarised(5, base=base, mitigations=cells, composition=sizes)["comparison"].iloc[0]
    reach = np.hypot(stats.t(4).ppf(0.975) * np.sqrt(factor) * stats.tstd(VALUES), added)
    assert (found.accuracy_low, found.accuracy_high) == pytest.approx(
        VALUES.mean() + np.array([-reach, reach])
    )


def test_over_splits_of_one_table_it_covers_where_students_interval_does_not():
    """Each setting is a new table, on which a rule is right 80% of the time."""
    random, tables, seeds = np.random.default_rng(0), 150, 15
    right = random.random((tables, 1000)) < 0.8
    seen = np.array([[random.permutation(own)[:300].mean() for _ in range(seeds)] for own in right])
    settings = [{"data.path": f"{at}.csv"} for at in range(tables)]
    cells = [settings[at] | cell(seed, accuracy=v) for (at, seed), v in np.ndenumerate(seen)]
    found = summarised(seeds, settings, base=TRAINED, mitigations=cells)["comparison"]
    assert ((found.accuracy_low <= 0.8) & (found.accuracy_high >= 0.8)).mean() > 0.92
    assert (stats.ttest_1samp(seen, 0.8, axis=1).pvalue > 0.05).mean() < 0.7


def benchmark(accuracy, costs=("mitigate.fp_cost=1",), **more):
    """The second model is the best on its training rows, and 82% right at a gap of 5 points."""
    settings, cells, points = [{"model": "logistic"}, {"model": "boosting"}], [], []
    for (at, setting), seed in ((s, seed) for s in enumerate(settings) for seed in range(5)):
        luck = VALUES[seed] - 0.8  # of the split, which pairing removes
        cells += [setting | cell(seed, name) for name in ("baseline", "equal_opportunity")]
        cells.append(
            setting
            | cell(seed, "reweighted", accuracy - 0.1 * at + luck + seed / 1e4, 0.05, **more)
        )
        for tolerance, own in ((0.0, 0.78), (0.1, 0.82)):
            cost = 1 - own - 0.02 * at
            point = {
                "tolerance": tolerance,
                "gap": tolerance,
                "cost": cost - luck,
                "fitted_cost": cost,
            }
            points.append(
                setting
                | point
                | {"seed": seed, "criterion": "equal_opportunity", "degenerate": False}
            )
    return summarised(5, settings, base=(*TRAINED, *costs), mitigations=cells, frontier=points)


@pytest.mark.parametrize(("accuracy", "beats"), [(0.83, True), (0.8199, False), (0.81, False)])
def test_a_method_is_set_against_the_best_models_frontier_at_its_own_gap(accuracy, beats):
    table = benchmark(accuracy)["comparison"]
    own = row(table, model="logistic", approach="reweighted")
    assert own.lead == pytest.approx(accuracy + 0.0002 - 0.82)
    assert own.beats_frontier is beats
    assert set(table.model[table.best_model]) == {"boosting"}


def test_no_lead_is_claimed_without_costs_or_for_a_degenerate_rule():
    assert benchmark(0.9, costs=())["comparison"].lead.isna().all()
    own = row(
        benchmark(0.9, degenerate=True)["comparison"], model="logistic", approach="reweighted"
    )
    assert np.isnan([own.gap, own.lead]).all() and own.beats_frontier is not True


def test_a_small_group_hides_the_gaps_of_its_own_data_set_alone():
    settings = [{"data.path": name} for name in "abc"]
    cells = [
        own | cell(0, thin_groups=thin)
        for own, thin in zip(settings, [None, None, "few"], strict=True)
    ]
    table = summarised(1, settings, base=TRAINED, mitigations=cells)["comparison"]
    listed = {"seed": 0, "data.path": ["a", "c"], "attribute": "g", "group": "few", "stratum": None}
    shown = shown_table(COMPARISON, table, pd.DataFrame(listed), 5)
    assert list(shown.gap.isna()) == [True, False, False] and shown.accuracy.notna().all()


def test_a_frontiers_lucky_point_is_not_held_against_a_method():
    """The method is the tightest policy itself. In one seed a looser one shows a smaller gap."""
    cells, points = [], []
    for seed, loose in enumerate([0.01, 0.09, 0.08, 0.07]):
        cells += [cell(seed, name, 0.7, 0.02) for name in ("reweighted", "equal_opportunity")]
        for tolerance, gap, cost in ((0.0, 0.02, 0.3), (0.05, loose, 0.2)):
            figures = {"tolerance": tolerance, "gap": gap, "cost": cost, "fitted_cost": cost}
            points.append({"seed": seed, "criterion": "equal_opportunity", **figures})
    base = (*TRAINED, "mitigate.fp_cost=1")
    table = summarised(4, base=base, mitigations=cells, frontier=points)["comparison"]
    assert list(table.lead) == pytest.approx([0, 0])
