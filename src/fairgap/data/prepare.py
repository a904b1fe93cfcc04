"""From a user's table and the columns' roles to `People`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from fairgap.config.schema import Config
from fairgap.config.sources import UserTable
from fairgap.data.people import (
    NEGATIVE,
    POSITIVE,
    UNLABELLED,
    Attribute,
    People,
    code_type,
    intersect,
)
from fairgap.data.persons import NO_ID, find_persons, person_note
from fairgap.data.spelling import key, row_count
from fairgap.data.totals import refuse_total_groups, refuse_total_rows
from fairgap.data.values import Cells
from fairgap.errors import InputError, choices
from fairgap.tables import Array

EVERY_OTHER = "*"


def searched_columns(config: Config, table: UserTable) -> list[str]:
    """The features, and the other columns that pockets may be made of."""
    declared = [c.column for pocket in config.pockets.declared for c in pocket.conditions]
    others = [name for name in (*config.pockets.columns, *declared) if name not in table.groups]
    return list(dict.fromkeys([*table.features, *others]))


def needed_columns(config: Config, table: UserTable) -> list[str]:
    """Every column that the settings name."""
    person = [] if table.id is None or key(table.id) == NO_ID else [table.id]
    return list(dict.fromkeys([*_roles(table), *person, *searched_columns(config, table)]))


def _roles(table: UserTable) -> list[str]:
    roles = [table.label, table.score, table.decision, table.count, table.weight, table.within]
    return [*table.groups, *filter(None, roles)]


def _check_roles(table: UserTable) -> None:
    if len(set(map(key, table.groups))) < len(table.groups):
        raise InputError("A group column is named twice.")
    audited: dict[str, Sequence[str | None]] = {
        "a feature": table.features,
        "the score": [table.score],
        "the decision": [table.decision],
    }
    for role, names in audited.items():
        if table.label and key(table.label) in map(key, filter(None, names)):
            raise InputError(
                f"The label {table.label!r} cannot also be {role}: a column always agrees with "
                "itself. To compare its rate across groups, give it as --label alone."
            )
    if table.id and key(table.id) in map(key, _roles(table)):
        raise InputError(f"The id {table.id!r} names the person, and can have no other role.")


def read_attribute(
    cells: Cells, name: str, edges: list[float] | None, merges: dict[str, list[str]] | None
) -> Attribute:
    """A group column, cut into bands or with values merged where the settings say so."""
    attribute = _banded(name, cells.numbers(name), edges) if edges else cells.groups(name)
    return _merged(attribute, merges) if merges else attribute


def prepare(cells: Cells, config: Config) -> People:
    """Read each column in its role. Rows that cannot be used are left out and counted."""
    table = config.data
    assert isinstance(table, UserTable)
    _check_roles(table)
    for name in needed_columns(config, table):
        cells.series(name)
    if cells.frame.empty:
        raise InputError("The table has no rows.")
    _check_merges(cells, table)

    def attribute(name: str) -> Attribute:
        return read_attribute(cells, name, table.bands.get(name), table.merge.get(name))

    grouping = tuple(attribute(name) for name in table.groups)
    for column in grouping:
        if not column.groups:
            raise InputError(f"The group column {column.name!r} is empty.")
    within = None if table.within is None else attribute(table.within)
    categories = grouping if within is None else (*grouping, within)
    refuse_total_rows(cells, categories)
    label = _labels(cells, table)
    spellings: dict[str, str | None] = {}
    if table.label is not None:
        for kind, value in (("positive", POSITIVE), ("negative", NEGATIVE)):
            spellings[kind] = cells.spelling(table.label, label == value)
    score = decision = None
    unusable: dict[str, Array] = {}
    if table.score is not None:
        score = cells.numbers(table.score)
        score = -score if config.decision.sign < 0 else score
        unusable[f"no score in {table.score!r}"] = np.isnan(score)
    if table.decision is not None:
        stated = _decisions(cells, table, table.decision)
        decision = stated == POSITIVE
        for kind, value in (("selected", POSITIVE), ("rejected", NEGATIVE)):
            spellings[kind] = cells.spelling(table.decision, stated == value)
        unusable[f"no decision in {table.decision!r}"] = stated == UNLABELLED
    if table.label_alone:
        decision = label == POSITIVE
    weight = read_weights(cells, table.count, table.weight)
    if weight is not None:
        refuse_total_groups(cells, categories, weight)
        unusable[f"a zero in {table.count or table.weight!r}"] = weight == 0
    if table.trains or table.label_alone:
        unusable[f"no label in {table.label!r}"] = label == UNLABELLED
    # The rows of an aggregated table are not people, whatever its columns are called.
    stated_id = table.id or (NO_ID if table.count else None)
    id_name, person = find_persons(cells, stated_id, grouping, _roles(table))
    if person is None and table.count and table.id and key(table.id) != NO_ID:
        # Each id has one row, whose count is of that person's cases.
        id_name, person = stated_id, np.arange(len(label), dtype=np.int32)
    crossed = len(grouping) > 1 and config.audit.intersections
    people = People(
        grouping=grouping,
        label=label,
        intersection=intersect(grouping) if crossed else None,
        columns={name: cells.feature(name) for name in searched_columns(config, table)},
        score=score,
        decision=decision,
        weight=weight,
        survey=table.weight is not None,
        person=person,
        within=within,
        spellings=spellings,
    )
    kept, left_out = usable_rows(unusable, people.counts)
    notes = [*cells.notes, *left_out]
    if kept is not None:
        people = replace(people.take(kept), left_out=_left_out(people, kept))
    if not len(people):
        raise InputError(f"No row can be audited. {' '.join(notes)}")
    if id_name is not None and people.person is not None:
        notes.insert(0, person_note(id_name, people.person, table.id is not None))
    return replace(people, notes=(*notes, *_blank_notes(people, table)))


def _left_out(people: People, kept: Array) -> dict[str, list[list[float]]]:
    gone = people.take(np.delete(np.arange(len(people)), kept))
    found = {
        a.name: np.bincount(a.codes * 3 + gone.label, gone.weight, 3 * len(a.groups) + 3)
        for a in gone.attributes
    }
    return {
        name: cells.reshape(-1, 3)[:-1].tolist() for name, cells in found.items() if cells.any()
    }


def _how_many(rows: Array, counts: Array | None) -> str:
    """Rows; in an aggregated table, their people too."""
    said = row_count(np.count_nonzero(rows))
    people = 0 if counts is None else counts[rows].sum()
    return f"{people:,.0f} people in {said}" if people > np.count_nonzero(rows) else said


def usable_rows(
    unusable: Mapping[str, Array], counts: Array | None
) -> tuple[Array | None, list[str]]:
    """The rows that no reason rules out, or None for all; and a note for each reason that does."""
    notes = [
        f"{_how_many(rows, counts)} with {reason} left out, of "
        f"{len(rows) if counts is None else counts.sum():,.0f}."
        for reason, rows in unusable.items()
        if rows.any()
    ]
    return np.flatnonzero(~np.logical_or.reduce(list(unusable.values()))) if notes else None, notes


def _blank_notes(people: People, table: UserTable) -> list[str]:
    blanks = []
    if table.label is not None:
        if (unlabelled := people.label == UNLABELLED).all():
            raise InputError(f"The label column {table.label!r} is empty.")
        fate = "counted in selection rates, and left out of everything that needs the label"
        blanks.append((unlabelled, f"no label in {table.label!r}: {fate}"))
    for column in people.grouping:
        unknown = column.codes == len(column.groups)
        blanks.append((unknown, f"{column.name!r} unknown: in the totals, outside the gaps"))
    for name, feature in people.columns.items():
        if not isinstance(feature, Attribute):
            blanks.append((np.isnan(feature), f"no number in {name!r}: kept, with it missing"))
    if (within := people.within) is not None:
        unknown = within.codes == len(within.groups)
        blanks.append((unknown, f"{within.name!r} unknown: outside the strata"))
    return [f"{_how_many(rows, people.counts)} with {what}." for rows, what in blanks if rows.any()]


def _decisions(cells: Cells, table: UserTable, name: str) -> Array:
    label_values = cells.categories(table.label).groups if table.label and table.positive else ()
    return cells.binary(name, table.selected, "selected", table.positive, label_values)


def _labels(cells: Cells, table: UserTable) -> Array:
    if table.label is None:
        return np.full(len(cells.frame), UNLABELLED, np.int8)
    if table.label_at_least is None:
        return cells.binary(table.label, table.positive, "positive")
    numbers = cells.numbers(table.label)
    return np.where(np.isnan(numbers), UNLABELLED, numbers >= table.label_at_least).astype(np.int8)


def read_weights(cells: Cells, count: str | None, survey: str | None) -> Array | None:
    """The column of counts or of survey weights, if either is named."""
    name = count or survey
    if name is None:
        return None
    weight = cells.numbers(name)
    wrong, rule = ~(weight >= 0), "a weight is a number of 0 or more"
    if count:
        wrong |= weight != np.floor(weight)
        rule = "a count is a whole number of 0 or more (give fractions as survey weights)"
    if wrong.any():
        raise cells.refusal(name, int(wrong.argmax()), rule)
    return weight


def _banded(name: str, numbers: Array, stated: list[float]) -> Attribute:
    edges = sorted(set(stated))
    bands = [
        f"under {edges[0]:.12g}",
        *(f"{low:.12g} to under {high:.12g}" for low, high in pairwise(edges)),
        f"{edges[-1]:.12g} and over",
    ]
    codes = np.where(np.isnan(numbers), len(bands), np.searchsorted(edges, numbers, side="right"))
    occurs = np.bincount(codes, minlength=len(bands) + 1)[:-1] > 0
    kept = [band if there else None for band, there in zip(bands, occurs, strict=True)]
    return _renamed(name, kept, codes)


def _merged(attribute: Attribute, merges: dict[str, list[str]]) -> Attribute:
    new_name: dict[str, str] = {}
    for merged, values in merges.items():
        for value in values:
            if new_name.setdefault(key(value), merged) != merged:
                raise InputError(f"data.merge puts {value!r} in two groups.")
    names = [new_name.get(key(g), new_name.get(EVERY_OTHER, g)) for g in attribute.groups]
    return _renamed(attribute.name, names, attribute.codes)


def _check_merges(cells: Cells, table: UserTable) -> None:
    """Refuse a merge of a value that does not occur: it is more likely misspelt than absent."""
    for name, merges in table.merge.items():
        groups = read_attribute(cells, name, table.bands.get(name), None).groups
        known = {EVERY_OTHER, *map(key, groups)}
        for value in (value for values in merges.values() for value in values):
            if key(value) not in known:
                raise InputError(f"data.merge: {name!r} has no {value!r}. {choices(value, groups)}")


def _renamed(name: str, names: "list[str | None] | list[str]", codes: Array) -> Attribute:
    index = {group: code for code, group in enumerate(dict.fromkeys(filter(None, names)))}
    recode = [*(index[group] if group else len(index) for group in names), len(index)]
    return Attribute(name, tuple(index), np.array(recode, code_type(len(index)))[codes])
