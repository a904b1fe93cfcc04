"""From a user's table and the columns' roles to `People`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from fairgap.config.schema import Config
from fairgap.config.sources import UserTable, by_column
from fairgap.data.grouping import Grouping
from fairgap.data.outcomes import (
    kept_rows,
    read_decisions,
    read_labels,
    read_selected_counts,
    read_test_rows,
    read_weights,
    refuse_counted_outcomes,
)
from fairgap.data.people import NEGATIVE, POSITIVE, UNLABELLED, Attribute, People, intersect
from fairgap.data.persons import NO_ID, Identifiers, find_persons, person_note
from fairgap.data.spelling import how_many, key
from fairgap.data.totals import refuse_total_groups, refuse_total_rows
from fairgap.data.values import RawTable
from fairgap.errors import InputError
from fairgap.tables import Array

_FEWEST_TO_LOSE = 20  # rows of a group, for a challenger's blanks there to be refused


def _pocket_columns(config: Config, table: UserTable) -> list[str]:
    declared = [c.column for pocket in config.pockets.declared for c in pocket.conditions]
    return [name for name in (*config.pockets.columns, *declared) if name not in table.groups]


def searched_columns(config: Config, table: UserTable) -> list[str]:
    """The features, the controls, and the other columns that pockets may be made of."""
    controls = (name for name in table.control if key(name) not in map(key, table.groups))
    return list(dict.fromkeys([*table.features, *_pocket_columns(config, table), *controls]))


def needed_columns(config: Config, table: UserTable) -> list[str]:
    """Every column that the settings name."""
    person = [] if table.id is None or key(table.id) == NO_ID else [table.id]
    stated = (table.where, table.unknown, table.known)
    others = [*table.categories, *(name for each in stated if each for name in by_column(each, ()))]
    others += filter(None, [config.split.column])
    return list(dict.fromkeys([*_roles(table), *person, *searched_columns(config, table), *others]))


def _roles(table: UserTable) -> list[str]:
    outcomes = [table.label, table.true_label, *table.outputs]
    return [*table.groups, *filter(None, [*outcomes, table.count, table.weight, table.within])]


def _check_roles(table: UserTable) -> None:
    if len(set(map(key, table.groups))) < len(table.groups):
        raise InputError("A group column is named twice.")
    for at, name in enumerate(table.outputs):
        if key(name) in map(key, table.outputs[:at]):
            raise InputError(f"The column {name!r} is named twice, letter case aside.")
    audited: dict[str, Sequence[str | None]] = {
        "a feature": table.features,
        "the score": table.score,
        "the decision": [*table.decision, table.selected_count],
    }
    labels = filter(None, (table.label, table.true_label))
    for label, (role, names) in product(labels, audited.items()):
        if key(label) in map(key, filter(None, names)):
            raise InputError(
                f"The label {label!r} cannot also be {role}: a column always agrees with "
                "itself. To compare its rate across groups, give it as --label alone."
            )
    _check_controls(table)
    if table.id and key(table.id) in map(key, _roles(table)):
        raise InputError(
            f"The id {table.id!r} identifies people, so it can be no group and have no other role."
        )


def _check_controls(table: UserTable) -> None:
    decided = [table.label] if table.label_alone else [*table.decision, table.selected_count]
    taken = {
        "the decision": filter(None, decided),
        "the only group column": table.groups if len(table.groups) == 1 else (),
    }
    controls = [*map(key, table.control)]
    if len(set(controls)) < len(controls):
        raise InputError("A control is named twice.")
    for role, names in taken.items():
        for name in (name for name in names if key(name) in controls):
            raise InputError(
                f"{name!r} is {role}, so it cannot be a control: it would explain itself."
            )


def prepare(raw: RawTable, config: Config) -> People:
    """Read each column in its role. Rows that cannot be used are left out and counted."""
    table = config.data
    assert isinstance(table, UserTable)
    _check_roles(table)
    for name in needed_columns(config, table):
        raw.series(name)
    if raw.frame.empty:
        raise InputError("The table has no rows.")
    raw.declare(table.unknown, table.known, table.grouping, table.categories)
    raw = kept_rows(raw, table)
    if raw.frame.empty:
        raise InputError(f"No row can be audited. {' '.join(raw.notes)}")
    people, unusable = _read(raw, config, table)
    # The rows of an aggregated table are not people, whatever its columns are called.
    stated_id = table.id or (NO_ID if table.count else None)
    id_name, person = find_persons(raw, stated_id, people.grouping, _roles(table))
    if person is None and table.count and table.id and key(table.id) != NO_ID:
        # Each id has one row, whose count is of that person's cases.
        id_name, person = stated_id, np.arange(len(people), dtype=np.int32)
    identifiers = Identifiers(raw, people, stated_id, id_name, person)
    hidden = identifiers.check(_pocket_columns(config, table), table.control, table.bands)
    if person is not None or hidden:
        people = replace(people, person=person, identifiers=hidden)
    if config.split.column is not None:
        people = replace(people, published_test=read_test_rows(raw, config.split.column, person))
    kept, left_out = usable_rows(unusable, people.counts)
    notes = [*raw.notes, *left_out]
    if table.selected_count is not None:
        assert people.weight is not None
        people = _by_decision(people, read_selected_counts(raw, table, people.weight))
    elif kept is not None:
        people = replace(people.take(kept), left_out=_left_out(people, kept))
    if not len(people):
        raise InputError(f"No row can be audited. {' '.join(notes)}")
    if id_name is not None and people.person is not None:
        notes.insert(0, person_note(id_name, people.person, table.id is not None))
    return replace(people, notes=(*notes, *_blank_notes(people, table)))


def _read(raw: RawTable, config: Config, table: UserTable) -> tuple[People, dict[str, Array]]:
    """Every row, and by its reason each set of them that cannot be used."""
    reader = Grouping(table.grouping, table.bands, table.merge)
    reader.check_merges(raw)
    categories = tuple(reader.read(raw, name) for name in table.grouping)
    grouping = categories[: len(table.groups)]
    for column in grouping:
        if not column.groups:
            raise InputError(f"The group column {column.name!r} is empty, or wholly unknown.")
    refuse_total_rows(raw, categories)
    unusable: dict[str, Array] = {}
    weight = read_weights(raw, table.count, table.weight)
    if weight is not None:
        refuse_total_groups(raw, categories, weight)
        unusable[f"a zero in {table.count or table.weight!r}"] = weight == 0
    for name in filter(None, [table.label] if table.label_alone else table.decision):
        if table.label_at_least is None or not table.label_alone:
            refuse_counted_outcomes(raw, name, categories, weight if table.count else None)
    judging = table.true_label or table.label
    label = read_labels(raw, table, judging)
    recorded = None if table.true_label is None else read_labels(raw, table, table.label)
    spellings: dict[str, str | None] = {}
    if judging is not None:
        several = bool(table.negative) or len(table.positive) > 1
        for kind, value in (("positive", POSITIVE), ("negative", NEGATIVE)):
            spellings[kind] = raw.spelling(judging, label == value, several)
    given: list[Array] = []
    for name in table.score:
        score = raw.numbers(name)
        given.append(-score if config.decision.sign < 0 else score)
        unusable[_lacking(table, name)] = np.isnan(score)
    for name in table.decision:
        stated = read_decisions(raw, table, name)
        given.append(stated == POSITIVE)
        several = bool(table.rejected or table.negative) or len(table.selected) > 1
        for kind, value in (("selected", POSITIVE), ("rejected", NEGATIVE)):
            spellings.setdefault(kind, raw.spelling(name, stated == value, several))
        unusable[_lacking(table, name)] = stated == UNLABELLED
    first, others = next(iter(given), label == POSITIVE if table.label_alone else None), given[1:]
    if table.trains or table.label_alone:
        named = " or ".join(map(repr, filter(None, [table.label, table.true_label])))
        blank = label == UNLABELLED
        unusable[f"no label in {named}"] = blank & (recorded is None or recorded == UNLABELLED)
    columns = {name: raw.feature(name) for name in searched_columns(config, table)}
    crossed = len(grouping) > 1 and config.audit.intersections
    people = People(
        grouping=grouping,
        label=label,
        other_label=recorded,
        intersection=intersect(grouping) if crossed else None,
        columns=columns,
        score=first if table.score else None,
        decision=None if table.score else first,
        challengers=dict(zip(table.outputs[1:], others, strict=True)),
        weight=weight,
        survey=table.weight is not None,
        within=None if table.within is None else categories[-1],
        source_row=raw.source_row,
        spellings=spellings,
        dates=[name for name in columns if name in raw.dated],
        ranges=reader.ranges,
    )
    _check_challengers(people, table, unusable)
    return people, unusable


def _check_challengers(people: People, table: UserTable, unusable: dict[str, Array]) -> None:
    """Models are compared on the rows that all have, which must still be an audit of the first."""
    first, *others = [*(_lacking(table, name) for name in table.outputs)] or [""]
    for reason, attribute in product(others, people.grouping):
        had = ~unusable[first]
        rows, lost = (
            np.bincount(attribute.codes[own], minlength=len(attribute.groups) + 1)[:-1]
            for own in (had, had & unusable[reason])
        )
        for code in np.flatnonzero((rows >= _FEWEST_TO_LOSE) & (2 * lost > rows)):
            raise InputError(
                f"Most rows of {attribute.groups[code]!r} have {reason}, and models are compared "
                "on the same people. Audit each model alone, or fill in that column."
            )


def _lacking(table: UserTable, name: str) -> str:
    return f"no {'score' if table.score else 'decision'} in {name!r}"


def _by_decision(people: People, selected: Array) -> People:
    """Each row as its rejected people and its selected, where it has any."""
    counts = np.column_stack([people.weight - selected, selected])
    row, decision = np.nonzero(counts)
    return replace(people.take(row, counts[row, decision]), decision=decision == 1)


def _left_out(people: People, kept: Array) -> dict[str, list[list[float]]]:
    gone = people.take(np.delete(np.arange(len(people)), kept))
    found = {
        a.name: np.bincount(gone.cells(a.codes), gone.weight, 3 * len(a.groups) + 3)
        for a in gone.attributes
    }
    return {
        name: cells.reshape(-1, 3)[:-1].tolist() for name, cells in found.items() if cells.any()
    }


def usable_rows(
    unusable: Mapping[str, Array], counts: Array | None
) -> tuple[Array | None, list[str]]:
    """The rows that no reason rules out, or None for all; and a note for each reason that does."""
    notes = [
        f"{how_many(rows, counts)} with {reason} left out, of "
        f"{len(rows) if counts is None else counts.sum():,.0f}."
        for reason, rows in unusable.items()
        if rows.any()
    ]
    return np.flatnonzero(~np.logical_or.reduce(list(unusable.values()))) if notes else None, notes


def _blank_notes(people: People, table: UserTable) -> list[str]:
    blanks = []
    fate = "counted in selection rates, and left out of everything that needs the label"
    labels = [(table.true_label or table.label, people.label, fate)]
    if people.other_label is not None:
        labels.append((table.label, people.other_label, "nothing is learnt from them"))
    for name, label, fate in labels if table.label else ():
        if (unlabelled := label == UNLABELLED).all():
            raise InputError(f"The label column {name!r} is empty.")
        blanks.append((unlabelled, f"no label in {name!r}: {fate}"))
    for column in people.grouping:
        unknown = column.codes == len(column.groups)
        blanks.append((unknown, f"{column.name!r} unknown: kept, but outside the gaps"))
    for name, feature in people.columns.items():
        if not isinstance(feature, Attribute):
            blanks.append((np.isnan(feature), f"no number in {name!r}: kept, with it missing"))
    if (within := people.within) is not None:
        unknown = within.codes == len(within.groups)
        blanks.append((unknown, f"{within.name!r} unknown: outside the strata"))
    # A row of applicants and hired has become two, so only its people can be counted.
    rowless = table.selected_count is not None
    return [
        f"{how_many(rows, people.counts, rowless)} with {what}."
        for rows, what in blanks
        if rows.any()
    ]
