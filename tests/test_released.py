"""Files that version 0.1.0 wrote keep opening. They are in `released/`, and never change."""

import json
import shutil

import pandas as pd
import pytest
from support import ROOT, edit, fairgap

RELEASED = ROOT / "tests" / "released"


@pytest.fixture
def home(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    return shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize(("policy", "selected"), [("by_sex", 2647), ("by_sex_and_age", 2539)])
def test_policies_select_the_same_people(home, policy, selected):
    words = [f"policies/{policy}.json", "examples/loans.csv", "--id", "id", "--out", "out.csv"]
    fairgap("apply", *words, cwd=home)
    assert pd.read_csv(home / "out.csv").decision.sum() == selected


@pytest.mark.slow
def test_a_stored_sweep_and_a_runs_config_run(home):
    fairgap("run", "experiment=grid", cwd=home)
    assert len(pd.read_parquet(home / "results/grid/cells.parquet")) == 6
    fairgap("run", "experiment=config.yaml", "--out", "again", cwd=home)
    assert pd.read_parquet(home / "again/totals.parquet").rows[0] == 4000


@pytest.mark.slow
def test_every_entry_of_a_golden_file_is_compared(home):
    path = home / "config/golden/loans.json"
    golden = json.loads(path.read_text())
    message = fairgap("run", "experiment=loans", cwd=home, status=1).stderr
    assert "version of fairgap: 0.1.0 -> " in message and "freeze again" in message
    comparisons = json.loads((home / "results/loans/golden.json").read_text())["comparisons"]
    entries = len(golden["lengths"]) + sum(len(figures["equals"]) for figures in golden["figures"])
    assert len(comparisons) == entries
    # The given rule's own figures stand, but for limits and plans that have new methods.
    moved = {
        (c["table"], c["column"])
        for c in comparisons
        if not c["passed"] and c["row"].get("approach") == "given"
    }
    assert {table for table, _ in moved} <= {
        "gaps",
        "mitigations",
        "thresholds",
        "calibration_tests",
        "pocket_search",
        "pockets",
        "error_map",
    }
    assert all(
        column.endswith(("low", "high", "rows_needed"))
        for table, column in moved
        if table == "gaps"
    )

    edit(path, '"share": 0.50025', '"share": 0.6, "retired": 1')
    message = fairgap("run", "experiment=loans", cwd=home, status=1).stderr
    assert "retired: expected 1, found missing" in message
