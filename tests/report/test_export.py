"""`fairgap table`."""

import openpyxl
import pandas as pd
import pytest
from support import fairgap, refusal

from fairgap import audit
from fairgap.pipeline.finished import Finished
from fairgap.report.export import export, to_publish
from fairgap.steps import TABLES

NAMES = ["=1+1", "@SUM(A1)", "-2+3", "a|b *c* <b>", r"50% & $5_x \input{y}", "Zoë", "007"]
TABLE = pd.DataFrame({"group": NAMES, "rate": [0.5, None, -0.25, 2.5e-14, 1, 10, 100]})


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    rows = "g,d,n\nmen,1,48\nmen,0,32\nwomen,1,12\nwomen,0,28\n,1,7\n"
    (folder / "hires.csv").write_text(rows)
    words = "audit hires.csv --group g --decision d --count n --selected-is good --out run"
    fairgap(*words.split(), cwd=folder)
    return folder / "run"


@pytest.mark.parametrize(("suffix", "read"), [("csv", pd.read_csv), ("XLSX", pd.read_excel)])
def test_ratios_are_what_local_law_144_asks_for(run, tmp_path, suffix, read):
    fairgap("table", run, "ratios", "--out", f"out.{suffix}", cwd=tmp_path)
    assert read(tmp_path / f"out.{suffix}").to_dict("list") == {
        "attribute": ["g", "g"],
        "group": ["men", "women"],
        "people": [80, 40],
        "selected": [48, 12],
        "rate": [0.6, 0.3],
        "impact_ratio": [1, 0.5],
        "unknown": [7, 7],
    }


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "md", "tex"])
def test_every_table_can_be_written(reference, tmp_path, suffix):
    for name in TABLES:
        out = tmp_path / f"{name}.{suffix}"
        export(Finished.open(reference.folder).to_read(name), out)
        assert out.stat().st_size


def test_a_failing_ratio_is_not_rounded_up_to_four_fifths():
    rows = pd.DataFrame(
        {"g": list("aabb"), "d": [1, 0] * 2, "n": [79_996, 920_004, 10**5, 9 * 10**5]}
    )
    found = audit(rows, groups="g", decision="d", count="n")
    assert to_publish(found.ratios, found.totals, [], False).impact_ratio.tolist() == [0.7999, 1]


def test_a_spreadsheet_gets_text_and_no_formula(tmp_path):
    export(TABLE, tmp_path / "t.xlsx")
    names, rates = openpyxl.load_workbook(tmp_path / "t.xlsx").active.iter_cols(min_row=2)
    assert [(cell.value, cell.data_type) for cell in names] == [(name, "s") for name in NAMES]
    assert [cell.value for cell in rates[:3]] == [0.5, None, -0.25]
    export(TABLE, tmp_path / "t.csv")
    found = pd.read_csv(tmp_path / "t.csv")
    assert list(found.group) == [f"'{name}" for name in NAMES[:3]] + NAMES[3:]
    assert found.rate.equals(TABLE.rate)


def test_markdown_and_latex_show_text_as_it_was_written(tmp_path):
    export(TABLE, tmp_path / "t.md")
    assert r"| a\|b \*c\* \<b\> | 2.5e-14 |" in (text := (tmp_path / "t.md").read_text())
    assert "| @SUM(A1) | n/a |" in text and "| 007 | 100 |" in text
    export(TABLE, tmp_path / "t.tex")
    assert r"50\% \& \$5\_x \textbackslash{}input\{y\} & 1 \\" in (tmp_path / "t.tex").read_text()


@pytest.mark.parametrize(
    ("name", "out", "words"),
    [
        ("ratio", "t.csv", "no table 'ratio'"),
        ("data", "t.csv", "holds the rows"),
        ("ratios", "t.pdf", "must end in one of"),
        ("ratios", "hires.csv", "hires.csv"),
    ],
)
def test_what_is_refused(run, name, out, words):
    before = (run.parent / "hires.csv").read_bytes()
    assert words in refusal("table", "run", name, "--out", out, cwd=run.parent)
    assert (run.parent / "hires.csv").read_bytes() == before
