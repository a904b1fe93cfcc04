"""The figures, page and summary of a sweep."""

from fairgap.report.sweep.figures import draw_figures
from fairgap.report.sweep.page import render_page
from fairgap.report.sweep.summary import summary_text

__all__ = ["draw_figures", "render_page", "summary_text"]
