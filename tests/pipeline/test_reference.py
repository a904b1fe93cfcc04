"""The reference study through Snakemake, and the golden check's power to fail."""

import json
import re
import shutil

import pandas as pd
import pytest
from support import ROOT, checkout, compared, contents, fairgap, refusal, row, snakemake, times

GOLDEN = ROOT / "config" / "golden" / "reference.json"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    home = checkout(tmp_path_factory.mktemp("a clone with spaces"))
    printed = snakemake("--cores", "4", cwd=home).stdout
    return home, home / "results" / "reference", printed


def test_every_published_figure_matches(study):
    _, folder, printed = study
    outcome = json.loads((folder / "golden.json").read_text())
    assert outcome["passed"] is True
    assert len(outcome["comparisons"]) == 127
    assert printed.startswith("The study reproduced")


def test_the_unsound_rows_are_degenerate_and_labelled(study):
    gaps = pd.read_parquet(study[1] / "gaps.parquet")
    for approach in ("baseline", "thresholds_tuned_on_test"):
        assert set(gaps[gaps.approach == approach].verdict) == {"degenerate"}
    table = pd.read_parquet(study[1] / "mitigations.parquet")
    assert list(table[table.tuned_on_test].approach) == ["thresholds_tuned_on_test"]
    truth = row(gaps, approach="reweighted", criterion="equal_opportunity").truth
    assert truth == pytest.approx(0.654 - 0.461, abs=0.002)


def test_one_core_and_the_command_give_the_same_bytes(study, tmp_path):
    fairgap("run", "--cores", "1", "--out", "out {x} é", cwd=tmp_path)
    assert contents(tmp_path / "out {x} é") == contents(study[1])


def test_a_second_run_does_nothing(study):
    home, folder, _ = study
    before = times(folder)
    assert "Nothing to be done" in snakemake("--cores", "4", cwd=home).stderr
    assert "Report:" in fairgap("run", cwd=home).stdout
    assert times(folder) == before


@pytest.mark.slow
def test_overrides_get_their_own_folder_and_no_golden_check(study):
    home, folder, _ = study
    before = contents(folder)
    snakemake(
        "--cores", "2", "--config", "experiment=reference", "set=seed=7 data.n=2000", cwd=home
    )
    (other,) = (home / "results").glob("reference-*")
    assert len(pd.read_parquet(other / "data.parquet")) == 2000
    assert not (other / "golden.json").exists()
    assert "kept for the reference" in refusal("run", "seed=7", "--out", folder, cwd=home)
    assert "published" in refusal("freeze", folder, "--replace", cwd=home)
    assert contents(folder) == before


def test_snakemake_draws_the_graph_and_its_own_report(study):
    home, folder, _ = study
    before = contents(folder)
    assert "check_results" in snakemake("--dag", cwd=home).stdout
    snakemake("--report", "workflow.html", cwd=home)
    assert "report.html" in (home / "workflow.html").read_text()
    assert contents(folder) == before


def test_snakemake_names_a_misspelt_key(tmp_path):
    done = snakemake("-c1", "--config", "set=data.nn=5", cwd=checkout(tmp_path), status=1)
    assert "'data.nn'" in done.stderr and "Did you mean 'n'" in done.stderr
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("file", "old", "new", "figure"),
    [
        ("data/synthetic.yaml", "intercept: -1.4", "intercept: -1.3", "parts[all].prevalence"),
        ("config.yaml", "test_share: 0.3", "test_share: 0.31", "parts[test].rows"),
    ],
)
@pytest.mark.slow
def test_a_changed_study_fails_and_the_report_survives(tmp_path, file, old, new, figure):
    path = checkout(tmp_path) / "config" / file
    path.write_text(path.read_text().replace(old, new))
    done = snakemake("--cores", "2", cwd=tmp_path, status=1)
    assert re.search(re.escape(figure) + r": expected [\d.]+, found [\d.]+", done.stderr)
    folder = tmp_path / "results" / "reference"
    assert json.loads((folder / "golden.json").read_text())["passed"] is False
    assert figure in (folder / "report.html").read_text()
    snakemake("--cores", "2", cwd=tmp_path, status=1)


def test_a_missing_artifact_fails(study, tmp_path):
    folder = shutil.copytree(study[1], tmp_path / "copy")
    assert compared(GOLDEN, folder)["passed"]
    (folder / "bootstrap.parquet").unlink()
    outcome = compared(GOLDEN, folder)
    failed = [c for c in outcome["comparisons"] if not c["passed"]]
    assert not outcome["passed"]
    assert {(c["table"], c["found"]) for c in failed} == {("bootstrap", "missing")}
