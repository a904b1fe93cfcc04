"""A sweep's tables, and the choice of what to lead with among far too many figures."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairgap.mitigate.approaches import (
    APPROACHES,
    SINGLE,
    TUNED_ON_TEST,
)
from fairgap.mitigate.lineup import lineup
from fairgap.report import words
from fairgap.report.content import Content, Row
from fairgap.report.formats import shortened
from fairgap.report.sweep.settings import PREVALENCE, SIZE, is_number, setting_text, value_text
from fairgap.tables import Array

_MOST_LINES = 4


def evenly(items: Sequence[Any], most: int) -> list[Any]:
    """Up to `most` items, spread from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[place] for place in places]


def records(table: pd.DataFrame) -> list[Row]:
    """The rows, each value of its column's own type."""
    return [{str(k): v for k, v in row.items()} for row in table.to_dict("records")]


class View:
    """`summary` has each row's `setting`, which is its place in `settings`."""

    def __init__(self, content: Content) -> None:
        self.content, self.config = content, content.config
        self.criterion, self.cells = self.config.criterion, content.tables["cells"]
        self.keys: list[str] = [key for key in content.provenance["swept"] if key != "seed"]
        summary = content.tables["summary"]
        listed = summary[summary["measure"] == "cells"]
        self.settings, self.seeds = records(listed), int(listed["value"].iloc[0])
        self.summary = summary.assign(setting=self.number(summary, self.keys))
        self._measures = dict(iter(self.summary.groupby("measure")))
        self._found: dict[tuple[Any, ...], dict[int, Row]] = {}
        self.has_truth = "planted_pocket_found" in self._measures
        self.unit = "seed" if self.has_truth else "split"

    @staticmethod
    def number(table: pd.DataFrame, keys: list[str]) -> Array:
        """Each row's combination of these keys, counted in the order of first appearance."""
        if not keys:
            return np.zeros(len(table), int)
        return table.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()

    def measure(self, name: str) -> pd.DataFrame:
        """One measure's rows in every setting."""
        return self._measures.get(name, self.summary.iloc[:0])

    def find(self, name: str, setting: int, **subject: str | None) -> Row | None:
        """One figure. The criterion and the attribute are the leading ones unless they are named.

        A measure ignores any of approach, attribute and criterion that does not apply to it.
        """
        wanted = {"attribute": self.attribute, "criterion": self.criterion, **subject}
        if (key := (name, *wanted.items())) not in self._found:
            rows = self.measure(name)
            for column, value in wanted.items():
                rows = rows[rows[column].isna() | (rows[column] == value)]
            self._found[key] = {row["setting"]: row for row in records(rows)}
        return self._found[key].get(setting)

    def value(self, name: str, setting: int, **subject: str | None) -> float:
        """The same figure's value alone; NaN if there is none."""
        row = self.find(name, setting, **subject)
        return np.nan if row is None else float(row["value"])

    @cached_property
    def attributes(self) -> list[str]:
        return list(self.measure("decided")["attribute"].unique())

    @cached_property
    def attribute(self) -> str | None:
        """The one that the mitigations are fitted for, or else the first."""
        return next(iter([*self.measure("cost_mean")["attribute"][:1], *self.attributes]), None)

    @cached_property
    def criteria(self) -> list[str]:
        return list(self.measure("decided")["criterion"].unique())

    @cached_property
    def approaches(self) -> list[str]:
        present = set(self.measure("decided")["approach"].unique())
        return [name for name in APPROACHES if name in present]

    @cached_property
    def focus(self) -> str:
        """The audited approach, or the best single cut-off if that is mostly degenerate."""
        audited = lineup(self.config)[0].name
        idle = self.is_idle(audited, self.lead)
        return SINGLE.name if idle and SINGLE.name in self.approaches else audited

    @cached_property
    def lined(self) -> list[str]:
        """The approaches that get a line in a figure, which more would crowd."""
        first = [
            lineup(self.config)[0].name,
            SINGLE.name,
            self.criterion,
            TUNED_ON_TEST.name,
            *self.approaches,
        ]
        kept = [name for name in dict.fromkeys(first) if name in self.approaches][:_MOST_LINES]
        return [name for name in self.approaches if name in kept]

    def levels(self, key: str) -> list[Any]:
        """A key's values: numbers in order, and anything else as it was swept."""
        values = list({repr(row[key]): row[key] for row in self.settings}.values())
        return sorted(values) if all(map(is_number, values)) else values

    @cached_property
    def axes(self) -> list[str]:
        """The keys with several values, the size and the prevalence first."""
        varied = [key for key in self.keys if len(self.levels(key)) > 1]
        return sorted(varied, key=lambda key: (key != SIZE, key != PREVALENCE))

    @cached_property
    def lead(self) -> int:
        """The setting to lead with: the largest size, and the middle of other numbers.

        It is not picked from the results, except that a wholly thin setting is passed over.
        """
        wanted = {}
        for key in self.keys:
            levels = self.levels(key)
            middle = (len(levels) - 1) // 2 * all(map(is_number, levels))
            wanted[key] = repr(levels[-1 if key == SIZE else middle])
        thin = self.measure("thin")["value"].to_numpy() == 1
        ranks = [
            (thin[index], sum(repr(row[key]) != wanted[key] for key in self.keys))
            for index, row in enumerate(self.settings)
        ]
        return ranks.index(min(ranks))

    def along(self, key: str, **moved: Any) -> dict[str, int]:
        """The settings that differ from the leading one, or from it `moved`, only in this key."""
        held = {**self.settings[self.lead], **moved}
        return {
            repr(row[key]): index
            for index, row in enumerate(self.settings)
            if all(repr(row[other]) == repr(held[other]) for other in self.keys if other != key)
        }

    def held(self, *free: str) -> str:
        """The leading setting in words, but for some keys."""
        return setting_text(self.settings[self.lead], (k for k in self.axes if k not in free))

    @property
    def at_lead(self) -> str:
        """` at data.n = 2,000`, or nothing when there is one setting."""
        return f" at {self.held()}" * bool(self.axes)

    def gap_name(
        self, attribute: str | None = None, criterion: str | None = None, noun: str = ""
    ) -> str:
        """The criterion and any noun, with the attribute if there are several."""
        by = f" by {shortened(attribute or self.attribute, 30)}" * (len(self.attributes) > 1)
        return f"{words.spoken(criterion or self.criterion)} {noun}".rstrip() + by

    @property
    def gap(self) -> str:
        """`equal opportunity gap by race`."""
        return self.gap_name(noun="gap")

    def approach_label(self, approach: str) -> str:
        """An approach's name, with a warning if it is mostly degenerate in the leading setting."""
        idle = self.is_idle(approach, self.lead)
        return words.approach_name(approach) + " (often degenerate)" * idle

    def is_idle(self, approach: str, setting: int) -> bool:
        """Whether the rule is degenerate in most seeds."""
        return self.value("degenerate", setting, approach=approach) > 0.5

    def labels(self, row: Row, keys: Sequence[str]) -> list[str]:
        return [value_text(row[key]) for key in keys]

    def of_seeds(self, count: int) -> str:
        """`200 seeds`; on a user's table, `10 splits`."""
        return f"{count:,} {self.unit}{'s' * (count != 1)}"

    @cached_property
    def thin_reasons(self) -> list[tuple[str, int]]:
        """Why cells were too thin, with how many, from the commonest."""
        return Counter(self.cells["reason"].dropna()).most_common()

    @cached_property
    def plans(self) -> pd.DataFrame:
        """The planning table's leading attribute; `leads` marks the leading setting's rows."""
        table, others = self.content.tables["planning"], [k for k in self.keys if k != SIZE]
        lead = self.number(self.measure("cells"), others)[self.lead]
        table = table.assign(leads=self.number(table, others) == lead)
        return table[table["attribute"].isna() | (table["attribute"] == self.attribute)]
