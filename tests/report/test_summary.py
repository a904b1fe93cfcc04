import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="module")
def crowded(audited, scored):
    """Many attributes, long names, and every option that has something to say."""
    df = scored([f"{n} " + "long name " * 9 for n in range(15)], 6000)
    random = np.random.default_rng(1)
    others = {
        f"a rather long column name {n}": random.choice(["p", "q", None], 6000) for n in "12345"
    }
    return audited(
        df.assign(**others),
        {"audit.intersections": False},
        groups=["<i>team</i>", *others],
        label="y",
        score="s",
        top=0.4,
        within="site",
        search="age",
        plain=True,
        gate="equalized_odds",
        budget=0.5,
    )


@pytest.mark.parametrize("run", ["compas", "loans", "hostile", "crowded"])
def test_it_fits_on_a_screen_with_the_reports_path(request, run):
    text = request.getfixturevalue(run).summary()
    assert 15 < len(text.splitlines()) + 2 <= 30
    assert max(map(len, text.splitlines())) <= 100
    assert "prove" not in text and "0.000" not in text.replace("0.0001", "")


def test_the_reference_says_that_it_reproduced_and_what_holds(reference):
    lines = reference.printed.splitlines()
    assert len(lines) <= 30 and reference.printed.isascii()
    assert lines[0].startswith("The study reproduced. Golden check passed: all 127 published")
    results = [line.split()[-1] for line in lines if line.endswith(("holds", "fails"))]
    assert results == ["holds"] * 2 + ["fails"] * 7


def test_each_option_that_was_asked_for_is_answered(loans, crowded):
    for part in (
        "Comparing people of the same `work`",
        "he plain equal opportunity policy",
        "Errors gather",
    ):
        assert part in loans.summary()
    assert f'audit.policies["{loans.assessment.recommended}"]' in loans.summary()
    assert (
        "The gate fails" in crowded.summary()
        and "Comparing people of the same `site`" in crowded.summary()
    )


def test_an_empty_search_is_spoken_of_only_if_it_was_asked_for(audited):
    random = np.random.default_rng(0)
    df = pd.DataFrame(random.integers(0, 2, (2000, 4)), columns=list("gydx"))
    keywords = {"groups": "g", "label": "y", "decision": "d"}
    assert "pocket" not in audited(df, **keywords).summary()
    assert "No error pocket was found in `x`" in audited(df, search="x", **keywords).summary()


def test_users_text_cannot_act_on_a_terminal_or_a_notebook(audited):
    names = ["\x1b]0;title\x07", "<script>alert(1)</script>", "\ue000x"]
    df = pd.DataFrame({"<i>g": names * 40, "d": [1, 0, 0, 1, 1, 0] * 20})
    audit = audited(df, groups="<i>g", decision="d")
    text, html = audit.summary(), audit._repr_html_()
    assert "\\x1b]0;title\\x07" in text
    assert text.replace("\n", "").isprintable()
    assert "&lt;script&gt;" in html and "<code>&lt;i&gt;g</code>" in html
    assert not any(markup in html for markup in ("<script", "<i>", "\x1b"))
    assert html.count("<code>") == html.count("</code>")


def test_a_summary_does_not_load_matplotlib():
    code = "import sys, fairgap.report.summary; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"levels_down": True, "approach": "equal_opportunity"}, "It levels down"),
        ({"predictive_parity_verdict": "exceeds"}, "It breaks predictive parity"),
    ],
)
def test_a_fix_owns_up_to_its_harm(loans, content_of, read, changes, words):
    content = content_of(loans)
    table = content.tables["mitigations"].copy()
    table.loc[table.recommended, list(changes)] = list(changes.values())
    assert words not in read(content, "answer")
    assert words in read(
        replace(content, tables={**content.tables, "mitigations": table}), "answer"
    )
