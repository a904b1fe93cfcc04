"""Several given scores or decisions, audited together; and the alarm."""

import json

import numpy as np
import pandas as pd
import pytest
from support import fairgap as command
from support import refusal, row

import fairgap
from fairgap import InputError
from simulations import cross_fitting


def models(size=6000):
    """`old` is shifted against b. `fair` is not, `same` is with other noise, and `worse` doubly."""
    random = np.random.default_rng(0)
    g, y = random.integers(2, size=size), random.random(size) < 0.4
    base = random.normal(size=size) + 1.5 * y
    shifts = {"old": 0.5, "fair": 0, "same": 0.5, "worse": 1}
    scores = {
        name: base - shift * g + 0.2 * random.normal(size=size) for name, shift in shifts.items()
    }
    return pd.DataFrame({"g": np.array(["a", "b"])[g], "y": y, **scores})


DF, NAMES = models(), ["old", "fair", "same", "worse"]
KEYWORDS = {"groups": "g", "label": "y", "threshold": 0.75}


@pytest.fixture(scope="module")
def together():
    return fairgap.audit(DF, score=NAMES, **KEYWORDS)


def test_each_has_the_gaps_of_its_own_audit(together):
    for name in NAMES:
        alone = fairgap.audit(DF, score=name, **KEYWORDS).gaps.assign(approach=name)
        pd.testing.assert_frame_equal(
            together.gaps.query("approach == @name").reset_index(drop=True), alone
        )


def test_changes_are_paired_differences(together):
    decided = DF[NAMES] >= 0.75
    for measure, values in {
        "accuracy": decided.eq(DF.y, axis=0) * 1,
        "selection_rate": decided * 1,
    }.items():
        change = values.fair - values.old
        found = row(together.changes, approach="fair", measure=measure)
        assert (found.against, found.value) == ("old", pytest.approx(change.mean()))
        assert [found.low, found.high] == pytest.approx(
            change.mean() + np.array([-1.96, 1.96]) * change.sem(), abs=1e-4
        )
    gaps = together.gaps.set_index(["approach", "criterion"]).value
    for criterion, change in (gaps["worse"] - gaps["old"]).items():
        assert row(together.changes, approach="worse", measure=criterion).value == pytest.approx(
            change
        )


def test_the_summary_says_which_is_shown_to_be_fairer(together):
    assert [own.shown for own in together.assessment.challengers] == ["narrower", None, "wider"]
    said = " ".join(together.summary().split())
    assert (
        "`fair` is shown to be fairer than `old` on equal opportunity by `g`, allowing for the 3 "
        "tried" in said
    )
    assert together.assessment.recommended == "fair" and together.policies["fair"].score == "fair"
    assert (
        "No challenger is shown" in fairgap.audit(DF, score=["old", "same"], **KEYWORDS).summary()
    )


def test_a_challenger_that_selects_nobody_is_not_fairer():
    audit = fairgap.audit(DF, score=["old", "fair"], **{**KEYWORDS, "threshold": [0.75, 99]})
    assert row(audit.changes, approach="fair", measure="equal_opportunity").high < 0
    assert audit.assessment.challengers[0].shown is None and audit.assessment.recommended != "fair"


def test_a_challenger_that_shuts_out_a_thin_group_is_less_fair():
    thin = DF.index < 150
    df = DF.assign(g=DF.g.mask(thin, "c"), fair=DF.fair.mask(thin, -9))
    audit = fairgap.audit(df, score=["old", "fair"], **KEYWORDS)
    assert row(audit.changes, approach="fair", measure="equal_opportunity").large_high < 0
    assert audit.assessment.challengers[0].shown == "wider"
    assert not row(audit.mitigations, approach="fair")[["recommended", "best_group_blind"]].any()


def test_a_challenger_that_moves_the_gap_to_another_attribute_is_said_to():
    df = DF.assign(h=DF.index % 2, moved=DF.fair - DF.index % 2 + 0.5)
    audit = fairgap.audit(df, score=["old", "moved"], **KEYWORDS | {"groups": ["g", "h"]})
    assert "less fair: `moved` by `h`" in " ".join(str(audit).split())


def test_a_coin_is_not_fairer_and_the_most_accurate_of_the_fairer_is_named():
    noise = np.random.default_rng(1).normal(0.75, 1, len(DF))
    df = DF.assign(coin=noise, few=DF.fair - 2)
    audit = fairgap.audit(df, score=["old", "coin", "few", "fair"], **KEYWORDS)
    assert [own.shown for own in audit.assessment.challengers] == [None, "narrower", "narrower"]
    assert "`fair` is shown to be fairer" in str(audit)


def test_a_challenger_over_the_budget_is_no_fix():
    free, capped = (
        fairgap.audit(DF, score=["old", "fair"], budget=budget, **KEYWORDS).assessment
        for budget in (None, 0.2)
    )
    assert free.recommended == "fair"
    assert "fair" not in (capped.recommended, capped.group_blind.approach)


def test_a_challenger_cannot_blank_a_group_out_of_the_audit():
    df = DF.assign(fair=DF.fair.where(DF.g == "a"))
    with pytest.raises(InputError, match="Most rows of 'b' have no score in 'fair'"):
        fairgap.audit(df, score=["old", "fair"], alarm="equal_opportunity", **KEYWORDS)


def test_challengers_that_are_no_fairer_are_seldom_called_so():
    called, covered = cross_fitting.challengers(8, 60)
    assert called.value <= 0.07 and covered.value >= 0.9


@pytest.mark.parametrize("label", [None, "y"])
def test_decisions_are_compared_on_the_unlabelled_rows_too(label, tmp_path):
    df = DF.assign(**(DF[NAMES] >= 0.75), y=DF.y.mask(DF.index % 3 == 0))
    audit = fairgap.audit(
        df, groups="g", label=label, decision=["old", "fair"], criterion="demographic_parity"
    )
    assert row(audit.changes, measure="selection_rate").value == pytest.approx(
        df.fair.mean() - df.old.mean()
    )
    assert "`fair` is shown to be fairer" in audit.summary()
    assert "Models side by side" in audit.report(tmp_path / "report.html").read_text()


def test_a_blank_in_one_column_leaves_the_row_out_of_all():
    audit = fairgap.audit(
        DF.assign(fair=DF.fair.mask(DF.index < 10)), score=["old", "fair"], **KEYWORDS
    )
    assert audit.totals.rows.tolist() == [5990] * 2 and "no score in 'fair'" in " ".join(
        audit.notes
    )


def test_a_gate_covers_them_all():
    def passed(*names):
        return fairgap.audit(
            DF, score=names, **KEYWORDS, gate="equal_opportunity", tolerance=0.08
        ).passed

    assert passed("fair") and not passed("fair", "old")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"score": ["old", "Old"]}, "named twice"),
        ({"score": ["old", "baseline"]}, "'baseline' is an approach's"),
        ({"score": NAMES, "threshold": [1, 2]}, "once for each"),
        ({"score": ["old", "y"]}, "cannot also be the score"),
    ],
)
def test_what_cannot_be_meant_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        fairgap.audit(DF.assign(baseline=1), **{**KEYWORDS, **change})


@pytest.mark.slow
def test_the_command_and_a_sweep_take_any_names(tmp_path):
    names = ["../old {1}", "<b>fair"]
    DF.rename(columns=dict(zip(NAMES, names, strict=False))).assign(
        **{"<b>fair": 100 * DF.fair}
    ).to_csv(tmp_path / "a.csv")
    flags = [
        "audit",
        "a.csv",
        "--group",
        "g",
        "--label",
        "y",
        "--score",
        names[0],
        "--score",
        names[1],
    ]
    flags += ["--threshold", "0.75", "--threshold", "75"]
    done = command(*flags, "--gate", "equal_opportunity", "--out", "o", cwd=tmp_path, status=1)
    assert "is shown to be fairer" in done.stdout and f"of `{names[0]}`" in done.stderr
    assert json.loads((tmp_path / "o/assessment.json").read_text())["recommended"] == names[1]
    assert "<b>fair" not in (tmp_path / "o/report.html").read_text()
    assert {path.parent.name for path in (tmp_path / "o").rglob("*old%20*.json")} == {"policies"}
    command(*flags, "seed=1,2", "--out", "sweep", cwd=tmp_path)
    assert set(pd.read_parquet(tmp_path / "sweep/changes.parquet").against) == {names[0]}


def alarmed(cells, **keywords):
    rows = [(g, d, n) for g, (k, m) in cells.items() for d, n in ((1, k), (0, m - k))]
    df = pd.DataFrame(rows, columns=["g", "d", "n"]).assign(h="x", i="x")
    return fairgap.audit(
        df, **{"groups": "g", **keywords}, decision="d", count="n", alarm="demographic_parity"
    )


def test_an_alarm_fails_only_when_a_gap_is_shown():
    quiet = alarmed({"a": (50, 100), "b": (40, 100)})
    assert quiet.passed and "does not show fairness" in " ".join(quiet.summary().split())
    assert alarmed({"a": (0, 100), "b": (0, 100)}).passed
    assert not alarmed({"a": (500, 1000), "b": (402, 1000)}).passed
    among_others = alarmed({"a": (500, 1000), "b": (402, 1000)}, groups=["g", "h", "i"])
    assert among_others.passed and among_others.gaps.verdict[0] == "exceeds"


@pytest.mark.slow
def test_the_alarm_sets_the_exit_status(tmp_path):
    DF[:1500].to_csv(tmp_path / "a.csv")
    flags = [
        "audit",
        "a.csv",
        "--group",
        "g",
        "--threshold",
        "0.75",
        "--alarm",
        "demographic_parity",
        "--score",
    ]
    assert "No alarm" in command(*flags, "fair", cwd=tmp_path).stdout
    assert "alarm was raised" in command(*flags, "worse", cwd=tmp_path, status=1).stderr
    assert "no verdict" in refusal(*flags, "same", "--", "--dry-run", cwd=tmp_path)
