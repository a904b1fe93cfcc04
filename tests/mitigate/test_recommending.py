import numpy as np
import pytest

from fairgap.config.composing import load_config
from fairgap.mitigate.approaches import APPROACHES
from fairgap.mitigate.recommending import recommend


def approach(name, gap=0.03, verdict="within", change=-0.1, cost=0.25, **others):
    """A row of the mitigation table: a sound fix, unless told otherwise."""
    return {
        "approach": name,
        "group_blind": APPROACHES[name].group_blind,
        "tuned_on_test": name == "thresholds_tuned_on_test",
        "degenerate": False,
        "levels_down": False,
        "cost": cost,
        "balanced_accuracy": 1 - cost,
        "balanced_accuracy_low": 0.98 - cost,
        "equal_opportunity": gap,
        "equal_opportunity_change_high": change,
        "equal_opportunity_verdict": verdict,
        **others,
    }


BASE = approach("baseline", 0.2, "exceeds", 0, 0.2)
SINGLE = approach("single_threshold", 0.2, "exceeds", 0.02, 0.2)


def chosen(*rows):
    """The recommended approach and the best group-blind one."""
    table = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    flags = recommend(table, rows[0]["equal_opportunity_verdict"], load_config())
    return tuple(next(iter(table["approach"][flag]), None) for flag in flags.values())


def test_the_cheapest_firm_fix_is_recommended_beside_the_best_blind_option():
    blind = approach("reweighted", 0.1, "exceeds", cost=0.21)
    fixes = approach("equalized_odds", cost=0.3), approach("equal_opportunity")
    assert chosen(BASE, SINGLE, blind, *fixes) == ("equal_opportunity", "reweighted")


@pytest.mark.parametrize(
    "unsound",
    [
        approach("thresholds_tuned_on_test"),
        approach("reweighted", degenerate=True),
        approach("reweighted", cost=0.55),
        approach("reweighted", cost=0.49),
        approach("reweighted", change=0.01),
    ],
    ids=["tuned on test", "degenerate", "worse than chance", "may be chance", "not narrower"],
)
def test_what_is_never_recommended(unsound):
    assert chosen(BASE, SINGLE, unsound) == (None, "single_threshold")


def test_levelling_down_loses_a_tie():
    down = approach("equal_opportunity", cost=0.22, levels_down=True)
    assert chosen(BASE, down, approach("equalized_odds")) == ("equalized_odds", None)
    assert chosen(BASE, down)[0] == "equal_opportunity"


def test_a_rule_within_the_tolerance_needs_no_fix():
    assert chosen(approach("baseline"), approach("equal_opportunity"))[0] is None


def test_beside_a_degenerate_baseline_a_fix_must_be_within():
    base = approach("baseline", 0, "degenerate", 0, 0.5, degenerate=True)
    unsure = approach("reweighted", verdict="inconclusive", change=0.1)
    assert chosen(base, unsure)[0] is None
    assert chosen(base, unsure, approach("equal_opportunity", change=0.1))[0] == "equal_opportunity"
