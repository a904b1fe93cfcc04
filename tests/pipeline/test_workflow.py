"""The workflow as Snakemake users build on it: single targets, config files and modules."""

import base64
import re
import shutil

import pandas as pd
import pytest
import yaml
from support import ROOT, checkout, contents, edit, fairgap, result_files, row, snakemake, times

pytestmark = pytest.mark.slow

SMALL = {"data": {"n": 1500, "prevalence": 0.2}, "mitigate": {"frontier": [0, 1]}, "out": "out"}


def configured(home, settings):
    (home / "settings.yaml").write_text(yaml.safe_dump(settings))
    return ["--cores", "2", "--configfile", "settings.yaml"]


def test_one_figure_builds_only_what_it_needs_and_is_never_stale(tmp_path):
    home, folder = checkout(tmp_path), tmp_path / "results/reference"
    snakemake("-c2", "results/reference/figures/thresholds.png", cwd=home)
    made = set(result_files(folder))
    assert {"figures/thresholds.png", "thresholds.parquet", "scores.parquet"} <= made
    assert not made & {"bootstrap.parquet", "pockets.parquet", "figures/rates.png", "report.html"}
    target = ["-c2", "results/reference/mitigations.parquet"]
    snakemake(*target, cwd=home)
    assert "Nothing to be done" in snakemake(*target, cwd=home).stderr
    before = pd.read_parquet(folder / "mitigations.parquet")
    edit(home / "config/config.yaml", "seed: 42", "seed: 43")
    shutil.rmtree(home / ".snakemake")
    snakemake(*target, cwd=home)
    after = pd.read_parquet(folder / "mitigations.parquet")
    assert row(after, approach="reweighted").cost != row(before, approach="reweighted").cost
    snakemake("-c2", "fresh/mitigations.parquet", "--config", "out=fresh", cwd=home)
    assert after.equals(pd.read_parquet(home / "fresh/mitigations.parquet"))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    home = checkout(tmp_path_factory.mktemp("whole"))
    snakemake(*configured(home, SMALL), cwd=home)
    return home


@pytest.fixture
def copy(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "copy")


def test_a_config_file_sets_some_settings_and_keeps_the_rest(whole):
    settings = yaml.safe_load((whole / "out/config.yaml").read_text())
    assert (settings["data"]["n"], list(settings["data"]["groups"])) == (1500, ["A", "B"])
    assert len(pd.read_parquet(whole / "out/data.parquet")) == 1500


def test_a_runs_own_config_gives_its_tables_again(copy):
    snakemake("-c2", "--configfile", "out/config.yaml", "--config", "out=again", cwd=copy)
    assert "The results agree." in fairgap("diff", "out", "again", cwd=copy).stdout


def test_snakemakes_report_has_every_figure_with_a_caption(copy):
    snakemake("--configfile", "settings.yaml", "--report", "workflow.html", cwd=copy)
    page = (copy / "workflow.html").read_text()
    captions = re.findall(r'"caption": ".*?<p>(\w+ \w+.*?)</p>', page)
    figures = list((copy / "out/figures").iterdir())
    assert len(set(captions)) == len(figures) + 1
    assert all(base64.b64encode(figure.read_bytes()).decode() in page for figure in figures)


def truncate(path):
    path.write_bytes(path.read_bytes()[:20])


def link_figures(out, to, keep):
    shutil.move(out / "figures", out.parent / "elsewhere")
    (out.parent / "empty").mkdir()
    (out / "figures").symlink_to(out.parent / to)
    if not keep:
        (out / "figures/rates.png").unlink(missing_ok=True)


DAMAGE = {
    "a table cut short": lambda out: truncate(out / "gaps.parquet"),
    "rows cut short": lambda out: truncate(out / "scores.parquet"),
    "a figure, a model and a policy": lambda out: [
        truncate(out / name)
        for name in ("figures/rates.png", "models/baseline.pickle", "policies/baseline.json")
    ],
    "deleted files": lambda out: [
        (out / name).unlink() for name in ("split.parquet", "policies/equalized_odds.json")
    ],
    "an empty list of files": lambda out: (
        (out / ".fairgap/files.json").write_text(""),
        (out / "rates.parquet").unlink(),
    ),
    "lost records": lambda out: shutil.rmtree(out / ".fairgap/done"),
    "figures moved behind a link": lambda out: link_figures(out, "elsewhere", keep=False),
    "a link to an empty folder": lambda out: link_figures(out, "empty", keep=True),
    "a link to nowhere": lambda out: link_figures(out, "nowhere", keep=True),
}


def with_figures(out):
    """`contents` does not follow links."""
    return contents(out) | {f"figures/{n}": h for n, h in contents(out / "figures").items()}


@pytest.mark.parametrize("damage", DAMAGE)
def test_the_next_run_mends_a_damaged_folder(whole, copy, damage):
    DAMAGE[damage](copy / "out")
    snakemake("-c2", "--configfile", "settings.yaml", cwd=copy)
    assert with_figures(copy / "out") == contents(whole / "out")


def test_a_link_never_lets_a_run_replace_someones_file(copy):
    link_figures(copy / "out", "empty", keep=True)
    (copy / "empty/rates.png").write_text("mine")
    done = snakemake("-c2", "--configfile", "settings.yaml", cwd=copy, status=1)
    assert "figures/rates.png" in done.stderr
    assert (copy / "empty/rates.png").read_text() == "mine" and (copy / "out/report.html").exists()


@pytest.mark.parametrize(
    "partial",
    [
        ["--forcerun", "fit_policies", "--until", "fit_policies"],
        ["--forcerun", "draw_rates"],
        ["--config", "seed=1", "--until", "score_rows"],
    ],
    ids=" ".join,
)
def test_the_next_run_completes_a_partial_one(whole, copy, partial):
    usual = ["-c2", "--configfile", "settings.yaml"]
    snakemake(*usual, *partial, cwd=copy)
    assert (copy / "out/report.html").exists() == ("--until" not in partial)
    snakemake(*usual, cwd=copy)
    assert contents(copy / "out") == contents(whole / "out")


def test_a_rule_without_its_inputs_fails(copy):
    inputs = "**wiring.input(step),"
    edit(
        copy / "workflow/rules/steps.smk",
        inputs,
        f"**({inputs[2:-1]} if step != 'bootstrap_rates' else {{}}),",
    )
    (copy / "out/bootstrap.parquet").unlink()
    done = snakemake("-c2", "--configfile", "settings.yaml", cwd=copy, status=1)
    assert "The rule bootstrap_rates has no input" in done.stderr


@pytest.mark.parametrize("threads", [[], ["--force-use-threads"]], ids=["processes", "threads"])
def test_two_modules_in_one_workflow(tmp_path, threads):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    words = ["--snakefile", "examples/Snakefile", "--cores", "2", *threads]
    snakemake(*words, cwd=tmp_path)
    results, loans = tmp_path / "results", pd.read_csv(ROOT / "examples/loans.csv")
    counts = pd.read_parquet(results / "audit/counts.parquet").query("approach == 'given'")
    assert counts.rows.sum() == (loans.age >= 30).sum()
    assert (results / "audit/report.html").exists() and (results / "splits/report.html").exists()
    assert len(pd.read_parquet(results / "splits/cells.parquet")) == 3
    assert (results / "handover.zip").stat().st_size > 10_000
    before = times(results)
    assert before["audit/cut_offs.parquet"] < before["audit/thresholds.parquet"]
    assert "Nothing to be done" in snakemake(*words, cwd=tmp_path).stderr
    assert times(results) == before
    if threads:
        # The table is remade in the same call that asks for the results.
        loans[:3000].to_csv(tmp_path / "examples/loans.csv", index=False)
        snakemake(*words, cwd=tmp_path)
        for run in ("audit", "splits"):
            totals = pd.read_parquet(results / run / "totals.parquet").query("approach == 'given'")
            assert set(totals.rows) == {(loans[:3000].age >= 30).sum()}
        assert "Nothing to be done" in snakemake(*words, cwd=tmp_path).stderr


def test_a_modules_prefix_moves_its_table_and_its_folder(tmp_path):
    (tmp_path / "site").mkdir()
    shutil.copy(ROOT / "examples/hiring.csv", tmp_path / "site")
    data = {"path": "hiring.csv", "groups": ["group"], "decision": "hired", "count": "people"}
    config = {"out": "audit", "data": data}
    (tmp_path / "Snakefile").write_text(
        "import fairgap\n"
        "module hiring:\n"
        "    snakefile: fairgap.SNAKEFILE\n"
        f"    config: {config}\n"
        "    prefix: 'site'\n"
        "use rule * from hiring as hiring_*\n"
    )
    snakemake("-c2", "--force-use-threads", cwd=tmp_path)
    assert pd.read_parquet(tmp_path / "site/audit/totals.parquet").rows[0] == 200
    assert not (tmp_path / "audit").exists()
