import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairgap.measure.intervals import difference_low, rate_limits, ratio_low, reciprocal
from fairgap.measure.pairs import greatest, least, ratio_to_best

SAMPLES = (st.integers(0, 9999), st.sampled_from([1, 2, 7, 9, 40, 400]))


def estimates(seed, groups):
    """Three rules' rates, with ties, zeros, ones and groups that have none."""
    random = np.random.default_rng(seed)
    size = random.choice([0, 2, 5, 50, 5000], (3, groups))
    events = random.binomial(size, random.random((3, 1)) ** 2)
    return rate_limits(events / np.where(size, size, np.nan), size, 0.05)


def every_pair(limit, first, second):
    pairs = limit(first.at((..., None)), second.at((slice(None), None)))
    return np.where(np.eye(pairs.shape[-1]), np.nan, pairs)


def same(found, expected):
    np.testing.assert_allclose(found, expected, 1e-12, 1e-15)


@pytest.mark.parametrize("limit", [difference_low, ratio_low])
@given(*SAMPLES)
def test_the_extremes_are_those_of_every_pair(limit, seed, groups):
    first = estimates(seed, groups)
    for second in (first, estimates(seed + 1, groups)):
        pairs = every_pair(limit, first, second)
        same(least(limit, first, second), np.fmin.reduce(pairs, (1, 2)))
        same(greatest(limit, first, second), np.fmax.reduce(pairs, (1, 2)))


@given(*SAMPLES)
def test_each_ratio_to_the_best_allows_for_every_other_group(seed, groups):
    found = estimates(seed, groups)
    pairs, (low, high) = every_pair(ratio_low, found, found), ratio_to_best(found)
    same(low, np.minimum(np.fmin.reduce(pairs, 2), 1))
    same(high, np.minimum(reciprocal(np.fmax.reduce(pairs, 1)), 1))
