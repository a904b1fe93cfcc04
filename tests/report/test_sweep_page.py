import re
import shlex
from html import unescape

import pytest
from sweeps.handmade import TABLE, THIN, config, configs, gap, sized, summarised

from fairgap.assess.content import Content
from fairgap.config.overrides import parse_overrides
from fairgap.report.sweep import page as sweep_page
from fairgap.report.sweep.answer import summary_text
from fairgap.report.sweep.figures import plates
from fairgap.report.sweep.settings import rerun_command

HOSTILE = "<script>$x^{$&\x1b[2J"


def content(seeds, settings=({},), *, base=(), golden=None, command="fairgap run", **tables):
    record = {"name": "study", "command": command, "swept": ["seed", *settings[0]]}
    made = summarised(seeds, settings, base=base, **tables)
    points = [*zip(settings, configs(settings, base), strict=True)]
    return Content(config(*base), made, record, golden, points=points)


def render_page(sweep, drawn=False):
    return sweep_page.render_page(sweep, lambda figure: figure.image(sweep) if drawn else b"")


def draw_figures(sweep):
    found = plates([own for _, own in sweep.points], sweep.provenance["swept"])
    return {plate.name: plate.image(sweep) for plate in found if plate.draw(sweep)}


def told(sweep):
    return " ".join(summary_text(sweep).split())


@pytest.fixture(scope="module")
def sizes():
    gaps = sized(500, [gap(seed, rows_needed=900) for seed in range(4, 40)])
    gaps += sized(8000, [gap(seed, "within") for seed in range(40)])
    settings, thin = [{"data.n": 500}, {"data.n": 8000}], [(0, seed) for seed in range(4)]
    command = "fairgap run 'seed=range(0,40)' data.n=500,8000 model=logistic"
    return content(40, settings, thin=thin, gaps=gaps, command=command)


def test_the_first_screen_answers_the_questions(sizes):
    page, text = unescape(render_page(sizes)), summary_text(sizes)
    opening = page[page.index("<header") : page.index("</header>")]
    for words in (
        "The intervals hold",
        "0 of 76 are wrong",
        "8,000 rows are enough",
        f"4 of 80 cells were too thin to fit. {THIN}",
    ):
        assert words in opening
        assert words in " ".join(text.split())
    assert "fairgap run model=logistic seed=0 data.n=8000" in text
    assert re.findall(r"^  ([\d,]+) ", text, re.MULTILINE) == ["500", "8,000"]
    assert len(text.splitlines()) <= 28


def test_figures_repeat_and_are_all_embedded(sizes):
    figures = draw_figures(sizes)
    assert {"coverage", "intervals", "gaps", "verdicts", "pockets", "planning"} <= set(figures)
    assert figures == draw_figures(sizes)
    page = render_page(sizes)
    assert page.count('src="data:image/png') == len(figures)
    assert not re.search(r'(src|href)="(?!data:|#)', page)


@pytest.mark.parametrize(
    ("bad", "count", "words"),
    [
        ({"truth": 0.9}, 20, "intervals cover less often than they should in 1 of 1 cases"),
        ({"verdict": "exceeds"}, 20, "verdicts are wrong more often than they should be"),
        ({"truth": 0.9}, 7, "The intervals hold"),
    ],
)
def test_a_claim_fails_only_beyond_monte_carlo_error(bad, count, words):
    gaps = [gap(seed, **(bad if seed < count else {})) for seed in range(100)]
    assert words in told(content(100, gaps=gaps))


def test_few_seeds_prove_nothing():
    assert "cannot tell" in told(content(3, gaps=[gap(seed) for seed in range(3)]))


def test_the_rule_tuned_on_test_is_labelled_and_kept_out_of_our_claims():
    gaps = [gap(seed) for seed in range(40)]
    gaps += [gap(seed, approach="thresholds_tuned_on_test", truth=0.9) for seed in range(40)]
    page = render_page(content(40, gaps=gaps))
    assert "our intervals held the true gap 100.0%" in page
    assert "tuned on the test rows that also judge it" in page


def test_users_text_is_escaped_on_the_page_and_in_the_terminal(reference):
    settings = [{"data.label": name} for name in ("<script>$x^{$", "y")]
    gaps = [gap(0, approach="given", attribute=a, **s) for s in settings for a in (HOSTILE, "g")]
    failure = reference.content.golden["comparisons"][0]
    failure = {**failure, "figure": HOSTILE, "found": HOSTILE, "passed": False}
    sweep = content(
        2,
        settings,
        base=TABLE,
        gaps=gaps,
        thin=[(0, 1), (1, 1)],
        command=shlex.join(["fairgap", "audit", HOSTILE]),
        golden={**reference.content.golden, "passed": False, "comparisons": [failure]},
    )
    sweep.tables["cells"].loc[1, "reason"] = HOSTILE
    page = render_page(sweep, drawn=True)
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "\x1b" not in page + summary_text(sweep)
    assert "Golden check FAILED" in page[: page.index("</header>")]


def test_a_wholly_thin_sweep_has_a_page():
    sweep = content(2, [{"data.n": 5}, {"data.n": 9}], thin=[(0, 0), (0, 1), (1, 0), (1, 1)])
    assert "Every cell was too thin to fit" in render_page(sweep, drawn=True)


def test_many_settings_are_thinned_and_the_page_says_so(sizes):
    summary = sizes.tables["summary"]
    large = summary[summary["data.n"] == 8000]
    many = large.loc[large.index.repeat(300)].assign(**{"data.n": [*range(1, 301)] * len(large)})
    cells = sizes.tables["cells"][40:]
    tables = {
        **sizes.tables,
        "summary": many.sort_values("data.n", kind="stable"),
        "cells": cells.loc[[*cells.index] * 300],
    }
    page = render_page(
        Content(sizes.config, tables, sizes.provenance, points=sizes.points[:1] * 300)
    )
    assert "200 of 300 rows are shown" in page and "of 300 settings" in page
    assert len(page) < 400_000


@pytest.mark.parametrize(
    "value", [2000, 1e-05, None, True, "it's >50K, or so", ["a", "b"], {"age": [25, 45]}]
)
def test_the_rerun_command_reads_back_as_one_cell(value):
    record = {"command": "fairgap run experiment=seeds +key=1,2", "swept": ["seed", "key"]}
    command = rerun_command(Content(config(), {}, record), {"key": value}, 3)
    parsed = parse_overrides(shlex.split(command)[2:])
    assert parsed.fixed == {"experiment": "seeds", "seed": 3, "key": value}
    assert not parsed.swept


def test_a_rule_that_selects_nobody_has_no_gap_to_win_with():
    gaps = [gap(seed, "degenerate", value=0.0, truth=0.0) for seed in range(40)]
    gaps += [gap(seed, approach="single_threshold") for seed in range(40)]
    text = told(content(40, gaps=gaps))
    assert "baseline n/a n/a 0.0% 0.0% 100.0%" in text
    assert re.search(r"single threshold \d", text)
