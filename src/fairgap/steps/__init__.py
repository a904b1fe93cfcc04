"""The one graph from rows to result tables, which the rules, sweeps and the library all walk."""

from fairgap.steps import comparing, describing, measuring, pockets, scoring, withholding  # noqa: F401
from fairgap.steps.declaring import TABLES

__all__ = ["TABLES"]
