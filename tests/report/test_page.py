import re
from dataclasses import replace

import pandas as pd
import pytest

from fairgap.report.figures import draw_figures
from fairgap.report.page import render_page
from fairgap.report.summary import summary_text

NOT_A_FIGURE = re.compile(r"\b(nan|NaN|None(?! of)|inf)\b")
FIVE = pd.DataFrame({"g": list("aabbb"), "y": [1, 0, 0, 0, 1], "s": [0.9, 0.2, 0.6, 0.7, 0.1]})


def sections(page):
    return re.findall(r'<section id="(\w+)">', page)


def test_every_figure_is_embedded_once(reference, hostile, figures):
    for name, content in (("reference", reference), ("hostile", hostile)):
        page = render_page(content, figures[name])
        assert page.count("data:image/png;base64,") == len(figures[name])


def test_sections_that_do_not_apply_are_left_out(audited):
    content = audited(FIVE.rename(columns={"y": "d"}), groups="g", decision="d")
    assert sections(render_page(content, {})) == ["gaps", "rates", "ratios", "provenance"]


def test_users_text_is_escaped(hostile, figures):
    page = render_page(hostile, figures["hostile"])
    assert "&lt;script&gt;alert(1)" in page
    assert not any(raw in page for raw in ("<script", "<i>team", "<u>", "\x1b", "\u202e"))
    assert re.search(r"\[#\w{4}\] is <bdi>日本語のグループ", page)


def test_the_study_is_set_beside_what_holds(reference, read):
    text = read(reference, "published")
    for reported, holds in [
        ("Accuracy 0.964", "selects 0 of 1,500 people"),
        ("0.000 to 0.000", '0.000 to 0.308 for "A"'),
        ("gap of 0.273 at the threshold 0.03", "0.000 to 0.554"),
        ("41.93 points", "population value is 0.193"),
        ("error rate of 0.082", "not proven worse (p = 0.14)"),
    ]:
        assert text.index(reported) < text.index(holds)


def test_what_holds_comes_from_the_tables(reference, read):
    totals = reference.tables["totals"].assign(selected=777)
    assert "selects 777 of" in read(
        replace(reference, tables={**reference.tables, "totals": totals})
    )
    frozen = replace(reference, golden={**reference.golden, "source": "mine"})
    assert read(frozen, "published") is None


def test_mitigations_say_where_the_group_is_used_and_on_which_rows(hostile, read):
    text = read(hostile, "mitigations")
    for part in ("at decision time", "Title VII", "same test rows (1,800 people)", "of all rows"):
        assert part in text


def test_a_failed_golden_check_leads_and_stays_small(reference, read):
    comparisons = [
        {"figure": f"figure{n}", "expected": 1, "found": None, "passed": n < 9000}
        for n in range(10_000)
    ]
    golden = {"passed": False, "source": "mine", "comparisons": comparisons}
    content = replace(reference, golden=golden)
    text = read(content)
    assert text.index("FAILED: 1,000 of 10,000") < text.index("Between whom?")
    assert re.findall(r"figure\d+", text) == [f"figure{n}" for n in range(9000, 9050)]
    assert "figure9000: expected 1, found nothing" in summary_text(content)


def test_the_unknown_count_and_the_notes_are_published(audited, read):
    df = pd.DataFrame({"g": ["a", "a", "b", "b", None], "d": [1, 0, 1, 1, 0]})
    content = audited(df, groups="g", decision="d")
    assert "Group unknown: 1 person (0 selected)" in read(content, "ratios")
    assert content.notes
    assert all(note in read(content, "notes") for note in content.notes)


def test_many_groups_are_cut_down_to_the_telling_ones(audited, scored, read):
    df = scored([f"g{n}" for n in range(1000)], 20_000).assign(d=lambda df: df["s"] > 0.5)
    content = audited(df, groups="<i>team</i>", decision="d")
    gap, text = content.audited("gaps")[0], read(content, "rates")
    assert "50 of 1,000 groups are shown" in text
    assert {gap["highest"], gap["lowest"]} <= set(text.split())
    assert len(render_page(content, draw_figures(content))) < 600_000


@pytest.mark.parametrize(
    ("changes", "keywords"),
    [
        ({}, {}),
        ({"g": "a"}, {}),
        ({"y": 0}, {}),
        ({"s": 0.5}, {}),
        ({"y": [1, 0, None, None, None]}, {"within": "site"}),
        ({"w": [0.5, 2, 0, 0, 0]}, {"weight": "w"}),
        ({}, {"threshold": 7, "direction": "lower", "fp_cost": 2, "budget": 0.5}),
    ],
    ids=["five rows", "one group", "one label", "one score", "unlabelled", "no weight", "lower"],
)
def test_thin_tables_are_reported_without_showing_a_null(audited, read, changes, keywords):
    df = FIVE.assign(site=list("xyxyx"), **changes)
    content = audited(df, groups="g", label="y", score="s", **{"threshold": 0.5, **keywords})
    assert "rates" in draw_figures(content)
    assert not NOT_A_FIGURE.search(read(content) + summary_text(content))
