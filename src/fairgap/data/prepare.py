"""From a user's table and the columns' roles to `People`."""

from collections.abc import Mapping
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
    roles = [table.label, table.score, table.decision, table.count, table.weight, table.within]
    names = [*table.groups, *filter(None, roles), *searched_columns(config, table)]
    return list(dict.fromkeys(names))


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
    if len(set(map(key, table.groups))) < len(table.groups):
        raise InputError("A group column is named twice.")
    if table.label and key(table.label) in map(key, table.features):
        raise InputError(f"The label {table.label!r} cannot also be a feature.")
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
        within=within,
        spellings=spellings,
    )
    kept, left_out = usable_rows(unusable)
    notes = [*cells.notes, *left_out]
    people = people if kept is None else people.take(kept)
    if not len(people):
        raise InputError(f"No row can be audited. {' '.join(notes)}")
    return replace(people, notes=(*notes, *_blank_notes(people, table)))


def usable_rows(unusable: Mapping[str, Array]) -> tuple[Array | None, list[str]]:
    """The rows that no reason rules out, or None for all; and a note for each reason that does."""
    notes = [
        f"{row_count(np.count_nonzero(rows))} with {reason} left out, of {len(rows):,}."
        for reason, rows in unusable.items()
        if rows.any()
    ]
    return np.flatnonzero(~np.logical_or.reduce(list(unusable.values()))) if notes else None, notes


def _blank_notes(people: People, table: UserTable) -> list[str]:
    notes = []
    if table.label is not None and (count := np.count_nonzero(people.label == UNLABELLED)):
        if count == len(people):
            raise InputError(f"The label column {table.label!r} is empty.")
        notes.append(
            f"{row_count(count)} with no label in {table.label!r}: counted in selection rates, and "
            "left out of everything that needs the label."
        )
    for column in people.grouping:
        if count := np.count_nonzero(column.codes == len(column.groups)):
            notes.append(
                f"{row_count(count)} with {column.name!r} unknown: in the totals, outside the gaps."
            )
    for name, feature in people.columns.items():
        if not isinstance(feature, Attribute) and (count := np.count_nonzero(np.isnan(feature))):
            notes.append(f"{row_count(count)} with no number in {name!r}: kept, with it missing.")
    within = people.within
    if within is not None and (count := np.count_nonzero(within.codes == len(within.groups))):
        notes.append(f"{row_count(count)} with {within.name!r} unknown: outside the strata.")
    return notes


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
