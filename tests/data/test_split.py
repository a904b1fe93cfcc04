from math import ceil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from fairgap.config.composing import load_config
from fairgap.config.schema import SplitSettings
from fairgap.data.people import UNLABELLED, Attribute, People
from fairgap.data.split import Dealing, split_rows
from fairgap.data.synthetic import generate


def split(codes, label, share=0.3, seed=42, weight=None, as_given=False, trains=True):
    attribute = Attribute("g", tuple("abcd"), np.array(codes, np.int16))
    people = People((attribute,), np.array(label, np.int8), weight=weight)
    settings = SplitSettings(test_share=share, folds=5, column=None)
    return split_rows(people, Dealing(attribute, settings, seed, trains), as_given)


def test_the_reference_split_is_scikit_learns_in_its_order():
    people = generate(load_config().data, 42)
    codes = people.grouping[0].codes
    found = split(codes, people.label, as_given=True)
    parts = train_test_split(
        np.arange(5000), test_size=0.3, random_state=42, stratify=codes * 2 + people.label
    )
    assert found.rows.tolist() == np.concatenate(parts).tolist()
    assert found.rows[found.boundary :][:3].tolist() == [190, 4650, 4566]


def test_a_lone_stratum_is_split_and_named():
    cell = np.repeat(range(4), [4, 4, 4, 1])
    found = split(cell // 2, cell % 2, share=0.25)
    assert (found.boundary, len(found.rows)) == (9, 13)
    assert found.lone == [(1, 1)]


@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 2)), min_size=1, max_size=60),
    st.sampled_from([0.01, 0.25, 0.5, 0.99]),
    st.booleans(),
)
def test_any_rows_are_divided_with_each_label_spread_over_the_folds(rows, share, trains):
    codes, label = np.array(rows).T
    found, labelled = split(codes, label, share, trains=trains), np.flatnonzero(label != UNLABELLED)
    assert sorted(found.rows) == labelled.tolist()
    held_out = max(min(ceil(share * len(labelled)), len(labelled) - 1), 0)
    assert found.boundary == len(labelled) - held_out
    for value in (0, 1):
        folds = found.fold[: found.boundary][label[found.rows[: found.boundary]] == value]
        assert np.ptp(np.bincount(folds, minlength=5)) <= 1


def test_rows_that_train_nothing_are_dealt_evenly_and_at_random():
    cell = np.repeat(range(4), [7, 40, 13, 100])
    splits = [split(cell // 2, cell % 2, seed=seed, trains=False) for seed in range(400)]
    tested, first_fold = np.zeros((2, len(cell)))
    for found in splits:
        held = found.rows[found.boundary :]
        assert np.abs(np.bincount(cell[held]) - 0.3 * np.bincount(cell)).max() <= 1
        by_fold = np.bincount(cell[found.rows] * 5 + found.fold, minlength=20).reshape(4, 5)
        assert np.ptp(by_fold, axis=1).max() <= 2
        tested[held] += 1 / len(splits)
        first_fold[found.rows[found.fold == 0]] += 1 / len(splits)
    assert np.abs(tested - 0.3).max() < 0.09
    assert np.abs(first_fold - 0.2).max() < 0.12


def test_the_seed_chooses_the_split():
    first, again, other = (split([0, 1] * 20, [0, 0, 1, 1] * 10, seed=s).rows for s in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()


@pytest.mark.parametrize("seed", range(5))
def test_aggregated_rows_are_stratified_as_people(seed):
    counts = np.array([900.0, 10, 500, 20])
    found = split([0, 0, 1, 1], [0, 1, 0, 1], seed=seed, weight=counts)
    assert np.bincount(found.rows, found.count).tolist() == counts.tolist()
    assert np.bincount(found.rows[found.boundary :], found.count[found.boundary :]).tolist() == [
        270,
        3,
        150,
        6,
    ]


def test_billions_of_people_are_divided_without_listing_them():
    counts = np.array([5e9, 1e9])
    found = split([0, 1], [0, 1], weight=counts)
    assert np.bincount(found.rows, found.count).tolist() == counts.tolist()
    assert np.bincount(
        found.rows[found.boundary :], found.count[found.boundary :]
    ) == pytest.approx(0.3 * counts, rel=1e-3)
