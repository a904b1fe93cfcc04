"""Weights that depend on the outcome, and people with several rows."""

import numpy as np
import pandas as pd
import pytest
from measure.samples import audit, scored
from statsmodels.api import OLS
from support import row
from walking import Walk

import fairgap
from fairgap.api.inputs import read_inputs
from fairgap.data.people import Attribute, People
from fairgap.measure.tallying import persons_above, tallies
from simulations import dependence

SCORED = {"groups": "g", "label": "y", "score": "s", "threshold": 0.5}


@pytest.fixture(scope="module")
def people():
    df = scored(0, rows=150, groups=2, digits=6).drop(columns="w")
    noise = np.random.default_rng(0).normal(size=150)
    return df.assign(customer_id=[f"c{n}" for n in range(150)], x=noise, site=noise > 0)


def repeated(people, times=24):
    return people.loc[people.index.repeat(times)].reset_index(drop=True)


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("rates", "value low high effective_size people"),
        ("gaps", "value low high verdict people highest_people rows_needed"),
        ("ratios", "impact_ratio low high p_value people"),
        ("contrasts", "low high ratio_low"),
        ("strata", "value low high adjusted_low people"),
        ("thresholds", "accuracy_low equal_opportunity_high degenerate"),
        ("score_metrics", "value low high noise_floor"),
        ("calibration", "low high"),
        ("mitigations", "equal_opportunity_low equal_opportunity_change_high recommended"),
        ("frontier", "gap cost"),
        ("pocket_search", "confirmed error_rate low high"),
    ],
)
def test_like_rows_give_what_the_people_give(people, table, columns):
    keywords = {
        **SCORED,
        "within": "site",
        "search": "x",
        "settings": {"mitigate.calibrator": "isotonic"},
    }
    once, often = (fairgap.audit(df, **keywords).table(table) for df in (people, repeated(people)))
    assert len(once)
    if table == "mitigations":
        # A lottery's chances vary less than decisions do, which only the people's variance sees.
        assert (often.equal_opportunity_high <= once.equal_opportunity_high + 1e-9).all()
        once, often = (own[own.randomised_share == 0] for own in (once, often))
    pd.testing.assert_frame_equal(once[columns.split()], often[columns.split()], check_dtype=False)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_sweep_of_thresholds_counts_people_as_each_threshold_alone_does(weighted):
    random, rows = np.random.default_rng(0), 600
    groups = Attribute("g", ("a", "b"), random.integers(3, size=rows))
    weight = random.lognormal(size=rows) if weighted else None
    everyone = People(
        (groups,),
        random.integers(3, size=rows),
        person=random.integers(90, size=rows),
        weight=weight,
        survey=weighted,
    )
    score, cuts = random.random(rows).round(1), np.array([0.3, -1, 2, 0.7, 0.35])
    alone = tallies(everyone, groups, (score >= cut for cut in cuts)).persons
    np.testing.assert_allclose(persons_above(everyone, groups, score, cuts), alone)


def test_the_bootstrap_resamples_people(people):
    once, often = (fairgap.audit(df, **SCORED).bootstrap for df in (people, repeated(people)))
    assert (often.high - often.low).mean() == pytest.approx((once.high - once.low).mean(), rel=0.05)


def test_the_summary_says_so_and_counts_people(people):
    text = " ".join(fairgap.audit(repeated(people), **SCORED).summary().split())
    positives = people.groupby("g").y.sum()
    assert "The 3,600 rows are of 150 people, by 'customer_id'" in text
    assert any(f"of {24 * n:,} rows from {n} people in" in text for n in positives)


def test_the_effective_size_is_that_of_a_cluster_robust_regression():
    df = dependence.repeated(np.array([0.3]), 2000, 0.5, np.random.default_rng(0))
    fit = OLS(df.d * 1.0, np.ones(len(df))).fit(cov_type="cluster", cov_kwds={"groups": df.p})
    found = row(audit(df, id="p").rates)
    assert found.effective_size == pytest.approx(
        found.value * (1 - found.value) / fit.bse.item() ** 2, rel=0.01
    )
    assert (found.people, found.denominator) == (2000, len(df))


def test_a_persons_rows_stay_on_one_side_of_every_split(people):
    rows = repeated(people, 5).sample(frac=1, random_state=0).reset_index(drop=True)
    rows["y"] = np.random.default_rng(0).integers(2, size=len(rows))
    config, read = read_inputs(rows, SCORED, {})
    split = Walk(config, data=read).split
    assert sorted(split.rows) == list(range(len(rows)))
    assert (
        pd.Series(split.fold).groupby(rows.customer_id[split.rows].to_numpy()).nunique() == 1
    ).all()


def test_boosting_cannot_learn_random_labels_by_heart(people):
    keywords = {"groups": "g", "label": "y", "features": "x", "model": "boosting"}
    keywords["settings"] = {"mitigate.approaches": []}
    auc = [
        fairgap.audit(repeated(people), id=column, **keywords).score_metrics.query(
            "metric == 'auc'"
        )
        for column in ("none", None)
    ]
    assert auc[0].value.min() > 0.9 and auc[1].low.max() < 0.5


def test_errors_of_a_few_people_are_no_pocket(people):
    rows = repeated(people).assign(wrong=lambda df: df.y != (df.s > 0.5))[
        ["customer_id", "x", "wrong"]
    ]
    assert len(fairgap.find_pockets(rows, features="x", id="none"))
    assert fairgap.find_pockets(rows).empty


@pytest.mark.parametrize(
    ("name", "changes", "taken"),
    [
        *((name, {}, True) for name in ("id", "Name", "Patient Nbr", "applicantId")),
        *((name, {}, False) for name in ("race_id", "job_id", "customer_segment")),
        ("id", {"id": np.arange(3600) // 24 % 20}, False),
        ("id", {"id": np.arange(3600) % 149}, False),
        ("name", {"patient_id": np.arange(3600)}, False),
        ("customer", {"id": np.arange(3600)}, True),
    ],
)
def test_which_column_is_taken_as_the_id_unasked(people, name, changes, taken):
    rows = repeated(people).rename(columns={"customer_id": name}).assign(**changes)
    assert fairgap.audit(rows, **SCORED).counts.people.sum() == (150 if taken else 3600)


def test_ids_in_another_case_are_one_person_and_blank_ones_are_not():
    ids = ["ann", "Ann ", "007", "7", None, None, "NA", "NA"]
    assert audit({"g": "a", "d": [0, 1] * 4, "who": ids}, id="who").counts.people.item() == 6


@pytest.mark.parametrize("design", [*dependence.designs()], ids=lambda design: design.name)
@pytest.mark.slow
def test_gap_intervals_hold(design):
    assert dependence.coverage(design, 300)[0] >= 0.93


@pytest.mark.slow
def test_false_pockets_are_rare_among_repeated_people():
    assert next(dependence.beyond_rates(60)).met


@pytest.mark.parametrize("model", ["boosting", "neighbours"])
def test_counted_rows_train_what_the_listed_people_would(model):
    cells = [
        (g, x, y, 2500 + 1500 * (1 if x == y else -1)) for g in "ab" for x in (0, 1) for y in (0, 1)
    ]
    counted = pd.DataFrame(cells, columns=[*"gxyn"])
    keywords = {"groups": "g", "label": "y", "features": "x", "model": model}
    keywords["settings"] = {"mitigate.approaches": ["single_threshold", "equal_opportunity"]}
    found = fairgap.audit(counted, count="n", **keywords).mitigations
    assert not found.degenerate.any()
    assert found.accuracy.to_numpy() == pytest.approx(0.8, abs=0.02)
    with pytest.raises(fairgap.InputError, match="Use model=logistic"):
        fairgap.audit(counted.eval("n = n * 1000"), count="n", **keywords)


def test_a_stated_id_holds_where_each_persons_cases_are_one_counted_row(people):
    once = fairgap.audit(people, **SCORED)
    counted = fairgap.audit(people.assign(n=24), **SCORED, count="n", id="customer_id")
    pd.testing.assert_frame_equal(
        once.gaps[["low", "high", "people"]], counted.gaps[["low", "high", "people"]]
    )


def test_an_empty_id_column_is_refused(people):
    with pytest.raises(fairgap.InputError, match="'who' is empty"):
        fairgap.audit(people.assign(who=None), **SCORED, id="who")
