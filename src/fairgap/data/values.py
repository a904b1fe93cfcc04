"""Reading one column's cells as groups, numbers or yes-and-no."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fairgap.data.people import UNLABELLED, Attribute, Column, code_type
from fairgap.errors import InputError, choices, listing
from fairgap.limits import MAX_GROUPS
from fairgap.tables import Array

_YES = {"1", "true", "yes", "y", "t"}
_NO = {"0", "-1", "false", "no", "n", "f"}


def key(text: str) -> str:
    """What two spellings of one name or value have in common."""
    return " ".join(text.split()).casefold()


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return " ".join(str(value).split())


@dataclass
class Cells:
    """A table as it was given, and the notes taken while reading its columns."""

    frame: pd.DataFrame
    notes: list[str] = field(default_factory=list)

    def place(self, position: int) -> str:
        """How a message names the row at a position."""
        return f"row {position + 1}"

    def series(self, name: str) -> "pd.Series":
        """The column that a user means by `name`."""
        if name in self.frame.columns:
            return self.frame[name]
        for header in self.frame.columns:
            if key(str(header)) == key(name):
                return self.frame[header]
        raise InputError(f"There is no column {name!r}. {choices(name, self.frame.columns)}")

    def categories(self, name: str) -> Attribute:
        """Text values in sorted order; blanks are unknown."""
        codes, values = pd.factorize(self.series(name))
        texts = [_text(value) for value in values.tolist()]
        groups = sorted({text for text in texts if text})
        index = {group: code for code, group in enumerate(groups)}
        recode = [*(index.get(text, len(groups)) for text in texts), len(groups)]
        return Attribute(name, tuple(groups), np.array(recode, code_type(len(groups)))[codes])

    def groups(self, name: str) -> Attribute:
        """Categories that are few enough to be groups of people."""
        attribute = self.categories(name)
        if len(attribute.groups) > MAX_GROUPS:
            raise InputError(
                f"{name!r} has over {MAX_GROUPS:,} values: it looks like an identifier."
            )
        return attribute

    def numbers(self, name: str) -> Array:
        """Finite floats, with NaN for blanks."""
        return pd.to_numeric(self.series(name)).to_numpy(dtype=float, na_value=np.nan)

    def feature(self, name: str) -> Column:
        """Numbers if the column holds numbers, and categories otherwise."""
        numeric = pd.api.types.is_numeric_dtype(self.series(name))
        return self.numbers(name) if numeric else self.categories(name)

    def binary(self, name: str, yes: str | None, option: str, hint: str | None = None) -> Array:
        """1 for the value `yes`, 0 for the other, and 2 for blanks, as int8.

        Without `yes`, the value is `hint` if that occurs, or else the evident one. `option` is the
        setting that a message tells the user to give.
        """
        column = self.categories(name)
        keys = [key(group) for group in column.groups]
        yes = yes or (hint if hint and key(hint) in keys else None)
        if len(keys) > 2 or (yes is None and not set(keys) <= _YES | _NO):
            raise InputError(f"{name!r} holds {listing(column.groups)}: set {option}.")
        recode = [k == key(yes) if yes else k in _YES for k in keys]
        return np.array([*recode, UNLABELLED], np.int8)[column.codes]

    def identifiers(self, name: str) -> Array:
        """Each row's id as text, the same whether it was read as text or as a number."""
        return np.array([_text(value) for value in self.series(name)], object)
