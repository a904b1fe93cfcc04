import re
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import matplotlib
import pytest
from matplotlib.text import Text

from fairgap.report.figures import draw_figures, sheets
from fairgap.report.figures.pockets import shown_rates

COMMON = {"gaps", "rates", "calibration", "thresholds", "mitigations", "frontier", "pockets"}


def test_the_figures_that_apply_are_drawn(figures):
    assert set(figures["reference"]) == COMMON | {"error_map", "declared_map"}
    assert set(figures["hostile"]) == COMMON | {"error_map", "ratios", "strata"}
    assert all(png.startswith(b"\x89PNG") for png in figures["hostile"].values())


def test_threads_and_a_users_style_change_no_byte(reference, figures):
    style = {
        "font.family": "serif",
        "font.size": 20,
        "font.weight": "bold",
        "font.style": "italic",
        "text.usetex": True,
        "text.color": "red",
        "text.antialiased": False,
        "lines.linewidth": 5,
        "lines.marker": "*",
        "lines.markerfacecolor": "red",
        "patch.force_edgecolor": True,
        "path.sketch": (1, 100, 2),
        "figure.facecolor": "black",
        "figure.constrained_layout.use": True,
        "savefig.bbox": "tight",
        "savefig.dpi": 30,
    }
    with matplotlib.rc_context(style), ThreadPoolExecutor(2) as pool:
        drawn = list(pool.map(draw_figures, [reference] * 2))
    assert drawn == [figures["reference"]] * 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("run", ["reference", "hostile"])
def test_no_text_is_cut_off_or_overlaps(request, run):
    for name, sheet in sheets(request.getfixturevalue(run)):
        if sheet is None:
            continue
        sheet.png()
        texts = [text for text in sheet.figure.findobj(Text) if text.get_text()]
        boxes = [(text.get_text(), text.get_window_extent()) for text in texts]
        page = sheet.figure.bbox
        for text, box in boxes:
            assert page.contains(*box.min) and page.contains(*box.max), (name, text)
        shrunk = [(text, box.padded(-2)) for text, box in boxes]
        clashes = [(a, b) for (a, one), (b, two) in combinations(shrunk, 2) if one.overlaps(two)]
        assert not clashes, name


def words_of(content, stem):
    sheet = next(sheet for name, sheet in sheets(content) if name == stem)
    return " ".join(text.get_text() for text in sheet.figure.findobj(Text))


@pytest.mark.parametrize("stem", ["mitigations", "frontier"])
def test_the_test_tuned_rule_is_labelled(reference, stem):
    assert "tuned on test" in words_of(reference, stem)


def test_awkward_names_are_drawn_as_written_and_stay_distinct(hostile):
    words = words_of(hostile, "rates")
    assert all(name in words for name in ("$5 to $10", "\\frac{1}{$", "_hidden"))
    assert re.search("…[^…]*, one .*…[^…]*, two", words)


def test_small_cells_of_a_users_table_are_blank(hostile, reference):
    cells = reference.tables["error_map"]
    small = cells["rows"].between(1, 9)
    assert small.any()
    assert shown_rates(cells, reference)[small].notna().all()
    assert shown_rates(cells, hostile).notna().equals(cells["rows"] >= 10)
