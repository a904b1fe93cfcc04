import subprocess
import sys
from dataclasses import replace

from fairgap.report.summary import summary_html, summary_text


def test_the_reference_summary(reference):
    text = summary_text(reference)
    assert text.startswith("The baseline selects nobody")
    assert max(map(len, text.splitlines())) <= 100
    assert text.isascii()
    for name in reference.tables["mitigations"]["approach"]:
        assert f"\n  {name} " in text
    for part in ("Verdict: No approach", "B with long tenure", "Golden check passed"):
        assert part in text


def test_users_text_cannot_act_on_a_terminal_or_a_notebook(hostile):
    note = "\x1b]0;title\x07 <script>alert(1)</script>"
    notes = hostile.tables["notes"].reindex([0]).assign(note=note)
    content = replace(hostile, tables={**hostile.tables, "notes": notes})
    text, html = summary_text(content), summary_html(content)
    assert "\\x1b]0;title\\x07" in text
    assert text.replace("\n", "").isprintable()
    assert "&lt;script&gt;" in html
    assert not any(markup in html for markup in ("<script", "<i>team", "\x1b"))


def test_the_measuring_tables_are_enough(hostile):
    measured = ("counts", "totals", "rates", "gaps", "ratios")
    tables = {name: t if name in measured else t[:0] for name, t in hostile.tables.items()}
    text = summary_text(replace(hostile, tables=tables))
    assert "Findings for the given scores, on all rows" in text
    assert "Verdict:" not in text


def test_a_summary_does_not_load_matplotlib():
    code = "import sys, fairgap.report.summary; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
