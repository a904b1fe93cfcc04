"""What conclusions are drawn from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from fairgap.config.schema import Config
from fairgap.config.sources import Synthetic
from fairgap.data.people import JOINER
from fairgap.data.synthetic import GROUP
from fairgap.mitigate.approaches import Approach
from fairgap.mitigate.lineup import lineup

T = TypeVar("T")
Row = Mapping[str, Any]


def missing(value: Any) -> bool:
    """Whether a table's cell is null."""
    return value is None or value is pd.NA or value != value


def flag(value: Any) -> bool:
    """A cell of True, False or null as a condition; NaN alone would count as true."""
    return not missing(value) and bool(value)


def records(table: pd.DataFrame) -> list[Row]:
    names = list(table.columns)
    return [dict(zip(names, row, strict=True)) for row in table.to_numpy(object).tolist()]


@dataclass(frozen=True)
class Content:
    """Tables by name, with what `provenance.json` and `golden.json` hold."""

    config: Config
    tables: Mapping[str, pd.DataFrame]
    provenance: Mapping[str, Any] = field(default_factory=dict)
    golden: Mapping[str, Any] | None = None
    # The tables with every group in them, where those above withhold some. Conclusions are drawn
    # from these, and no figure of theirs is shown.
    unveiled: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    # Of a sweep: each setting's swept values, and all its settings.
    points: Sequence[tuple[Mapping[str, Any], Config]] = ()

    @classmethod
    def showing(
        cls,
        config: Config,
        tables: Mapping[str, pd.DataFrame],
        shown: Mapping[str, pd.DataFrame],
        **more: Any,
    ) -> "Content":
        return cls(config, {**tables, **shown}, unveiled={n: tables[n] for n in shown}, **more)

    @cached_property
    def whole(self) -> "Content":
        return Content(self.config, {**self.tables, **self.unveiled}) if self.unveiled else self

    def once(self, conclude: Callable[["Content"], T]) -> T:
        """A conclusion that many topics need."""
        if conclude not in self._concluded:
            self._concluded[conclude] = conclude(self)
        return cast(T, self._concluded[conclude])

    @cached_property
    def _concluded(self) -> dict[object, object]:
        return {}

    def select(self, name: str, /, **keys: object) -> pd.DataFrame:
        """The part of a table with these values; a list stands for any of its values."""
        table = self.tables[name]
        keep = np.ones(len(table), bool)
        for column, value in keys.items() if len(table) else ():
            keep &= table[column].isin(value if isinstance(value, list) else [value]).to_numpy()
        return table[keep]

    def rows(self, name: str, /, **keys: object) -> list[Row]:
        """The same as records."""
        return records(self.select(name, **keys))

    def audited(self, name: str, /, **keys: object) -> list[Row]:
        """The records of the approach under audit."""
        return self.rows(name, approach=self.approach.name, **keys)

    @cached_property
    def approach(self) -> Approach:
        """The one under audit."""
        return lineup(self.config)[0]

    @cached_property
    def judged(self) -> list[str]:
        """Its name, then those of any given challengers. A gate covers them all."""
        return [a.name for a in lineup(self.config) if a.given] or [self.approach.name]

    def withheld(self, **keys: object) -> list[Row]:
        """The groups that have no figures."""
        listed = self.rows("withheld", **keys)
        return [row for row in listed if missing(row["stratum"]) and not missing(row["group"])]

    @property
    def unknown_left_out(self) -> list[str]:
        """The attributes whose people of unknown group are so few that they are in no figure."""
        listed = self.rows("withheld")
        return [row["attribute"] for row in listed if row["left_out"] and missing(row["group"])]

    @cached_property
    def repeated(self) -> bool:
        """Whether some people have several rows, so that a count of rows is not one of people."""
        counts = self.tables["counts"]
        return bool(((counts["rows"] - counts["people"]).abs() > 1e-6 * counts["rows"]).any())

    @property
    def attributes(self) -> list[str]:
        """The group columns, then their intersection."""
        return attributes_of(self.config)


def attributes_of(config: Config) -> list[str]:
    if isinstance(config.data, Synthetic):
        return [GROUP]
    groups = config.data.groups
    crossed = len(groups) > 1 and config.audit.intersections
    return [*groups, JOINER.join(groups)] if crossed else list(groups)
