"""An order of the rows that follows from what they hold, so that the file's own plays no part."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from fairgap.data.people import Attribute, Column, People
from fairgap.tables import Array


def _values(column: Column, rows: Array | slice) -> Array:
    values = (column.codes if isinstance(column, Attribute) else column)[rows]
    return np.nan_to_num(values, nan=np.inf) if np.isnan(values).any() else values


def _sorted(columns: Iterable[Column | None]) -> tuple[Array, Array]:
    """The order by the first column, with ties broken by the next; and where each tie starts in
    it."""
    first, *others = (column for column in columns if column is not None)
    values = _values(first, slice(None))
    order = np.argsort(values)
    values = values.take(order)
    starts = np.ones(len(order), bool)
    starts[1:] = values[1:] != values[:-1]
    for column in others:
        tied = np.flatnonzero(~(starts & np.append(starts[1:], True)))
        if not len(tied):
            break
        values = _values(column, order[tied])
        by = np.lexsort((values, np.cumsum(starts[tied], dtype=np.min_scalar_type(starts.sum()))))
        order[tied], values = order[tied][by], values[by]
        starts[tied[1:]] |= values[1:] != values[:-1]
    return order, starts


def in_order_of_appearance(person: Array) -> tuple[Array, Array]:
    """The people numbered as they first appear, and the row in which each does."""
    number = pd.factorize(person)[0]
    return number, np.flatnonzero(np.diff(np.maximum.accumulate(number), prepend=-1))


def canonical_order(people: People) -> Array:
    """Rows that tie in it are alike in all that is known of them. A person's rows stay together.

    What the audited rule does not use only breaks ties, so naming another column moves little.
    """
    leading = [people.score, *people.grouping, people.label, people.decision]
    survey, counts = (people.weight, None) if people.survey else (None, people.weight)
    others = [*people.columns.values(), *people.challengers.values(), people.within, counts]
    others += [people.other_label, people.published_test]
    order, starts = _sorted([*leading, survey, *others])
    if people.person is None:
        return order
    # People go by their first row, and then by a hash of all their rows' ranks.
    rank, (person, first) = np.cumsum(starts), in_order_of_appearance(people.person.take(order))
    whole = np.zeros(len(first), np.uint64)
    np.add.at(whole, person, pd.util.hash_array(rank))
    place = np.argsort(_sorted([rank[first], whole])[0])
    return order[np.argsort(place[person], kind="stable")]


def like_rows(columns: Iterable[Array]) -> tuple[Array, Array]:
    """A number for each row that it shares with those alike in these codes, and a row of each."""
    first, *others = columns
    key, span = first.astype(np.int64), int(first.max(initial=0)) + 1
    for column in others:
        if span > 2**32:
            key, span = pd.factorize(key)[0], len(key)
        span *= (size := int(column.max(initial=0)) + 1)
        key *= size
        key += column
    alike, distinct = pd.factorize(key)
    one = np.empty(len(distinct), np.intp)
    one[alike] = np.arange(len(alike))
    return alike, one
