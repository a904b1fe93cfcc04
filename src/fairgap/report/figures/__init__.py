"""The figures of a run."""

from collections.abc import Iterator

from fairgap.report.blocks import stem
from fairgap.report.content import Content
from fairgap.report.figures import measures, mitigations, pockets, scores
from fairgap.report.figures.sheet import Sheet

_OF_ATTRIBUTE = (
    measures.rates,
    measures.ratios,
    measures.strata,
    scores.calibration,
    scores.thresholds,
)
_OF_RUN = (
    measures.gaps,
    mitigations.mitigations,
    mitigations.frontier,
    pockets.pockets,
    pockets.error_map,
    pockets.declared_map,
)


def draw_figures(content: Content) -> dict[str, bytes]:
    """Each figure that applies, as PNG bytes under its file's stem."""
    return {name: sheet.png() for name, sheet in sheets(content) if sheet is not None}


def sheets(content: Content) -> Iterator[tuple[str, Sheet | None]]:
    """Each figure before it is rendered; None if it does not apply."""
    for of_run in _OF_RUN:
        yield of_run.__name__, of_run(content)
    for index, attribute in enumerate(content.attributes):
        for draw in _OF_ATTRIBUTE:
            yield stem(draw.__name__, index), draw(content, attribute)
