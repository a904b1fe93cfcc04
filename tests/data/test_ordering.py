import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from fairgap.data.ordering import canonical_order, in_order_of_appearance, numbered, stable_order
from fairgap.data.people import Attribute, People

# Neighbours that differ only in their last bits, on both sides of zero.
CLOSE = [sign * (1 + step * 2.0**-52) for sign in (1, -1) for step in range(4)]
SCORES = st.sampled_from([*CLOSE, 0.0, -0.0, 5e-324]) | st.floats(allow_nan=False)
NUMBERS = st.lists(st.integers(0, 9), min_size=10).map(np.array)


@given(st.lists(st.tuples(SCORES, st.integers(0, 2), st.integers(0, 1)), min_size=1))
def test_rows_are_sorted_by_score_then_group_then_label(rows):
    score, codes, label = map(np.array, zip(*rows, strict=True))
    people = People((Attribute("g", ("a", "b"), codes),), label, score=score)
    assert [rows[at] for at in canonical_order(people)] == sorted(rows)


@given(NUMBERS)
def test_the_stable_order_is_numpys(numbers):
    assert stable_order(numbers).tolist() == np.argsort(numbers, kind="stable").tolist()


@given(NUMBERS)
def test_people_are_numbered_as_they_appear(person):
    number, first = in_order_of_appearance(person)
    assert number.tolist() == pd.factorize(person)[0].tolist()
    assert first.tolist() == sorted(np.unique(person, return_index=True)[1])


@given(NUMBERS, st.sampled_from([10, 10**12]))
def test_keys_are_numbered_alike_by_table_and_by_hash(keys, span):
    distinct, place = np.unique(keys, return_inverse=True)
    assert [own.tolist() for own in numbered(keys, span)] == [place.tolist(), distinct.tolist()]
