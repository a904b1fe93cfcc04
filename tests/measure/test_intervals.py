import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import binom
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from fairgap.measure.intervals import difference, rate_limits, ratio, wilson

counts = st.integers(1, 300).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


def estimate(count, method=rate_limits, alpha=0.05):
    events, size = (np.atleast_1d(part).astype(float) for part in count)
    return method(events / size, size, alpha)


def ends(found):
    return found.low.item(), found.high.item()


@pytest.mark.parametrize(
    ("count", "published"),
    [
        ((81, 263), (0.2553, 0.3662)),
        ((15, 148), (0.0624, 0.1605)),
        ((0, 20), (0, 0.1611)),
        ((1, 29), (0.0061, 0.1718)),
    ],
)
def test_newcombes_published_rates(count, published):
    assert ends(estimate(count, wilson)) == pytest.approx(published, abs=1e-4)


@pytest.mark.parametrize(
    ("first", "second", "published"),
    [
        ((56, 70), (48, 80), (0.0524, 0.3339)),
        ((9, 10), (3, 10), (0.1705, 0.8090)),
        ((5, 56), (0, 29), (-0.0381, 0.1926)),
        ((0, 10), (0, 20), (-0.1611, 0.2775)),
    ],
)
def test_newcombes_published_differences(first, second, published):
    found = difference(estimate(first, wilson), estimate(second, wilson))
    assert ends(found) == pytest.approx(published, abs=1e-4)


@given(counts, st.sampled_from([0.001, 0.05, 0.2]))
def test_rate_limits_agree_with_statsmodels(count, alpha):
    method = "beta" if min(count[0], count[1] - count[0]) < 5 else "wilson"
    expected = proportion_confint(*count, alpha, method)
    assert ends(estimate(count, alpha=alpha)) == pytest.approx(expected)


@given(counts, counts)
def test_differences_agree_with_statsmodels(first, second):
    found = difference(estimate(first, wilson), estimate(second, wilson))
    expected = confint_proportions_2indep(*first, *second, method="newcomb")
    assert ends(found) == pytest.approx(expected, abs=1e-9)


@given(counts, counts.filter(lambda count: count[0] > 0))
def test_ratio_limits_are_where_the_scaled_difference_reaches_zero(first, second):
    (p, p_low, p_high), (q, q_low, q_high) = np.array([estimate(first), estimate(second)])[..., 0]
    low = brentq(lambda r: p - r * q - np.hypot(p - p_low, r * (q_high - q)), 0, 1e9, xtol=1e-15)
    high = brentq(lambda r: p - r * q + np.hypot(p_high - p, r * (q - q_low)), 0, 1e9)
    assert ends(ratio(estimate(first), estimate(second))) == pytest.approx((low, high))


@pytest.mark.parametrize(("tpr", "by_wilson"), [(0.1, 93), (0.05, 91)])
def test_limits_hold_on_ten_positives_where_percentiles_do_not(tpr, by_wilson):
    events = np.arange(11)

    def coverage(low, high):
        return 100 * binom.pmf(events, 10, tpr) @ ((low <= tpr) & (tpr <= high))

    percentiles = (np.nan_to_num(binom.ppf(q, 10, events / 10)) / 10 for q in (0.025, 0.975))
    # A sample with no event has the percentile interval [0, 0].
    assert coverage(*percentiles) <= 100 * binom.sf(0, 10, tpr) < 66
    assert round(coverage(*estimate((events, [10] * 11), wilson)[1:])) == by_wilson
    assert coverage(*estimate((events, [10] * 11))[1:]) >= 95


def test_equal_rates_on_few_positives_rarely_raise_an_alarm():
    first, second = (part.ravel() for part in np.mgrid[:11, :45])
    found = difference(*(estimate((k, [n] * len(k))) for k, n in ((first, 10), (second, 44))))
    chance = binom.pmf(first, 10, 0.9) * binom.pmf(second, 44, 0.9)
    assert chance @ ((found.low > 0) | (found.high < 0)) <= 0.04
