"""Pockets that the user states, measured against everyone else and against their parent."""

from collections.abc import Mapping, Sequence

import numpy as np

from fairgap.config import schema
from fairgap.data.dates import as_number
from fairgap.data.people import Attribute
from fairgap.data.spelling import key
from fairgap.errors import InputError, choices
from fairgap.pockets.conditions import (
    Condition,
    Conditions,
    number_text,
    rule_columns,
    rule_text,
    selected,
)
from fairgap.pockets.evidence import against_first
from fairgap.pockets.sample import Feature, Sample, Subsets
from fairgap.tables import Array, Table, objects

_AS_NUMBER = {"true": "1", "false": "0"}


def declared_rules(
    settings: schema.PocketSettings, features: Sequence[Feature]
) -> dict[str, Conditions]:
    """Each pocket's rule by its name. Columns and values that the data lacks are refused."""
    for name in settings.columns:
        _named(name, features)
    rules: dict[str, Conditions] = {}
    for pocket in settings.declared:
        if pocket.name in rules:
            raise InputError(f"Two declared pockets are named {pocket.name!r}.")
        try:
            rules[pocket.name] = tuple(_condition(stated, features) for stated in pocket.conditions)
        except InputError as error:
            raise InputError(f"Declared pocket {pocket.name!r}. {error}") from None
    return rules


def _named(name: str, features: Sequence[Feature]) -> list[int]:
    named = [at for at, feature in enumerate(features) if key(feature.name) == key(name)]
    if not named:
        known = choices(name, [feature.name for feature in features])
        raise InputError(f"There is no column {name!r} to make pockets of. {known}")
    return named


def _condition(stated: schema.DeclaredCondition, features: Sequence[Feature]) -> Condition:
    named = _named(stated.column, features)
    name, edges = features[named[0]].name, (stated.low, stated.high)
    low, high = (None if edge is None else as_number(edge) for edge in edges)
    if bool(stated.values) + (low is not None or high is not None) + stated.missing != 1:
        raise InputError(f"Give {name!r} either values, or a low or a high edge, or missing: true.")
    if stated.missing:
        return Condition(named[0], name, missing=True)
    if stated.values:
        # A banded or merged group comes first, and the column as it was given second.
        refusals = []
        for at in named:
            try:
                values = [_value(value, features[at]) for value in stated.values]
                return Condition(at, name, values=tuple(dict.fromkeys(values)))
            except InputError as error:
                refusals.append(error)
        raise refusals[0]
    if low is not None and high is not None and low >= high:
        ends = [number_text(edge, isinstance(stated.low, str)) for edge in (low, high)]
        raise InputError(f"No {name!r} is over {ends[0]} and at most {ends[1]}.")
    for at in named:
        if not isinstance(column := features[at].column, Attribute):
            dated = features[at].dated
            if any(isinstance(edge, str) != dated for edge in edges if edge is not None):
                raise InputError(
                    f"The edges of {name!r} must be {'dates' if dated else 'numbers'}."
                )
            return Condition(at, name, low, high, dated=dated)
    assert isinstance(column, Attribute)
    raise InputError(f"{name!r} holds categories, so it takes values. {choices('', column.groups)}")


def _value(value: str, feature: Feature) -> str:
    """The value as the column spells it."""
    name, column, *_ = feature
    if isinstance(column, Attribute):
        if value in column.groups:
            return value
        for group in column.groups:
            if key(group) == key(value):
                return group
        raise InputError(f"{name!r} has no value {value!r}. {choices(value, column.groups)}")
    try:
        number = float(_AS_NUMBER.get(key(value), value))
    except ValueError:
        number = np.nan
    if not (column == number).any():
        raise InputError(f"{name!r} holds numbers, and none is {value!r}. Give low or high edges.")
    return number_text(number)


def parent_of(rule: Conditions, features: Sequence[Feature]) -> Conditions:
    """The conditions on group columns, or else all but the last."""
    groups = {feature.name for feature in features if feature.is_group}
    on_groups = tuple(condition for condition in rule if condition.column in groups)
    return on_groups if 0 < len(on_groups) < len(rule) else rule[:-1]


def _measured(rule: Conditions, sample: Sample) -> Subsets:
    """The pocket, everyone else, and the rest of the parent."""
    in_parent = selected(parent_of(rule, sample.features), sample).view(np.uint8)
    members = np.array([[0, 0, 1], [1, 1, 0], [0, 1, 0]], bool)
    return sample.parts(in_parent + selected(rule, sample), members)


def declared_table(
    rules: Mapping[str, Conditions], sample: Sample, everyone: Sample, alpha: float
) -> Table:
    """Errors are those of `sample`, which may hold one label only; accuracy is of `everyone`."""
    if not rules:
        return {}
    measured = [_measured(rule, sample) for rule in rules.values()]
    parts = Subsets(*np.array(measured).transpose(1, 2, 0))
    rate, low, high = parts.limits(alpha)
    wrong: Array = rate
    if everyone is not sample:
        wrong = np.array([_measured(rule, everyone).rate for rule in rules.values()]).T
    p_values = np.array([against_first(each, two_sided=True) for each in measured]).T
    p_values[np.isnan(rate[0] + rate[1:])] = np.nan
    return {
        "name": objects(rules),
        **rule_columns(list(rules.values())),
        "rows": parts.rows[0],
        "errors": parts.errors[0],
        "error_rate": rate[0],
        "low": low[0],
        "high": high[0],
        "accuracy_inside": 1 - wrong[0],
        "accuracy_outside": 1 - wrong[1],
        "error_outside": rate[1],
        "p_value": p_values[0],
        "parent": objects(rule_text(parent_of(rule, sample.features)) for rule in rules.values()),
        "parent_rows": parts.rows[2],
        "parent_errors": parts.errors[2],
        "error_parent": rate[2],
        "p_value_parent": p_values[1],
    }
