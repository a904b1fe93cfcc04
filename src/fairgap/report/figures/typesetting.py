"""Measuring text, and fitting it into the room that a figure has for it."""

from functools import cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from fairgap.report.formats import shortened
from fairgap.report.lettering import drawable, font_path

SIZE, SMALL = 8.0, 7.0
LEADING = 1.25 / 72  # inches from line to line, for each point of size

_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"


@cache
def font(size: float, bold: bool) -> FontProperties:
    return FontProperties(fname=font_path(bold), size=size)


@cache
def _advance(letter: str, bold: bool) -> float:
    """Inches for each point of size. Between two bars, so that side bearings and spaces count."""
    with_letter, without = (
        text_to_path.get_text_width_height_descent(text, font(100, bold), False)[0]
        for text in (f"|{letter}|", "||")
    )
    return (with_letter - without) / 7200


def text_width(text: str, size: float = SIZE, bold: bool = False) -> float:
    """How many inches drawable text takes, with a little to spare for hinting."""
    return 1.03 * size * sum(_advance(letter, bold) for letter in text)


def wrapped(
    text: object, width: float, most: int, size: float = SIZE, bold: bool = False
) -> list[str]:
    """Drawable lines no wider than `width`. Past `most` lines, the middle of the text is cut."""

    def fitting(letters: str, room: float) -> int:
        for index, letter in enumerate(letters):
            room -= text_width(letter, size, bold)
            if room < -1e-9:
                return max(index, 1)
        return len(letters)

    rest = shortened(drawable(text), 600)
    lines: list[str] = []
    while (fit := fitting(rest, width)) < len(rest) and len(lines) < most - 1:
        space = rest.rfind(" ", 0, fit + 1)
        cut = space if space >= max(fit // 3, 1) else fit
        lines.append(rest[:cut])
        rest = rest[cut:].lstrip()
    if fit < len(rest):
        room = width - text_width(_ELLIPSIS, size, bold)
        head, tail = fitting(rest, 0.55 * room), fitting(rest[::-1], 0.45 * room)
        rest = rest[:head] + _ELLIPSIS + rest[-tail:]
    return [*lines, rest]
