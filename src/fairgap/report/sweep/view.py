"""A sweep's summary, by setting."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairgap.assess.content import Content, Row, records
from fairgap.config.grids import SIZE
from fairgap.mitigate.approaches import APPROACHES, SINGLE
from fairgap.mitigate.lineup import lineup
from fairgap.report import words
from fairgap.report.blocks import Heading
from fairgap.report.formats import Format, fixed, percent, points, shortened, signed_points
from fairgap.report.sweep.settings import PREVALENCE, is_number, value_text
from fairgap.report.topic import Measure

ABSENT = -1

SHOW: dict[str, Format] = {
    "share": percent,
    "percent": percent,
    "points": points,
    "signed": signed_points,
    "plain": fixed,
}


def evenly(items: Sequence[Any], most: int) -> list[Any]:
    """Up to `most` items, spread from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[place] for place in places]


def column(measure: Measure) -> Heading:
    return Heading(measure.title, measure.name, SHOW[measure.scale])


class View:
    """`summary` has each row's `setting`, which is its place in `settings`."""

    def __init__(self, content: Content) -> None:
        self.content, self.config, self.cells = content, content.config, content.tables["cells"]
        self.keys: list[str] = [key for key in content.provenance["swept"] if key != "seed"]
        summary = content.tables["summary"]
        listed = summary[summary["measure"] == "cells"]
        self.settings, self.seeds = records(listed), int(listed["value"].iloc[0])
        setting = summary.groupby(self.keys, sort=False, dropna=False).ngroup() if self.keys else 0
        self.summary = summary.assign(setting=setting)
        self._measures = dict(iter(self.summary.groupby("measure")))
        self._found: dict[str, dict[tuple[int, str], Row]] = {}
        self.configs = [config for _, config in content.points]
        self.has_truth = any(config.has_truth for config in self.configs)
        self.unit = "seed" if self.has_truth else "split"
        present = set(self.measure("decided")["approach"])
        ordered = dict.fromkeys([*content.judged, *APPROACHES, *sorted(present)])
        self.approaches = [name for name in ordered if name in present]

        self._titles = {a.name: a.title for config in self.configs for a in lineup(config)}

    def title(self, approach: str) -> str:
        return self._titles.get(approach) or words.approach(self.config, approach)

    def measure(self, name: str) -> pd.DataFrame:
        """One measure's rows in every setting."""
        return self._measures.get(name, self.summary.iloc[:0])

    @cached_property
    def criteria(self) -> "pd.Series[Any]":
        """By setting: the leading one."""
        return pd.Series([config.criterion for config in self.configs])

    @property
    def criterion(self) -> str:
        """In words."""
        one = self.criteria.nunique() == 1
        return words.criterion(self.criteria[0]) if one else "the leading criterion"

    @cached_property
    def attributes(self) -> "pd.Series[Any]":
        """By setting: where the audited rule most often exceeds, then is least often within."""
        rows = pd.concat([self.measure(f"verdict_{name}") for name in ("exceeds", "within")])
        leads = rows["criterion"] == rows["setting"].map(self.criteria)
        rows = rows[leads & (rows["approach"] == self.content.approach.name)]
        urgency = rows["value"] * np.where(rows["measure"] == "verdict_exceeds", 1000, -1)
        totals = urgency.groupby([rows["setting"], rows["attribute"]], sort=False).sum()
        return totals.groupby("setting").idxmax().map(lambda key: key[1])

    def leading(self, name: str, approach: str | None = None) -> pd.DataFrame:
        """A measure's rows about each setting's criterion, and its attribute if there are
        several."""
        rows = self.measure(name)
        alone = rows.groupby("setting")["attribute"].transform("nunique") <= 1
        keep = alone | (rows["attribute"] == rows["setting"].map(self.attributes))
        keep &= rows["criterion"].isna() | (rows["criterion"] == rows["setting"].map(self.criteria))
        if approach:
            keep &= rows["approach"].isna() | (rows["approach"] == approach)
        return rows[keep]

    def find(self, name: str, setting: int, approach: str) -> Row:
        """One of those rows; empty if there is none, or it is the gap of a mostly degenerate
        rule."""
        if name not in self._found:
            rows = records(self.leading(name).fillna({"approach": ""}))
            self._found[name] = {(row["setting"], row["approach"]): row for row in rows}
        if name.startswith("working") and self.value("degenerate", setting, approach) > 0.5:
            return {}
        return self._found[name].get((setting, approach)) or self._found[name].get(
            (setting, ""), {}
        )

    def value(self, name: str, setting: int, approach: str = "") -> float:
        return float(self.find(name, setting, approach).get("value", np.nan))

    def row(self, setting: int, approach: str, measures: Iterable[Measure]) -> dict[str, Any]:
        """A row of a table: the setting's values, the approach and its figures."""
        return {
            **{
                f"key {key}": value_text(self.settings[setting][key])
                for key in self.axes
                if self.has_key(setting, key)
            },
            "approach": self.title(approach) if approach else None,
            **{measure.name: self.value(measure.name, setting, approach) for measure in measures},
        }

    @property
    def key_columns(self) -> list[Heading]:
        return [Heading(shortened(key, 24), f"key {key}") for key in self.axes]

    @cached_property
    def focus(self) -> str:
        """The audited approach, or the best single cut-off if that is degenerate in most cells."""
        audited = self.content.approach.name
        shares = self.leading("degenerate", audited)["value"]
        return SINGLE.name if shares.mean() > 0.5 and SINGLE.name in self.approaches else audited

    def has_key(self, setting: int, key: str) -> bool:
        """A setting lacks the keys of the other grids."""
        return key in self.content.points[setting][0]

    def levels(self, key: str) -> list[Any]:
        """A key's values: numbers in order, and anything else as it was swept."""
        rows = [r for at, r in enumerate(self.settings) if self.has_key(at, key)]
        values = list({repr(row[key]): row[key] for row in rows}.values())
        return sorted(values) if all(map(is_number, values)) else values

    @cached_property
    def axes(self) -> list[str]:
        """The keys with several values, the size and the prevalence first."""
        varied = [key for key in self.keys if len(self.levels(key)) > 1]
        return sorted(varied, key=lambda key: (key != SIZE, key != PREVALENCE))

    @cached_property
    def middle(self) -> int:
        """Where a figure holds the keys that it does not vary: the largest size, the middle of
        other numbers. It is not picked from the results, but a wholly thin setting is passed
        over."""
        wanted = {}
        for key in self.keys:
            levels = self.levels(key)
            centre = (len(levels) - 1) // 2 if all(map(is_number, levels)) else 0
            wanted[key] = repr(levels[-1 if key == SIZE else centre])
        ranks = [
            (
                self.value("thin", index) == 1,
                sum(repr(row[key]) != wanted[key] for key in self.keys),
            )
            for index, row in enumerate(self.settings)
        ]
        return ranks.index(min(ranks))

    def along(self, key: str, **moved: Any) -> list[int]:
        """The settings that differ from the middle one, or from it `moved`, only in this key.
        Where no grid has such a one, it is `ABSENT`."""
        held, others = {**self.settings[self.middle], **moved}, [k for k in self.keys if k != key]
        found = {
            repr(row[key]): index
            for index, row in enumerate(self.settings)
            if self.has_key(index, key)
            and all(repr(row[k]) == repr(held[k]) for k in others if self.has_key(index, k))
        }
        return [found.get(repr(level), ABSENT) for level in self.levels(key)]

    @cached_property
    def plans(self) -> list[Row]:
        """The planning table's rows about the settings' attributes."""
        table = self.content.tables["planning"]
        return records(table[table["attribute"].isna() | table["attribute"].isin(self.attributes)])

    def of_seeds(self, count: int) -> str:
        """`200 seeds`; on a user's table, `10 splits`."""
        return f"{count:,} {self.unit}" if count == 1 else f"{count:,} {self.unit}s"
