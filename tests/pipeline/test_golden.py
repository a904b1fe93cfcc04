"""Users' own golden files."""

import json
import shutil

import pandas as pd
import pytest
from support import ROOT, compared, fairgap, refusal

from fairgap.errors import InputError
from fairgap.pipeline.golden import load_golden

pytestmark = pytest.mark.slow

AUDIT = "audit loans.csv --group sex --label repaid --score score --threshold 600".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    home = tmp_path_factory.mktemp("frozen")
    shutil.copy(ROOT / "examples" / "loans.csv", home)
    fairgap(*AUDIT, "--search", "age,work", "--save", "loans", cwd=home)
    fairgap("freeze", "results/loans", cwd=home)
    return home


def test_a_saved_audit_is_checked_against_its_frozen_run(frozen, tmp_path):
    home = shutil.copytree(frozen, tmp_path / "moved")
    assert "--replace" in refusal("freeze", "results/loans", cwd=home)
    fairgap("run", "experiment=loans", cwd=home)
    assert json.loads((home / "results/loans/golden.json").read_text())["passed"]
    loans = pd.read_csv(home / "loans.csv")
    loans.loc[loans.score.idxmax(), "score"] = 300
    loans.to_csv(home / "loans.csv", index=False)
    done = fairgap("run", "experiment=loans", cwd=home, status=1)
    assert "expected" in done.stderr and "Traceback" not in done.stderr
    assert not json.loads((home / "results/loans/golden.json").read_text())["passed"]


@pytest.mark.parametrize(
    ("table", "change", "passes"),
    [
        ("rates", lambda t: t.assign(value=t.value + 1e-8), True),
        ("rates", lambda t: t.assign(value=t.value + 1e-5), False),
        ("rates", lambda t: t.assign(value=None), False),
        ("counts", lambda t: t.assign(rows=t.rows + 1e-4), False),
        ("gaps", lambda t: t.assign(verdict="within"), False),
        ("gaps", lambda t: pd.concat([t, t.head(1).assign(approach="new")]), False),
    ],
)
def test_counts_are_exact_and_floats_have_a_tolerance(frozen, tmp_path, table, change, passes):
    folder = shutil.copytree(frozen / "results" / "loans", tmp_path / "copy")
    change(pd.read_parquet(folder / f"{table}.parquet")).to_parquet(folder / f"{table}.parquet")
    assert compared(frozen / "config/golden/loans.json", folder)["passed"] is passes


def test_an_entry_with_nothing_to_compare_is_refused(tmp_path):
    golden = {"format_version": 1, "about": "", "tolerance": 0, "lengths": {}}
    (tmp_path / "g.json").write_text(
        json.dumps({**golden, "figures": [{"table": "gaps", "row": {}}]})
    )
    with pytest.raises(InputError, match="nothing to compare"):
        load_golden(tmp_path / "g.json")


def test_only_a_finished_run_can_be_frozen(tmp_path):
    assert "finished run" in refusal("freeze", ".", cwd=tmp_path)
