import numpy as np
import pytest

from fairgap.measure.intervals import difference_low, rate_limits
from fairgap.measure.pairs import over_pairs


@pytest.mark.parametrize("groups", [2, 7, 400])
def test_blocks_give_the_extremes_of_the_whole_matrix(groups):
    random = np.random.default_rng(groups)
    found = rate_limits(random.random(groups), random.uniform(5, 500, groups), 0.05)
    matrix = np.ma.array(difference_low(found.at((..., None)), found), mask=np.eye(groups))
    least, greatest = over_pairs(found, difference_low)
    assert least.tolist() == matrix.min(axis=1).tolist()
    assert greatest.tolist() == matrix.max(axis=0).tolist()
