import numpy as np
import pandas as pd
import pytest
from measure.samples import audit, repeated, scored
from support import public_data, row

import fairgap

CELLS = ["tp", "fp", "fn", "tn"]


def test_a_blank_group_is_in_the_total_and_outside_the_gaps():
    found = audit({"g": ["a", "a", "b", "b", None], "d": [1, 0, 1, 1, 0]})
    assert dict(found.rates[["group", "value"]].values) == {"a": 0.5, "b": 1}
    assert row(found.totals)[["selected", "rows", "unknown"]].tolist() == [3, 5, 1]
    assert row(found.gaps).value == 0.5


def test_names_that_look_missing_are_groups():
    found = audit(
        {"g": ["NA", "NA", "None", "None", "EU", "EU"], "d": [1, 0, 0, 0, 1, 1]}, known="NA"
    )
    assert dict(found.rates[["group", "value"]].values) == {"NA": 0.5, "None": 0, "EU": 1}


def test_numeric_codes_read_as_floats_are_whole_numbers():
    assert audit({"g": [1, 2, np.nan], "d": [1, 0, 1]}).counts.group.tolist() == ["1", "2"]


@pytest.mark.parametrize(
    ("yes", "no", "positive"),
    [("hire", "reject", "hire"), (1, -1, None), ("yes", "no", None), (True, False, None)],
)
def test_any_spelling_of_the_label_gives_the_same_counts(yes, no, positive):
    found = audit({"g": "a", "y": [yes, yes, no, no], "d": [yes, yes, yes, no]}, positive=positive)
    assert row(found.counts)[CELLS].tolist() == [2, 1, 0, 1]


@pytest.mark.parametrize("labels", [["hire", "reject", "hire"], ["yes", "no", "maybe"]])
def test_an_unclear_label_is_refused_with_its_values(labels):
    with pytest.raises(fairgap.InputError) as error:
        audit({"g": "a", "y": labels, "d": [1, 0, 1]})
    assert all(value in str(error.value) for value in labels)


def test_unlabelled_rows_count_in_the_selection_rate_alone():
    found = audit({"g": "a", "y": [1, 0, None, None], "d": [1, 0, 1, 1]})
    assert row(found.rates, metric="selection_rate").value == 0.75
    assert row(found.rates, metric="accuracy").denominator == 2


MEASURED = [
    "counts",
    "totals",
    "rates",
    "gaps",
    "ratios",
    "contrasts",
    "strata",
    "thresholds",
    "bootstrap",
    "score_metrics",
    "calibration",
    "calibration_tests",
    "mitigations",
    "frontier",
    "cut_offs",
    "calibrators",
]


@pytest.fixture(scope="module")
def people():
    return scored(0, rows=240).assign(unit=np.arange(240) % 4)


@pytest.mark.parametrize("rule", [{"threshold": 0.5}, {"threshold": "median"}, {"top": 0.25}])
def test_counts_give_what_repeating_the_rows_gives(people, rule):
    keywords = {"within": "unit", "settings": {"mitigate.frontier": [0.02]}, **rule}
    counted, listed = audit(people, count="w", **keywords), audit(repeated(people), **keywords)
    for name in MEASURED:
        assert len(listed.table(name)), name
        pd.testing.assert_frame_equal(counted.table(name), listed.table(name), obj=name)


@pytest.mark.parametrize("calibrator", ["isotonic", "sigmoid"])
@pytest.mark.parametrize("scale", [0.001, 0.1, 1234.5])
def test_the_scale_of_survey_weights_changes_no_estimate(people, scale, calibrator):
    settings = {"mitigate.calibrator": calibrator, "mitigate.frontier": []}
    keywords = {"threshold": "median", "weight": "w", "within": "unit", "settings": settings}
    whole, scaled = (audit(people.assign(w=people.w * k), **keywords) for k in (1, scale))
    for name, columns in {
        "rates": "value low high effective_size",
        "gaps": "value low high verdict rows_needed",
        "ratios": "impact_ratio low high below_four_fifths",
        "strata": "value low high",
        "bootstrap": "low high",
        "score_metrics": "value low high",
        "calibration": "predicted observed low high",
        "calibration_tests": "p_value",
        "calibrators": "score probability",
        "mitigations": "accuracy cost equalized_odds",
    }.items():
        first, second = (found.table(name)[columns.split()] for found in (whole, scaled))
        pd.testing.assert_frame_equal(first, second, obj=name)


@pytest.mark.parametrize(
    ("decile", "published"),
    [
        (5, {"African-American": [1369, 805, 532, 990], "Caucasian": [505, 349, 461, 1139]}),
        (8, {"African-American": [741, 284, 1160, 1511], "Caucasian": [195, 81, 771, 1407]}),
    ],
)
def test_compas_confusion_matrices(decile, published):
    df = pd.read_csv(public_data("compas_two_year.csv"))
    found = fairgap.audit(
        df, groups="race", label="two_year_recid", score="decile_score", threshold=decile
    )
    for group, cells in published.items():
        assert row(found.counts, group=group)[CELLS].tolist() == cells
    if decile == 5:
        assert row(found.totals)[CELLS].tolist() == [2035, 1282, 1216, 2681]


def test_bank_subscriptions_by_marital_status():
    df = pd.read_csv(public_data("bank.csv"), sep=";")
    counts = fairgap.audit(df, groups="marital", decision="y").counts
    assert counts[["group", "selected", "rows"]].values.tolist() == [
        ["divorced", 77, 528],
        ["married", 277, 2797],
        ["single", 167, 1196],
    ]


def test_adult_incomes_by_sex():
    df = pd.read_csv(public_data("adult_clean.csv"))
    found = fairgap.audit(df, groups="sex", decision="income", selected=">50K")
    assert found.counts[["selected", "rows"]].values.tolist() == [[1769, 16192], [9918, 32650]]
    assert round(row(found.totals).selected / row(found.totals).rows, 4) == 0.2393
