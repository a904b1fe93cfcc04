"""Whether a peer's answer agrees with fairgap's. Each check raises AssertionError if not."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal, assert_array_less

from benchmarks.peers.work import REPLICATES, Arrays

# In standard deviations of the rate: the width of a 95% interval, and the standard error of a 2.5%
# quantile times the root of the number of replicates.
_WIDTH, _QUANTILE_ERROR = 3.92, 2.67


def same_rates(ours: Arrays, theirs: Arrays, replicates: int) -> None:
    """Equal estimates, and limits within four standard errors of resampling."""
    assert_allclose(ours["value"], theirs["value"], 1e-9, equal_nan=False, err_msg="rates")
    deviation = (theirs["high"] - theirs["low"]) / _WIDTH
    error = deviation * _QUANTILE_ERROR * np.sqrt(1 / REPLICATES + 1 / replicates)
    for limit in ("low", "high"):
        assert_allclose((ours[limit] - theirs[limit]) / error, 0, atol=4, err_msg=limit)


def same_policy(ours: Arrays, theirs: Arrays) -> None:
    """Both equalise the odds at about the same point, and fairgap's errs no more often."""
    for answer in (ours, theirs):
        assert_allclose(np.ptp(answer["points"], axis=0), 0, atol=1e-5, err_msg="gaps")
    # The peer keeps 1,000 points of each ROC curve, so its optimum is slightly worse.
    assert_allclose(ours["points"], theirs["points"], atol=0.02, err_msg="FPR and TPR")
    assert_allclose(ours["error"], theirs["error"], atol=5e-4, equal_nan=False, err_msg="error")
    assert_array_less(ours["error"], theirs["error"] + 1e-6, err_msg="error")


def identical(ours: Arrays, theirs: Arrays) -> None:
    for name in {*ours, *theirs}:
        assert_array_equal(ours[name], theirs[name], err_msg=name)
