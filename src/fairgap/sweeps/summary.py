"""A sweep's summary."""

from collections.abc import Callable, Sequence

import pandas as pd

from fairgap.config.schema import Config

# Reads one of the sweep's tables: those of the named columns that it has, or all for None.
Reader = Callable[[str, list[str] | None], pd.DataFrame]


def summarise(
    read: Reader, keys: Sequence[str], configs: Sequence[Config]
) -> dict[str, pd.DataFrame]:
    """`summary` and `planning`. `configs` has one config a setting, in the order of `cells`."""
    return {"summary": pd.DataFrame({"measure": []}), "planning": pd.DataFrame({"rows": []})}
