"""The Python interface's own promises."""

import pandas as pd
import pytest
from support import ROOT

import fairgap
from fairgap.steps import TABLES

LOANS = pd.read_csv(ROOT / "examples" / "loans.csv")
SCORED = {"groups": ["sex"], "label": "repaid", "score": "score", "threshold": 600}


def test_given_scores_are_measured_on_every_row_and_nothing_is_fitted(monkeypatch):
    monkeypatch.setattr("fairgap.steps.rows.split_rows", None)
    audit = fairgap.audit(LOANS, **SCORED)
    for table in (
        audit.counts,
        audit.rates,
        audit.gaps,
        audit.ratios,
        audit.bootstrap,
        audit.curve,
    ):
        assert set(table.approach) == {"given"}
    assert audit.counts.rows.sum() == len(LOANS)


def test_every_table_is_an_attribute_and_the_summary_is_the_repr():
    audit = fairgap.audit(LOANS, **SCORED)
    assert all(getattr(audit, name).equals(audit.table(name)) for name in TABLES if name != "notes")
    assert "Female" in repr(audit) and "Female" in audit._repr_html_()


def test_tables_do_not_follow_later_edits_of_the_frame():
    loans = LOANS.astype({"score": float})
    audit = fairgap.audit(loans, **SCORED)
    loans.loc[:, "score"] = 0.0
    assert audit.counts.selected.sum() == (LOANS.score >= 600).sum()


def test_the_report_holds_findings_and_no_ones_row(tmp_path):
    audit = fairgap.audit(LOANS, **SCORED, search=["age", "work"], features="id", seed=0)
    page = audit.report(tmp_path / "new" / "audit.html").read_text()
    assert "self-employed" in audit.pockets.rule[0] and "self-employed" in page
    text = "".join(part.split('"', 1)[-1] for part in page.split("base64,"))
    assert not any(person in text for person in LOANS.id)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"score": "scor"}, "Did you mean 'score'"),
        ({"threshold": None}, "threshold"),
        ({"tolerance": 5}, "audit.tolerance"),
        ({"settings": {"bootstrap.replicate": 5}}, "Did you mean 'replicates'"),
        ({"probabilities": True}, "from 0 to 1"),
        ({"within": "sex"}, "both"),
        ({"score": None, "threshold": None, "features": ["age"], "model": "x"}, "'boosting'"),
    ],
)
def test_bad_keywords_raise_at_the_call(change, message):
    with pytest.raises(fairgap.InputError, match=message):
        fairgap.audit(LOANS, **{**SCORED, **change})


def test_the_gate_holds_only_on_within():
    verdicts = [
        fairgap.audit(LOANS, **SCORED, gate=c).passed
        for c in ("predictive_parity", "equalized_odds")
    ]
    assert verdicts == [True, False]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_model_that_did_not_converge_is_noted():
    keywords = {"groups": "sex", "label": "repaid", "features": ["income", "debt_ratio"]}
    assert fairgap.audit(LOANS, **keywords).notes == []
    (note,) = fairgap.audit(LOANS, **keywords, settings={"model.params.max_iter": 1}).notes
    assert "did not converge" in note


def test_rows_decided_one_at_a_time_do_not_share_a_draw():
    policy = fairgap.fit_policy(LOANS, groups="sex", label="repaid", score="score")
    chance = policy.probability(LOANS)
    drawn = chance[chance.between(0.05, 0.95)].index[0]
    alike = LOANS.loc[[drawn] * 300].assign(id=range(100, 400))
    decided = [policy.decide(alike.iloc[[row]]).item() for row in range(300)]
    assert sum(decided) / 300 == pytest.approx(chance[drawn], abs=0.1)


def test_a_label_that_is_audited_alone_is_not_said_to_have_leaked():
    audit = fairgap.audit(groups=["a", "b"] * 200, label=[1, 1, 0, 0] * 100)
    assert audit.gaps.flaw.isna().all() and "leak" not in audit.summary()
