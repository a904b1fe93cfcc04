"""The manual's commands and examples run, and its links and settings exist."""

import re
import shlex
import shutil
import sys

import pytest
import yaml
from support import ROOT, checkout, run_program

from fairgap.bundle import BUNDLE
from fairgap.config.request import build_request
from fairgap.steps import TABLES
from scripts import reference

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_MOST_CELLS = 50


def examples(page):
    """Each Python block and each fairgap or snakemake command, in order."""
    for language, body in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S):
        if language == "python":
            yield [sys.executable, "-c", body]
        for line in body.replace("\\\n", " ").splitlines() if language == "sh" else []:
            words = shlex.split(line, comments=True)
            if words[:1] in (["fairgap"], ["snakemake"]):
                yield [sys.executable, "-m", *words, *planned_only(words)]


def planned_only(words):
    """A long sweep is checked and planned, but not run."""
    if words[:2] != ["fairgap", "run"] or not all("=" in word for word in words[2:]):
        return []
    if any(word.startswith("experiment=") and word[11:] not in SHIPPED for word in words):
        return []
    cells = 1
    for values in build_request(words[2:]).axes.values():
        cells *= len(values)
    return ["--", "--dry-run"] if cells > _MOST_CELLS else []


SHIPPED = {path.stem for path in (BUNDLE / "config" / "experiment").glob("*.yaml")}


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
@pytest.mark.slow
def test_the_pages_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", checkout(tmp_path) / "examples")
    printed = "".join(run_program(command, tmp_path, status=0).stdout for command in examples(page))
    if page.name == "lending.md":
        shown = re.findall(r"^```text\n(.*?)^```", page.read_text(), re.M | re.S)
        assert shown and [text for text in shown if text not in printed] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_lists_of_tables_and_figures_follow_their_declarations():
    for page, text in reference.pages().items():
        assert text == page.read_text(), "run: make format"


def test_the_readme_shows_what_the_command_prints(tmp_path):
    command, shown = re.search(
        r"\n(fairgap audit [^\n]*)\n```\s+```text\n(.*?)\n```", PAGES[0].read_text(), re.S
    ).groups()
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    assert shown in run_program([sys.executable, "-m", *shlex.split(command)], tmp_path).stdout


def test_every_page_table_and_setting_is_listed():
    readme, listed = PAGES[0].read_text(), (ROOT / "docs/reference.md").read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    settings = yaml.safe_load((ROOT / "config" / "config.yaml").read_text())
    sections = [name for name in settings if name != "defaults"]
    assert [name for name in [*TABLES, *sections] if f"`{name}`" not in listed] == []
