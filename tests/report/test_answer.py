"""The assessment, and the words that it is put into."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.proportion import confint_proportions_2indep
from support import public_data, row

import fairgap

HIRING = {"A": (40, 10, 10, 40), "B": (15, 35, 10, 40)}
LOW_RATES = {"a": (40, 40, 960, 960), "b": (5, 5, 995, 995)}
PARITY = {"criterion": "demographic_parity"}


def told(audit):
    return " ".join(audit.summary().split())


def decisions(cells, columns=("g",), **keywords):
    """An audit from each group's (selected, people)."""
    rows = [
        (*np.atleast_1d(group), d, n)
        for group, (selected, people) in cells.items()
        for d, n in ((1, selected), (0, people - selected))
    ]
    df = pd.DataFrame(rows, columns=[*columns, "d", "n"])
    return fairgap.audit(df, decision="d", count="n", **{"groups": list(columns), **keywords})


def test_compas_leads_with_the_published_pair(compas):
    found = compas.assessment
    assert (found.verdict, found.groups) == ("exceeds", ("African-American", "Caucasian"))
    assert row(compas.gaps, attribute="race", criterion="predictive_equality").lowest == "Asian"
    assert told(compas).startswith(
        'By `race`, "African-American" is treated worse than "Caucasian". `decile_score` >= 5 '
        'among those with `two_year_recid` = 0: 44.8% of 1,795 people in "African-American", '
        'against 23.5% of 1,488 in "Caucasian".'
    )


def test_the_interval_is_the_lead_pairs_own():
    audit = decisions({"a": (600, 1000), "b": (400, 1000), "tiny": (0, 5)})
    pair = audit.assessment.finding.pair
    # Dunnett's one-sided 2.5% point for two comparisons is 2.212, a two-sided alpha of 0.027.
    low, high = (
        confint_proportions_2indep(600, 1000, 400, 1000, method="newcomb", alpha=a)
        for a in (0.027, 0.05)
    )
    expected = low[0], high[1]
    assert pair.groups == ("a", "b")
    assert (pair.low, pair.high) == pytest.approx(expected, abs=1e-3)


@given(st.lists(st.tuples(st.integers(1, 99), st.integers(1, 30)), min_size=2, max_size=5))
def test_a_pair_is_shown_just_when_the_table_says_exceeds(groups):
    audit = decisions({f"g{n}": (s * size, 100 * size) for n, (s, size) in enumerate(groups)})
    finding = audit.assessment.finding
    assert finding.verdict == audit.gaps.verdict[0]
    assert finding.pair.shown == (finding.verdict == "exceeds")


def test_the_reference_group_is_one_of_the_two():
    cells = {"a": (700, 1000), "b": (400, 1000), "c": (550, 1000), "d": (5, 10)}
    assert decisions(cells).assessment.groups == ("a", "b")
    assert "c" in decisions(cells, reference="C").assessment.groups
    small = decisions(cells, reference="d", selected_is="good")
    assert "d" in small.assessment.groups
    assert told(small).startswith('By `g`, a gap is shown between "a" and "b", but none with')
    assert "difference is 30.0 points" in told(small) and "With the reference" in told(small)


def test_the_lead_allows_for_the_number_of_attributes():
    cells = {("a", "x"): (547, 1000), ("b", "x"): (450, 1000)}
    assert decisions(cells, ("g", "h"), groups="g").assessment.verdict == "exceeds"
    several = decisions(cells, ("g", "h"))
    assert row(several.gaps, attribute="g").verdict == "exceeds"
    assert several.assessment.verdict == "inconclusive"
    assert "Alone that exceeds, as the tables say; among 3 attributes" in told(several)


def test_a_gap_that_is_not_shown_says_what_would_settle_it(counted):
    audit = counted(HIRING)
    needed = row(audit.gaps, criterion="equal_opportunity").rows_needed
    for part in (
        '`d` = 1 among those with `y` = 1: 80.0% of 50 people in "A", against 60.0% of 25 in "B"',
        "over the tolerance of 5 points, but not shown to be so at 95% confidence",
        '"B" has only 25 people with `y` = 1',
        f"If the groups are equal, as the data allows, about {needed:,.0f} rows in all give an 80% "
        "chance of a verdict; if the gap is as seen, about 890.",
    ):
        assert part in told(audit)


def test_another_criterion_is_listed_and_never_the_headline(counted):
    audit = counted({"a": (8000, 2000, 2000, 8000), "b": (8000, 4000, 2000, 6000)})
    assert told(audit).startswith("By `g`, equal opportunity holds to within 5 points.")
    assert "But a gap is shown in demographic parity, equalized odds" in told(audit)


def test_parity_that_turns_on_the_ratio_says_so(counted):
    text = told(counted(LOW_RATES, **PARITY))
    assert (
        "the lower rate is 0.12 (0.07 to 0.24) of the higher, shown at 95% confidence to be under"
        in text
    )


def test_a_group_with_no_rate_is_the_reason(counted):
    text = told(counted({**HIRING, "C": (0, 50, 0, 50)}))
    assert '"C" has nobody with `y` = 1' in text
    assert "chance of a verdict" not in text


def test_a_gap_on_the_tolerance_is_not_promised_an_answer(counted):
    audit = counted({"a": (55, 50, 45, 50), "b": (50, 50, 50, 50)})
    assert "if the gap is as seen, no practical number does" in told(audit)
    audit = counted({"a": (5500, 5000, 4500, 5000), "b": (5000, 5000, 5000, 5000)})
    assert "more rows would not settle it" in told(audit)


@pytest.mark.parametrize(
    ("cells", "does"),
    [((0, 0, 50, 50), "selects nobody,"), ((50, 50, 0, 0), "selects everybody,")],
)
def test_a_degenerate_rule_is_not_called_fair(counted, cells, does):
    text = told(counted({"a": cells, "b": cells}))
    assert text.startswith("The rule, `d`") and does in text
    assert "within" not in text


@pytest.mark.parametrize(
    ("selected_is", "said"),
    [
        ("good", '"b" is treated worse than "a"'),
        ("bad", '"a" is treated worse than "b"'),
        (None, '"b" has a lower selection rate than "a"'),
    ],
)
def test_harm_follows_what_selection_means(counted, selected_is, said):
    assert said in told(counted(LOW_RATES, selected_is=selected_is, **PARITY))


def test_the_users_own_values_are_quoted(audited):
    df = pd.DataFrame(
        {"g": list("abab"), "approved": ["Yes", "No"] * 2, "repaid": list("yynn")}
    ).loc[[*range(4)] * 3]
    audit = audited(
        df, groups="g", decision="approved", label="repaid", criterion="predictive_equality"
    )
    assert "`approved` = Yes among those with `repaid` = n:" in told(audit)


def test_a_label_alone_is_not_called_a_selection(audited):
    df = pd.DataFrame({"g": list("ab") * 500, "ill": [1, 0, 1, 1] * 250})
    assert '"b" has a lower rate than "a". `ill` = 1: 100.0%' in told(
        audited(df, groups="g", label="ill")
    )


def test_the_unknown_are_given_with_their_rate(audited):
    df = pd.DataFrame({"g": ["a", "a", "b", "b", None], "d": [1, 0, 1, 1, 0]}).loc[[*range(5)] * 5]
    assert "unknown for 20.0% of people, of whom 0.0% have `d` = 1" in told(
        audited(df, groups="g", decision="d")
    )


def test_weights_are_not_called_people(audited, scored):
    df = scored(["a", "b"], 400).assign(d=lambda df: df["s"] > 0.5)
    text = told(audited(df, groups="<i>team</i>", decision="d", weight="w"))
    assert f"a weight of {df['w'][df['<i>team</i>'] == 'b'].sum():,.0f}" in text


def test_berkeley_reverses_without_proof(audited):
    df = pd.read_csv(public_data("ucb_admissions_counts.csv"))
    keywords = {"decision": "Admit", "selected": "Admitted", "count": "Freq", "within": "Dept"}
    text = told(audited(df, groups="Gender", **keywords))
    assert (
        "Comparing people of the same `Dept`, the gap reverses, though that may be chance" in text
    )


def test_a_reversal_that_is_shown():
    cells = {("a", "x"): (700, 1000), ("a", "y"): (10, 100)}
    cells |= {("b", "x"): (90, 100), ("b", "y"): (300, 1000)}
    assert "shown to reverse" in told(decisions(cells, ("g", "site"), groups="g", within="site"))


def test_a_benchmark_of_five_people_is_warned_of(read):
    audit = decisions({"a": (500, 1000), "b": (490, 1000), "c": (5, 5)}, selected_is="good")
    for text in (told(audit), read(audit, "ratios")):
        assert 'The benchmark, "c", has only 5 people' in text


def test_tiny_groups_do_not_hide_a_fix_for_the_large_ones():
    random = np.random.default_rng(0)
    group = np.repeat(["a", "b", "never", "always"], [3000, 3000, 8, 8])
    label = np.arange(len(group)) % 2
    score = label + random.normal(size=len(group)) - 0.6 * (group == "b")
    score[group == "never"], score[group == "always"] = -9, 9
    rows = pd.DataFrame({"g": group, "y": label, "s": score})
    audit = fairgap.audit(rows, groups="g", label="y", score="s", threshold=0.2)
    given, fix = row(audit.mitigations, approach="given"), audit.assessment.fix
    assert fix.gap_in_use == pytest.approx(given.tpr_a - given.tpr_b)
    assert fix.gap < fix.gap_in_use and fix.verdict != "within"
    assert "in its 2 large groups of 4" in told(audit)


def test_within_is_of_the_lead_pair():
    cells = {("a", "x"): (700, 1000), ("b", "x"): (400, 1000), ("tiny", "x"): (0, 3)}
    text = told(decisions(cells, ("g", "site"), groups="g", within="site"))
    assert 'the selection rate of "a" less that of "b" is +30.0 points' in text


def test_the_file_holds_the_assessment(reference):
    stored = json.loads((reference.folder / "assessment.json").read_bytes())
    assert (stored["verdict"], stored["groups"], stored["recommended"]) == ("degenerate", [], None)
    assert stored["group_blind"]["approach"] == "single_threshold"
