"""Sweeps: the same numbers as single runs, whatever the batching, and only new work done."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from support import ROOT, checkout, contents, edit, fairgap, refusal, scratch_copy, snakemake

from fairgap.steps import TABLES

pytestmark = pytest.mark.slow

SWEEP = ["run", "seed=range(0,6)", "data.n=200,3000", "data.prevalence=0.01"]


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    home = tmp_path_factory.mktemp("sweep")
    fairgap(*SWEEP, "--cores", "2", cwd=home)
    (folder,) = (home / "results").iterdir()
    return folder


def tables(folder):
    return {name: digest for name, digest in contents(folder).items() if name.endswith(".parquet")}


def batches(home):
    """Each finished batch's cells, and when it was written."""
    found = home.rglob("batches/*/cells.json")
    return {p: (set(json.loads(p.read_text())["cells"]), p.stat().st_mtime_ns) for p in found}


def test_a_cell_equals_its_single_run(swept, tmp_path):
    fairgap("run", "seed=4", "data.n=3000", "data.prevalence=0.01", "--out", "one", cwd=tmp_path)
    compared = 0
    for name in {name for name, step in TABLES.items() if step.spec.swept} - {"frontier"}:
        alone = pd.read_parquet(tmp_path / "one" / f"{name}.parquet")
        cells = pd.read_parquet(swept / f"{name}.parquet")
        cell = cells[(cells.seed == 4) & (cells["data.n"] == 3000)].reset_index(drop=True)
        assert len(cell) == len(alone), name
        if len(alone):
            pd.testing.assert_frame_equal(
                plain(cell[alone.columns]), plain(alone), check_exact=True
            )
            compared += 1
    assert compared >= 15


def plain(table):
    """Without the types that a column takes from its other rows."""
    table = table.drop(columns="conditions", errors="ignore").astype(object)
    return table.where(table.notna(), None)


def test_thin_cells_are_recorded_with_their_reason(swept):
    cells = pd.read_parquet(swept / "cells.parquet")
    thin = cells[~cells.fitted]
    assert len(cells) == 12 and len(thin) > 0 and set(thin["data.n"]) == {200}
    assert thin.reason.str.contains("positive").all()
    gaps = pd.read_parquet(swept / "gaps.parquet")
    assert len(gaps[["seed", "data.n"]].drop_duplicates()) == cells.fitted.sum()


def test_snakemake_with_other_batches_and_cores_gives_the_same_bytes(swept, tmp_path):
    settings = " ".join([*SWEEP[1:], "sweep.batch_size=5"])
    snakemake("--cores", "1", "--config", f"set={settings}", cwd=checkout(tmp_path))
    (folder,) = (tmp_path / "results").iterdir()
    assert len(batches(tmp_path)) == 3
    assert tables(folder) == tables(swept)


@pytest.mark.parametrize("out", [[], ["--out", "out"]])
def test_growing_a_sweep_computes_only_what_is_new(swept, tmp_path, out):
    fairgap("run", "seed=range(2,5)", "data.n=3000", "data.prevalence=0.01", *out, cwd=tmp_path)
    before = batches(tmp_path)
    fairgap(*SWEEP, *out, cwd=tmp_path)
    after = batches(tmp_path)
    assert {path: after[path] for path in before} == before
    assert sum(len(cells) for cells, _ in after.values()) == 12
    assert tables(tmp_path / (out[-1] if out else f"results/{swept.name}")) == tables(swept)
    fairgap(*SWEEP, *out, cwd=tmp_path)
    assert batches(tmp_path) == after


def test_a_killed_sweep_resumes(swept, tmp_path):
    words = [*SWEEP, "sweep.batch_size=4", "--cores", "1", "--out", "out"]
    process = subprocess.Popen(
        [sys.executable, "-m", "fairgap", *words], cwd=tmp_path, start_new_session=True
    )
    while len(list(tmp_path.glob("out/batches/jobs/*.progress"))) < 2:
        assert process.poll() is None
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    before = batches(tmp_path)
    fairgap(*words, cwd=tmp_path)
    assert before and before.items() <= batches(tmp_path).items()
    assert tables(tmp_path / "out") == tables(swept)


def test_a_bug_fails_the_sweep(tmp_path):
    (tmp_path / "broken.py").write_text(
        "from sklearn.naive_bayes import GaussianNB\n"
        "class Broken(GaussianNB):\n"
        "    def predict_proba(self, X):\n"
        "        raise KeyError('a bug')\n"
    )
    words = ["run", "seed=0,1", "model.estimator=broken.Broken", "--out", "out"]
    assert "at line 4 of broken.py. KeyError: 'a bug'" in refusal(*words, cwd=tmp_path)
    options = scratch_copy(tmp_path)
    edit(
        tmp_path / "src/fairgap/measure/rates.py", "    metrics = counts.metrics", "    {}['ours']"
    )
    assert "snakemake.log" in fairgap("run", "seed=0,1", "--out", "out", status=3, **options).stderr
    assert "KeyError: 'ours'" in (tmp_path / "out/logs/snakemake.log").read_text()
    assert not (tmp_path / "out/report.html").exists()


def test_seeds_sweep_the_split_of_a_users_table_and_it_can_be_frozen(tmp_path):
    shutil.copy(ROOT / "examples/loans.csv", tmp_path)
    flags = ["--group", "sex", "--label", "repaid", "--features", "income,debt_ratio"]
    swept = ["seed=range(0,3)", "model=logistic,neighbours"]
    fairgap("audit", "loans.csv", *flags, *swept, "--save", "splits", cwd=tmp_path)
    table = pd.read_parquet(tmp_path / "results/splits/mitigations.parquet")
    baseline = table[table.approach == "baseline"]
    assert list(baseline.model) == ["logistic"] * 3 + ["neighbours"] * 3
    assert baseline.cost.nunique() == 6
    fairgap("freeze", "results/splits", cwd=tmp_path)
    fairgap("run", "experiment=splits", cwd=tmp_path)
    assert json.loads((tmp_path / "results/splits/golden.json").read_text())["passed"]


def test_a_batch_that_lost_a_table_is_computed_again(swept, tmp_path):
    folder = shutil.copytree(swept, tmp_path / "out")
    for path in folder.glob("**/bootstrap.parquet"):
        path.unlink()
    fairgap(*SWEEP, "--cores", "2", "--out", "out", cwd=tmp_path)
    assert tables(folder) == tables(swept)


def test_a_saved_variation_of_a_sweep_runs_what_was_typed(tmp_path):
    fairgap("run", "experiment=sizes", "data.n=1500", "seed=0,1", "--save", "few", cwd=tmp_path)
    assert len(pd.read_parquet(tmp_path / "results/few/cells.parquet")) == 2
    assert set(pd.read_parquet(tmp_path / "results/few/totals.parquet").rows) == {450}
