"""An order of the rows that follows from what they hold, so that the file's own plays no part."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from fairgap.data.people import Attribute, Column, People
from fairgap.tables import Array

_ODD = np.uint64(0x9E3779B97F4A7C15)


def _hashed(columns: Iterable[Column | None], rows: int) -> Array:
    found = np.zeros(rows, np.uint64)
    for column in columns:
        if column is not None:
            values = column.codes if isinstance(column, Attribute) else column
            if values.dtype.kind == "f":  # one spelling of zero and of NaN
                values = np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)
            found ^= values.astype(np.uint64, copy=False)
            found *= _ODD
            found ^= found >> np.uint64(32)
    return found


def canonical_order(people: People) -> Array:
    """Rows that tie in it are alike in all that is known of them. A person's rows stay together.

    The columns that the audited rule does not use only break ties, so naming another moves little.
    """
    survey = people.weight if people.survey else None
    leading = [*people.grouping, people.label, people.score, people.decision, survey]
    others = [*people.columns.values(), *people.challengers.values(), people.within, people.weight]
    keys = [_hashed(leading, len(people))]
    if any(column is not None for column in others):
        keys.insert(0, _hashed(others, len(people)))
    if people.person is not None:
        person = pd.factorize(people.person)[0]
        sums = np.zeros((len(keys), person.max(initial=0) + 1), np.uint64)
        for own, key in zip(sums, keys, strict=True):
            np.add.at(own, person, pd.util.hash_array(key))
        place = np.empty(sums.shape[1], np.intp)
        place[_sorted(list(sums))] = np.arange(len(place))
        order = _sorted(keys)
        return order[np.argsort(place[person[order]], kind="stable")]
    return _sorted(keys)


def _sorted(keys: list[Array]) -> Array:
    """By the last key first. A plain sort is several times as fast, where it leaves no tie."""
    order = np.argsort(keys[-1])
    if len(keys) > 1 and (np.diff(keys[-1][order]) == 0).any():
        return np.lexsort(keys)
    return order
