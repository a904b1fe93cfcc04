"""The one graph from rows to result tables, which the rules, sweeps and the library all walk."""

from fairgap.steps import (  # noqa: F401
    comparing,
    describing,
    explaining,
    measuring,
    pockets,
    scoring,
    withholding,
)
from fairgap.steps.declaring import TABLES

__all__ = ["TABLES"]
