"""The command, as an analyst uses it."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from support import ROOT, fairgap, public_data, refusal, row

import fairgap as library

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


def test_odd_names_survive_every_file_and_a_saved_experiment(tmp_path):
    names = ["NA", "None", "${x}", "<b>1e3"]
    column, path = "a {b} ${c} #d", "données [1] $x.csv"
    table = {column: names * 2, "row": [1, 0, 1, 0, 1, 0, 1, 1], "1e3": range(8)}
    pd.DataFrame(table).to_csv(tmp_path / path, index=False)
    flags = ["--group", column, "--label", "row", "--score", "1e3", "--threshold", "4"]
    fairgap("audit", path, *flags, "--save", "odd", cwd=tmp_path)
    folder = tmp_path / "results/odd"
    counts = pd.read_parquet(folder / "counts.parquet").query("approach == 'given'")
    assert sorted(counts.group) == sorted(names) and set(counts.attribute) == {column}
    assert "<b>1e3" not in (folder / "report.html").read_text()
    fairgap("run", "experiment=results/odd/config.yaml", "--out", "again", cwd=tmp_path)
    assert (tmp_path / "again/gaps.parquet").read_bytes() == (folder / "gaps.parquet").read_bytes()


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
