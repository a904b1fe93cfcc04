"""Runs to report on, each computed once."""

import json
import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from support import ROOT
from walking import Walk

from fairgap.api.inputs import read_inputs
from fairgap.config.composing import load_config
from fairgap.report.content import Content
from fairgap.report.figures import draw_figures
from fairgap.report.page import render_page
from fairgap.steps import TABLES

NAMES = [
    "<script>alert(1)</script>",
    "$5 to $10",
    "\\frac{1}{$",
    "_hidden",
    "日本語のグループ",
    "red\x1b[31m\u202etext",
    "W" * 90,
    *(f"A very long name that goes on well past any reasonable width, {n}" for n in ("one", "two")),
    *(f"Group {n}" for n in range(11)),
]
QUICK = {"bootstrap.replicates": 200, "mitigate.frontier": [0.0, 0.1, 1.0]}


def _content(study, golden=None, command=None):
    tables = {name: study.table(name) for name in TABLES if not TABLES[name].spec.row_level}
    provenance = {"name": "trial", "command": command, "input": None, "code": "", "versions": {}}
    return Content(study.config, tables, provenance, golden)


@pytest.fixture(scope="session")
def audited():
    """The content of an audit of a table, from the keywords of `fairgap.audit`."""

    def content(df, settings=None, **keywords):
        config, people = read_inputs(df, keywords, {**QUICK, **(settings or {})})
        return _content(Walk(config, data=people))

    return content


@pytest.fixture(scope="session")
def counted(audited):
    """The content of an audit of decisions, from each group's (tp, fp, fn, tn)."""

    def content(cells, **keywords):
        outcomes = [(1, 1), (0, 1), (1, 0), (0, 0)]
        rows = [
            (group, label, decision, n)
            for group, counts in cells.items()
            for (label, decision), n in zip(outcomes, counts, strict=True)
            if n
        ]
        df = pd.DataFrame(rows, columns=["g", "y", "d", "n"])
        return audited(df, groups="g", label="y", decision="d", count="n", **keywords)

    return content


@pytest.fixture(scope="session")
def scored():
    """Calibrated scores that differ by group, with a pocket of errors where age > 60."""

    def table(names, rows):
        random = np.random.default_rng(0)
        group = np.arange(rows) % len(names)
        score, age = random.beta(1 + group % 3, 2), random.integers(18, 80, rows)
        label = (random.random(rows) < score) ^ ((age > 60) & (random.random(rows) < 0.7))
        return pd.DataFrame(
            {
                "<i>team</i>": np.array(names)[group],
                "y": label,
                "s": score,
                "age": age,
                "w": random.gamma(2, 50, rows),
                "site": random.choice(["<u>north", "south"], rows),
            }
        )

    return table


@pytest.fixture(scope="session")
def hostile(audited, scored):
    keywords = {"label": "y", "score": "s", "threshold": 0.5, "within": "site", "search": "age"}
    return audited(scored(NAMES, 6000), groups="<i>team</i>", **keywords)


@pytest.fixture(scope="session")
def reference():
    published = json.loads((ROOT / "config" / "golden" / "reference.json").read_bytes())
    comparisons = [
        {"figure": column, "expected": text, "found": float(text), "passed": True}
        | {"table": figures["table"], "row": figures["row"], "column": column}
        for figures in published["figures"]
        for column, text in figures.get("rounds_to", {}).items()
    ]
    golden = {"passed": True, "source": "reference", "comparisons": comparisons}
    return _content(Walk(load_config("experiment=reference")), golden, "fairgap run")


@pytest.fixture(scope="session")
def figures(reference, hostile):
    return {"reference": draw_figures(reference), "hostile": draw_figures(hostile)}


@pytest.fixture(scope="session")
def read():
    """The words of a run's page, or of one of its sections."""

    def text(content, section=None):
        page = render_page(content, {})
        pattern = f'<section id="{section}">.*?</section>' if section else "<body.*"
        found = re.search(pattern, page, re.DOTALL)
        return found and " ".join(unescape(re.sub(r"<[^>]+>", " ", found[0])).split())

    return text
