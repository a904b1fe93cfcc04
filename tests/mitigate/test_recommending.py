import numpy as np
import pytest

from fairgap.mitigate.approaches import APPROACHES
from fairgap.mitigate.recommending import recommend
from simulations import conclusions


def approach(name, gap=0.03, verdict="within", cost=0.25, **others):
    """A row of the mitigation table: a sound fix, unless told otherwise."""
    own = APPROACHES[name]
    return {
        "approach": name,
        "group_blind": own.group_blind,
        "tuned_on_test": own.tuned_on_test,
        "randomised_share": 0.1 * (own.criterion is not None and not own.plain),
        "degenerate": False,
        "cost": cost,
        "balanced_accuracy": 1 - cost,
        "balanced_accuracy_low": 0.98 - cost,
        "gap": gap,
        "large_groups_verdict": verdict,
        **others,
    }


BASE = approach("baseline", 0.3, "exceeds", 0.2)
SINGLE = approach("single_threshold", 0.29, "exceeds", 0.2)


def chosen(*rows):
    """The fix and the best group-blind approach, where 5 points of gap and 2 of cost are shown."""
    table = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    wider, dearer = (
        np.subtract.outer(*[table[n]] * 2) > by for n, by in (("gap", 0.05), ("cost", 0.02))
    )
    wanted, barred = table["large_groups_verdict"][0] != "within", np.zeros(len(rows), bool)
    table["large_groups_gap"], aimed = table["gap"], table["approach"] == "blind_correction"
    flags = recommend(table, wanted, barred, aimed, wider, dearer)
    del flags["narrows"]
    return tuple(next(iter(table["approach"][flag]), None) for flag in flags.values())


def test_one_that_is_shown_to_leave_a_wider_gap_goes_first_however_cheap():
    blind = approach("reweighted", 0.15, "exceeds", cost=0.1)
    assert chosen(BASE, SINGLE, blind, approach("equal_opportunity")) == (
        "equal_opportunity",
        "reweighted",
    )


@pytest.mark.parametrize(
    ("blind", "plain", "best"),
    [
        (0.26, 0.26, "reweighted"),
        (0.3, 0.26, "equal_opportunity_plain"),
        (0.3, 0.3, "equal_opportunity"),
    ],
)
def test_unless_shown_to_cost_more_blind_comes_first_then_no_lottery(blind, plain, best):
    others = approach("reweighted", cost=blind), approach("equal_opportunity_plain", cost=plain)
    lotteries = approach("equalized_odds", cost=0.255), approach("equal_opportunity")
    assert chosen(BASE, *others, *lotteries) == (best, "reweighted")


@pytest.mark.parametrize(
    "unsound",
    [
        approach("thresholds_tuned_on_test"),
        approach("reweighted", degenerate=True),
        approach("reweighted", cost=0.55),
        approach("reweighted", cost=0.49),
        approach("reweighted", gap=0.26),
    ],
    ids=["tuned on test", "degenerate", "worse than chance", "may be chance", "not narrower"],
)
def test_what_is_never_recommended(unsound):
    assert chosen(BASE, SINGLE, unsound) == (None, "single_threshold")


def test_a_rule_within_the_tolerance_needs_no_fix():
    assert chosen(approach("baseline", 0.3), approach("equal_opportunity"))[0] is None


def test_beside_a_degenerate_baseline_a_fix_must_be_within():
    base = approach("baseline", 0, "degenerate", 0.5, degenerate=True)
    unsure = approach("reweighted", verdict="inconclusive")
    assert chosen(base, unsure)[0] is None
    assert chosen(base, unsure, approach("equal_opportunity"))[0] == "equal_opportunity"


@pytest.mark.parametrize("setting", [conclusions.SETTINGS[n] for n in (2, 3, 5)], ids=str)
@pytest.mark.slow
def test_a_fair_rule_of_many_groups_is_not_told_to_change(setting):
    covered, fixed = conclusions.fixes(setting, 20)
    assert covered >= 0.93 and fixed <= 0.05


def test_an_unfair_rule_is():
    assert conclusions.fixes(conclusions.SETTINGS[-2], 20)[1] > 0.5
