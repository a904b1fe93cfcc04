"""A new table's columns, read as a model's training rows were."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from fairgap.data.grouping import Grouping
from fairgap.data.people import Attribute, Column
from fairgap.data.spelling import numeral
from fairgap.data.values import RawTable
from fairgap.errors import InputError, listing
from fairgap.models.inputs import Input
from fairgap.tables import Array

# Fewer rows than this may be anyone's, and are not refused for being unlike the training rows.
_MANY_ROWS, _RARE = 20, 0.25


def read_features(
    raw: RawTable, inputs: Mapping[str, Input], grouping: Grouping | None = None
) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for name, own in inputs.items():
        if own.constant is not None:
            continue
        if own.is_numeric:
            numbers = raw.dates(name) if own.kind == "date" else raw.numbers(name)
            columns[name] = _checked(name, own, numbers)
        elif own.kind == "group" and grouping is not None:
            columns[name] = _respelt(raw, own, grouping.read(raw, name))
        else:
            columns[name] = _respelt(raw, own, raw.categories(name))
        _check_blanks(raw, name, own, columns[name])
    return columns


def _check_blanks(raw: RawTable, name: str, own: Input, column: Column) -> None:
    blank = (
        column.codes == len(column.groups) if isinstance(column, Attribute) else np.isnan(column)
    )
    if len(blank) >= _MANY_ROWS and blank.all() and own.blanks < _RARE:
        raise InputError(f"Column {name!r} is empty, and the model was trained on its values.")
    if blank.any() and not own.blanks:
        raw.surprise(f"Rows with a blank in {name!r}, which no training row had: {blank.sum():,}.")


def _checked(name: str, own: Input, numbers: Array) -> Array:
    known = numbers[~np.isnan(numbers)]
    if own.scale is not None and len(known) >= _MANY_ROWS and not own.scale.fits(known):
        raise InputError(
            f"The numbers in {name!r} run from {known.min():.6g} to {known.max():.6g}, on another "
            f"scale than the model was trained on, {own.scale.low:.6g} to {own.scale.high:.6g}. "
            "Give them in the same units, or train again."
        )
    return numbers


def _respelt(raw: RawTable, own: Input, found: Attribute) -> Attribute:
    """With each value that the model knows under the model's own spelling."""

    def fold(value: str) -> str:
        return numeral(value) or raw.fold(value)

    known = {fold(value): value for value in (*own.also, *own.values)}
    # A batch that holds only codes such as 01 is read as numbers by pandas.
    padded = Counter(value.lstrip("0") for value in known if value.isdecimal())
    known |= {
        v.lstrip("0") or "0": spelt
        for v, spelt in known.items()
        if v.isdecimal() and padded[v.lstrip("0")] == 1
    }
    names = [known.get(fold(value), value) for value in found.groups]
    unseen = [code for code, value in enumerate(found.groups) if fold(value) not in known]
    rows, strange = np.isin(found.codes, unseen).sum(), listing((names[at] for at in unseen), 5)
    recoded = len(found) >= _MANY_ROWS and rows > (0.5 + own.others) * len(found)
    if unseen and (own.kind == "group" or recoded):
        raise InputError(
            f"The model was not trained on {strange} in {found.name!r}. It knows "
            f"{listing(own.values)}. Write the values as they were, or train again."
        )
    if unseen and not own.others:
        raw.surprise(
            f"Rows with a new value in {found.name!r} ({strange}), read as none: {rows:,}."
        )
    groups = {name: code for code, name in enumerate(dict.fromkeys(names))}
    recode = np.array([*(groups[name] for name in names), len(groups)])
    return Attribute(found.name, tuple(groups), recode[found.codes])
