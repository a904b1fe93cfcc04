"""Laying blocks out as plain text."""

import textwrap
import unicodedata
from collections.abc import Iterable

from fairgap.report.blocks import Block, Bullets, Callout, Code, Grid
from fairgap.report.formats import plain

WIDTH = 100
MOST_LINES = 28  # Two more say where the report is.


def as_lines(blocks: Iterable[Block]) -> list[str]:
    """Paragraphs, lists and tables, wrapped and free of control characters."""
    lines: list[str] = []
    for block in filter(None, blocks):
        match block:
            case Grid():
                lines += ["", *_table(block), *_wrapped(block.note, "  "), ""]
            case Bullets(items):
                lines += [line for item in items for line in _wrapped(item, "- ")]
            case Callout(text) | (str() as text):
                lines += _wrapped(text, "")
            case Code(text):
                lines.append(plain(text))
    return [line for line, after in zip(lines, [*lines[1:], ""], strict=True) if line or after]


def _wrapped(text: str, first: str) -> list[str]:
    rest = " " * len(first)
    return textwrap.wrap(
        plain(text), WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )


def _width(text: str) -> int:
    """How wide a terminal draws the text."""
    wide = (unicodedata.east_asian_width(c) in "WF" for c in text if not unicodedata.combining(c))
    return sum(1 + double for double in wide)


def _table(grid: Grid) -> list[str]:
    rows = [[*map(plain, row)] for row in ([c.title for c in grid.columns], *grid.rows)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(text: str, width: int, words: bool) -> str:
        pad = " " * (width - _width(text))
        return text + pad if words else pad + text

    sides = [column.words for column in grid.columns]
    return [("  " + "  ".join(map(padded, row, widths, sides))).rstrip() for row in rows]
