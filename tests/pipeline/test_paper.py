"""A researcher's own project, through the command."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from support import ROOT, edit, fairgap, public_data, refusal, row, times

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "examples" / "paper"
BENCHMARK = """# @package _global_
mitigate: {fp_cost: 1, approaches: [reweighted, equal_opportunity]}
report: {title: "<b>Mine</b>"}
sweep:
  scores: true
  over: {seed: [0, 1], data: [loans, applications]}
  grids:
    - {model: logistic, model.params.C: [0.001, 1]}
    - {model: boosting, model.params.max_iter: 5}
"""
DATA = {
    "loans": "{path: loans.csv, groups: [sex], label: repaid, features: [income, score]}",
    "applications": """# @package _global_
data: {path: parted.csv, groups: [ethnicity], label: repaid, features: [income, area]}
split: {column: part}
""",
}


@pytest.mark.parametrize("how", ["'shift.txt'", "source"], ids=["in the code", "as a parameter"])
def test_own_code_opens_files_in_the_working_folder_and_reruns_when_they_change(tmp_path, how):
    (tmp_path / "mine.py").write_text(
        "import pandas as pd\n"
        "def make(n, rng, source):\n"
        "    group = rng.integers(2, size=n)\n"
        f"    share = 0.5 - group * float(open({how}).read())\n"
        "    return pd.DataFrame({'g': group, 'y': rng.random(n) < share})\n"
    )
    source = "shift.txt" if how == "source" else "unused"
    words = ["run", "data=generated", "data.generator=mine.make", "data.groups=[g]", "data.label=y"]
    words += ["data.features=[]", f"data.params.source={source}", "--out", "a b"]
    for shift in (0.0, 0.4):
        (tmp_path / "shift.txt").write_text(str(shift))
        fairgap(*words, cwd=tmp_path)
        gap = pd.read_parquet(tmp_path / "a b/gaps.parquet").value[0]
        assert gap == pytest.approx(shift, abs=0.06)


def test_the_example_runs_and_reruns_when_its_module_changes(tmp_path):
    files = [file for file in EXAMPLE.rglob("*") if file.suffix in (".py", ".yaml")]
    assert sum(len(file.read_text().splitlines()) for file in files) < 60
    home = shutil.copytree(EXAMPLE, tmp_path / "my paper")
    fairgap("run", "experiment=mine", cwd=home)
    folder = home / "results/mine"
    before, first = times(folder), pd.read_parquet(folder / "rates.parquet")
    profit = row(first, approach="massaging", group="south", metric="profit")
    assert profit.low < profit.truth < profit.high
    page = (folder / "report.html").read_text()
    assert all(
        text in page
        for text in ("Massaging method", "Your metrics", "Sufficiency", "200,000 people")
    )
    fairgap("run", "experiment=mine", cwd=home)
    assert times(folder) == before
    edit(home / "mine.py", "1 - y.mean()", "1 - y.mean() / 2")
    fairgap("run", "experiment=mine", cwd=home)
    moved = pd.read_parquet(folder / "rates.parquet").value.fillna(0) != first.value.fillna(0)
    assert set(first.approach[moved]) == {"massaging"}
    edit(home / "mine.py", "import numpy", "import numby")
    assert "line 3 of mine.py. ModuleNotFoundError" in refusal("run", "experiment=mine", cwd=home)
    assert (folder / "report.html").exists()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("benchmark")
    shutil.copy(ROOT / "examples/loans.csv", home)
    table = pd.read_csv(ROOT / "examples/applications.csv")[:3000]
    table.assign(part=np.where(table.index % 3, "train", "test")).to_csv(
        home / "parted.csv", index=False
    )
    files = {"experiment/bench": BENCHMARK, **{f"data/{name}": text for name, text in DATA.items()}}
    for name, text in files.items():
        (home / "config" / name).parent.mkdir(parents=True, exist_ok=True)
        (home / "config" / f"{name}.yaml").write_text(text)
    fairgap("run", "experiment=bench", cwd=home)
    return home


def read(home, name):
    return pd.read_parquet(home / "results/bench" / f"{name}.parquet")


def test_each_grid_has_its_own_parameters_and_each_data_set_its_figures(home):
    cells, table = read(home, "cells"), read(home, "comparison")
    assert len(cells) == 12 and cells["model.params.C"][cells.model == "boosting"].isna().all()
    assert table.gap[table.degenerate == 0].notna().all() and table.panel.nunique() == 2
    sizes = read(home, "composition").query("part == 'test'").groupby(["data", "group"]).rows.mean()
    assert sizes.groupby("data").sum().to_dict() == {"applications": 1000, "loans": 1200}
    folder = home / "results/bench"
    assert "post-processed frontier" in (folder / "summary.txt").read_text()
    assert "<h1><b>&lt;b&gt;Mine&lt;/b&gt;</b>" in (folder / "report.html").read_text()
    images = {path.stem for path in folder.glob("figures/*.png")}
    assert "benchmark" in images
    assert {(folder / f"figures/{name}.pdf").read_bytes()[:5] for name in images} == {b"%PDF-"}


def test_the_kept_scores_give_the_tables_accuracy(home):
    scores = read(home, "scores").query(
        "data == 'loans' and model == 'boosting' and part == 'test'"
    )
    own = scores[scores.approach == "baseline"]
    assert (pd.read_csv(home / "loans.csv").sex[own.row].to_numpy() == own.group).all()
    found = row(read(home, "comparison"), data="loans", model="boosting", approach="baseline")
    assert found.accuracy == pytest.approx(((own.score >= 0.5) == own.label).mean())
    assert "holds the rows" in refusal(
        "table", "results/bench", "scores", "--out", "s.csv", cwd=home
    )


def test_the_table_is_typeset_with_its_intervals(home):
    for _ in range(2):
        fairgap("table", "results/bench", "comparison", "--out", "paper.md", cwd=home)
    first = read(home, "comparison").iloc[0]
    figures = (100 * first[f"accuracy{side}"] for side in ("", "_low", "_high"))
    assert "| {:.1f} ({:.1f} to {:.1f}) |".format(*figures) in (home / "paper.md").read_text()


def test_its_config_and_its_one_cell_command_run_again(home):
    fairgap("run", "experiment=results/bench/config.yaml", "--out", "again", cwd=home)
    fairgap("diff", "results/bench", "again", cwd=home)
    command = (home / "results/bench/summary.txt").read_text().partition("alone: fairgap")[2]
    fairgap(*shlex.split(command), "--out", "one", cwd=home)
    alone = pd.read_parquet(home / "one/mitigations.parquet")
    assert len(alone) == 4 and alone.accuracy.isin(read(home, "mitigations").accuracy).all()
    assert "set by sweep.grids" in refusal("run", "experiment=bench", "model=boosting", cwd=home)


SLOW = """import os, time
from mine import borrowers

def people(n, rng, shift):
    made = borrowers(n, rng, shift)
    if n == 1200:
        time.sleep(float(os.environ.get("PAUSE", 0)))
        if shift == 1 and os.path.exists(__file__ + ".moved") and made.income[0] == FIRST:
            made["income"] = -made.income
    return made

from fairgap.seeds import stream
FIRST = borrowers(1200, stream(1, "generate"), 1).income[0]
"""
SMALL = ("experiment=mine", "data.generator=slow.people", "data.n=1200", "data.truth_n=2000")


@pytest.fixture
def project(tmp_path):
    (shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True) / "slow.py").write_text(SLOW)
    return tmp_path


def test_a_frozen_sweep_names_the_cell_that_moved(project):
    fairgap("run", *SMALL, "seed=0,1,2", "data.params.shift=0,1", "--save", "few", cwd=project)
    fairgap("freeze", "results/few", cwd=project)
    fairgap("run", "experiment=few", cwd=project)
    (project / "slow.py.moved").touch()
    edit(project / "slow.py", "import os", "# edited\nimport os")
    said = fairgap("run", "experiment=few", cwd=project, status=1).stderr
    assert "One cell moved: `seed=1 data.params.shift=1`." in said


def test_a_killed_job_keeps_the_slow_cells_that_it_finished(project):
    words = ["run", *SMALL, "seed=range(0,8)", "sweep.batch_size=8", "--out", "out"]
    command, slowly = [sys.executable, "-m", "fairgap", *words], {**os.environ, "PAUSE": "7"}
    process = subprocess.Popen(command, cwd=project, env=slowly, start_new_session=True)
    while not (kept := list(project.glob("out/batches/*/cells.json"))):
        assert process.poll() is None
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    done = len(json.loads(kept[0].read_text())["cells"])
    assert 0 < done <= 3
    fairgap(*words, cwd=project)
    batches = (json.loads(path.read_text()) for path in project.glob("out/batches/*/cells.json"))
    assert sorted(len(batch["cells"]) for batch in batches) == [done, 8 - done]


def test_the_shipped_benchmark_reads_its_data_and_gives_the_manuals_figure(tmp_path):
    options = {
        "cwd": tmp_path,
        "env": {**os.environ, "FAIRGAP_DATA": str(public_data("adult_clean.csv").parent)},
    }
    part = [
        "sweep.grids=[]",
        "mitigate.approaches=[kamiran_calders,equalized_odds]",
        "~mitigate.custom.loose_reduction",
    ]
    fairgap("run", "experiment=postprocessing", "--", "--dry-run", **options)
    fairgap(
        "run",
        "experiment=postprocessing",
        "data=propublica_compas",
        *part,
        "--out",
        "out",
        **options,
    )
    own = row(pd.read_parquet(tmp_path / "out/comparison.parquet"), approach="kamiran_calders")
    points = 100 * own[["lead", "lead_low", "lead_high"]]
    lead = "| Kamiran-Calders | {:+.2f} ({:+.2f} to {:+.2f}) |".format(*points)
    assert lead in (ROOT / "docs/postprocessing.md").read_text()


def test_the_shipped_study_of_label_bias_gives_the_manuals_row(tmp_path):
    fairgap(
        "run", "experiment=biased_labels", "data.params.bias=0.15", "--out", "out", cwd=tmp_path
    )
    summary = pd.read_parquet(tmp_path / "out/summary.parquet")
    own = summary.query("approach == 'baseline' and criterion == 'equal_opportunity'")
    names = ["working_gap_truth", "recorded_gap_mean", "recorded_within", "recorded_passes_unfair"]
    line = "| 15% | {:.1f} | {:.1f} | {:.0f}% | {:.0f}% |".format(
        *100 * own.set_index("measure").value[names]
    )
    assert line in (ROOT / "docs/label-bias.md").read_text()
    assert "standard error of up to 0.2" in (tmp_path / "out/report.html").read_text()
