"""What a report is made from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fairgap.config.schema import Config


@dataclass(frozen=True)
class Content:
    """A run's aggregate tables by name, never its rows.

    `provenance` has `name`, `command`, `input` (`path` and `sha256`, or None), `code` and
    `versions`. `golden` has `passed`, `source` and `comparisons`, each with `figure`, `expected`,
    `found` and `passed`.
    """

    config: Config
    tables: Mapping[str, pd.DataFrame]
    provenance: Mapping[str, Any]
    golden: Mapping[str, Any] | None = None
