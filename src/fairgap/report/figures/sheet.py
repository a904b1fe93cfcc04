"""A figure laid out in inches.

Steps run in threads, so nothing here touches pyplot or matplotlib's global settings. Every
property that a matplotlibrc could change is stated, and there is no layout engine and no `Axes`:
those cost more than all the drawing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any, Literal

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.text import Text
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from fairgap.report.figures.typesetting import LEADING, SIZE, font, text_width, wrapped
from fairgap.report.lettering import drawable

WIDTH, MARGIN, DPI = 7.5, 0.1, 160
INK, MUTED, FAINT, SHADE = "#1b1f24", "#565e68", "#e3e6ea", "#ebebee"


@dataclass(frozen=True)
class Pen:
    """How a series looks. `dashes` is a matplotlib line style, or "none" for markers alone."""

    colour: str = INK
    marker: str = "none"
    dashes: Any = "solid"
    width: float = 1.2
    hollow: bool = False
    size: float = 4.5

    def line(self, x: ArrayLike, y: ArrayLike) -> Line2D:
        line = Line2D(
            np.asarray(x, float),
            np.asarray(y, float),
            color=self.colour,
            linestyle=self.dashes,
            linewidth=self.width,
            marker=self.marker,
            markersize=self.size,
            markeredgewidth=1.0,
            markeredgecolor=self.colour,
            markerfacecolor="white" if self.hollow else self.colour,
            fillstyle="full",
            solid_capstyle="butt",
        )
        _plain(line)
        return line


DASHED, DOTTED = (0, (4, 2)), (0, (1, 1.5))
LIMIT = Pen(INK, dashes=DASHED, width=0.9)


def _plain(artist: Any) -> None:
    artist.set_antialiased(True)
    artist.set_path_effects([])
    artist.set_sketch_params(None)


class Sheet:
    """A figure whose places are inches from its top left corner.

    It is written from the top down: `top` is where the next thing goes, and ends as its height.
    """

    def __init__(self, title: str, subtitle: str = "") -> None:
        self.figure = Figure((WIDTH, 1), DPI, facecolor="white", edgecolor="white", frameon=True)
        self.figure.set_layout_engine("none")
        _plain(self.figure.patch)
        self.top = MARGIN
        # The height is not known until the end, so places hang from the top edge.
        self._inches = Affine2D().scale(DPI, -DPI)
        self.paragraph(title, size=10, colour=INK, bold=True)
        self.paragraph(subtitle)
        self.top += 0.06

    def text(
        self,
        x: float,
        y: float,
        lines: str | Sequence[str],
        *,
        align: Literal["left", "center", "right"] = "left",
        size: float = SIZE,
        colour: str = INK,
        bold: bool = False,
        upright: bool = False,
    ) -> None:
        """Write lines, centred on the height `y`; or on `x`, if they are turned `upright`."""
        lines = [lines] if isinstance(lines, str) else lines
        for index, line in enumerate(lines):
            shift = (index - (len(lines) - 1) / 2) * size * LEADING + size * 0.35 / 72
            text = Text(
                *((x + shift, y) if upright else (x, y + shift)),
                drawable(line),
                color=colour,
                fontproperties=font(size, bold),
                horizontalalignment=align,
                verticalalignment="baseline",
                rotation=90 * upright,
                rotation_mode="anchor",
                usetex=False,
                parse_math=False,
                transform=self._inches,
            )
            _plain(text)
            self.figure.add_artist(text)

    def paragraph(
        self, text: str, *, size: float = SIZE, colour: str = MUTED, bold: bool = False
    ) -> None:
        """Write across the sheet and move down."""
        if text:
            lines = wrapped(text, WIDTH - 2 * MARGIN, 4, size, bold)
            height = len(lines) * size * LEADING + 0.04
            self.text(MARGIN, self.top + height / 2, lines, size=size, colour=colour, bold=bold)
            self.top += height

    def draw(self, x: ArrayLike, y: ArrayLike, pen: Pen) -> None:
        """Draw a line, markers or both; NaN breaks the line."""
        line = pen.line(x, y)
        line.set_transform(self._inches)
        self.figure.add_artist(line)

    def legend(self, entries: Sequence[tuple[str, Pen]]) -> None:
        """Write a key across the sheet and move down."""
        x, row = MARGIN, 0.18
        for name, pen in entries:
            label = wrapped(name, 3.0, 1)[0]
            handle = 0.1 if pen.dashes == "none" else 0.24
            width = handle + 0.06 + text_width(label)
            if x + width > WIDTH - MARGIN:
                x, self.top = MARGIN, self.top + row
            y = self.top + row / 2
            self.draw([x, x + handle], [y, y], replace(pen, marker="none"))
            self.draw([x + handle / 2], [y], replace(pen, dashes="none"))
            self.text(x + handle + 0.06, y, label)
            x += width + 0.2
        self.top += row * bool(entries)

    def fill(self, x: ArrayLike, y: ArrayLike, colour: Any, opacity: float = 1.0) -> None:
        """Fill a polygon, under any lines."""
        corners = np.column_stack([x, y])
        shape = Polygon(corners, facecolor=colour, edgecolor="none", linewidth=0, alpha=opacity)
        shape.set_transform(self._inches)
        _plain(shape)
        self.figure.add_artist(shape)

    def png(self) -> bytes:
        """The finished figure. It holds no date or version, so its bytes repeat."""
        height = round((self.top + MARGIN) * DPI) / DPI
        self.figure.set_size_inches(WIDTH, height)
        self._inches.translate(0, height * DPI)
        buffer = BytesIO()
        FigureCanvasAgg(self.figure).print_png(  # type: ignore[no-untyped-call]
            buffer, metadata={"Software": None}, pil_kwargs={"compress_level": 3}
        )
        return buffer.getvalue()
