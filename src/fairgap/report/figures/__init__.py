"""The figures of a run."""

from fairgap.report.content import Content


def draw_figures(content: Content) -> dict[str, bytes]:
    """Each figure that applies, as PNG bytes under its file's stem."""
    return {}
