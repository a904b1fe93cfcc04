"""The figures, page and summary of a sweep."""

from collections.abc import Mapping

from fairgap.report.content import Content


def draw_figures(content: Content) -> dict[str, bytes]:
    return {}


def render_page(content: Content, figures: Mapping[str, bytes]) -> str:
    return ""


def summary_text(content: Content) -> str:
    return ""
