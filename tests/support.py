"""Helpers that the tests share."""

import os
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parents[1]


def public_data(name):
    """The path of a public data set, which is kept outside the project; skips if it is absent."""
    path = Path(os.environ.get("FAIRGAP_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip(f"{name} is not here: set FAIRGAP_DATA to the folder of public data sets")
    return path


def row(table: pd.DataFrame, **keys):
    """The one row with these values."""
    for column, value in keys.items():
        table = table[table[column] == value]
    assert len(table) == 1, f"{len(table)} rows match {keys}"
    return table.iloc[0]
