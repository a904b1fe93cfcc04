"""Users' text in figures, whose one font has no letters for some scripts.

Such a stretch of text is drawn as a short tag, and the page says what each tag stands for. Falling
back on the machine's fonts would make a figure differ from one machine to the next.
"""

import re
import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from fairgap.report.formats import plain, printable

_NOT_ASCII = re.compile(r"[^\x00-\x7f]+(?: [^\x00-\x7f]+)*")


@cache
def _letters() -> frozenset[str]:
    """Those of the font that ships with matplotlib."""
    from matplotlib import ft2font, get_data_path  # a page of ASCII names never needs it

    fonts = (Path(get_data_path(), "fonts/ttf", f"DejaVuSans{cut}.ttf") for cut in ("", "-Bold"))
    regular, bold = (ft2font.FT2Font(str(font)).get_charmap() for font in fonts)
    return frozenset(map(chr, regular.keys() & bold.keys()))


def _tag(stretch: str) -> str:
    if _letters().issuperset(stretch):
        return stretch
    return f"[#{zlib.crc32(stretch.encode()) & 0xFFFF:04X}]"


def drawable(text: object) -> str:
    """The text with a tag for each stretch that the font cannot draw."""
    return _NOT_ASCII.sub(lambda match: _tag(match[0]), plain(str(text), ""))


def tags(texts: Iterable[object]) -> dict[str, str]:
    """Each tag that these texts are drawn with, and what it stands for."""
    stretches = (found for text in texts for found in _NOT_ASCII.findall(printable(text)))
    return {_tag(stretch): stretch for stretch in stretches if _tag(stretch) != stretch}
