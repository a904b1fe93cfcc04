"""The gate: criteria that the audited rule must be proven to meet."""

import pandas as pd

from fairgap.config.schema import Config


def failed_gates(gaps: pd.DataFrame, config: Config) -> pd.DataFrame:
    """The gated rows of a gaps table whose verdict is anything but `within`."""
    gated = (gaps["approach"] == config.audited) & gaps["criterion"].isin(config.audit.gate)
    return gaps[gated & (gaps["verdict"] != "within")]
