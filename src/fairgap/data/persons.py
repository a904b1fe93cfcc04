"""Which rows are of one person, and which columns identify people."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from fairgap.data.headers import is_personal, person_columns
from fairgap.data.ordering import numbered
from fairgap.data.people import Attribute, Column, People
from fairgap.data.spelling import key, numeral
from fairgap.data.values import RawTable, bands_for
from fairgap.errors import InputError
from fairgap.tables import Array

NO_ID = "none"

_FEWEST_VALUES, _FEWEST_REPEATS, _ONE_GROUP = 30, 0.05, 0.95
_MOST_CATEGORIES, _FEW_PEOPLE, _MOST_PERSONAL = 20, 5, 10


def find_persons(
    raw: RawTable, stated: str | None, grouping: Sequence[Attribute], taken: Collection[str]
) -> tuple[str | None, Array | None]:
    """The id column and each row's person; neither if every row is a person of its own.

    With none `stated`, a column that is plainly such an id is used, unless it is `taken`.
    """
    if stated is not None:
        person = None if key(stated) == NO_ID else raw.persons(stated)
        return (None, None) if person is None else (stated, person)
    labels = raw.labels
    for name in (str(labels[at]) for at in person_columns(labels)):
        # Nobody asked for this column, so nothing in it is a reason to stop.
        with suppress(InputError):
            person = None if key(name) in map(key, taken) else raw.persons(name)
            if person is not None and _is_plainly_an_id(person, grouping):
                return name, person
    return None, None


def _is_plainly_an_id(person: Array, grouping: Sequence[Attribute]) -> bool:
    rows = np.bincount(person)
    repeated = rows > 1
    often = repeated.sum() >= _FEWEST_VALUES or len(rows) <= (1 - _FEWEST_REPEATS) * len(person)
    if len(rows) < _FEWEST_VALUES or not often:
        return False
    # A person's age band or region may change, so one steady column is enough.
    return not grouping or any(
        1 - in_several_groups(person, a)[repeated].mean() >= _ONE_GROUP for a in grouping
    )


def in_several_groups(person: Array, attribute: Attribute) -> Array:
    """By person."""
    rows, known = np.bincount(person), attribute.codes < len(attribute.groups)
    own, codes = person[known], attribute.codes[known]
    last = np.zeros(len(rows), codes.dtype)
    last[own] = codes
    return np.bincount(own, codes != last[own], len(rows)) > 0


def head_counts(codes: Array, size: int, person: Array | None, counts: Array | None) -> Array:
    """How many people have each code. A survey's row is one person, whatever it weighs."""
    if person is None:
        return np.bincount(codes, counts, size)
    span = (int(person.max(initial=0)) + 1) * size
    return np.bincount(numbered(person * np.int64(size) + codes, span)[1] % size, minlength=size)


def is_identifier(column: Column, person: Array | None, counts: Array | None) -> bool:
    """Whether a column has many values, most of them of a few people."""
    if not isinstance(column, Attribute) or len(column.groups) <= _MOST_CATEGORIES:
        return False
    heads = head_counts(column.codes, len(column.groups) + 1, person, counts)[:-1]
    return bool(np.median(heads) < _FEW_PEOPLE)


def identifies(name: str, role: str, advice: str) -> InputError:
    return InputError(
        f"Column {name!r} identifies people, so it cannot be {role}: as an identifier it would put "
        f"single people's outcomes in the report. {advice}"
    )


def leave_out(raw: RawTable, name: str) -> None:
    """Say so, in place of any note that quotes its values."""
    raw.notes[:] = [note for note in raw.notes if not note.startswith(f"In {name!r},")]
    raw.note(f"Column {name!r} identifies people, so no pocket is made of it.")


@dataclass(frozen=True)
class Identifiers:
    """The columns of an audit that would name people in its report."""

    raw: RawTable
    people: People
    stated: str | None  # the setting
    id: str | None  # the column that `person` is from
    person: Array | None

    def _advice(self, name: str, column: Column) -> str | None:
        """What to do, if the column is an identifier."""
        if key(name) in (
            key(each) for each in (self.stated, self.id) if each and key(each) != NO_ID
        ):
            return "It is the id."
        if not isinstance(column, Attribute):
            return None
        if is_identifier(column, self.person, self.people.counts):
            advice = (
                f"Cut its numbers into bands: {bands_for(name)}"
                if all(map(numeral, column.groups))
                else "Name a column with fewer values, or merge some (data.merge)"
            )
            return (
                f"Most of its {len(column.groups):,} values have under {_FEW_PEOPLE} people. "
                f"{advice}."
            )
        # With no id to count people by, many rows a value say nothing.
        if (
            not (self.stated or self.id)
            and len(column.groups) > _MOST_PERSONAL
            and is_personal(name)
        ):
            return f"If it names no person, give --id {NO_ID}."
        return None

    def check(
        self, searched: Collection[str], controls: Collection[str], banded: Collection[str]
    ) -> list[str]:
        """Refuse one as a group, a stratum, a control or a `searched` column. Returns the features
        that are."""
        people, found = self.people, []
        strata = [] if people.within is None else [("a stratum", people.within)]
        for role, column in (*(("a group", column) for column in people.grouping), *strata):
            if column.name not in banded and (advice := self._advice(column.name, column)):
                raise identifies(column.name, role, advice)
        for name, feature in people.columns.items():
            if advice := self._advice(name, feature):
                if name in controls:
                    raise identifies(name, "a control", advice)
                if name in searched:
                    raise identifies(name, "in a pocket", advice)
                leave_out(self.raw, name)
                found.append(name)
        return found


def person_note(name: str, person: Array, stated: bool) -> str:
    people = np.count_nonzero(np.bincount(person))
    who = f"{people:,} people" if people > 1 else "one person"
    return (
        f"The {len(person):,} rows are of {who}, by {name!r}, and every interval allows for that."
        + ("" if stated else f" If it names no person, give --id {NO_ID}.")
    )
