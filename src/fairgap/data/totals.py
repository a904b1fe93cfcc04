"""Refusing a row of totals, which would count everyone twice or pass for a group."""

import re

import numpy as np

from fairgap.data.people import Attribute
from fairgap.data.spelling import key, tidy
from fairgap.data.stored import end_positions
from fairgap.data.values import RawTable
from fairgap.errors import InputError
from fairgap.tables import Array

_TOTAL = re.compile(
    r"((.* )?(sub-?)?totals?|all( groups)?|overall|sum|average|mean|summe|gesamt|totaal|totale)"
    r" ?(\(.*\))?:?"
)
_FIX = "that looks like a total. Delete the row"


def refuse_total_rows(raw: RawTable, grouping: tuple[Attribute, ...]) -> None:
    """Refuse a total's name that is one row's group, or is beside an end row's blank group."""
    for column in grouping:
        for rows in _named_as_totals(column):
            if len(rows) == 1:
                problem = f"{_FIX}, or rename the group if it is a real one"
                raise raw.refusal(column.name, int(rows[0]), problem)
    for position in end_positions(len(raw.frame)):
        if any(column.codes[position] == len(column.groups) for column in grouping):
            names = {key(group) for column in grouping for group in column.groups}
            for cell in raw.whole_rows.get(position) or raw.frame.iloc[position].tolist():
                if isinstance(cell, str) and _TOTAL.fullmatch(key(cell)) and key(cell) not in names:
                    place = raw.place(position)
                    raise InputError(f"There is {tidy(cell)!r} and no group in {place}: {_FIX}.")


def refuse_total_groups(raw: RawTable, grouping: tuple[Attribute, ...], weight: Array) -> None:
    """In an aggregated table a total can take many rows. It shows by equalling all the others."""
    for column in grouping:
        for rows in _named_as_totals(column):
            if np.isclose(2 * weight[rows].sum(), weight.sum(), rtol=1e-9):
                problem = "its rows add up to all the others, so they are totals. Delete them"
                raise raw.refusal(column.name, int(rows[0]), problem)


def _named_as_totals(column: Attribute) -> list[Array]:
    """The rows of each group that has the name of a total."""
    named = [code for code, group in enumerate(column.groups) if _TOTAL.fullmatch(group.casefold())]
    return [np.flatnonzero(column.codes == code) for code in named]
