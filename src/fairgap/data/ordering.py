"""An order of the rows that follows from what they hold, so that the file's own plays no part."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from fairgap.data.people import Attribute, Column, People
from fairgap.tables import Array

_DENSE = 4  # possible keys a row, up to which a table of them is quicker than hashing


def _values(column: Column, rows: Array | slice) -> Array:
    values = (column.codes if isinstance(column, Attribute) else column)[rows]
    return np.nan_to_num(values, nan=np.inf) if np.isnan(values).any() else values


def _packed(keys: Array) -> tuple[Array, int]:
    """Sort whole numbers in place, with their low bits replaced by their positions; and give a mask
    of those bits. It takes a quarter of the time of an argsort."""
    mask = (1 << len(keys).bit_length()) - 1
    keys &= ~mask
    keys |= np.arange(len(keys), dtype=np.uint32)
    keys.sort()
    return keys, mask


def stable_order(numbers: Array) -> Array:
    """The stable argsort of whole numbers that are no more than their count."""
    keys, mask = _packed(np.left_shift(numbers, len(numbers).bit_length(), dtype=np.int64))
    keys &= mask
    return keys


def _roughly_sorted(values: Array) -> tuple[Array, Array]:
    """The order by the values' leading bits, and where each tie in those starts."""
    bits = np.add(values, 0, dtype=float).view(np.int64)  # Adding makes -0 a 0.
    np.bitwise_xor(bits, np.iinfo(np.int64).max, out=bits, where=bits < 0)
    keys, mask = _packed(bits)
    order, starts = keys & mask, np.ones(len(keys), bool)
    keys |= mask
    np.not_equal(keys[1:], keys[:-1], out=starts[1:])
    return order, starts


def _sorted(columns: Iterable[Column | None]) -> tuple[Array, Array]:
    """The order by the first column, with ties broken by the next; and where each tie starts in
    it."""
    given = [column for column in columns if column is not None]
    order, starts = _roughly_sorted(_values(given[0], slice(None)))
    for column in given:
        tied = np.flatnonzero(~(starts & np.append(starts[1:], True)))
        if not len(tied):
            break
        values = _values(column, order[tied])
        if not (~starts[tied[1:]] & (values[1:] != values[:-1])).any():
            continue
        by = np.lexsort((values, np.cumsum(starts[tied], dtype=np.min_scalar_type(starts.sum()))))
        order[tied], values = order[tied][by], values[by]
        starts[tied[1:]] |= values[1:] != values[:-1]
    return order, starts


def in_order_of_appearance(person: Array) -> tuple[Array, Array]:
    """The people numbered as they first appear, and the row in which each does."""
    rows = len(person)
    place = np.full(person.max(initial=-1) + 1, rows, np.int32)
    np.minimum.at(place, person, np.arange(rows, dtype=np.int32))
    first = np.sort(place[place < rows])
    place[person[first]] = np.arange(len(first))
    return place.take(person), first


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
    return order.take(stable_order(place.take(person)))


def numbered(keys: Array, span: int) -> tuple[Array, Array]:
    """Each whole number's place among the distinct ones, and those. All are under `span`."""
    if span > _DENSE * len(keys):
        return pd.factorize(keys, sort=True)
    occurs, place = np.zeros(span, bool), np.empty(span, np.intp)
    occurs[keys] = True
    distinct = np.flatnonzero(occurs)
    place[distinct] = np.arange(len(distinct))
    return place.take(keys), distinct


def like_rows(columns: Iterable[Array]) -> tuple[Array, Array]:
    """A number for each row that it shares with those alike in these codes, and a row of each."""
    first, *others = columns
    key, span = first.astype(np.int64), int(first.max(initial=0)) + 1
    for column in others:
        if span > 2**32:
            key, span = numbered(key, span)[0], len(key)
        span *= (size := int(column.max(initial=0)) + 1)
        key *= size
        key += column
    alike, distinct = numbered(key, span)
    one = np.empty(len(distinct), np.int32)
    one[alike] = np.arange(len(alike), dtype=np.int32)
    return alike, one
