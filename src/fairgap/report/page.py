"""The self-contained HTML report of a run."""

from collections.abc import Mapping

from fairgap.report.content import Content


def render_page(content: Content, figures: Mapping[str, bytes]) -> str:
    """The page, with the figures embedded."""
    return ""
