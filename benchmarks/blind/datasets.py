"""The public data sets that ship as configs. FAIRGAP_DATA names the folder of their files."""

from pathlib import Path
from typing import Any

import pandas as pd

from fairgap.config.composing import load_config

DATASETS = {
    "adult": "uci_adult",
    "law": "lsac_law",
    "credit": "uci_credit",
    "compas": "propublica_compas",
}


def load(name: str) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The table, and the audit's keywords."""
    data = load_config(f"data={DATASETS[name]}").data
    if not Path(data.path).exists():
        raise SystemExit(
            f"{data.path} is not here: set FAIRGAP_DATA to the folder of the data sets"
        )
    roles = data.model_dump(include={"groups", "label", "positive", "where", "features"})
    return pd.read_csv(data.path), roles
