"""The short summary of a run, for a terminal or a notebook."""

from fairgap.report.content import Content


def summary_text(content: Content) -> str:
    """The findings, the mitigation table with its verdict, the pockets and the notes."""
    return ""
