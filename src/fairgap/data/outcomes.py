"""A table's label, decision and weights, and the rows that its settings keep."""

from collections.abc import Sequence
from math import prod

import numpy as np

from fairgap.config.sources import UserTable, by_column
from fairgap.data.binary import COUNTS_HINT, NEITHER, Hint, Sides
from fairgap.data.people import UNLABELLED, Attribute
from fairgap.data.spelling import how_many, require_named, row_count
from fairgap.data.values import RawTable
from fairgap.errors import InputError, listing
from fairgap.limits import MAX_GROUPS
from fairgap.tables import Array

# Whole numbers are exact up to 2**53. Weights are squared, and their sums squared again.
_MOST_PEOPLE, _WEIGHT_RANGE = 1e15, (1e-30, 1e30)
_HIGHEST_CODE = 2


def read_labels(raw: RawTable, table: UserTable, name: str | None) -> Array:
    """The label or the true label."""
    if name is None:
        return np.full(len(raw.frame), UNLABELLED, np.int8)
    if table.label_at_least is None:
        return raw.binary(name, Sides(table.positive, table.negative))
    numbers = raw.numbers(name)
    return np.where(np.isnan(numbers), UNLABELLED, numbers >= table.label_at_least).astype(np.int8)


def read_decisions(raw: RawTable, table: UserTable, name: str) -> Array:
    hint = Hint()
    if table.label and (table.positive or table.negative):
        hint = Hint(Sides(table.positive, table.negative), raw.categories(table.label).groups)
    sides = Sides(table.selected, table.rejected, ("selected", "rejected"))
    return raw.binary(name, sides, hint)


def _read_counts(raw: RawTable, name: str, advice: str = "") -> Array:
    count = raw.numbers(name)
    if (wrong := ~(count >= 0) | (count != np.floor(count))).any():
        raise raw.refusal(
            name, int(wrong.argmax()), f"a count is a whole number of 0 or more{advice}"
        )
    if count.sum() > _MOST_PEOPLE:
        problem = f"the counts may add up to {_MOST_PEOPLE:.0e} at most"
        raise raw.refusal(name, int(count.argmax()), problem)
    return count


def read_weights(raw: RawTable, count: str | None, survey: str | None) -> Array | None:
    """The column of counts or of survey weights, if either is named."""
    if count is not None:
        return _read_counts(raw, count, " (give survey weights as --weight)")
    if survey is None:
        return None
    weight, (least, most) = raw.numbers(survey), _WEIGHT_RANGE
    if (wrong := ~(weight >= 0)).any():
        raise raw.refusal(survey, int(wrong.argmax()), "a weight is a number of 0 or more")
    if (wrong := (weight > most) | ((weight > 0) & (weight < least))).any():
        problem = f"a weight is 0, or from {least:.0e} to {most:.0e}. Rescale the column"
        raise raw.refusal(survey, int(wrong.argmax()), problem)
    return weight


def read_selected_counts(raw: RawTable, table: UserTable, count: Array) -> Array:
    assert table.selected_count is not None
    selected = _read_counts(raw, table.selected_count)
    if (over := selected > count).any():
        problem = f"that is more than the row's {table.count!r}, which must count everyone"
        raise raw.refusal(table.selected_count, int(over.argmax()), problem)
    return selected


def read_test_rows(raw: RawTable, name: str, person: Array | None) -> Array:
    """Those of a published split."""
    tested = raw.matching(name, ["test"])
    if tested.all() or not tested.any():
        raise InputError(
            f"split.column: {name!r} must hold 'test' in some rows and not in others. It holds "
            f"{listing(raw.categories(name).groups)}."
        )
    if person is not None and len(both := np.intersect1d(person[tested], person[~tested])):
        raise InputError(
            f"split.column: {name!r} puts {len(both):,} people in both parts, so a model would be "
            "judged on people that it was trained on. Mend the column, or leave the split to us."
        )
    raw.note(
        f"The split is that of {name!r}: {row_count(tested.sum())} with 'test' to judge, and all "
        f"{(~tested).sum():,} others to train on."
    )
    return tested


def refuse_counted_outcomes(
    raw: RawTable, name: str, categories: Sequence[Attribute], count: Array | None
) -> None:
    """With one row a group, a column of whole numbers under the counts is counts too."""
    rows = len(raw.frame)
    if (
        rows > min(prod(len(a.groups) + 1 for a in categories), MAX_GROUPS)
        or len({*zip(*(a.codes for a in categories), strict=True)}) < rows
    ):
        return
    values = raw.categories(name)
    if all(map(str.isdecimal, values.groups)):
        numbers = np.array([*map(float, values.groups), 0])[values.codes]
        possible = count is None or (numbers <= count).all()
        if possible and numbers.max() > _HIGHEST_CODE:
            raise InputError(
                f"Each group has one row, and {name!r} holds {listing(values.groups)}. "
                f"{COUNTS_HINT}"
            )
        if possible and count is not None:
            raw.note(f"Each group has one row, and {name!r} is read as yes or no. {COUNTS_HINT}")


def kept_rows(raw: RawTable, table: UserTable) -> RawTable:
    """Those that `where` keeps, less those whose label or decision is on neither side.

    They go before any other cell is read, so nothing in them is a reason to stop.
    """
    if wanted := by_column(table.where, ()):
        keep = np.logical_and.reduce([_meets(raw, *each) for each in wanted.items()])
        said = " and ".join(f"{name!r} is {listing(values)}" for name, values in wanted.items())
        if not keep.any():
            raise InputError(f"There is no row where {said}.")
        raw.note(f"Kept the {row_count(keep.sum())}, of {len(keep):,}, where {said}.")
        raw = raw.take(np.flatnonzero(keep))
    sided = []
    for name in filter(None, (table.label, table.true_label)) if table.negative else ():
        sided.append((name, read_labels(raw, table, name) == NEITHER))
    for name in table.decision if table.rejected or table.negative else ():
        sided.append((name, read_decisions(raw, table, name) == NEITHER))
    if not (sided := [(name, neither) for name, neither in sided if neither.any()]):
        return raw
    counts = read_weights(raw, table.count, None)
    for name, neither in sided:
        column = raw.categories(name)
        values = listing((column.groups[code] for code in np.unique(column.codes[neither])), 8)
        raw.note(f"{how_many(neither, counts)} left out, with {name!r} on neither side: {values}.")
    return raw.take(np.flatnonzero(~np.logical_or.reduce([rows for _, rows in sided])))


def _meets(raw: RawTable, name: str, values: list[str]) -> Array:
    each = [raw.matching(name, [value]) for value in values]
    met: Array = np.logical_or.reduce(each)
    if absent := [value for value, rows in zip(values, each, strict=True) if not rows.any()]:
        others = raw.take(np.flatnonzero(~met)[:10_000]).spelt(name)
        raw.note(require_named("where", name, absent, others, not met.any()))
    return met
