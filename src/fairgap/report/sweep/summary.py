"""The short summary of a sweep, for a terminal."""

from collections.abc import Iterator

from fairgap.report import remarks, words
from fairgap.report.blocks import Block, Bullets, Callout, Grid
from fairgap.report.content import Content
from fairgap.report.formats import capitalised, printable
from fairgap.report.sweep.answers import MITIGATIONS, RERUN, answers, headline, scope
from fairgap.report.sweep.families import Measure
from fairgap.report.sweep.tables import SHOW
from fairgap.report.sweep.view import View
from fairgap.report.terminal import as_text


def summary_text(content: Content) -> str:
    """The headline, the approaches in the leading setting, and the start of each answer."""
    view = View(content)
    said = answers(view)
    command = said.pop(RERUN)[0]
    # Wrapping would break the command for anyone who copies it.
    return f"{as_text(_blocks(view, said))}\n{RERUN}: {printable(command)}"


def _blocks(view: View, said: dict[str, list[str]]) -> Iterator[Block]:
    yield Callout(f"{scope(view)}. {headline(view)[1]}")
    if view.approaches:
        yield _approaches(view)
    # The table answers for the mitigations.
    yield Bullets([f"{q} {parts[0]}" for q, parts in said.items() if MITIGATIONS not in q])
    if view.content.golden is not None:
        yield Bullets([remarks.golden_remark(view.content.golden)])


def _approaches(view: View) -> Grid:
    kind = "truth" if view.has_truth else "mean"
    every = [
        Measure("gap_mean", "gap", "points"),
        Measure("gap_spread", "spread", "points"),
        Measure("gap_truth", "true gap", "points"),
        Measure("coverage", "covered"),
        Measure("decided", "decided"),
        Measure("wrong", "wrong"),
        Measure("degenerate", "degenerate"),
        Measure(f"cost_{kind}", "true " * view.has_truth + "cost", "plain"),
    ]
    measures = [measure for measure in every if len(view.measure(measure.name))]
    return Grid(
        "",
        ["approach", *(measure.title for measure in measures)],
        [
            [name, *(SHOW[m.scale](view.value(m.name, view.lead, approach=name)) for m in measures)]
            for name in view.approaches
        ],
        note=f"{capitalised(view.gap)}, in points{view.at_lead}"
        + f"; the cost is {words.cost_name(view.config)}" * (every[-1] in measures)
        + ".",
    )
