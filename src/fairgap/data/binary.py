"""Deciding which value of a label or decision column means yes."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from fairgap.data.people import UNLABELLED, Attribute
from fairgap.data.spelling import MISSING, key, numeral
from fairgap.errors import InputError, choices, listing
from fairgap.tables import Array

_SYNONYMS = {"true": "1", "t": "1", "false": "0", "f": "0", "y": "yes", "n": "no"}
_EVIDENT = {"1": True, "yes": True, "0": False, "-1": False, "no": False}
# Beside a single other value, these may as well mean "no" as "not known".
_NO_OR_MISSING = {"none", "-"}
_REFUSAL = re.compile(r"(reject|refuse|decline|fail)(e?d)?|deny|denied|(no|not|non)[ _-].+")


def _meaning(text: str) -> str:
    word = numeral(key(text)) or key(text)
    return _SYNONYMS.get(word, word)


def read_binary(
    column: Attribute,
    yes: str | None,
    option: str,
    hint: str | None,
    label_values: Sequence[str],
    place: Callable[[int], str],
) -> tuple[Array, list[str]]:
    """Each row as 1, 0 or UNLABELLED, and notes. The arguments are those of `Cells.binary`."""
    meanings = [_meaning(group) for group in column.groups]
    shared = set(meanings) - MISSING <= set(map(_meaning, label_values))
    hinted = yes is None and hint is not None and (shared or _meaning(hint) in meanings)
    yes = hint if hinted else yes
    classes = _classes(meanings, yes)
    holds = f"Column {column.name!r} holds {listing(column.groups)}"
    if len(classes) > 2:
        rarest = int(np.bincount(column.codes)[: len(meanings)].argmin())
        raise InputError(
            f"{holds}, and must hold two values at most ({column.groups[rarest]!r} is in "
            f"{place(int((column.codes == rarest).argmax()))}). Correct or recode it to two, and "
            f"name the one that means yes with --{option}."
        )
    sides = {_EVIDENT.get(value): value for value in classes}
    evident = None not in sides and len(sides) == len(classes)
    notes = []
    if yes is None:
        if not evident:
            raise InputError(f"{holds}. Name the value that means {option} with --{option}.")
        chosen = sides.get(True)
    else:
        chosen = _meaning(yes)
        # YAML turns a typed `yes` into True, so truth values match by side; numbers do not.
        if evident and chosen in _EVIDENT and not (numeral(yes) and all(map(numeral, classes))):
            chosen = sides.get(_EVIDENT[chosen], chosen)
        if classes and chosen not in classes:
            vouched = shared and (hinted or chosen in map(_meaning, label_values))
            if len(classes) == 2 or not (vouched or _opposite(chosen, *classes)):
                raise InputError(
                    f"--{option} is {yes!r}, which column {column.name!r} does not hold. "
                    f"{choices(yes, column.groups)}"
                )
            notes.append(f"No row of {column.name!r} holds {yes!r}.")
        elif hinted and evident and chosen != sides.get(True):
            notes.append(
                f"In {column.name!r}, {yes!r} is read as {option}, since it is the label's "
                f"positive value. Give --{option} if that is wrong."
            )
    if blanks := [g for g, m in zip(column.groups, meanings, strict=True) if m not in classes]:
        notes.append(f"In {column.name!r}, read as blank: {listing(blanks)}.")
    recode = [value == chosen if value in classes else UNLABELLED for value in meanings]
    if recode == [0, 1]:  # the codes are the answer already, blanks included
        return column.codes.astype(np.int8), notes
    return np.array([*recode, UNLABELLED], np.int8).take(column.codes), notes


def _classes(meanings: list[str], yes: str | None) -> set[str]:
    """The values that are outcomes, as against markers of a missing one."""
    classes = {m for m in meanings if m not in MISSING or (yes and m == _meaning(yes))}
    if len(classes) == 1 and _EVIDENT.get(min(classes), True):
        classes |= _NO_OR_MISSING.intersection(meanings)
    return classes


def _opposite(absent: str, only: str) -> bool:
    """Whether a column's one value is plainly the other side of the value that was named."""
    if absent in _EVIDENT and only in _EVIDENT:
        return _EVIDENT[absent] != _EVIDENT[only]
    return bool(_REFUSAL.fullmatch(only)) and not _REFUSAL.fullmatch(absent)
