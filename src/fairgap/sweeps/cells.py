"""A sweep's cells, the setting of each, and its tables read by cell."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
import pandas as pd

from fairgap.config.schema import Config
from fairgap.tables import Array

# Reads one of the sweep's tables: those of the named columns that it has, or all for None.
Reader = Callable[[str, list[str] | None], pd.DataFrame]

SUBJECT = ["approach", "attribute", "criterion"]


class SweepTables:
    """`cells` has each cell's number, `setting` and `fitted`; `settings` the swept values."""

    def __init__(self, read: Reader, keys: Sequence[str], configs: Sequence[Config]) -> None:
        self._read, self.keys, self.configs = read, list(keys), configs
        self._labels = ["seed", *keys]
        listed = read("cells", [*self._labels, "fitted"])
        self.seeds = len(listed) // len(configs)
        number = np.arange(len(listed))
        self._listed = listed.assign(cell=number, setting=number // self.seeds)
        self.cells = self._listed[["cell", "setting", "fitted"]]
        self.settings = listed[self.keys].iloc[:: self.seeds].reset_index(drop=True)
        self.has_truth = any(config.has_truth for config in configs)

    def table(
        self, name: str, text: Sequence[str], others: Sequence[str] = (), **only: Collection[str]
    ) -> pd.DataFrame:
        """Some columns of a table, with each row's `cell` and `setting`. Absent ones are null.

        `only` keeps the rows with one of the given values in a column. It is applied a column at a
        time, since the rates of a large sweep are too many to hold whole.
        """
        keep: Array | slice = slice(None)
        for column, values in only.items():
            keep = self._read(name, [column])[column].isin(values).to_numpy()
        parts = (self._read(name, [column]) for column in (*self._labels, *text, *others))
        rows = pd.concat([part.iloc[keep] for part in parts if len(part.columns)], axis=1)
        rows = rows.merge(self._listed, on=self._labels)
        return rows.reindex(columns=["cell", "setting", *text, *others]).astype(
            dict.fromkeys(text, "str")
        )

    def each(self, rows: pd.DataFrame, value: Callable[[Config], float]) -> Array:
        """A value of each row's own config."""
        values = np.array([value(config) for config in self.configs], float)
        return values.take(rows["setting"].to_numpy(int))

    def held_out_share(self, rows: pd.DataFrame) -> Array:
        """Of each row's cell: the share of the people that judges a rule."""
        share = self.each(rows, lambda config: config.held_out_share)
        published = self.each(rows, lambda config: config.split.column is not None) == 1
        if not published.any():
            return share
        parts = self.table("composition", ["part"], ["rows"])
        sizes = parts.groupby(["part", "setting"])["rows"].sum()
        return np.where(published, rows["setting"].map(sizes["test"] / sizes["all"]), share)

    def labelled(self, rows: pd.DataFrame, keys: list[str], columns: list[str]) -> pd.DataFrame:
        """Some columns of the rows, after their settings' values of these keys."""
        values = self.settings[keys].iloc[rows["setting"].to_numpy(int)].reset_index(drop=True)
        own = rows.reindex(columns=columns).astype({n: "str" for n in SUBJECT if n in columns})
        return pd.concat([values, own.reset_index(drop=True)], axis=1)
