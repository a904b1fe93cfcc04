"""Which rows are of one person."""

from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from fairgap.data.headers import person_columns
from fairgap.data.people import Attribute
from fairgap.data.spelling import key
from fairgap.data.values import Cells
from fairgap.errors import InputError
from fairgap.tables import Array

NO_ID = "none"

_FEWEST_VALUES, _FEWEST_REPEATS, _ONE_GROUP = 30, 0.05, 0.95


def find_persons(
    cells: Cells, stated: str | None, grouping: Sequence[Attribute], taken: Collection[str]
) -> tuple[str | None, Array | None]:
    """The id column and each row's person; neither if every row is a person of its own.

    With none `stated`, a column that is plainly such an id is used, unless it is `taken`.
    """
    if stated is not None:
        person = None if key(stated) == NO_ID else cells.persons(stated)
        return (None, None) if person is None else (stated, person)
    labels = cells.frame.columns.tolist()
    for name in (str(labels[at]) for at in person_columns(labels)):
        # Nobody asked for this column, so nothing in it is a reason to stop.
        with suppress(InputError):
            person = None if key(name) in map(key, taken) else cells.persons(name)
            if person is not None and _is_plainly_an_id(person, grouping):
                return name, person
    return None, None


def _is_plainly_an_id(person: Array, grouping: Sequence[Attribute]) -> bool:
    rows = np.bincount(person)
    repeated = rows > 1
    often = repeated.sum() >= _FEWEST_VALUES or len(rows) <= (1 - _FEWEST_REPEATS) * len(person)
    if len(rows) < _FEWEST_VALUES or not often:
        return False

    def one_group_each(attribute: Attribute) -> bool:
        known = attribute.codes < len(attribute.groups)
        own, codes = person[known], attribute.codes[known]
        last = np.zeros(len(rows), codes.dtype)
        last[own] = codes
        mixed = np.bincount(own, codes != last[own], len(rows)) > 0
        return bool(1 - mixed[repeated].mean() >= _ONE_GROUP)

    # A person's age band or region may change, so one steady column is enough.
    return not grouping or any(map(one_group_each, grouping))


def person_note(name: str, person: Array, stated: bool) -> str:
    people = np.count_nonzero(np.bincount(person))
    who = f"{people:,} people" if people > 1 else "one person"
    return (
        f"The {len(person):,} rows are of {who}, by {name!r}, and every interval "
        "allows for that." + ("" if stated else f" If it names no person, give --id {NO_ID}.")
    )
