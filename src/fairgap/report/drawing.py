"""Figures as panels that each draw on one ordinary matplotlib Axes."""

import textwrap
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from math import ceil
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from fairgap.errors import InputError
from fairgap.report.formats import NULL, Format, shortened
from fairgap.report.lettering import drawable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

Panel = Callable[["Axes"], object]
Style = Mapping[str, Any]
FileType = Literal["png", "pdf"]

INK, MUTED, SHADE = "#1b1f24", "#565e68", "#ebebee"
LIMIT: Style = {"color": INK, "linestyle": (0, (4, 2)), "linewidth": 0.9}
TURNED: Style = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}  # for crowded labels

# Okabe and Ito's colours for colour-blind readers, without the yellow that fades on white, then
# three of Paul Tol's. The cycles' lengths share no factor, so 70 series all look different.
_COLOURS = "#0072B2 #E69F00 #009E73 #CC79A7 #56B4E9 #D55E00 #000000 #332288 #999933 #882255"
_MARKERS = "os^DvP<"

_WIDTH, _DPI = 7.5, 160
_LOOK: Any = {
    "font.size": 8,
    "pdf.fonttype": 42,  # journals refuse Type 3
    "text.color": INK,
    "axes.titlesize": 8,
    "axes.titleweight": "bold",
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.7,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": "#e3e6ea",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    **{f"axes.spines.{side}": False for side in ("top", "right", "left")},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
    "xtick.labelsize": 7,
    "xtick.labelcolor": MUTED,
}
# Jobs run in threads, and matplotlib's style is global.
_STYLE = threading.Lock()


def series(place: int) -> dict[str, Any]:
    """How the group or the line at this place looks in every figure."""
    colours = _COLOURS.split()
    return {"color": colours[place % len(colours)], "marker": _MARKERS[place % len(_MARKERS)]}


def label(text: object, width: int = 30, lines: int = 2) -> str:
    """Text that is drawn as it is written, in a few lines. It loses its middle to fit."""
    width = width * 2 // 3 if str(text).isupper() else width  # Capitals are wider.
    fitted = shortened(drawable(text), width * lines - 4 * (lines - 1))
    safe = "\n".join(textwrap.wrap(fitted, width, break_on_hyphens=False)).replace("$", r"\$")
    return f" {safe}" if safe.startswith("_") else safe  # A legend would leave it out.


def percent_tick(value: float) -> str:
    return f"{points_tick(value)}%"


def points_tick(value: float) -> str:
    return plain_tick(100 * value)


def plain_tick(value: float) -> str:
    return f"{round(value, 12) + 0.0:,.8g}"


def ticks(axis: "Axis", show: Format, most: int = 4) -> None:
    """A few round ticks."""
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(lambda value, _: show(value))


def name_y(ax: "Axes", text: str) -> None:
    """Once for a row of panels."""
    if (place := ax.get_subplotspec()) is None or place.is_first_col():
        ax.set_ylabel(label(text, 30, 1))


@dataclass(frozen=True)
class Forest:
    """A panel with an estimate and its interval in each row. Its scale also takes in `holds`."""

    title: str
    names: Sequence[str]
    marks: Sequence[Sequence[Any]]  # value, low, high, and perhaps one to set `beside` it
    styles: Sequence[Style]
    show: Format
    limit: tuple[str, float] | None = None
    holds: Sequence[float] = (0.0,)
    narrow: bool = False
    beside: str = "population value"

    def __call__(self, ax: "Axes") -> None:
        marks = np.array([[*mark, None][:4] for mark in self.marks], float)
        for row, ((value, low, high, _), style) in enumerate(zip(marks, self.styles, strict=True)):
            if np.isnan(value):
                place = ax.get_yaxis_transform()
                ax.text(0.04, row, NULL, transform=place, va="center", color=MUTED, size="small")
            else:
                ax.plot([low, value, high], [row] * 3, markevery=[1], **style)
        if np.isfinite(marks[:, 3]).any():
            # Just under the row, where it cannot hide an estimate that equals it.
            under = np.arange(len(marks)) + 0.3
            ax.plot(marks[:, 3], under, "x", color=INK, markersize=3.5, label=self.beside)
        if self.limit:
            ax.axvline(self.limit[1], label=self.limit[0], **LIMIT)
        ax.plot(self.holds, [0] * len(self.holds), linestyle="none")
        ax.set_yticks(range(len(marks)), [label(name, 36) for name in self.names])
        ax.set(ylim=(len(marks) - 0.4, -0.6), title=label(self.title, 14 if self.narrow else 26))
        ax.grid(False, axis="y")
        ticks(ax.xaxis, self.show, 2 if self.narrow else 4)


@dataclass(frozen=True)
class Drawing:
    """The first panel is the one that can stand alone. `height` is a row's, in inches."""

    title: str
    note: str
    panels: Sequence[Panel]
    height: float = 2.1
    columns: int = 4
    sharey: bool = False

    @classmethod
    def of_forests(cls, title: str, note: str, panels: Sequence[Forest]) -> "Drawing | None":
        """Side by side, without those that are empty."""
        kept = [p for p in panels if not np.isnan(np.array([m[0] for m in p.marks], float)).all()]
        if not kept:
            return None
        longest = max(map(len, kept[0].names))
        kept = [replace(panel, narrow=len(kept) > 3 and longest > 24) for panel in kept]
        pitch = 0.3 if longest > 36 else 0.21
        return cls(title, note, kept, 0.5 + pitch * len(kept[0].names), sharey=True)

    def fill(self, figure: "Figure") -> list["Axes"]:
        """Draw it all on an empty figure."""
        columns = max(min(len(self.panels), self.columns), 1)
        rows, note = ceil(len(self.panels) / columns), label(self.note, 125, 3)
        axes = (
            list(figure.subplots(rows, columns, sharey=self.sharey, squeeze=False).flat)
            if rows
            else []
        )
        for ax in axes[len(self.panels) :]:
            ax.remove()
        key = self._draw(axes[: len(self.panels)])
        lengths = [len(name) + 8 for name in key]
        across = max(1, len(key) if sum(lengths) <= 124 else 132 // max(lengths))
        if key:
            figure.legend(key.values(), key.keys(), loc="outside lower left", ncols=across)
        top = 0.34 + 0.14 * len(note.splitlines())
        height = top + 0.1 + rows * self.height + 0.18 * ceil(len(key) / across)
        figure.set_size_inches(_WIDTH, height)
        figure.set_layout_engine(
            "constrained", rect=(0.006, 0, 0.988, 1 - top / height), w_pad=0.06
        )
        heading = label(self.title, 85, 1)
        figure.text(0.012, 1 - 0.1 / height, heading, va="top", size=10, weight="bold")
        figure.text(0.012, 1 - 0.3 / height, note, va="top", size=8, color=MUTED)
        return axes[: len(self.panels)]

    def _draw(self, axes: Sequence["Axes"]) -> dict[str, Any]:
        """Returns the legend's entries."""
        key: dict[str, Any] = {}
        for ax, panel in zip(axes, self.panels, strict=False):
            panel(ax)
            handles, names = ax.get_legend_handles_labels()
            key |= dict(zip(names, handles, strict=True))
        return key

    def plot(self, ax: Any = None) -> Any:
        """On a new pyplot figure, or as many panels as there are Axes in `ax`."""
        if ax is None:
            from matplotlib import pyplot

            with pyplot.rc_context(_LOOK):
                axes = self.fill(pyplot.figure())
            return axes[0] if len(axes) == 1 else np.array(axes)
        axes = list(np.ravel(ax))
        if not all(hasattr(each, "plot") for each in axes) or not axes:
            raise InputError("ax takes a matplotlib Axes, or an array of them.")
        if key := self._draw(axes):
            beside: Any = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if len(key) > 5 else {}
            axes[0].legend(key.values(), key.keys(), fontsize="x-small", **beside)
        # The title and the note say what the panel alone does not.
        caption = label(f"{self.title}. {self.note}", 60, 5)
        axes[0].set_xlabel(f"{axes[0].get_xlabel()}\n{caption}".strip(), fontsize="small")
        return ax

    def image(self, kind: FileType) -> bytes:
        """It holds no date or version, and owes nothing to the user's style, so its bytes
        repeat."""
        from matplotlib import rc_context, rcdefaults, rcParams
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        with _STYLE, rc_context():
            rcdefaults()
            rcParams.update(_LOOK)
            figure, buffer = Figure(dpi=_DPI), BytesIO()
            self.fill(figure)
            if kind == "pdf":
                unsigned = dict.fromkeys(("CreationDate", "Creator", "Producer"))
                figure.savefig(buffer, format=kind, metadata=unsigned)
            else:
                # `savefig` would draw it twice.
                options = {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 3}}
                FigureCanvasAgg(figure).print_png(buffer, **options)  # type: ignore[no-untyped-call]
        return buffer.getvalue()
