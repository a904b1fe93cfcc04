"""Laying blocks out as plain text."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable

from fairgap.report.blocks import Block, Bullets, Callout, Cell, Grid, Heading
from fairgap.report.formats import printable

WIDTH = 100


def as_text(blocks: Iterable[Block]) -> str:
    """Paragraphs, lists and tables, wrapped and free of control characters."""
    lines: list[str] = []
    for block in blocks:
        match block:
            case Heading(text):
                lines += ["", printable(text)]
            case Grid():
                lines += _table(block)
            case Bullets(items):
                lines += [line for item in items for line in _wrapped(item, "  - ")]
            case Callout(text):
                lines += ["", *_wrapped(text, "")]
            case str():
                lines += _wrapped(block, "  ")
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n")


def _wrapped(text: str, first: str) -> list[str]:
    return textwrap.wrap(
        printable(text),
        WIDTH,
        initial_indent=first,
        subsequent_indent=" " * len(first),
        break_on_hyphens=False,
    )


def _columns(text: str) -> int:
    """How wide a terminal draws the text."""
    return sum(
        0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )


def _table(grid: Grid) -> list[str]:
    rows = [
        [printable(cell.text if isinstance(cell, Cell) else cell) for cell in row]
        for row in (grid.header, *grid.rows)
    ]
    widths = [max(map(_columns, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        pads = [" " * (width - _columns(text)) for text, width in zip(row, widths, strict=True)]
        cells = [
            text + pad if index < grid.labels else pad + text
            for index, (text, pad) in enumerate(zip(row, pads, strict=True))
        ]
        lines.append(("  " + "  ".join(cells)).rstrip())
    return ["", *lines, *_wrapped(grid.note, "  "), ""]
