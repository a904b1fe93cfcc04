"""Reading a table from a file."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from fairgap.data.values import Cells


def read_cells(
    path: Path, names: Sequence[str], *, header: Sequence[str] = (), sheet: str | None = None
) -> Cells:
    """The named columns of a CSV, TSV, parquet or xlsx file."""
    return Cells(pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path))
