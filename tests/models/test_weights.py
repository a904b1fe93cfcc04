import numpy as np
import pytest

from fairgap.models.weights import kamiran_calders, resample, reweighted

CODES = np.repeat([0, 1, 2], 4)
LABEL = np.array([1, 1, 1, 0, 1, 1, 0, 0, 1, 0, 0, 0])


def test_kamiran_calders_on_three_groups():
    weight = kamiran_calders(CODES, LABEL)
    assert weight[LABEL == 1] == pytest.approx([2 / 3] * 3 + [1] * 2 + [2])
    assert np.average(LABEL, weights=weight) == pytest.approx(LABEL.mean())


def test_reweighting_makes_every_cell_that_occurs_weigh_the_same():
    codes, label = np.append(CODES, [3, 3]), np.append(LABEL, [0, 0])
    assert np.bincount(codes * 2 + label, reweighted(codes, label)) == pytest.approx([2] * 7)


@pytest.mark.parametrize("balancer", [reweighted, kamiran_calders])
def test_counts_balance_as_repeated_rows_do(balancer):
    count = np.arange(1, 13)
    listed = balancer(CODES.repeat(count), LABEL.repeat(count))
    assert balancer(CODES, LABEL, count).repeat(count) == pytest.approx(listed)


def test_resampling_draws_each_row_within_one_of_its_weight():
    random = np.random.default_rng(0)
    weight, label = random.lognormal(size=500), random.binomial(1, 0.02, 500)
    weight /= weight.mean()
    drawn = np.bincount(resample(label, weight, random), minlength=500)
    assert np.abs(drawn - weight).max() < 1
    assert abs((drawn - weight) @ label) < 1
