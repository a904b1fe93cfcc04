import re
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import matplotlib
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.text import Text

from fairgap import InputError
from fairgap.report.figures import plates
from fairgap.report.topics.maps import shown_cells

matplotlib.use("agg")

COMMON = {"gaps", "rates", "bootstrap", "calibration", "thresholds", "mitigations", "frontier"}


@pytest.fixture(autouse=True)
def closed():
    yield
    pyplot.close("all")


def drawings(content):
    found = {plate.name: plate.draw(content) for plate in plates(content.config)}
    return {name: drawing for name, drawing in found.items() if drawing}


def test_the_figures_that_apply_are_drawn(reference, hostile, content_of):
    pockets = {"pockets", "error_map"}
    assert set(drawings(reference.content)) == COMMON | pockets | {"errors"}
    assert set(drawings(content_of(hostile))) == COMMON | pockets | {"ratios", "strata"}


def test_threads_and_a_users_style_change_no_byte(reference):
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
    found = drawings(reference.content)
    with matplotlib.rc_context(style), ThreadPoolExecutor(2) as pool:
        drawn = list(pool.map(lambda drawing: drawing.image("png"), found.values()))
    assert drawn == [(reference.folder / f"figures/{name}.png").read_bytes() for name in found]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("run", ["reference", "hostile", "loans"])
def test_no_text_is_cut_off_or_overlaps(request, run, content_of, monkeypatch):
    seen, draw = [], Text.draw

    def noted(text, renderer):
        if text.get_visible() and text.get_text() and not text.get_rotation() % 90:
            seen.append((text.get_text(), text.get_window_extent(renderer), text.figure.bbox))
        draw(text, renderer)

    monkeypatch.setattr(Text, "draw", noted)
    for name, drawing in drawings(content_of(request.getfixturevalue(run))).items():
        seen.clear()
        drawing.image("png")
        assert len(seen) > 5
        for text, box, page in seen:
            assert page.contains(*box.min) and page.contains(*box.max), (name, text)
        shrunk = [(text, box.padded(-2)) for text, box, _ in seen]
        clashes = [(a, b) for (a, one), (b, two) in combinations(shrunk, 2) if one.overlaps(two)]
        assert not clashes, name


def words_of(drawing):
    figure = Figure()
    drawing.fill(figure)
    return " ".join(text.get_text().replace("\n", " ") for text in figure.findobj(Text))


def test_the_test_tuned_rule_is_labelled(reference):
    assert "tuned on test" in words_of(drawings(reference.content)["mitigations"])


def test_awkward_names_are_drawn_as_written_and_stay_distinct(hostile, content_of):
    words = words_of(drawings(content_of(hostile))["rates"])
    assert all(name in words for name in (r"\$5 to \$10", r"\frac{1}{\$", "_hidden"))
    assert re.search(r"\.\.\.[^.]*, one .*\.\.\.[^.]*, two", words)


def test_a_map_gives_a_cell_of_a_few_people_no_rate_and_no_colour(reference):
    cells = shown_cells(reference.content, "error_map")
    assert cells["rows"].between(1, 9).any()
    for column in ("error_rate", "shown"):
        assert cells[column].notna().equals(cells["rows"] >= 10)


def test_the_scatter_has_every_error_and_the_pockets_edge(reference):
    axes = drawings(reference.content)["errors"].fill(Figure())
    lines = [{line.get_label(): line for line in ax.lines} for ax in axes]
    assert sum(len(found["error"].get_xdata()) for found in lines) == 54
    assert lines[0]["the planted pocket's edge, tenure > 15"].get_xdata()[0] == 15


def test_a_figure_goes_on_the_users_axes_with_the_tables_numbers(loans):
    _, (ax, other) = pyplot.subplots(2)
    assert loans.plot("rates", ax=ax, attribute="region") is ax
    rates = loans.rates.query("attribute == 'region' and metric == 'tpr'")
    drawn = [list(line.get_xdata()) for line in ax.lines[: len(rates)]]
    assert drawn == rates[["low", "value", "high"]].to_numpy().tolist()
    assert ax.get_xlabel().startswith("Rates by region.")
    assert not other.lines and len(pyplot.get_fignums()) == 1


def test_every_figure_can_be_plotted_whole_or_on_one_axes(hostile, content_of):
    for name in drawings(content_of(hostile)):
        assert hostile.plot(name, Figure().subplots()).has_data()
    assert [ax.get_title() for ax in hostile.plot("thresholds")] == ["Gaps, points", "Everyone"]


@pytest.mark.parametrize(
    ("name", "keywords", "words"),
    [
        ("rate", {}, "no figure 'rate'.*rates"),
        ("calibration", {}, "nothing to show"),
        ("rates", {"attribute": "age"}, "age"),
        ("gaps", {"attribute": "sex"}, "of the whole audit"),
        ("rates", {"ax": "left"}, "takes a matplotlib Axes"),
    ],
)
def test_what_cannot_be_plotted(loans, name, keywords, words):
    with pytest.raises(InputError, match=words):
        loans.plot(name, **keywords)
