import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, fisher_exact
from statsmodels.stats.multitest import multipletests

from fairgap.pockets.evidence import excess, fisher, score, weighted_holm
from fairgap.pockets.sample import Sample

cell = st.integers(0, 12) | st.integers(0, 3000)


@given(cell, cell, cell, cell, st.booleans())
def test_fisher_agrees_with_scipy(a, b, c, d, two_sided):
    expected = fisher_exact([[a, b], [c, d]], "two-sided" if two_sided else "greater").pvalue
    assert fisher(a, a + b, c, c + d, two_sided) == pytest.approx(expected, rel=1e-6, abs=1e-280)


@pytest.mark.parametrize("rows", [10**7, 10**9, 10**14])
def test_fisher_on_huge_counts_agrees_with_chi_square(rows):
    errors = rows // 10
    more = errors + int(rows**0.5)
    expected = chi2_contingency([[float(more), rows - more], [errors, rows - errors]]).pvalue
    assert fisher(more, rows, errors, rows, True) == pytest.approx(expected, rel=0.01)
    assert fisher(more, rows, errors, rows, False) == pytest.approx(expected / 2, rel=0.01)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_equal_weights_give_holm(p_values):
    adjusted = weighted_holm(np.array(p_values), np.ones(len(p_values)))
    step_down = np.sort(p_values) * np.arange(len(p_values), 0, -1)
    assert np.sort(adjusted) == pytest.approx(np.maximum.accumulate(step_down).clip(max=1))


def test_holm_agrees_with_statsmodels_and_favours_weight():
    p_values = np.array([0.03, 0.004, 0.02])
    assert weighted_holm(p_values, np.ones(3)) == pytest.approx(
        multipletests(p_values, method="holm")[1]
    )
    assert weighted_holm(p_values, np.array([8.0, 1, 1])) == pytest.approx([0.0375, 0.0375, 0.0375])


def test_the_score_is_just_under_pearsons_for_a_large_pocket():
    pearson = chi2_contingency([[1100, 8900], [9000, 81000]], correction=False).statistic
    found = score(*excess(np.array([10_000, 1100]), np.array([100_000, 10_100])))
    assert 0.95 * pearson < found < pearson
    assert score(*excess(np.array([100, 1]), np.array([1000, 100]))) == 0


def test_effective_size_is_kishs_unless_errors_are_heavy():
    error = np.array([True, False, True, False])
    even = Sample((), error, np.array([1.0, 1, 3, 3]), survey=True)
    assert even.overall.size[0] == pytest.approx(8**2 / 20)
    error, weight = np.arange(100) < 5, np.where(np.arange(100) < 5, 4.0, 1.0)
    rate = 20 / 115
    variance = (weight**2 * (error - rate) ** 2).sum() / 115**2
    heavy = Sample((), error, weight, survey=True).overall
    assert heavy.size[0] == pytest.approx(rate * (1 - rate) / variance)
    assert heavy.size[0] < 115**2 / (weight**2).sum()
