"""Reading a table from a workbook of Excel or LibreOffice."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from fairgap.data.headers import (
    SEARCHED_ROWS,
    Header,
    columns_to_read,
    find_columns,
    find_header,
    width,
)
from fairgap.data.numerals import marks_in
from fairgap.data.spelling import key
from fairgap.data.stored import Dialect, Skipped, Stored, StoredColumn, end_positions, require_room
from fairgap.errors import InputError, choices, listing
from fairgap.limits import require_memory

# Bytes of memory for each byte of a workbook's XML, once its cells are Python objects.
_GROWTH = 3


def read_workbook(
    path: Path, names: Sequence[str], given: Sequence[str], sheet: str | None, whole: bool
) -> Stored:
    """The named columns, or with `whole` all of them, from the sheet that holds them."""
    is_ods = path.suffix.lower() == ".ods"
    try:
        require_memory(_GROWTH * _unpacked_size(path), "The workbook's rows")
        if is_ods:
            _refuse_merged_rows(path)
        with CalamineWorkbook.from_path(path) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=not is_ods)
                for name in _candidates(book, sheet)
            }
    except (BadZipFile, CalamineError, KeyError) as error:
        raise InputError(
            f"This is not a whole {path.suffix[1:].lower()} workbook ({error}). It may be cut "
            "short, protected by a password, or in another format: save it again as xlsx or CSV."
        ) from None
    tops = {name: _rows(found, SEARCHED_ROWS) for name, found in sheets.items()}
    holding = _headers(tops, names, given)
    header = holding[0] if holding else find_header(tops, names, given)
    named = find_columns(names, header.names)
    source = sheets[header.reading]
    require_room(source.height, len(named))
    grid = _rows(source)
    if not is_ods:
        _fill_merged(grid, source, header.start)
    skipped, probe = Skipped(header), named[0]
    suspects = {"", key(header.names[probe])}
    numbers = [
        number
        for number, row in enumerate(grid[header.start :], header.start + 1)
        if isinstance(row[probe], float)
        or str(row[probe] or "").strip().casefold() not in suspects
        or not skipped.takes(number, row)
    ]
    body, rows = [grid[number - 1] for number in numbers], np.array(numbers, int)
    positions = range(len(header.names)) if whole else columns_to_read(names, header.names)
    columns: list[StoredColumn] = [[_value(row[at]) for row in body] for at in positions]
    notes = skipped.notes(rows)
    if len(holding) > 1:
        notes.append(
            f"Sheet {header.reading!r} was read, and not "
            f"{listing(other.reading for other in holding[1:])}. Choose with --sheet."
        )
    ends = {at: body[at] for at in end_positions(len(body))}
    marks = marks_in(
        {cell for row in body[:SEARCHED_ROWS] for cell in row if isinstance(cell, str)}
    )
    labels = [header.names[at] for at in positions]
    return Stored(labels, columns, rows, notes, ends, Dialect(marks=marks))


def _unpacked_size(path: Path) -> int:
    if not is_zipfile(path):
        return 3 * path.stat().st_size  # xls holds in a few bytes what XML spells out
    with ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def _refuse_merged_rows(path: Path) -> None:
    """The reader does not say where they are in an ods file, and all but the first would be
    blank."""
    with ZipFile(path) as archive:
        if re.search(rb'number-rows-spanned="(?!1")', archive.read("content.xml")):
            raise InputError(
                "Some cells are merged over several rows. Save it as xlsx, or unmerge them."
            )


def _candidates(book: CalamineWorkbook, sheet: str | None) -> list[str]:
    """The sheet that was asked for, or else all of them, the hidden ones last."""
    sheets = [found for found in book.sheets_metadata if found.typ == SheetTypeEnum.WorkSheet]
    names = [s.name for s in sorted(sheets, key=lambda s: s.visible != SheetVisibleEnum.Visible)]
    if sheet is None:
        return names
    if matches := [name for name in names if key(name) == key(sheet)]:
        return matches
    raise InputError(f"There is no sheet {sheet!r}. {choices(sheet, names)}")


def _rows(sheet: CalamineSheet, most: int | None = None) -> list[list[Any]]:
    return sheet.to_python(False, most, preserve_errors=True, empty_as_none=True)


def _headers(
    tops: dict[str, list[list[Any]]], names: Sequence[str], given: Sequence[str]
) -> list[Header]:
    """The header of each sheet that holds all the named columns."""
    headers = []
    for name, rows in tops.items():
        try:
            header = find_header({name: rows}, names, given)
            find_columns(names, header.names)
        except InputError:
            continue
        headers.append(header)
    return headers


def _fill_merged(grid: list[list[Any]], sheet: CalamineSheet, start: int) -> None:
    """A cell merged down over several rows shows its value in each, but stores it in the first."""
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        if start <= top < len(grid) and left < width(grid[top]):
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left]


def _value(cell: object) -> object:
    return cell.value if isinstance(cell, CellError) else cell
