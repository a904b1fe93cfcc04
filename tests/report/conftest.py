"""Audits to report on, each computed once."""

import re
from html import unescape
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from support import ROOT, public_data
from support import fairgap as command

import fairgap
from fairgap.assess.assessment import assess
from fairgap.assess.content import Content
from fairgap.config.composing import load_config
from fairgap.pipeline.folder import read_json
from fairgap.report.figures import reported_tables
from fairgap.report.page import render_page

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


@pytest.fixture(scope="session")
def audited():
    def audit(df, settings=None, **keywords):
        return fairgap.audit(df, settings={**QUICK, **(settings or {})}, **keywords)

    return audit


@pytest.fixture(scope="session")
def counted(audited):
    """An audit of decisions, from each group's (tp, fp, fn, tn)."""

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
def loans(audited):
    keywords = {"label": "repaid", "score": "score", "threshold": 600, "selected_is": "good"}
    options = {"within": "work", "search": ["age", "work"], "plain": True}
    df = pd.read_csv(ROOT / "examples" / "loans.csv")
    return audited(df, groups=["sex", "region"], **keywords, **options)


@pytest.fixture(scope="session")
def compas():
    return fairgap.audit(
        pd.read_csv(public_data("compas_two_year.csv")),
        groups=["race", "sex"],
        label="two_year_recid",
        score="decile_score",
        threshold=5,
        selected_is="bad",
        criterion="predictive_equality",
    )


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    """The default run: what it printed, its folder, and what its report is made from."""
    folder = tmp_path_factory.mktemp("reference") / "run"
    printed = command("run", "--out", folder, cwd=folder.parent).stdout
    config = load_config("experiment=reference")
    tables = {n: pd.read_parquet(folder / f"{n}.parquet") for n in reported_tables(config)}
    records = (read_json(folder / f"{name}.json") for name in ("provenance", "golden"))
    return SimpleNamespace(
        printed=printed, folder=folder, content=Content(config, tables, *records)
    )


@pytest.fixture(scope="session")
def content_of():
    def content(run):
        if isinstance(run, fairgap.Audit):
            return run._content(reported_tables(run.config))
        return getattr(run, "content", run)

    return content


@pytest.fixture(scope="session")
def page_of(content_of):
    """A run's page, with empty pictures."""

    def page(run):
        content = content_of(run)
        return render_page(content, assess(content), lambda figure: b"")

    return page


@pytest.fixture(scope="session")
def read(page_of):
    """The words of a run's page, or of one of its sections."""

    def text(run, section=None):
        pattern = f'id="{section}">(.*?)</(section|header)>' if section else "<main>(.*)"
        found = re.search(pattern, page_of(run), re.DOTALL)
        bare = found and re.sub(r"<[^>]+>", " ", re.sub("</?code>", "", found[1]))
        return bare and " ".join(unescape(bare).split())

    return text
