"""What a report is made from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairgap.config.schema import Config
from fairgap.mitigate.lineup import lineup

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Content:
    """A run's aggregate tables by name, never its rows.

    `provenance` has `name`, `command`, `input` (`path` and `sha256`, or None), `code` and
    `versions`. `golden` has `passed`, `source` and `comparisons`, each with `figure`, `expected`,
    `found` and `passed`, and the `table`, `row` and `column` that it was found in.
    """

    config: Config
    tables: Mapping[str, pd.DataFrame]
    provenance: Mapping[str, Any]
    golden: Mapping[str, Any] | None = None

    def select(self, name: str, /, **keys: object) -> pd.DataFrame:
        """The part of a table with these values; a list stands for any of its values."""
        table = self.tables[name]
        if table.empty:
            return pd.DataFrame()
        keep = np.ones(len(table), bool)
        for column, value in keys.items():
            keep &= table[column].isin(value if isinstance(value, list) else [value]).to_numpy()
        return table[keep]

    def rows(self, name: str, /, **keys: object) -> list[Row]:
        """The same as records."""
        table = self.select(name, **keys)
        names = list(table.columns)
        return [dict(zip(names, row, strict=True)) for row in table.to_numpy(object).tolist()]

    def first(self, name: str, /, **keys: object) -> Row | None:
        """The first such record, if there is one."""
        return next(iter(self.rows(name, **keys)), None)

    def audited(self, name: str, /, **keys: object) -> list[Row]:
        """The records of the approach under audit."""
        return self.rows(name, approach=lineup(self.config)[0].name, **keys)

    @property
    def attributes(self) -> list[str]:
        """The group columns, then their intersection."""
        return list(dict.fromkeys(self.tables["gaps"]["attribute"]))

    @property
    def notes(self) -> list[str]:
        return [row["note"] for row in self.rows("notes")]

    @property
    def cut_off(self) -> float | None:
        """The audited rule's cut-off, if it has a finite one."""
        cuts = self.select("cut_offs", approach=lineup(self.config)[0].name).get("cut_off", ())
        return next((float(cut) for cut in cuts if np.isfinite(cut)), None)
