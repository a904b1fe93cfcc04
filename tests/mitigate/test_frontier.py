import numpy as np
import pytest
from measure.samples import audit, scored
from mitigate.oracle import AMONG
from support import row


@pytest.mark.parametrize("criterion", AMONG)
def test_cost_falls_as_the_tolerance_grows_from_the_default_policy(criterion):
    found = audit(scored(0, rows=900), settings={"mitigate.approaches": [criterion]})
    frontier = found.frontier
    assert (frontier.fitted_gap <= frontier.tolerance + 1e-7).all()
    assert (np.diff(frontier.fitted_cost) <= 1e-9).all()
    assert frontier.fitted_cost.iloc[-1] < frontier.fitted_cost.iloc[0]
    assert frontier.cost.between(frontier.cost_low, frontier.cost_high).all()
    policy = row(found.mitigations, approach=criterion)
    assert row(frontier, tolerance=0)[["cost", "accuracy", "gap", "gap_high"]].tolist() == (
        pytest.approx(policy[["cost", "accuracy", criterion, f"{criterion}_high"]].tolist())
    )
