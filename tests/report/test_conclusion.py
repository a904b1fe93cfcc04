from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fairgap
from fairgap.criteria import CRITERIA
from fairgap.mitigate.approaches import APPROACHES
from fairgap.report.conclusion import conclude
from fairgap.report.content import Content


def approach(name, gap=0.03, verdict="within", change=(-0.2, -0.1), cost=0.25, **others):
    """A row of the mitigation table: a sound fix, unless told otherwise."""
    price = cost - 0.2
    figures = {
        "cost": (cost, cost - 0.02, cost + 0.02),
        "cost_change": (price, price - 0.01, price + 0.01),
        "price": (price, price - 0.01, price + 0.01),
        "equal_opportunity": (gap, 0.0, gap + 0.01),
        "equal_opportunity_change": (sum(change) / 2, *change),
    }
    return {
        "approach": name,
        "attribute": "group",
        "uses_group": APPROACHES[name].uses_group,
        "group_blind": APPROACHES[name].group_blind,
        "tuned_on_test": name == "thresholds_tuned_on_test",
        "degenerate": False,
        "levels_down": False,
        "accuracy": 0.8,
        "selection_rate": 0.3,
        "balanced_accuracy": 1 - cost,
        "balanced_accuracy_low": 1 - others.get("cost_high", figures["cost"][2]),
        **{f"{criterion}_verdict": "inconclusive" for criterion in CRITERIA},
        "equal_opportunity_verdict": verdict,
        **{
            column + suffix: value
            for column, values in figures.items()
            for suffix, value in zip(("", "_low", "_high"), values, strict=True)
        },
        **others,
    }


BASE = approach("baseline", 0.2, "exceeds", (0, 0), 0.2)
SINGLE = approach("single_threshold", 0.2, "exceeds", (-0.02, 0.02), 0.2)


@pytest.fixture
def concluded(reference):
    def of(*rows):
        return conclude(
            replace(
                reference,
                tables={
                    "mitigations": pd.DataFrame(rows),
                    "gaps": pd.DataFrame(),
                    "counts": pd.DataFrame(),
                },
            )
        )

    return of


def test_the_cheapest_proven_fix_is_recommended_beside_the_best_blind_option(concluded):
    found = concluded(
        BASE,
        SINGLE,
        approach("reweighted", 0.1, "exceeds", cost=0.21),
        approach("equalized_odds", cost=0.3),
        approach("equal_opportunity", cost=0.25),
    )
    assert (found.recommended, found.group_blind) == ("equal_opportunity", "reweighted")
    assert "uses the group at decision time" in found.answer
    assert "+0.050 (+0.040 to +0.060) from the best single threshold" in found.answer


@pytest.mark.parametrize(
    "unsound",
    [
        approach("thresholds_tuned_on_test"),
        approach("reweighted", degenerate=True),
        approach("reweighted", cost=0.55),
        approach("reweighted", cost=0.49),
        approach("reweighted", change=(-0.3, 0.01)),
    ],
    ids=["tuned on test", "degenerate", "worse than chance", "may be chance", "not narrower"],
)
def test_what_is_never_recommended(concluded, unsound):
    found = concluded(BASE, SINGLE, unsound)
    assert found.recommended is None
    assert found.answer.startswith("No approach is recommended")
    assert found.group_blind == "single_threshold"
    assert "it is no fix: it is not shown to narrow the gap" in found.reasons[0]


def test_levelling_down_loses_a_tie_and_is_flagged(concluded):
    down = approach("equal_opportunity", cost=0.22, levels_down=True)
    found = concluded(BASE, down, approach("equalized_odds"))
    assert found.recommended == "equalized_odds"
    assert found.cautions[0].startswith("Levels down: equal opportunity policy.")
    assert "It levels down." in concluded(BASE, down).answer


def test_a_fix_owns_up_to_the_criteria_that_it_breaks(concluded):
    found = concluded(BASE, approach("equal_opportunity", predictive_parity_verdict="exceeds"))
    assert "exceeds the tolerance on predictive parity" in found.answer
    assert "No group-blind option is usable here." in found.reasons


def test_a_rule_within_the_tolerance_needs_no_fix(concluded):
    found = concluded(approach("baseline"), approach("equal_opportunity"))
    assert found.recommended is None
    assert found.answer.startswith("No mitigation is needed")


def test_against_a_degenerate_baseline_only_a_proven_gap_counts(concluded):
    base = approach("baseline", 0, "degenerate", (0, 0), 0.5, degenerate=True, selection_rate=0)
    unproven = approach("reweighted", verdict="inconclusive", change=(0, 0.1))
    assert concluded(base, unproven).recommended is None
    proven = approach("equal_opportunity", change=(0, 0.1))
    assert concluded(base, unproven, proven).recommended == "equal_opportunity"


def test_approaches_that_the_data_cannot_tell_apart_are_named(concluded):
    found = concluded(BASE, SINGLE, approach("reweighted", cost=0.205), approach("equalized_odds"))
    text = " ".join(found.reasons)
    assert "cannot tell reweighted model apart from the single threshold in balanced error" in text
    assert "cannot tell single threshold apart from the baseline in the gap" in text


def test_the_reference_study_supports_no_recommendation(reference):
    found = conclude(reference)
    assert found.recommended is None
    assert found.reasons[0].startswith("The baseline selects nobody")
    assert any(caution.startswith("Tuned on test") for caution in found.cautions)


def test_where_tiny_groups_hide_every_change_the_large_groups_are_reported():
    random = np.random.default_rng(0)
    group = np.repeat(["a", "b", "never", "always"], [3000, 3000, 8, 8])
    label = np.arange(len(group)) % 2
    score = label + random.normal(size=len(group)) - 0.6 * (group == "b")
    score[group == "never"], score[group == "always"] = -9, 9
    rows = pd.DataFrame({"g": group, "y": label, "s": score})
    audit = fairgap.audit(rows, groups="g", label="y", score="s", threshold=0.2)
    table = audit.mitigations.set_index("approach")
    assert table.large_groups["given"] == 2
    assert table.large_groups_gap["given"] == pytest.approx(
        table.tpr_a["given"] - table.tpr_b["given"]
    )
    tables = {name: audit.table(name) for name in ("mitigations", "counts", "gaps")}
    conclusion = conclude(Content(audit.config, tables, {}))
    assert conclusion.recommended is None
    assert "Among the 2 of 4 groups" in conclusion.answer
