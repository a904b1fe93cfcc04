"""Inputs on which a verdict could pass by construction."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from measure.samples import audit, confusion, selections

import fairgap
from fairgap.config.composing import load_config
from fairgap.criteria import CRITERIA, RATES
from fairgap.measure.blanks import extreme_rates
from fairgap.measure.counts import Tally
from fairgap.measure.rates import rates
from fairgap.measure.verdicts import true_verdicts
from simulations import conclusions

WITH_LABELS = list(CRITERIA)[1:]


def judged(found, criterion):
    gap = found.gaps[found.gaps.criterion == criterion].iloc[0]
    return gap.verdict, None if pd.isna(gap.reason) else gap.reason


def told(found):
    return " ".join(found.summary().split())


def counted(columns, *rows, **keywords):
    return audit(pd.DataFrame(rows, columns=[*columns, "w"]), count="w", **keywords)


def test_outcomes_only_for_the_approved():
    cells = {"A": (720, 80, 200), "B": (270, 30, 700)}
    rows = [
        (g, *c, n)
        for g, own in cells.items()
        for c, n in zip([(1, 1), (0, 1), (None, 0)], own, strict=True)
    ]
    found = counted("gyd", *rows, gate="equal_opportunity")
    assert judged(found, "equal_opportunity") == ("undefined", "one_sided_labels")
    assert not found.passed and "only one side of the decision has labels" in told(found)
    values = found.rates.pivot(index="group", columns="metric", values="value")
    assert set(values.dropna(axis=1)) == {"selection_rate", "ppv", "fdr"}
    assert judged(found, "predictive_parity") == ("within", None)


def test_no_fix_is_fitted_on_the_approved_alone():
    random = np.random.default_rng(0)
    s = random.random(4000)
    y = np.where(s >= 0.5, random.random(4000) < s, np.nan)
    found = audit({"g": np.arange(4000) % 2, "s": s, "y": y})
    assert found.mitigations.empty and list(found.policies) == ["given"]


def blank_scores(a, b, **keywords):
    cells = {"A": (24_000, 16_000, a), "B": (12_000, 8000, b)}
    rows = [
        (g, s, n) for g, own in cells.items() for s, n in zip((700, 500, None), own, strict=True)
    ]
    return counted("gs", *rows, threshold=600, **keywords)


def test_no_score_in_one_group():
    found = blank_scores(1000, 21_000, gate="demographic_parity")
    assert judged(found, "demographic_parity") == ("inconclusive", "uneven_blanks")
    assert not found.passed and found.blanks.left_out.tolist() == [1000, 21_000]
    assert '2.4% of "A" and 51.2% of "B" have no score' in told(found)
    assert "22,000 people in 2 rows with no score" in told(found)


@pytest.mark.parametrize("blanks", [(20_000, 10_000), (0, 400)], ids=["even", "too few to matter"])
def test_blanks_that_cannot_hide_a_gap_withhold_nothing(blanks):
    assert judged(blank_scores(*blanks), "demographic_parity") == ("within", None)


@pytest.mark.parametrize(("blank", "verdict"), [((1, 1), "within"), ((0, 2), "inconclusive")])
def test_blank_labels_that_follow_the_decision(blank, verdict):
    cells = [(1, 1, 8000), (0, 1, 2000), (1, 0, 2000), (0, 0, 8000)]
    cells += [(None, d, 2000 * n) for d, n in zip((1, 0), blank, strict=True)]
    found = counted("gyd", *((g, *cell) for g in "ab" for cell in cells))
    assert judged(found, "equal_opportunity")[0] == verdict
    assert judged(found, "demographic_parity")[0] == "within"


def test_rows_that_a_model_cannot_be_judged_on_withhold_every_approach():
    random = np.random.default_rng(0)
    x, g = random.normal(size=60_000), np.arange(60_000) % 2
    y = (x + random.normal(size=60_000) > 0) * 1.0
    keywords = {"groups": "g", "label": "y", "features": "x"}
    df = pd.DataFrame({"g": g, "x": x, "y": y})
    assert judged(fairgap.audit(df, **keywords), "equal_opportunity")[0] == "within"
    found = fairgap.audit(df.assign(y=df.y.mask((g == 1) & (df.index < 20_000))), **keywords)
    assert "within" not in {*found.gaps.verdict, *found.mitigations.equal_opportunity_verdict}


@given(
    st.lists(st.integers(1, 9), min_size=4, max_size=4),
    st.lists(st.sampled_from([(2, 0), (2, 1), (0, 2), (1, 2), (2, 2)]), min_size=1, max_size=3),
)
def test_the_extreme_rates_are_those_of_every_way_to_fill_the_blanks(cells, kinds):
    known, blanks = np.zeros((1, 3, 2)), np.zeros((1, 3, 3))
    known[0, :2] = np.reshape(cells, (2, 2))
    seen, values = known.copy(), []
    for label, decision in kinds:
        blanks[0, label, decision] += 1
        if decision < 2:
            seen[0, label, decision] += 1
    ways = [list(product(*([0, 1] if part == 2 else [part] for part in kind))) for kind in kinds]
    for filling in product(*ways):
        filled = known.copy()
        np.add.at(filled[0], tuple(zip(*filling, strict=True)), 1)
        values.append(rates(Tally(filled), RATES).value)
    lowest, highest = extreme_rates(rates(Tally(seen), RATES), tuple(RATES), blanks)
    assert lowest.value == pytest.approx(np.min(values, axis=0))
    assert highest.value == pytest.approx(np.max(values, axis=0))


def test_one_person_in_two_thousand():
    found = confusion(a=(1, 0, 499, 500), b=(0, 0, 500, 500))
    assert {judged(found, name) for name in CRITERIA} == {("degenerate", "nearly_nobody")}
    assert "selects nearly nobody" in told(found)
    assert (
        judged(selections({"a": (1, 1000), "b": (0, 1000)}), "demographic_parity")[0]
        == "degenerate"
    )


def test_a_nearly_constant_rule_can_still_exceed():
    found = confusion(a=(30, 0, 970, 1000), b=(3, 0, 997, 1000))
    assert judged(found, "equal_opportunity") == ("exceeds", "rare_ratio")
    assert found.gaps.degenerate.all()


def test_a_threshold_on_the_wrong_scale():
    random = np.random.default_rng(0)
    s = random.uniform(0, 100, 5000)
    s = np.where(np.arange(5000) % 250 < 1, 0.2, np.maximum(s, 1))
    found = audit({"g": random.integers(2, size=5000), "s": s, "y": random.random(5000) < s / 100})
    assert {judged(found, name) for name in CRITERIA} == {("degenerate", "nearly_everybody")}
    assert "--threshold is on the scores' scale" in told(found)


@pytest.mark.parametrize(("selected", "verdict"), [(4000, "within"), (8, "degenerate")])
def test_a_rare_selection_is_within_only_if_the_groups_are_shown_to_be_alike(selected, verdict):
    found = selections({"a": (selected, 10**6), "b": (selected, 10**6)})
    assert judged(found, "demographic_parity")[0] == verdict


def test_a_feature_that_copies_the_label():
    y = np.arange(4000) // 2 % 2
    found = fairgap.audit(
        pd.DataFrame({"g": np.arange(4000) % 2, "y": y, "x": y}),
        groups="g",
        label="y",
        features="x",
    )
    assert {judged(found, name) for name in WITH_LABELS} == {("degenerate", "no_errors")}
    assert "leaked: look for a feature that copies it" in told(found)
    assert found.assessment.recommended is None


@pytest.mark.parametrize(("each", "reason"), [(24, "too_few_rows"), (25, "no_errors")])
def test_no_error_is_suspect_from_a_hundred_people(each, reason):
    assert (
        judged(confusion(a=(each, 0, 0, each), b=(each, 0, 0, each)), "equal_opportunity")[1]
        == reason
    )


def test_a_score_that_is_upside_down():
    y = np.arange(40_000) // 2 % 2
    s = np.random.default_rng(0).normal(size=len(y)) - 2.7 * y
    found = audit({"g": np.arange(len(y)) % 2, "y": y, "s": s}, threshold=-1.35)
    assert {judged(found, name) for name in WITH_LABELS} == {("degenerate", "worse_than_chance")}
    assert "check --direction" in told(found)


@pytest.mark.parametrize("flipped", [False, True])
@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ((100, 500), ("exceeds", "rare_ratio")),
        ((20, 45), ("inconclusive", "rare_difference")),
        ((2, 6), ("within", None)),
        ((300, 500), ("within", None)),
    ],
)
def test_rare_errors_are_judged_by_their_ratio(errors, expected, flipped):
    cells = {g: (700, n, 300, 10_000 - n) for g, n in zip("ab", errors, strict=True)}
    if flipped:
        cells = {g: (tn, fn, fp, tp) for g, (tp, fp, fn, tn) in cells.items()}
    criterion = "equal_opportunity" if flipped else "predictive_equality"
    assert judged(confusion(**cells), criterion) == expected


def test_the_finding_quotes_the_rare_ratio_and_its_setting():
    rows = [
        (g, *c)
        for g, n in (("a", 100), ("b", 500))
        for c in ((1, 1, 700), (1, 0, 300), (0, 1, n), (0, 0, 10_000 - n))
    ]
    text = told(counted("gyd", *rows, criterion="predictive_equality"))
    assert "is 5.0 (4.0 to 6.2) times the other" in text and "2 that `audit.rare_ratio`" in text
    lenient = counted("gyd", *rows, settings={"audit.rare_ratio": 6})
    assert judged(lenient, "predictive_equality") == ("within", None)


@given(st.integers(1, 1999), st.integers(1, 1999), st.integers(1, 10))
def test_two_codings_of_one_decision_get_one_verdict(a, b, times):
    denied = {"a": (a * times, 2000 * times), "b": (b * times, 2000 * times)}
    approved = {group: (n - k, n) for group, (k, n) in denied.items()}
    one, other = selections(denied, selected_is="bad"), selections(approved, selected_is="good")
    assert one.gaps.verdict[0] == other.gaps.verdict[0]
    assert one.gaps.ratio[0] == pytest.approx(other.gaps.ratio[0])


def test_two_against_three_in_a_hundred_denied():
    found = selections({"a": (400, 20_000), "b": (600, 20_000)}, selected_is="bad")
    assert judged(found, "demographic_parity") == ("within", None)


@pytest.mark.parametrize(
    ("tprs", "verdict"),
    [
        ((0.5, 0.54), "within"),
        ((0.5, 0.56), "exceeds"),
        ((0.02, 0.03), "degenerate"),
        ((0.01, 0.03), "exceeds"),
    ],
)
def test_the_truth_follows_the_same_rules(tprs, verdict):
    cells = np.zeros((3, 3, 2))
    cells[:2, :2] = [[[0.245, 0.005], [(1 - tpr) / 4, tpr / 4]] for tpr in tprs]
    assert true_verdicts(Tally(cells), load_config().audit)[1] == verdict


@given(
    st.lists(
        st.lists(st.integers(0, 3000), min_size=4, max_size=4).filter(any), min_size=1, max_size=4
    )
)
def test_every_gap_that_is_not_within_has_a_reason(groups):
    gaps = confusion(**{f"g{at}": cells for at, cells in enumerate(groups)}).gaps
    assert gaps.reason.isna().equals(gaps.verdict == "within")


@pytest.mark.slow
def test_six_gaps_at_the_tolerance_seldom_make_a_lead_finding():
    lead, anywhere = conclusions.false_leads(200)
    assert lead <= 0.05 < anywhere


@pytest.fixture
def fair():
    random = np.random.default_rng(0)
    y = random.integers(2, size=20_000) * 1.0
    return pd.DataFrame(
        {"g": np.arange(len(y)) % 2, "y": y, "s": random.normal(size=len(y)) + 1.5 * y}
    )


@pytest.mark.parametrize(("share", "verdict"), [(1, "undefined"), (0.7, "exceeds")])
def test_a_gap_that_blanks_make_names_nobody_and_gets_no_fix(fair, share, verdict):
    hidden = (fair.g == 1) & (fair.s < 0.75) & (fair.index % 20 < 20 * share)
    found = audit(fair.assign(y=fair.y.mask(hidden)), threshold=0.75, selected_is="good")
    assert judged(found, "equal_opportunity")[0] == verdict
    assert found.assessment.recommended is None and "treated worse" not in told(found)
    assert ("blanks could explain all of it" in told(found)) == (verdict == "exceeds")
    assert "0.0% of the selected and" in told(found)


def test_blank_decisions_that_fall_on_other_labels_in_each_group():
    cells = {"A": (3000, 2000, 1500, 6000, 2500, 0), "B": (4500, 3000, 1000, 4000, 0, 2500)}
    kinds = [(1, 1), (1, 0), (0, 1), (0, 0), (1, None), (0, None)]
    rows = [(g, *kind, n) for g, own in cells.items() for kind, n in zip(kinds, own, strict=True)]
    assert judged(counted("gyd", *rows), "equal_opportunity") == ("inconclusive", "uneven_blanks")


def test_one_label_among_the_rejected_does_not_make_the_rule_look_constant():
    rows = [
        (g, *cell) for g in "ab" for cell in ((1, 1, 7200), (0, 1, 800), (None, 0, 4000), (0, 0, 1))
    ]
    found = counted("gyd", *rows)
    assert judged(found, "equal_opportunity") == ("inconclusive", "uneven_blanks")
    assert judged(found, "predictive_parity") == ("within", None)


def test_a_leaked_score_is_not_mended_by_making_a_few_errors(fair):
    found = fairgap.audit(fair.assign(z=fair.y), groups="g", label="y", features=["s", "z"])
    assert found.assessment.recommended is None and "without the group" not in told(found)


@pytest.mark.parametrize("threshold", [-1.5, 1.9])
def test_an_upside_down_score_is_named_whichever_reason_leads(fair, threshold):
    turned = fair.assign(s=-(fair.s + 1.1 * fair.y + 0.8 * fair.g))
    assert "check --direction" in told(audit(turned, threshold=threshold))
