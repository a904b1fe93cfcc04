"""An order of the rows that follows from what they hold, so that the file's own plays no part."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from fairgap.data.people import Attribute, Column, People
from fairgap.tables import Array


def _sorted(columns: Iterable[Column | None], rows: int) -> tuple[Array, Array]:
    """The order by the first column, with ties broken by the next; and where each tie starts in
    it."""
    order, starts = np.arange(rows), np.arange(rows) == 0
    for column in (column for column in columns if column is not None):
        tied = np.flatnonzero(~(starts & np.append(starts[1:], True)))
        if not len(tied):
            break
        values = (column.codes if isinstance(column, Attribute) else column)[order[tied]]
        values = np.nan_to_num(values, nan=np.inf, copy=False)
        tie = np.cumsum(starts[tied], dtype=np.min_scalar_type(starts.sum()))
        by = np.argsort(values) if tie[-1] == 1 else np.lexsort((values, tie))
        order[tied], values = order[tied][by], values[by]
        starts[tied[1:]] |= values[1:] != values[:-1]
    return order, starts


def canonical_order(people: People) -> Array:
    """Rows that tie in it are alike in all that is known of them. A person's rows stay together.

    What the audited rule does not use only breaks ties, so naming another column moves little.
    """
    leading = [people.score, *people.grouping, people.label, people.decision]
    survey, counts = (people.weight, None) if people.survey else (None, people.weight)
    others = [*people.columns.values(), *people.challengers.values(), people.within, counts]
    others += [people.other_label, people.published_test]
    order, starts = _sorted([*leading, survey, *others], len(people))
    if people.person is None:
        return order
    # People go by their first row, and then by a hash of all their rows' ranks.
    rank, person = np.cumsum(starts), pd.factorize(people.person[order])[0]
    first = rank[np.unique(person, return_index=True)[1]]
    whole = np.zeros(len(first), np.uint64)
    np.add.at(whole, person, pd.util.hash_array(rank))
    place = np.argsort(_sorted([first, whole], len(first))[0])
    return order[np.argsort(place[person], kind="stable")]
