import pandas as pd
import pytest
from support import public_data, row

from fairgap.report.answers import headline
from fairgap.report.findings import finding

HIRING = {"A": (40, 10, 10, 40), "B": (15, 35, 10, 40)}
LOW_RATES = {"a": (40, 40, 960, 960), "b": (5, 5, 995, 995)}


def said(content, criterion, approach=None):
    approach = approach or content.tables["gaps"].approach[0]
    gap = row(content.tables["gaps"], approach=approach, criterion=criterion)
    return finding(gap, content.config)


def test_an_unproven_gap_over_the_tolerance_says_both(counted):
    content = counted(HIRING)
    needed = row(content.tables["gaps"], criterion="equal_opportunity")["rows_needed"]
    text = said(content, "equal_opportunity")
    for part in (
        "people with a positive label are selected equally often",
        '80.0% for "A" (of 50) and 60.0% for "B" (of 25)',
        "75 people with a positive label, out of 200 rows",
        "20.0 points, over the tolerance of 5 points (95% interval 0.0 to 41.2)",
        "That is not proven",
        '"B" has only 25 people with a positive label',
        f"about {needed:,.0f} rows in all would settle it",
    ):
        assert part in text


def test_proven_verdicts_say_so(counted):
    content = counted({"a": (8000, 2000, 2000, 8000), "b": (6000, 2000, 4000, 8000)})
    assert "The gap is proven: its whole interval is over" in said(content, "equal_opportunity")
    assert "proven to be within the tolerance" in said(content, "predictive_equality")


def test_parity_that_turns_on_the_ratio_says_so(counted):
    text = said(counted(LOW_RATES), "demographic_parity")
    assert "3.5 points, not over the tolerance" in text
    assert "turns on that ratio, which is proven too low" in text
    assert "whole interval is over" not in text


def test_a_group_with_no_rate_is_the_reason(counted):
    text = said(counted({**HIRING, "C": (0, 50, 0, 50)}), "equal_opportunity")
    assert '"C" has no people with a positive label, so its rate is undefined' in text
    assert "would settle" not in text


def test_a_gap_on_the_tolerance_is_not_promised_an_answer(counted):
    content = counted({"a": (55, 50, 45, 50), "b": (50, 50, 50, 50)})
    assert "more rows would not settle it" in said(content, "equal_opportunity")


def test_a_degenerate_rule_is_not_called_fair(reference):
    text = said(reference, "demographic_parity")
    assert "no evidence of fairness" in text
    assert "within" not in text
    assert headline(reference)[1].startswith("The baseline selects nobody")


def test_other_approaches_are_named_and_the_truth_is_given(reference):
    assert "tuned on test" in said(reference, "equal_opportunity", "thresholds_tuned_on_test")
    text = said(reference, "equal_opportunity", "reweighted")
    assert "true gap in the population is 19.3 points" in text
    assert "test rows in all" in text


@pytest.mark.parametrize(("selected_is", "worse"), [("good", "lower"), ("bad", "higher")])
def test_harm_follows_what_selection_means(counted, selected_is, worse):
    text = said(counted(LOW_RATES, selected_is=selected_is), "demographic_parity")
    assert f"the {worse} rate is the worse one" in text


def test_nobody_is_called_harmed_until_selection_has_a_meaning(counted, read):
    content = counted(LOW_RATES)
    assert "worse one" not in read(content)
    ratios = read(content, "ratios")
    assert "Impact ratio (selected)" in ratios
    assert "Impact ratio (not selected)" in ratios


def test_the_lead_does_not_hide_another_proven_gap(counted):
    content = counted({"a": (8000, 2000, 2000, 8000), "b": (8000, 4000, 2000, 6000)})
    verdict, line = headline(content)
    assert verdict == "exceeds"
    assert line.startswith('Equal opportunity by "g" is proven within the tolerance. But')
    assert "predictive equality" in line


def test_weights_are_not_called_people(audited, scored):
    df = scored(["a", "b"], 400).assign(d=lambda df: df["s"] > 0.5)
    content = audited(df, groups="<i>team</i>", decision="d", weight="w")
    text = said(content, "demographic_parity")
    assert f"total weight of {df['w'].sum():,.0f}" in text
    assert f"effective sample of {df['w'].sum() ** 2 / (df['w'] ** 2).sum():.0f} rows" in text


def test_berkeley_reverses_without_proof(audited, read):
    df = pd.read_csv(public_data("ucb_admissions_counts.csv"))
    keywords = {"decision": "Admit", "selected": "Admitted", "count": "Freq", "within": "Dept"}
    text = read(audited(df, groups="Gender", **keywords))
    opening = text[: text.index("What can be done?")]
    assert 'The gap reverses, putting "Female" higher; the reversal is not proven' in opening


def test_a_proven_reversal(audited, read):
    cells = {"a": {"x": (700, 300), "y": (10, 90)}, "b": {"x": (90, 10), "y": (300, 700)}}
    rows = [
        (group, site, decision, n)
        for group, sites in cells.items()
        for site, counts in sites.items()
        for decision, n in zip((1, 0), counts, strict=True)
    ]
    df = pd.DataFrame(rows, columns=["g", "site", "d", "n"])
    content = audited(df, groups="g", decision="d", count="n", within="site")
    assert "the reversal is proven" in read(content, "strata")


def test_compas_ratios_are_of_not_being_flagged(audited, read):
    content = audited(
        pd.read_csv(public_data("compas_two_year.csv")),
        groups="race",
        score="decile_score",
        threshold=5,
        selected_is="bad",
    )
    text = read(content, "ratios")
    assert 'share not selected: a ratio under four-fifths is proven for "African-American"' in text
    assert '"Caucasian"' not in text
