"""What the frozen figures, the rerun key and `fairgap diff` catch."""

import json
import os
import shutil

import pandas as pd
import pytest
from support import ROOT, edit, fairgap, refusal, scratch_copy

from fairgap.provenance import outside_code, provenance
from fairgap.steps import TABLES

pytestmark = pytest.mark.slow

LOANS = [ROOT / "examples/loans.csv", "--group", "sex", "--label", "repaid"]
SCORED = ["audit", *LOANS, "--score", "score", "--threshold"]


def test_every_result_table_is_frozen():
    frozen = json.loads((ROOT / "config/golden/reference.frozen.json").read_text())
    assert set(frozen["lengths"]) == set(TABLES) - {"notes", "terms", "error_scatter", "withheld"}


@pytest.mark.parametrize(
    ("file", "old", "new", "table"),
    [
        (
            "models/weights.py",
            "divide(independent, sizes)",
            "divide(sizes, independent)",
            "coefficients",
        ),
        (
            "measure/intervals.py",
            "ndtri(np.divide(alpha, 2)) ** 2",
            "ndtri(alpha / 2) ** 2 / 100",
            "rates",
        ),
    ],
    ids=["inverted weights", "narrow intervals"],
)
def test_the_frozen_figures_catch_what_the_published_ones_miss(tmp_path, file, old, new, table):
    options = scratch_copy(tmp_path)
    edit(tmp_path / "src/fairgap" / file, old, new)
    message = fairgap("run", status=1, **options).stderr
    assert "0 of 127 published" in message
    assert message.index("the code of fairgap") < message.index(f"Changes in {table}")


def test_all_of_an_estimators_code_is_in_the_rerun_key(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/__init__.py").write_text("from mine.model import Model\n")
    (tmp_path / "mine/model.py").write_text(
        "from sklearn.naive_bayes import GaussianNB\n"
        "import helpers\n"
        "class Model(GaussianNB):\n"
        "    def predict_proba(self, X):\n"
        "        return helpers.turned(super().predict_proba(X))\n"
    )
    (tmp_path / "helpers.py").write_text("def turned(chance):\n    return chance\n")
    options = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(tmp_path)}}
    trained = ["--features", "income,debt_ratio", "model.estimator=mine.Model", "--save", "own"]
    fairgap("audit", *LOANS, *trained, **options)
    fairgap("freeze", "results/own", **options)
    for file, old, new in [
        ("mine/model.py", "predict_proba(X))", "predict_proba(X))[:, ::-1]"),
        ("helpers.py", "return chance", "return 1 - chance"),
    ]:
        fairgap("run", "experiment=own", **options)
        edit(tmp_path / file, old, new)
        message = fairgap("run", "experiment=own", status=1, **options).stderr
        assert "the code of the estimator" in message
        edit(tmp_path / file, new, old)
    varied = fairgap("run", "experiment=own", "seed=1", **options).stdout
    assert 'golden file of "own" was not applied' in " ".join(varied.split())


def test_provenance_has_every_input_and_an_installed_estimators_version():
    from statsmodels import __version__

    files = [str(ROOT / "examples" / name) for name in ("loans.csv", "hiring.csv")]
    record = provenance("run", None, files, ["statsmodels.api.Logit"])
    assert [file["path"] for file in record["inputs"]] == files
    assert len({file["sha256"] for file in record["inputs"]}) == 2
    assert record["versions"]["statsmodels"] == __version__
    assert outside_code("sklearn.svm.SVC") == (None, {})


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    home = tmp_path_factory.mktemp("runs")
    fairgap(*SCORED, "600", "--out", "a", cwd=home)
    fairgap(*SCORED, "620", "--tolerance", "0.3", "--out", "b", cwd=home)
    fairgap(*SCORED, "600", "seed=1,2", "--out", "few", cwd=home)
    fairgap(*SCORED, "600", "seed=1,2,3", "audit.tolerance=0.05,0.3", "--out", "more", cwd=home)
    return home


def test_a_diff_gives_causes_then_verdicts_then_the_largest_changes(runs):
    text = fairgap("diff", "a", "b", cwd=runs, status=1).stdout
    parts = [
        "setting decision.threshold: 600.0 -> 620.0",
        "gaps[given, sex, equal_opportunity].verdict: exceeds -> within",
        "Changes in counts: ",
    ]
    assert sorted(parts, key=text.index) == parts
    old, new = (pd.read_parquet(runs / name / "counts.parquet") for name in "ab")
    cells = ["tp", "fp", "fn", "tn", "selected"]
    assert f"Changes in counts: {(old[cells] != new[cells]).sum().sum()}," in text
    change = (new[cells] - old[cells]).abs() / old[cells].combine(
        new[cells], lambda a, b: a.clip(b)
    )
    at, column = change.stack().idxmax()
    assert f"being\n  counts[{old.approach[at]}, sex, {old.group[at]}].{column}: " in text


@pytest.mark.parametrize(("change", "status"), [(1e-9, 0), (1e-4, 1), (None, 1)])
def test_a_diff_exits_with_0_only_if_the_results_agree(runs, tmp_path, change, status):
    other = shutil.copytree(runs / "a", tmp_path / "other")
    rates = pd.read_parquet(other / "rates.parquet")
    rates.loc[5, "value"] = change and rates.value[5] + change
    rates[::-1].to_parquet(other / "rates.parquet", index=False)
    text = fairgap("diff", runs / "a", other, cwd=tmp_path, status=status).stdout
    assert ("rates[given, sex, Female, ppv].value" in text) == bool(status)


def test_sweeps_are_compared_cell_by_cell(runs):
    assert "agree" in fairgap("diff", "few", "few", cwd=runs).stdout
    text = fairgap("diff", "few", "more", cwd=runs, status=1).stdout
    assert "Changes in cells: 4," in text and "Verdicts that flipped" not in text
    assert "two of a kind" in refusal("diff", "a", "few", cwd=runs)
    assert "finished run" in refusal("diff", "a", "absent", cwd=runs)
