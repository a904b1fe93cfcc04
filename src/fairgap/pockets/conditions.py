"""A pocket's rule: its conditions, the rows that they select, and their wording."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairgap.data.dates import date_text
from fairgap.data.people import Attribute
from fairgap.pockets.sample import Sample
from fairgap.tables import Array, Table, objects

EVERYONE = "everyone"


def number_text(number: float, dated: bool = False) -> str:
    """The shortest text that reads back as the same number, or the date that it stands for."""
    return date_text(number) if dated else repr(float(number) + 0.0).removesuffix(".0")


@dataclass(frozen=True)
class Condition:
    """low < x <= high, or x is one of the values, or x is missing."""

    feature: int  # the position in a sample's features
    column: str
    low: float | None = None
    high: float | None = None
    values: tuple[str, ...] | None = None
    missing: bool = False
    dated: bool = False

    def holds(self, sample: Sample) -> Array:
        """Which rows meet the condition. A missing value meets no other than "is missing"."""
        column = sample.features[self.feature].column
        met: Array
        if isinstance(column, Attribute):
            codes = [column.groups.index(value) for value in self.values or ()]
            met = column.codes == (len(column.groups) if self.missing else codes[0])
            for code in codes[1:]:
                met |= column.codes == code
        elif self.missing:
            met = np.isnan(column)
        elif self.values is not None:
            met = np.isin(column, [float(value) for value in self.values])
        elif self.low is None:
            met = column <= self.high
        else:
            met = column > self.low
            if self.high is not None:
                met &= column <= self.high
        return met

    def __str__(self) -> str:
        if self.missing:
            return f"{self.column} is missing"
        if self.values is not None:
            if len(self.values) == 1:
                return f"{self.column} = {self.values[0]}"
            quoted = (f'"{value}"' if "," in value else value for value in self.values)
            return f"{self.column} in {{{', '.join(quoted)}}}"
        low, high = (
            edge if edge is None else number_text(edge, self.dated)
            for edge in (self.low, self.high)
        )
        if high is None:
            return f"{self.column} > {low}"
        return f"{self.column} <= {high}" if low is None else f"{low} < {self.column} <= {high}"

    def record(self) -> dict[str, Any]:
        """As the result tables hold it."""
        return {
            "column": self.column,
            "low": self.low,
            "high": self.high,
            "values": None if self.values is None else list(self.values),
            "missing": self.missing or None,
        }


Conditions = tuple[Condition, ...]


def rule_text(rule: Conditions) -> str:
    """The rule in the user's column names and units."""
    return " and ".join(map(str, rule)) or EVERYONE


def rule_columns(rules: list[Conditions]) -> Table:
    """The `rule` and `conditions` columns of a table."""
    return {
        "rule": objects(map(rule_text, rules)),
        "conditions": objects([condition.record() for condition in rule] for rule in rules),
    }


def selected(rule: Conditions, sample: Sample) -> Array:
    """Which rows meet every condition."""
    inside = np.ones(len(sample), bool)
    for condition in rule:
        inside &= condition.holds(sample)
    return inside
