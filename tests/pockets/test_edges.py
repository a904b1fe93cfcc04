import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairgap.pockets.axes import axes_of
from fairgap.pockets.conditions import number_text
from fairgap.pockets.edges import bin_codes, round_edges, roundest
from fairgap.pockets.sample import Feature, Sample

finite = st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.parametrize(
    ("low", "high", "text"),
    [
        (14.7, 15.2, "15"),
        (0.3, 0.4, "0.3"),
        (0.07, 0.08, "0.07"),
        (-0.2, 594, "0"),
        (2471.3, 2533.9, "2500"),
        (-17.2, -16.4, "-17"),
        (3, 4, "3"),
    ],
)
def test_edges_are_round(low, high, text):
    assert number_text(roundest(np.array([low]), np.array([high]))[0][0]) == text


@given(st.lists(finite, min_size=2, max_size=2, unique=True))
def test_an_edge_parts_any_two_numbers_and_reads_back(pair):
    low, high = sorted(pair)
    edge = roundest(np.array([low]), np.array([high]))[0][0]
    assert low <= edge < high
    assert float(number_text(edge)) == edge


@pytest.mark.parametrize("bins", [1, 2, 4, 10, 50])
def test_repeated_quantile_edges_keep_the_totals(bins):
    x, error = np.array([0, 0, 0, 0, 0, 0, 5, 9.0]), np.arange(8) >= 6
    edges, _ = round_edges(x, None, np.linspace(0, 1, bins + 1))
    assert (np.diff(edges) > 0).all()
    counts = Sample((), error).count(bin_codes(x, edges), len(edges) + 1)
    assert counts.sum(axis=1).tolist() == [8, 2]
    assert counts[:, 0].tolist() == [6, 0]


def test_a_heavy_value_gets_a_bin_of_its_own():
    random = np.random.default_rng(0)
    x = np.where(random.random(5000) < 0.4, 0, random.normal(size=5000))
    (axis,) = axes_of(Sample((Feature("x", x),), x == 0))
    assert axis.counts[:, axis.codes[x == 0][0]].tolist() == [(x == 0).sum()] * 2


def test_counts_give_the_edges_of_repeated_rows():
    random = np.random.default_rng(1)
    x, count, shares = random.normal(size=300), random.integers(1, 40, 300), np.linspace(0, 1, 21)
    weighted = round_edges(x, count * 1.0, shares)
    repeated = round_edges(x.repeat(count), None, shares)
    assert weighted[0].tolist() == repeated[0].tolist()


def test_bins_are_closed_above_and_missing_comes_last():
    x, edges = np.random.default_rng(2).integers(0, 9, 40_000) * 1.0, np.array([2.0, 5.0])
    x[::7] = np.nan
    assert (bin_codes(x, edges) == np.where(np.isnan(x), 3, np.searchsorted(edges, x))).all()
