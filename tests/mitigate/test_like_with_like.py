"""Fitted rules select the audited share, on folds that do not follow the file's order."""

import numpy as np
import pandas as pd
import pytest
from measure.samples import scored
from support import ROOT, public_data, row

import fairgap
from fairgap.steps import TABLES, deciding
from simulations import cross_fitting

LOANS = pd.read_csv(ROOT / "examples/loans.csv")
SCORED = {"groups": "sex", "label": "repaid", "score": "score", "threshold": 600}
QUICK = {"bootstrap.replicates": 50, "mitigate.frontier": [0, 0.1]}


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_a_mixture_selects_the_audited_share_and_a_cut_off_nearly(weight, direction):
    df = scored(0, rows=3000, digits=9)
    df.loc[:7, "g"] = "thin"
    df = df.assign(s=df.s if direction == "higher" else 1 - df.s, w=df.w if weight else 1)
    audit = fairgap.audit(
        df, groups="g", label="y", score="s", top=0.15, direction=direction, weight=weight
    )
    shares = {
        name: np.average(p.probability(df), weights=df.w) for name, p in audit.policies.items()
    }
    for name, share in shares.items():
        nearly = df.w.max() / df.w.sum() if name.endswith(("_plain", "calibration")) else 1e-8
        assert share == pytest.approx(shares["given"], abs=nearly), name
    assert audit.mitigations.selection_rate.tolist() == pytest.approx([0.15] * 11, abs=0.015)
    assert audit.policies["equal_opportunity_plain"].fitted.gap < 0.02


@pytest.mark.parametrize("free", [{"fp_cost": 1}, {"budget": 0.9}, {"threshold": 849}])
def test_costs_a_budget_or_a_degenerate_rule_lift_the_aim(free):
    audit = fairgap.audit(LOANS, **{**SCORED, "threshold": 720, **free})
    assert row(audit.mitigations, approach="given").selection_rate < 0.15
    assert row(audit.mitigations, approach="equal_opportunity").selection_rate > 0.4


def test_trained_rules_select_the_baselines_share_but_the_reweighted_model():
    approaches = ["reweighted", "kamiran_calders", "exponentiated_gradient", "demographic_parity"]
    audit = fairgap.audit(
        LOANS,
        groups="sex",
        label="repaid",
        features=["income", "debt_ratio", "age"],
        settings={"mitigate.approaches": approaches},
    )
    shares = dict(audit.mitigations[["approach", "selection_rate"]].values)
    assert shares["baseline"] - shares.pop("reweighted") > 0.2
    assert list(shares.values()) == pytest.approx([shares["baseline"]] * 5, abs=0.03)
    assert set(audit.mitigations.rows) == {1200}


def test_kamiran_calders_narrows_adults_parity_gap():
    df = pd.read_csv(public_data("adult_clean.csv"))
    features = [name for name in df if name not in ("income", "fnlwgt", "split", "sex")]
    settings = {"mitigate.approaches": ["kamiran_calders"]}
    table = fairgap.audit(
        df,
        groups="sex",
        label="income",
        positive=df.income.max(),
        features=features,
        settings=settings,
    ).mitigations
    assert row(table, approach="kamiran_calders").demographic_parity_change_high < 0


ORDERED = {
    "scores": {**SCORED, "groups": ["sex", "region"], "search": ["work", "age"]},
    "weights": {**SCORED, "weight": "debt_ratio"},
    "counts": {**SCORED, "count": "age"},
    "people": {**SCORED, "id": "who"},
    "trained": {"groups": "sex", "label": "repaid", "features": ["work", "income"]},
    "decisions": {"groups": "sex", "label": "repaid", "decision": "d", "search": "work"},
}


@pytest.mark.parametrize("kind", ORDERED)
def test_reordering_the_rows_changes_no_result(kind):
    df = LOANS[:1500].assign(
        who=lambda df: df.sex + (df.index % 400).astype(str), d=lambda df: df.score > 600
    )
    settings = {**QUICK, "bootstrap.method": "rows"}
    first, second = (
        fairgap.audit(own, **ORDERED[kind], settings=settings)
        for own in (df, df.sample(frac=1, random_state=1))
    )
    for name in (name for name, table in TABLES.items() if not table.spec.row_level):
        pd.testing.assert_frame_equal(first.table(name), second.table(name), rtol=1e-9, obj=name)
    assert first.summary() == second.summary()
    for name, policy in first.policies.items():
        assert (
            policy.probability(df.assign(**{policy.score: df.get(policy.score, 0.6)})).notna().all()
        )
        assert policy.shared_cut_off == pytest.approx(second.policies[name].shared_cut_off)


def test_counting_like_rows_as_one_changes_nothing(monkeypatch):
    def tables():
        audit = fairgap.audit(
            LOANS,
            **{**SCORED, "groups": ["sex", "region"], "score": ["score", "income"]},
            settings=QUICK,
        )
        return audit.mitigations, audit.changes

    listed = tables()
    monkeypatch.setattr(deciding, "_MANY_ROWS", 0)
    for one, other in zip(listed, tables(), strict=True):
        figures = [name for name in one if not name.endswith(("bootstrap_low", "bootstrap_high"))]
        pd.testing.assert_frame_equal(one[figures], other[figures], atol=1e-9)


@pytest.mark.parametrize("calibrator", ["isotonic", "sigmoid"])
@pytest.mark.parametrize("more", [{}, {"count": "w"}, {"weight": "w"}, {"id": "who"}])
def test_parity_is_fitted_and_judged_on_the_unlabelled_too(more, calibrator):
    df = LOANS.assign(repaid=LOANS.repaid.where(LOANS.score > 570), w=LOANS.index % 3 + 1)
    df["who"] = df.sex + (df.groupby("sex").cumcount() // 2).astype(str)
    settings = QUICK | {"mitigate.calibrator": calibrator}
    audit = fairgap.audit(df, **SCORED, **more, criterion="demographic_parity", settings=settings)
    weight = df.w if "w" in more.values() else df.w * 0 + 1
    table = audit.mitigations.set_index("approach")
    for name, own in table.iterrows():
        chosen = audit.policies[name].probability(df) * weight
        gap = np.ptp(chosen.groupby(df.sex).sum() / weight.groupby(df.sex).sum())
        assert own.demographic_parity_low - 1e-9 <= gap <= own.demographic_parity_high, name
        assert chosen.sum() / weight.sum() == pytest.approx(table.selection_rate.given, abs=0.005)
    assert (
        table.demographic_parity.given
        == row(audit.gaps, approach="given", criterion="demographic_parity").value
    )
    assert table.demographic_parity_verdict.demographic_parity == "within"
    assert table.demographic_parity.demographic_parity < 0.01


def test_fit_policy_keeps_parity_and_the_budget_among_the_unlabelled_too():
    df = LOANS.assign(repaid=LOANS.repaid.where(LOANS.score > 570))
    policy = fairgap.fit_policy(
        df, groups="sex", label="repaid", score="score", criterion="demographic_parity", budget=0.3
    )
    assert policy.probability(df).groupby(df.sex).mean().tolist() == pytest.approx([0.3, 0.3])


def test_the_audited_cut_off_has_the_audited_limits_as_a_mitigation():
    table = fairgap.audit(LOANS, **SCORED | {"groups": "region"}, settings=QUICK).mitigations
    same = table[table.approach.isin(["given", "single_threshold"])]
    assert same.equal_opportunity_high.nunique() == 1


def test_the_saved_policy_is_the_refit_on_all_rows():
    saved = fairgap.audit(LOANS, **SCORED, fp_cost=2).policies["equalized_odds"]
    alone = fairgap.fit_policy(LOANS, groups="sex", label="repaid", score="score", fp_cost=2)
    assert saved.cut_offs == alone.cut_offs and saved.fitted.people == 4000


def test_a_cross_fitted_rule_keeps_the_correction_for_pairs():
    df = scored(0, rows=6000, groups=3, digits=9)
    keywords, name = {"groups": "g", "label": "y"}, "equal_opportunity_plain"
    audit = fairgap.audit(df, score="s", threshold=0.5, **keywords)
    df["d"] = audit.policies[name].decide(df)
    one_pair, three_pairs = (
        row(
            fairgap.audit(df, decision="d", confidence=1 - alpha, **keywords).gaps,
            criterion="equal_opportunity",
        ).high
        for alpha in (0.05, 0.05 / 3)
    )
    high = row(audit.mitigations, approach=name).equal_opportunity_high
    assert high + 1e-9 >= three_pairs > one_pair + 0.003


def test_the_saved_policys_gap_is_covered_and_shown_within():
    found = cross_fitting.audits(cross_fitting.SETTINGS[0], 30)
    assert found.covered.mean() >= 0.93
    assert (
        found.loc["equal_opportunity"].query("criterion == 'equal_opportunity'").within.mean()
        >= 0.9
    )


def test_compas_by_race_and_sex_ends_in_one_policy_with_its_price():
    audit = fairgap.audit(
        pd.read_csv(public_data("compas_two_year.csv")),
        groups=["race", "sex"],
        label="two_year_recid",
        score="decile_score",
        threshold=5,
        selected_is="bad",
        criterion="predictive_equality",
    )
    fix = row(audit.mitigations, recommended=True)
    assert fix.large_groups == 6 and "Asian & Female" in fix.thin_groups
    assert fix.large_groups_gap_change_high < 0 and fix.predictive_equality_verdict != "within"
    said = " ".join(audit.summary().split())
    assert "false positives and" in said and "It is not shown to help" in said
