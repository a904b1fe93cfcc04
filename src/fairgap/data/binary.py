"""Deciding which values of a label or decision column mean yes, and which no."""

import re
import shlex
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

from fairgap.config.fields import EVERY_OTHER
from fairgap.data.people import NEGATIVE, POSITIVE, UNLABELLED, Attribute
from fairgap.data.spelling import MISSING, numeral, require_named, same, says_unknown
from fairgap.errors import InputError, choices, listing
from fairgap.tables import Array

NEITHER = 3

_SYNONYMS = {"true": "1", "t": "1", "false": "0", "f": "0", "y": "yes", "n": "no"}
_EVIDENT = {"1": True, "yes": True, "0": False, "-1": False, "no": False}
# Beside a single other value, these may as well mean "no" as "not known".
_NO_OR_MISSING = {"none", "-"}
_REFUSAL = re.compile(r"(reject|refuse|decline|fail)(e?d)?|deny|denied|(no|not|non)[ _-].+")
COUNTS_HINT = "If they are numbers of people, give --count COL --selected-count COL."


class Sides(NamedTuple):
    """The values that the user gave for each side, and the flags that take them."""

    yes: Sequence[str] = ()
    no: Sequence[str] = ()
    flags: tuple[str, str] = ("positive", "negative")

    @property
    def listed(self) -> bool:
        """Whether they say more than which of two values is yes."""
        return bool(self.no) or len(self.yes) > 1


class Hint(NamedTuple):
    """A label's sides and values. A decision column may use the same words."""

    sides: Sides = Sides()
    values: Sequence[str] = ()


def _meaning(text: str) -> str:
    return _SYNONYMS.get(word := same(text), word)


def read_binary(
    column: Attribute, sides: Sides, hint: Hint, known: Collection[str], place: Callable[[int], str]
) -> tuple[Array, list[str]]:
    """Each row as POSITIVE, NEGATIVE, UNLABELLED or NEITHER, and notes."""
    meanings = [_meaning(group) for group in column.groups]
    shared = set(meanings) - MISSING <= set(map(_meaning, hint.values))
    unstated = not (sides.yes or sides.no)
    if unstated and hint.sides.listed and shared and not set(meanings) <= _EVIDENT.keys():
        sides = hint.sides._replace(flags=sides.flags)
    classes = _classes(meanings, [*sides.yes, *sides.no, *known])
    if sides.listed:
        side_of, notes = _by_lists(column, classes, sides)
    else:
        if len(classes) > 2:
            raise _too_many(column, sides, place)
        chosen, notes = _by_one_value(column, classes, sides, hint, shared)
        side_of = {value: int(value == chosen) for value in classes}
    if blanks := [g for g, m in zip(column.groups, meanings, strict=True) if m not in classes]:
        notes.append(f"In {column.name!r}, read as blank: {listing(blanks)}.")
    recode = [side_of.get(value, UNLABELLED) for value in meanings]
    if recode == [0, 1]:  # the codes are the answer already, blanks included
        return column.codes.astype(np.int8), notes
    return np.array([*recode, UNLABELLED], np.int8).take(column.codes), notes


def _holds(column: Attribute) -> str:
    return f"Column {column.name!r} holds {listing(column.groups)}"


def _may_count(column: Attribute) -> str:
    return f" {COUNTS_HINT}" if all(map(str.isdecimal, column.groups)) else ""


def _too_many(column: Attribute, sides: Sides, place: Callable[[int], str]) -> InputError:
    rarest = int(np.bincount(column.codes)[: len(column.groups)].argmin())
    where, (yes, no) = place(int((column.codes == rarest).argmax())), sides.flags
    return InputError(
        f"{_holds(column)}, where two values at most are expected ({column.groups[rarest]!r} is "
        f"in {where}). Name each side's values with --{yes} and --{no}, which repeat; '*' is "
        "every other value, and rows on neither side are left out. For a value that means not "
        f"known, give --unknown {shlex.quote(f'{column.name}=VALUE')}.{_may_count(column)}"
    )


def _by_lists(
    column: Attribute, classes: set[str], sides: Sides
) -> tuple[dict[str, int], list[str]]:
    def meant(value: str) -> str:
        # YAML turns a typed `yes` into True.
        word = {"true": "yes", "false": "no"}.get(same(value))
        return word if word in classes and word else _meaning(value)

    yes, no = ({meant(value) for value in values} for values in (sides.yes, sides.no))
    if both := yes & no:
        raise InputError("{} is given for both --{} and --{}.".format(listing(both), *sides.flags))
    rest, notes = classes - yes - no, []
    unnamed = [group for group in column.groups if _meaning(group) in rest]
    for flag, values, named in zip(sides.flags, (sides.yes, sides.no), (yes, no), strict=True):
        if absent := [v for v in values if v != EVERY_OTHER and meant(v) not in classes]:
            # A side with no row is an audit's finding, unless some value is left that it may mean.
            hopeless = classes.isdisjoint(named) and bool(rest) and EVERY_OTHER not in named
            notes.append(require_named(flag, column.name, absent, unnamed, hopeless))
        if not values and len(rest) > 1:
            raise InputError(
                f"{_holds(column)}. Name the other side's values with --{flag}, or give --{flag} "
                "'*' for all the rest. Rows on neither side are left out."
            )
    others = NEITHER
    for side, named in ((POSITIVE, yes), (NEGATIVE, no)):
        others = side if not named or EVERY_OTHER in named else others
    return {m: POSITIVE if m in yes else NEGATIVE if m in no else others for m in classes}, notes


def _by_one_value(
    column: Attribute, classes: set[str], sides: Sides, hint: Hint, shared: bool
) -> tuple[str | None, list[str]]:
    """The one that means yes: as stated, or the label's, or else the evident one."""
    option, yes = sides.flags[0], next(iter(sides.yes), None)
    label = None if hint.sides.listed else next(iter(hint.sides.yes), None)
    hinted = yes is None and label is not None and (shared or _meaning(label) in classes)
    yes = label if hinted else yes
    by_side = {_EVIDENT.get(value): value for value in classes}
    evident = None not in by_side and len(by_side) == len(classes)
    if yes is None:
        if not evident:
            raise InputError(
                f"{_holds(column)}.{_may_count(column)} "
                f"{'Otherwise name' if _may_count(column) else 'Name'} the value that means "
                f"{option} with --{option}."
            )
        return by_side.get(True), []
    chosen = _meaning(yes)
    # YAML turns a typed `yes` into True, so truth values match by side; numbers do not.
    if evident and chosen in _EVIDENT and not (numeral(yes) and all(map(numeral, classes))):
        chosen = by_side.get(_EVIDENT[chosen], chosen)
    if classes and chosen not in classes:
        vouched = shared and (hinted or chosen in map(_meaning, hint.values))
        if len(classes) == 2 or not (vouched or _opposite(chosen, *classes)):
            raise InputError(
                f"--{option} is {yes!r}, which column {column.name!r} does not hold. "
                f"{choices(yes, column.groups)}"
            )
        return chosen, [f"No row of {column.name!r} holds {yes!r}."]
    if hinted and evident and chosen != by_side.get(True):
        return chosen, [
            f"In {column.name!r}, {yes!r} is read as {option}, since it is the label's positive "
            f"value. Give --{option} if that is wrong."
        ]
    return chosen, []


def _classes(meanings: list[str], named: Collection[str]) -> set[str]:
    """The values that are outcomes, as against markers of a missing one."""
    vouched = set(map(_meaning, named))
    classes = {m for m in meanings if m in vouched or not says_unknown(m)}
    if len(classes) == 1 and _EVIDENT.get(min(classes), True):
        # "Not reported" is the other side of "reported", and a blank beside two outcomes.
        classes |= {m for m in meanings if m in _NO_OR_MISSING or _REFUSAL.fullmatch(m)}
    return classes


def _opposite(absent: str, only: str) -> bool:
    """Whether a column's one value is plainly the other side of the value that was named."""
    if absent in _EVIDENT and only in _EVIDENT:
        return _EVIDENT[absent] != _EVIDENT[only]
    return bool(_REFUSAL.fullmatch(only)) and not _REFUSAL.fullmatch(absent)
