"""Reading text with separators, with every cell as text.

Arrow's parser reports empty and ragged rows where they stand, so each row keeps the number that a
spreadsheet program shows for it.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fairgap.data.compression import TEXT_GROWTH, is_compressed, read_bytes
from fairgap.data.headers import (
    SEARCHED_ROWS,
    SPACES,
    Header,
    columns_to_read,
    filled,
    find_columns,
    find_header,
    width,
)
from fairgap.data.numerals import COMMA, POINT, marks_in
from fairgap.data.stored import Dialect, Skipped, Stored, end_positions, require_room
from fairgap.errors import InputError
from fairgap.tables import Array

_SEPARATORS = ",;\t|"
_SPACED_QUOTES = '^ +"(.*)"$'  # after ", " the parser takes quotes for part of the value
# Outside quotes, the spaces that are not the one between two values.
_SPARE_SPACES = re.compile(r'("[^"]*")|^ +| +(?= |\r?$)', re.MULTILINE)
_ASSUMED = {"utf_8": None, "utf_16": "UTF-16", "cp1252": "Windows-1252"}
_HEAD_BYTES = 1 << 18
_BLOCK_BYTES = 1 << 23
# A row of these is added to the text. A quote that is never closed swallows it.
_END = "\x03end"


def read_delimited(
    path: Path, names: Sequence[str], given: Sequence[str], encoding: str | None, whole: bool
) -> Stored:
    """The named columns, or with `whole` all of them. The header is checked before the body."""
    head = _head(path)
    top = head.decode(encoding, "ignore").lstrip("\ufeff") if encoding else _assumed(head)[0]
    stated = re.match(r'"?sep=([ -~\t])', top)
    readings = {mark: _first_rows(top, mark) for mark in (stated[1] if stated else _SEPARATORS)}
    readings[SPACES] = _first_rows(_SPARE_SPACES.sub(r"\1", top), SPACES)
    try:
        header = find_header(readings, names, given)
        named = find_columns(names, header.names)
    except InputError as error:
        if encoding is None and _assumed(head)[1] == "cp1252":
            raise InputError(f"{error} {_encoding_note('cp1252')}") from None
        raise
    separator, body = header.reading, readings[header.reading][header.start :]
    # A separator may end every row but the header, or the header alone.
    first = next(filter(filled, body), header.names)
    fields = len(first) if width(first) <= len(header.names) else len(header.names)
    fields = max(fields, width(header.names))
    every = list(range(min(fields, len(header.names))))
    positions = every if whole else columns_to_read(names, header.names)
    size = len(head) if is_compressed(path) else path.stat().st_size
    lines = max(top.count("\n"), top.count("\r"))
    require_room(size * lines / len(head), len(positions), TEXT_GROWTH * size)

    text, notes, plain_utf8 = _decoded(read_bytes(path), encoding)
    if is_compressed(path):
        require_room(text.count("\n"), len(positions), TEXT_GROWTH * len(text))
    if separator == SPACES:
        text = _SPARE_SPACES.sub(r"\1", text)
    text += "\n" + separator.join([_END] * fields) + "\n"
    # In Arrow's own memory: its threads can outlive Python's, and then abort the process at exit.
    with pa.BufferOutputStream() as stream:
        stream.write(text.encode())
        data = stream.getvalue()
    del text
    skipped = Skipped(header)
    batches, numbers, ends = [], [], []
    for batch, rows in _batches(data, header, fields, skipped):
        batch, rows = _data_rows(batch, rows, header, named[0], skipped)
        batches.append(batch.select(positions))
        numbers.append(rows)
        ends += [(rows[at], _row(batch, at)) for at in end_positions(len(rows))]
    columns, rows = pa.Table.from_batches(batches).columns, np.concatenate(numbers)
    if re.search(re.escape(separator) + ' +"', top):
        columns = [pc.replace_substring_regex(c, _SPACED_QUOTES, r"\1") for c in columns]
    shown = marks_in({cell for row in body for cell in row})
    marks = shown or {",": POINT, ";": POINT + COMMA}.get(separator, "")
    return Stored(
        [header.names[at] for at in positions],
        columns,
        rows,
        [*notes, *skipped.notes(rows)],
        {int(rows.searchsorted(number)): row for number, row in ends},
        Dialect(separator, "\r\n" if "\r" in top else "\n", marks, plain_utf8),
    )


def _head(path: Path) -> bytes:
    head = read_bytes(path, _HEAD_BYTES)
    end = len(head)
    # Stop between two characters, whether they are of UTF-8 or of UTF-16.
    while len(head) == _HEAD_BYTES and end > 2 and head[end - 1] > 127:
        end -= 2
    return head[:end]


def _decoded(data: bytes, encoding: str | None) -> tuple[str, list[str], bool]:
    """The text, a note on any encoding that was assumed, and whether it was UTF-8 with no mark."""
    if encoding is None:
        text, assumed, marked = _assumed(data)
        return (
            text,
            [_encoding_note(assumed)] if _ASSUMED[assumed] else [],
            not (marked or _ASSUMED[assumed]),
        )
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"Line {line} is not in {encoding}. Mend it, or give another --encoding."
        ) from None
    return text.lstrip("\ufeff"), [], encoding == "utf-8" and not text.startswith("\ufeff")


def _encoding_note(assumed: str) -> str:
    return (
        f"The file is not UTF-8 throughout, and was read as {_ASSUMED[assumed]}. If its names look "
        "garbled, give --encoding."
    )


def _assumed(data: bytes) -> tuple[str, str, bool]:
    """The text, its encoding, and whether it has a byte-order mark."""
    from charset_normalizer import from_bytes

    encodings = list(_ASSUMED)
    # The first that decodes is right. Tables are not prose, so how messy they look says nothing.
    matches = from_bytes(data, cp_isolation=encodings, threshold=np.inf, preemptive_behaviour=False)
    match = min(matches, key=lambda found: encodings.index(found.encoding), default=None)
    if match is None or (match.encoding == "cp1252" and b"\0" in data):
        raise InputError(
            "This is not text in UTF-8, UTF-16 or Windows-1252, or it is cut short. Give "
            "--encoding for other text. Any other file needs its usual ending, such as .xlsx."
        )
    return str(match), match.encoding, match.bom


def _first_rows(text: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    with suppress(csv.Error):  # an overlong cell ends the search; Arrow judges it later
        for row in islice(reader, SEARCHED_ROWS):
            rows.append([re.sub(_SPACED_QUOTES, r"\1", cell) for cell in row])
    return rows


def _row(batch: pa.RecordBatch, at: int) -> list[object]:
    return [column[at].as_py() for column in batch.columns]


def _open_quote(number: int) -> InputError:
    return InputError(
        f"Row {number} opens a quote that is never closed. Close it; if that is the last row, the "
        "file may be cut short."
    )


def _ragged(number: int, found: int, expected: int) -> InputError:
    if found < expected:
        return InputError(
            f"Row {number} has {found} of the table's {expected} columns. Complete or delete the "
            "row; if it is the last, the file may be cut short."
        )
    return InputError(
        f"Row {number} has {found} columns, and the header has {expected}. Put quotes around any "
        "value that holds the separator."
    )


def _batches(
    data: pa.Buffer, header: Header, fields: int, skipped: Skipped
) -> Iterator[tuple[pa.RecordBatch, Array]]:
    """The rows under the header that have the right number of fields, with their numbers."""
    uneven: list[int] = []
    errors: list[InputError] = []

    def judge(row: pyarrow.csv.InvalidRow) -> str:
        if row.number <= header.start or not row.text.strip(header.reading + ' \t"'):
            uneven.append(row.number)
            return "skip"
        ragged = _ragged(row.number, row.actual_columns, fields)
        errors.append(_open_quote(row.number) if _END in row.text else ragged)
        return "error"

    labels = [str(at) for at in range(fields)]
    done, closed = 0, False
    try:
        for batch in pyarrow.csv.open_csv(
            data,
            # Arrow numbers the rows only when it reads on one thread.
            pyarrow.csv.ReadOptions(
                column_names=labels, use_threads=False, block_size=_BLOCK_BYTES
            ),
            pyarrow.csv.ParseOptions(
                delimiter=header.reading,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=judge,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(labels, pa.large_string())),
        ):
            rows = np.arange(done + 1, done + 1 + len(batch) + len(uneven))
            rows = rows[~np.isin(rows, uneven)][: len(batch)]
            done = int(rows.max(initial=done))
            closed = len(batch) > 0 and batch.column(0)[-1].as_py() == _END
            body = slice(int(rows.searchsorted(header.start, "right")), len(batch) - closed)
            yield batch[body], rows[body]
    except pa.ArrowInvalid:
        # With no ragged row to blame, a single row has outgrown a whole block.
        raise (errors[0] if errors else _open_quote(done + 1)) from None
    if not closed:
        raise _open_quote(done)
    skipped.empty += [number for number in uneven if number > header.start]


def _data_rows(
    batch: pa.RecordBatch, rows: Array, header: Header, probe: int, skipped: Skipped
) -> tuple[pa.RecordBatch, Array]:
    """Without the empty rows and repeated headers. One column finds the few rows to look at."""
    for surplus in batch.columns[len(header.names) :]:
        if (at := pc.index(_blank(surplus), False).as_py()) >= 0:
            raise _ragged(rows[at], width(_row(batch, at)), len(header.names))
    texts = pc.utf8_trim_whitespace(batch.column(probe))
    empty = np.flatnonzero(pc.equal(texts, ""))
    for column in batch.columns:
        empty = empty[np.asarray(_blank(column.take(empty)))]
    skipped.empty += rows[empty].tolist()
    again = np.flatnonzero(pc.equal(texts, header.names[probe].strip())).tolist()
    dropped = [*empty, *(at for at in again if skipped.takes(rows[at], _row(batch, at)))]
    if not dropped:
        return batch, rows
    kept = np.delete(np.arange(len(rows)), dropped)
    return batch.take(kept), rows[kept]


def _blank(texts: pa.Array) -> pa.Array:
    return pc.equal(pc.utf8_trim_whitespace(texts), "")
