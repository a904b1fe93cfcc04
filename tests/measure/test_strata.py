import numpy as np
import pandas as pd
import pytest
from measure.samples import audit, limits
from statsmodels.stats.contingency_tables import StratifiedTable
from support import public_data, row

import fairgap
from fairgap.measure.strata import adjusted_differences


def test_berkeleys_gap_reverses_within_departments():
    df = pd.read_csv(public_data("ucb_admissions_counts.csv"))
    found = fairgap.audit(
        df, groups="Gender", decision="Admit", selected="Admitted", count="Freq", within="Dept"
    )
    assert found.counts[["selected", "rows"]].values.tolist() == [[557, 1835], [1198, 2691]]
    assert found.strata[found.strata.kind == "stratum"].highest.tolist().count("Female") == 4
    pooled = row(found.strata, kind="pooled")
    assert (pooled.overall_highest, pooled.highest, pooled.reverses) == ("Male", "Female", True)
    assert pooled.overall == pytest.approx(1198 / 2691 - 557 / 1835)

    cells = df.pivot(index=["Gender", "Admit"], columns="Dept", values="Freq").to_numpy()
    (a, b), (c, d) = cells.reshape(2, 2, 6).astype(float)
    women, men = a + b, c + d
    weight = (women * men / (women + men)).sum()
    value = ((a * men - c * women) / (women + men)).sum() / weight
    variance = (a * b * men**3 + c * d * women**3) / (women * men * (women + men) ** 2)
    half = 1.96 * np.sqrt(variance.sum()) / weight
    assert pooled.value == pytest.approx(value) == -pooled.adjusted
    assert (-pooled.adjusted_high, -pooled.adjusted_low) == pytest.approx(
        (value - half, value + half), abs=5e-4
    )
    assert (StratifiedTable(cells.reshape(2, 2, 6)).oddsratio_pooled > 1) == (value > 0)


def test_a_gap_that_holds_in_every_stratum_is_not_reversed():
    columns = {"g": [*"aabb"] * 2, "d": [1, 0] * 4, "unit": [*"xxxxyyyy"]}
    found = audit({**columns, "w": [60, 40, 40, 60, 30, 70, 10, 90]}, count="w", within="unit")
    assert found.strata.value.tolist() == pytest.approx([0.2] * 3)
    assert row(found.strata, kind="pooled").reverses is False


def test_groups_that_share_no_stratum_have_no_adjusted_gap():
    found = audit({"g": [*"aabb"], "d": [1, 0, 1, 1], "unit": [*"xxyy"]}, within="unit").strata
    assert found[["value", "low", "high", "highest", "reverses"]].isna().all(axis=None)
    assert row(found, kind="pooled").overall == 0.5


def test_one_group_has_no_overall_gap():
    found = audit({"g": "a", "d": [1, 0, 1, 1], "unit": [*"xxyy"]}, within="unit").strata
    assert found[["value", "overall", "overall_highest"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("strata", "sizes", "rates"),
    [
        (6, (200, 50), (0.3, 0.2)),
        (3, (10, 10), (0.5, 0.5)),
        (5, (20, 400), (0.02, 0.1)),
        (200, (1, 1), (0.5, 0.5)),
    ],
)
def test_the_adjusted_interval_holds_in_large_and_sparse_strata(strata, sizes, rates):
    size = np.tile(np.array(sizes, float), (strata, 1))
    draws = np.random.default_rng(0).binomial(sizes, rates, (3000, strata, 2)) / size
    low, high = np.array([limits(adjusted_differences(d, size, 0.05).at((0, 1))) for d in draws]).T
    assert np.mean((low <= rates[0] - rates[1]) & (rates[0] - rates[1] <= high)) >= 0.935
