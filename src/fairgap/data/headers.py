"""Finding the header: it is the row that holds the columns that the user named."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fairgap.data.spelling import key, numeral, tidy, written
from fairgap.errors import InputError, choices, listing

SEARCHED_ROWS = 200
SPACES = " "  # the reading of a text file that parts its values by runs of spaces

_NOT_WORD = re.compile(r"[\W_]")
_PERSON = re.compile(
    "(applicant|borrower|candidate|claimant|client|cust|customer|defendant|emp|employee|holder"
    "|individual|inmate|member|offender|participant|patient|person|pupil|resident|respondent"
    "|student|subject|tenant|user|voter|worker)(code|id|key|name|nbr|no|nr|num|number|ref|uuid)?"
)
_PERSONAL = re.compile(
    "(family|first|given|last|sur|user)name|.*email(address)?|login|ssn|(tele)?phone(number)?|passport.*"
)

Rows = Sequence[Sequence[object]]


@dataclass(frozen=True)
class Header:
    reading: str  # the separator, or the sheet, under which it was found
    names: list[str]
    start: int  # how many rows stand above the data
    titles: int  # how many of them are neither empty nor the header


def find_column(name: str, labels: Sequence[object]) -> list[int]:
    """The positions of a column: spelt exactly so, or else in another case or spacing."""
    texts = [written(label) for label in labels]
    for spelling in (str, tidy, key):
        wanted = spelling(name)
        if positions := [at for at, text in enumerate(texts) if spelling(text) == wanted]:
            return positions
    valid = filter(None, map(tidy, texts))
    cut = next((text for text in texts if text.startswith(f"{name}=")), None)
    if cut is not None:
        raise InputError(
            f"There is no column {name!r}. A name with = goes in a setting, in quotes: "
            f"{shlex.quote(f'data.where.{json.dumps(cut, ensure_ascii=False)}=VALUE')}, or the "
            "same for unknown and known."
        )
    raise InputError(f"There is no column {name!r}. {choices(name, valid)}")


def find_columns(names: Sequence[str], labels: Sequence[object]) -> list[int]:
    """The positions of all the named columns, in the table's order."""
    return sorted({position for name in names for position in find_column(name, labels)})


def person_columns(labels: Sequence[object]) -> list[int]:
    """The positions of the columns that are named for a person; failing that, `id` and `name`."""
    words = [_NOT_WORD.sub("", str(label).casefold()) for label in labels]
    found = [at for at, word in enumerate(words) if _PERSON.fullmatch(word)]
    found = found or [at for at, word in enumerate(words) if word in ("id", "name", "fullname")]
    return sorted(found, key=lambda at: words[at].endswith("name"))


def is_personal(label: str) -> bool:
    """Whether a column's name says that each value is of one person."""
    return bool(person_columns([label]) or _PERSONAL.fullmatch(_NOT_WORD.sub("", label.casefold())))


def columns_to_read(names: Sequence[str], labels: Sequence[object]) -> list[int]:
    """The named columns, and those that may say who a row is of."""
    return sorted({*find_columns(names, labels), *person_columns(labels)})


def filled(row: Sequence[object]) -> list[str]:
    """A row's cells that are not blank."""
    return [text for text in map(tidy, row) if text]


def width(row: Sequence[object]) -> int:
    """A row's length, without the blank cells that end it."""
    return max((at + 1 for at, cell in enumerate(row) if tidy(cell)), default=0)


def find_header(readings: Mapping[str, Rows], names: Sequence[str], given: Sequence[str]) -> Header:
    """Choose among a file's first rows, as each separator splits them or each sheet holds them.

    Where no row holds every name, this is the likeliest header, so that the message about the
    missing column can list the others.
    """
    if not any(filled(row) for rows in readings.values() for row in rows):
        raise InputError("The file is empty.")
    if given:
        return _given(readings, given)
    wanted = set(map(key, names))
    ranks: dict[tuple[str, int], tuple[int, bool, int]] = {}
    for reading, rows in readings.items():
        for at, row in enumerate(rows):
            cells = filled(row)
            held = len(wanted.intersection(map(str.casefold, cells)))
            # Any title falls apart at its spaces, so there the next row must be about as wide.
            if held and reading == SPACES:
                under = next(filter(filled, rows[at + 1 :]), row)
                held *= 0 <= len(under) - len(row) <= 1 < len(row)
            if held == len(wanted) or (held and len(cells) > 1):
                ranks[reading, at] = held, reading != SPACES, len(row)
    reading, at = max(ranks, key=ranks.__getitem__) if ranks else _first_full_row(readings)
    header = [written(cell) for cell in readings[reading][at]]
    if not ranks and any(map(numeral, filled(header))):
        raise InputError(
            f"No header was found: no row near the top holds {listing(names)}, and the table "
            f"starts with {listing(filled(header), 5)}. Add a header row, or name all its "
            f"{width(header)} columns in order with --header (data.header)."
        )
    return Header(reading, header, at + 1, _titles(readings[reading][:at]))


def _titles(rows: Rows) -> int:
    return sum(bool(filled(row)) for row in rows)


def _first_full_row(readings: Mapping[str, Rows]) -> tuple[str, int]:
    """Where a table starts, going by shape alone: the first of the most rows of one width."""
    shapes = {
        (reading, at): (reading, width(row))
        for reading, rows in readings.items()
        for at, row in enumerate(rows)
    }
    rows_of = Counter(shapes.values())
    reading, usual = max(
        rows_of, key=lambda s: (min(s[1], 2), rows_of[s] * (1 if s[0] == SPACES else 2))
    )
    return next(row for row, shape in shapes.items() if row[0] == reading and shape[1] >= usual)


def _given(readings: Mapping[str, Rows], given: Sequence[str]) -> Header:
    """The data starts at the first row of several cells; only one-cell titles are passed over."""
    for reading, rows in readings.items():
        full = (at for at, row in enumerate(rows) if len(filled(row)) >= min(2, len(given)))
        start = next(full, None)
        if start is not None and width(rows[start]) <= len(given) <= len(rows[start]):
            return Header(reading, list(given), start, _titles(rows[:start]))
    reading, at = _first_full_row(readings)
    raise InputError(
        f"--header (data.header) names {len(given)} columns, and row {at + 1} has "
        f"{width(readings[reading][at])}. Name every column, in order."
    )
