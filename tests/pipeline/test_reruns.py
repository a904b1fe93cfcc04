"""A change reruns what depends on it, and leaves what a fresh run would."""

import os
import shutil

import pandas as pd
import pytest
from support import contents, fairgap, row, scratch_copy, times

from fairgap.config.request import build_request
from fairgap.pipeline.run import Run

pytestmark = pytest.mark.slow

SMALL = ["run", "data.n=2000", "data.prevalence=0.2", "mitigate.frontier=[]"]


def remade(folder, before):
    return {name for name, time in times(folder).items() if before.get(name) != time}


def test_changed_settings_rerun_their_steps_only(tmp_path):
    out = tmp_path / "out"
    fairgap(*SMALL, "--out", out, cwd=tmp_path)
    before, counts = times(out), contents(out)["counts.parquet"]
    # A policy file is the user's to edit, and no step reads it.
    policy = out / "policies" / "baseline.json"
    policy.write_text(policy.read_text().replace("0.5", "0.01"))
    changes = ["audit.tolerance=0.2", "bootstrap.replicates=50"]
    fairgap(*SMALL, *changes, "--out", out, cwd=tmp_path)
    assert {"gaps.parquet", "bootstrap.parquet", "report.html"} <= remade(out, before)
    assert "counts.parquet" in remade(out, before)
    assert contents(out)["counts.parquet"] == counts
    assert not {"data.parquet", "scores.parquet", "curve.parquet"} & remade(out, before)

    policy.unlink()

    # Snakemake's own records are not needed, and what the new settings do not make is removed.
    shutil.rmtree(out / ".snakemake")
    changes += ["decision.top=0.2", "mitigate.approaches=[reweighted]", "calibration.bins=3"]
    fairgap(*SMALL, *changes, "--out", out, cwd=tmp_path)
    fairgap(*SMALL, *changes, "--out", "fresh", cwd=tmp_path)
    assert contents(out) == contents(tmp_path / "fresh")

    (out / "policies" / "reweighted.json").unlink()
    next((out / "figures").iterdir()).unlink()
    fairgap(*SMALL, *changes, "--out", out, cwd=tmp_path)
    assert contents(out) == contents(tmp_path / "fresh")


def test_changed_code_reruns_its_steps_only(tmp_path):
    options = scratch_copy(tmp_path)
    fairgap(*SMALL, "--out", "out", **options)
    before = times(tmp_path / "out")
    with (tmp_path / "src/fairgap/pockets/__init__.py").open("a") as file:
        file.write("CHANGED = True\n")
    fairgap(*SMALL, "--out", "out", **options)
    assert {"pockets.parquet", "provenance.json"} <= remade(tmp_path / "out", before)
    assert "scores.parquet" not in remade(tmp_path / "out", before)


def test_an_input_replaced_under_the_same_name_size_and_date_is_read_again(tmp_path):
    path = tmp_path / "in.csv"
    audit = ["audit", path, "--group", "g", "--decision", "d", "--out", "out"]
    for last, selected in (("0", 1), ("1", 2)):
        path.write_text(f"g,d\na,1\na,0\nb,1\nb,{last}\n")
        os.utime(path, (1e9, 1e9))
        fairgap(*audit, cwd=tmp_path)
        assert row(pd.read_parquet(tmp_path / "out/counts.parquet"), group="b").selected == selected


@pytest.mark.parametrize(
    ("change", "first"),
    [
        ("seed=1", "prepare_data"),
        ("data.pocket.edge=10", "prepare_data"),
        ("split.folds=3", "split_rows"),
        ("model.params.C=0.1", "train_baseline"),
        ("pockets.approach=reweighted", "train_reweighted"),
        ("mitigate.fp_cost=2", "fit_policies"),
        ("decision.threshold=0.1", "fit_policies"),
        ("audit.min_ratio=0.9", "measure_groups"),
        ("calibration.strategy=uniform", "measure_scores"),
        ("thresholds.grid=[0.1]", "sweep_thresholds"),
        ("bootstrap.seed=1", "bootstrap_rates"),
        ("pockets.depth=1", "find_pockets"),
    ],
)
def test_the_first_step_that_a_setting_reaches(change, first):
    before, after = (Run(build_request(o)).rules for o in (["data.n=99"], ["data.n=99", change]))
    changed = [
        name
        for name, rule in before.items()
        if (rule.needs.settings, rule.needs.code)
        != (after[name].needs.settings, after[name].needs.code)
    ]
    assert first in changed and not set(before[first].after) & set(changed)
