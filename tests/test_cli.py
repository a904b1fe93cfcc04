"""The command, as an analyst uses it."""

import json
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import ROOT, fairgap, public_data, refusal, row

import fairgap as library
from fairgap.cli.arguments import parse

LOANS, HIRING = ROOT / "examples/loans.csv", ROOT / "examples/hiring.csv"
SCORED = ["--group", "sex", "--label", "repaid", "--score", "score"]


def test_help_has_examples_and_imports_nothing_slow(tmp_path):
    for words in ([], ["run"], ["audit"], ["apply"], ["freeze"]):
        assert "examples:" in fairgap(*words, "--help", cwd=tmp_path).stdout
    command = [sys.executable, "-X", "importtime", "-m", "fairgap", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not any(name in imported for name in ("numpy", "pydantic", "snakemake"))


@pytest.mark.parametrize(
    ("words", "parts"),
    [
        (["run", "sede=1"], ["'sede'", "Did you mean 'seed'"]),
        (["run", "audit.gate=equal_opportunity,demographic_parity"], ["[a,b]"]),
        (["run", "model=glob(*)"], ["comma list"]),
        (["audit", LOANS, *SCORED, "--top", "0.1", "thresholds.step=0.1"], ["thresholds.step"]),
        (
            ["audit", LOANS, "--group", "sex", "--label", "Repaid ", "--features", "repaid"],
            ["label"],
        ),
        (["run", "--core", "1"], ["--cores"]),
        (["audit", LOANS, *SCORED], ["threshold"]),
        (["audit", LOANS, *SCORED, "--threshold", "high"], ["'high'"]),
        (["audit", LOANS, *SCORED, "--threshold", "1", "--top", "0.1"], ["not both"]),
        (["audit", LOANS, *SCORED, "--top", "0.1", "--gate", "parity"], ["demographic_parity"]),
        (["audit", LOANS, *SCORED, "--top", "0.1", "--reference", "Mail"], ["'Male'"]),
        (["audit", LOANS, "--group", "sexx", "--decision", "repaid"], ["'sexx'", "'sex'"]),
        (["audit", "absent.csv", "--group", "g", "--decision", "d"], ["absent.csv"]),
        (["audit", LOANS, "--group", "sex"], ["what to audit"]),
        (["apply", LOANS, LOANS, "--out", "x.csv"], ["not a policy"]),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(tmp_path, words, parts):
    message = refusal(*words, cwd=tmp_path)
    assert all(part in message for part in parts), message
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("tolerance", "status"), [("0.05", 1), ("0.5", 0)])
@pytest.mark.slow
def test_the_gate_passes_only_on_within(tmp_path, tolerance, status):
    flags = ["--group", "group", "--label", "qualified", "--decision", "hired", "--count", "people"]
    gate = ["--gate", "equal_opportunity", "--tolerance", tolerance, "--out", "out"]
    done = fairgap("audit", HIRING, *flags, *gate, cwd=tmp_path, status=status)
    assert ("The gate failed" in done.stderr and "inconclusive" in done.stderr) == bool(status)
    assert (tmp_path / "out/report.html").exists()


def test_the_command_and_the_library_agree_and_a_policy_deploys(tmp_path):
    more = ["--group", "age", "data.bands.age=[35,55]", "--within", "work", "--direction", "lower"]
    fairgap(
        "audit",
        LOANS,
        *SCORED,
        "--threshold",
        "600",
        "--positive",
        "no",
        *more,
        "--out",
        "o",
        cwd=tmp_path,
    )
    loans = pd.read_csv(LOANS)
    audit = library.audit(
        loans,
        groups=["sex", "age"],
        bands={"age": [35, 55]},
        label="repaid",
        positive="no",
        score="score",
        threshold=600,
        direction="lower",
        within="work",
    )
    for name in ("counts", "rates", "gaps", "ratios", "bootstrap", "strata", "mitigations"):
        stored, own = pd.read_parquet(tmp_path / f"o/{name}.parquet"), audit.table(name)
        stored = stored[stored.approach.isin(own.approach)].reset_index(drop=True)
        numbers = list(own.select_dtypes("number"))
        pd.testing.assert_frame_equal(stored[numbers], own[numbers], check_dtype=False)
    women = loans[loans.sex == "Female"]
    assert row(audit.counts, group="Female").selected == (women.score <= 600).sum()
    policy = "o/policies/equalized_odds.json"
    fairgap("apply", policy, LOANS, "--id", "id", "--out", "decided.csv", cwd=tmp_path)
    decided = pd.read_csv(tmp_path / "decided.csv")
    pd.testing.assert_frame_equal(decided[loans.columns], loans)
    assert list(decided.decision) == list(audit.policies["equalized_odds"].decide(loans, id="id"))


@pytest.mark.slow
def test_odd_names_survive_every_file_and_a_saved_experiment(tmp_path):
    names = ["NA", "None", "${x}", "<b>1e3"]
    column, path = "a {b} ${c} #d", "données [1] $x.csv"
    table = {column: names * 2, "row": [1, 0, 1, 0, 1, 0, 1, 1], "1e3": range(8)}
    pd.DataFrame(table).to_csv(tmp_path / path, index=False)
    flags = [
        "--group",
        column,
        "--label",
        "row",
        "--score",
        "1e3",
        "--threshold",
        "4",
        "--known",
        "NA",
    ]
    fairgap("audit", path, *flags, "--save", "odd", cwd=tmp_path)
    folder = tmp_path / "results/odd"
    counts = pd.read_parquet(folder / "counts.parquet").query("approach == 'given'")
    assert sorted(counts.group) == sorted(names) and set(counts.attribute) == {column}
    assert "<b>1e3" not in (folder / "report.html").read_text()
    fairgap("run", "experiment=results/odd/config.yaml", "--out", "again", cwd=tmp_path)
    assert (tmp_path / "again/gaps.parquet").read_bytes() == (folder / "gaps.parquet").read_bytes()


@pytest.mark.slow
def test_adult_runs_every_step(tmp_path):
    features = (
        "age,workclass,education_num,marital_status,occupation,capital_gain,capital_loss,"
        "hours_per_week"
    )
    flags = ["--group", "sex", "--label", "income", "--positive", ">50K", "--features", features]
    fairgap("audit", public_data("adult_clean.csv"), *flags, cwd=tmp_path)
    (folder,) = (tmp_path / "results").iterdir()
    table = pd.read_parquet(folder / "mitigations.parquet")
    assert row(table, approach="baseline").accuracy == pytest.approx(0.85, abs=0.01)
    for name in ("thresholds", "bootstrap", "calibration", "frontier", "pockets"):
        assert len(pd.read_parquet(folder / f"{name}.parquet")), name
    assert len(json.loads((folder / "provenance.json").read_text())["input"]["sha256"]) == 64


BY_SEX = ["audit", ROOT / "examples/loans.csv", "--group", "sex", "--score", "score"]


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("--threshold 1 --threshold 2", "--threshold has 2 values"),
        ("--threshold 1 --within work --within=region", "--within is given twice"),
        ("--threshold 1 --out a --out b", "--out is given twice"),
        ("--threshold 1 --reference Male --reference Female", "--reference once"),
        ("--threshold 1 --reference sex=Male --reference sex=Female", "--reference once"),
        ("--threshold 1 decision.threshold=2", "also given as decision.threshold"),
        ("--threshold 1 seed=1 seed=2", "seed is given twice"),
        ("--threshold 1 --label Score", "cannot also be the score"),
        ("--threshold 1 --id sex", "no other role"),
    ],
)
def test_nothing_that_was_typed_is_dropped(more, words, tmp_path):
    assert words in refusal(*BY_SEX, *more.split(), cwd=tmp_path)


def test_lists_of_columns_add_up():
    found = parse(
        [
            *map(str, BY_SEX),
            "--search",
            "a,b",
            "--search",
            "c",
            "--features",
            "d",
            "--features",
            "e",
        ]
    )
    assert (found.search, found.features) == (["a", "b", "c"], ["d", "e"])


def test_a_column_is_not_both_label_and_decision(tmp_path):
    words = [
        *BY_SEX[:4],
        "--label",
        "repaid",
        "--decision",
        "repaid",
        "--gate",
        "equal_opportunity",
    ]
    assert "cannot also be the decision" in refusal(*words, cwd=tmp_path)


@pytest.mark.parametrize("asked", ["in a profile", "after --"])
def test_a_dry_run_never_passes_a_gate(asked, tmp_path):
    (tmp_path / "config.yaml").write_text("dry-run: true\n")
    words = [*BY_SEX, "--threshold", "600", "--gate", "demographic_parity"]
    profile = {"SNAKEMAKE_PROFILE": str(tmp_path)} if asked == "in a profile" else {}
    extra = [] if profile else ["--", "--dry-run"]
    assert "there is no verdict" in refusal(*words, *extra, cwd=tmp_path, env=os.environ | profile)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
@pytest.mark.slow
def test_a_files_id_column_is_found_and_its_blanks_outlive_the_steps(suffix, tmp_path):
    person = np.repeat(np.arange(200), 3)
    rows = pd.DataFrame({"Customer ID": person, "g": person % 2, "s": person / 200})
    rows["s"] = rows.s.mask((rows.g == 1) & (person % 3 == 0))
    save = {"csv": rows.to_csv, "xlsx": rows.to_excel, "parquet": rows.to_parquet}[suffix]
    save(tmp_path / f"rows.{suffix}", index=False)
    words = ["audit", f"rows.{suffix}", "--group", "g", "--score", "s", "--threshold", "0.5"]
    assert "people, by 'Customer ID'" in fairgap(*words, "--out", "run", cwd=tmp_path).stdout
    (tmp_path / "run/counts.parquet").unlink()
    fairgap(*words, "--out", "run", cwd=tmp_path)
    assert pd.read_parquet(tmp_path / "run/counts.parquet").people.tolist() == [100, 67]
    assert pd.read_parquet(tmp_path / "run/blanks.parquet").left_out.tolist() == [0, 99]
    fairgap("table", "run", "ratios", "--out", "ratios.csv", cwd=tmp_path)
    assert pd.read_csv(tmp_path / "ratios.csv").loc[0, ["people", "rows"]].tolist() == [100, 300]


@pytest.mark.slow
def test_a_sweep_leads_with_its_worst_attribute_and_each_settings_own_criterion(tmp_path):
    words = [
        *BY_SEX[:2],
        "--group",
        "region",
        *BY_SEX[2:],
        "--threshold",
        "600",
        "--label",
        "repaid",
    ]
    swept = "audit.criterion=predictive_parity,equal_opportunity"
    text = fairgap(*words, swept, "audit.intersections=false", cwd=tmp_path).stdout
    assert "`sex`, the worst attribute" in text
    assert re.search(r"equal_opportunity +19\.7 +0\.0% +100\.0%", text)


@pytest.mark.slow
def test_a_sweep_marks_a_model_that_sees_the_group(tmp_path):
    words = ["run", "seed=0,1", "data.n=2000", "model.group_as_feature=true", "--out", "run"]
    assert "The baseline is degenerate in 100.0% of cells" in fairgap(*words, cwd=tmp_path).stdout
    page = (tmp_path / "run/report.html").read_text()
    assert re.search("use the group when deciding: baseline, .*group calibration, single", page)
