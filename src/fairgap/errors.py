"""The errors that users can mend, and the wording they share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad data or settings. The message names the cause; the command exits with 2."""


class TooThinError(InputError):
    """Too few rows or outcomes to fit on. A sweep records such a cell and goes on."""


def listing(values: Iterable[object], most: int = 20) -> str:
    """Quote the first few values and count the rest."""
    names = [repr(str(value)) for value in values]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def choices(wrong: object, valid: Iterable[object]) -> str:
    """The end of a message about a wrong name: the nearest valid one, then all of them."""
    names = {str(name).casefold(): str(name) for name in valid}
    nearest = get_close_matches(str(wrong).casefold(), names, n=1)
    hint = f"Did you mean {names[nearest[0]]!r}? " if nearest else ""
    return f"{hint}Choose from {listing(names.values(), 30)}."
