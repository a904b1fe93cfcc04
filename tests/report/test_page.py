import re
from dataclasses import replace
from html import unescape

import pandas as pd
import pytest

from fairgap.assess.assessment import assess
from fairgap.report.figures import plates
from fairgap.report.summary import summary_text

NOT_A_FIGURE = re.compile(r"\b(nan|NaN|None(?! of)|inf)\b")
SHOW_ALL = {"report.min_people": 0}
FIVE = pd.DataFrame({"g": list("aabbb"), "y": [1, 0, 0, 0, 1], "s": [0.9, 0.2, 0.6, 0.7, 0.1]})
RUNS = ["reference", "hostile", "loans"]


def tables(page):
    for table in re.findall("<table>.*?</table>", page, re.DOTALL):
        yield [
            [
                unescape(re.sub("<.*?>", "", cell))
                for cell in re.findall("<t[hd] .*?>(.*?)</t[hd]>", row)
            ]
            for row in re.findall("<tr>.*?</tr>", table, re.DOTALL)
        ]


@pytest.mark.parametrize("run", RUNS)
def test_every_figure_is_embedded_once_and_one_is_in_the_opening(request, run, content_of, page_of):
    content = content_of(request.getfixturevalue(run))
    page, drawn = page_of(content), [p for p in plates(content.config) if p.draw(content)]
    assert page.count("<img") == len(drawn)
    assert page[: page.index("</header>")].count("<img") == 1


@pytest.mark.parametrize("run", RUNS)
def test_a_cell_holds_one_value_and_no_column_is_empty(request, run, page_of):
    figures = re.findall(
        '<td class="figure">(.*?)</td>', page := page_of(request.getfixturevalue(run))
    )
    assert len(figures) > 500 and not [text for text in figures if " " in text]
    for head, *body in tables(page):
        for title, *cells in zip(head, *body, strict=True):
            assert set(cells) - {"", "n/a"}, title


def test_sections_that_do_not_apply_are_left_out(audited, page_of):
    page = page_of(audited(FIVE.rename(columns={"y": "d"}), SHOW_ALL, groups="g", decision="d"))
    assert re.findall(r'<section id="(\w+)">', page) == ["rates", "gaps", "ratios", "provenance"]


def test_users_text_is_escaped(hostile, page_of):
    page = page_of(hostile)
    assert "&lt;script&gt;alert(1)" in page and "<code>&lt;i&gt;team&lt;/i&gt;</code>" in page
    assert not any(raw in page for raw in ("<script", "<i>team", "<u>", "\x1b", "\u202e"))
    assert re.search(r"\[#\w{4}\] is &#34;日本語のグループ", page)


def test_the_study_is_set_beside_what_holds(reference, read):
    text = read(reference, "published")
    for part in (
        "96.4% comes from flagging nobody. holds It flags 0 of 1,500 people",
        'fails Intervals that hold with so few cases are 0.0% to 30.8% for "A"',
        "27.3 points at a cut-off of 0.03 is real. fails Its interval is 0.0 to 55.4",
        "fails The rest of B has 5.2%, p = 0.14",
    ):
        assert part in text


def test_what_holds_comes_from_the_tables(reference, read):
    content = reference.content
    declared = content.tables["declared_pockets"].assign(p_value_parent=0.001)
    changed = replace(content, tables={**content.tables, "declared_pockets": declared})
    assert "more than group B itself. holds" in read(changed, "answer")
    assert read(replace(content, golden={**content.golden, "source": "mine"}), "published") is None


def test_a_fix_names_its_policy_and_the_command(loans, content_of, read):
    content = replace(content_of(loans), provenance={"command": "fairgap audit"})
    path = f"policies/{loans.assessment.recommended}.json"
    assert path in read(content, "answer")
    assert f"fairgap apply {path} NEW.csv" in read(content, "mitigations")


def test_mitigations_say_where_the_group_is_used_and_on_which_rows(loans, read):
    text = read(loans, "mitigations")
    for part in (
        "Group calibration when deciding",
        "Title VII",
        "same 4,000 people: every row",
    ):
        assert part in text


def test_calibration_is_spoken_of_only_where_it_is_tested(loans, hostile, read):
    assert "Shown to be miscalibrated" in read(hostile, "calibration")
    assert "their calibration is not tested" in read(loans, "calibration")
    assert "p-value" not in read(loans, "calibration")


def test_nobody_is_called_harmed_until_selection_has_a_meaning(counted, read):
    audit = counted({"a": (40, 40, 960, 960), "b": (5, 5, 995, 995)})
    assert "treated worse" not in read(audit)
    assert re.search("Share selected .* If selection harms .* not selected", read(audit, "ratios"))


def test_ratios_are_given_in_each_stratum(loans, read):
    assert re.search(r"Impact ratios in each stratum.* retired Female \d", read(loans, "strata"))


def test_a_failed_golden_check_leads_and_stays_small(reference, read):
    golden = reference.content.golden
    wrong = {**golden["comparisons"][0], "found": None, "passed": False}
    failed = {**golden, "passed": False, "comparisons": [wrong] * 10_000}
    content = replace(reference.content, golden=failed)
    assert "Golden check FAILED" in read(content, "answer")
    assert summary_text(content, assess(content)).startswith("Golden check FAILED")
    assert len(read(content, "golden")) < 5000


def test_the_unknown_count_and_the_notes_are_published(audited, read):
    df = pd.DataFrame({"g": ["a", "a", "b", "b", None], "d": [1, 0, 1, 1, 0]})
    audit = audited(df, SHOW_ALL, groups="g", decision="d")
    assert "Group unknown: 1 person, of 5 in all" in read(audit, "ratios")
    assert audit.notes
    assert all(note in read(audit, "notes") for note in audit.notes)


def test_many_groups_are_cut_down_to_the_telling_ones(audited, scored, read, tmp_path):
    df = scored([f"g{n}" for n in range(1000)], 20_000).assign(d=lambda df: df["s"] > 0.5)
    audit = audited(df, groups="<i>team</i>", decision="d")
    gap, text = audit.gaps.iloc[0], read(audit, "rates")
    assert "50 of 1,000 groups are shown" in text
    assert {gap["highest"], gap["lowest"], *audit.assessment.groups} <= set(text.split())
    assert audit.report(tmp_path / "report.html").stat().st_size < 700_000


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
@pytest.mark.parametrize("least", [0, 3, 5])
@pytest.mark.slow
def test_thin_tables_are_reported_without_a_null(audited, read, changes, keywords, least, tmp_path):
    df = FIVE.assign(site=list("xyxyx"), **changes)
    audit = audited(
        df,
        {"report.min_people": least},
        groups="g",
        label="y",
        score="s",
        **{"threshold": 0.5, **keywords},
    )
    assert "<img" in audit.report(tmp_path / "report.html").read_text() or least
    assert not NOT_A_FIGURE.search(read(audit) + audit.summary())
