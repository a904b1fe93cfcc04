"""A deployable decision rule, and its JSON file."""

import json
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Final, Literal, Self
from urllib.parse import quote

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from fairgap.config.checking import checked
from fairgap.config.fields import Edge, Number, Section, Seed, Share, Stated, Texts
from fairgap.config.schema import SIGNS
from fairgap.config.sources import by_column
from fairgap.data.frames import Frame, as_frame
from fairgap.data.grouping import Grouping
from fairgap.data.people import JOINER, Attribute, intersect
from fairgap.data.spelling import key
from fairgap.data.values import Cells
from fairgap.errors import InputError, listing
from fairgap.mitigate import lottery
from fairgap.mitigate.rules import Rule
from fairgap.mitigate.scale import Scale, check_scale
from fairgap.tables import Array
from fairgap.writing import write_text

FORMAT_VERSION: Final = 2
POLICY_FOLDER = "policies/"

# JSON has no infinity.
CutOff = Number | Literal["nobody", "everybody"]
_SINCE_2 = {"unknown", "known", "ranges", "scale"}
_ENDS = {"nobody": np.inf, "everybody": -np.inf}


def policy_file(approach: str) -> str:
    """Where in a run's folder an approach's policy goes."""
    # An approach may be named after a user's column.
    return f"{POLICY_FOLDER}{quote(approach, safe='')[:200]}.json"


class _Values(Section):
    unknown: Stated
    known: Stated


class Step(Section):
    cut_off: CutOff
    weight: Share  # the chance that this cut-off is the one used


class Fitted(Section):
    """The objective, and the result on the fitting rows. New rows will show a larger gap."""

    people: Number
    cost: Number
    selection_rate: Number
    degenerate: bool
    gap: Number | None  # among the groups that have their own cut-offs
    tolerance: Number | None
    fp_cost: Number | None
    fn_cost: Number | None
    budget: Number | None


def stored_rule(rule: Rule, sign: int) -> dict[str, Any]:
    """A rule as a policy's fields, in the user's own score units."""
    names = {value: name for name, value in _ENDS.items()}

    def stated(cut: float) -> float | str:
        return names.get(cut, cut * sign)

    return {
        "shared_cut_off": stated(rule.shared),
        "cut_offs": {
            group: [{"cut_off": stated(cut), "weight": weight} for cut, weight in mixture]
            for group, mixture in rule.own.items()
        },
        "thin_groups": list(rule.thin),
    }


class Policy(Section):
    """Selects a row when its score reaches a cut-off, which may depend on its group and on chance.

    Thin groups, rows whose group is blank, and everyone under a group-blind policy get
    `shared_cut_off`. A group that the policy has never seen is an error.
    """

    format_version: Literal[1, 2]
    approach: str
    score: str
    direction: Literal["higher", "lower"]
    groups: list[str]
    bands: dict[str, list[Edge]]
    merge: dict[str, dict[str, list[str]]]
    cut_offs: dict[str, Annotated[list[Step], Field(min_length=1)]]
    shared_cut_off: CutOff
    thin_groups: list[str]
    seed: Seed
    fitted: Fitted | None
    notes: list[str] = Field(default_factory=list)
    # From version 2. Version 1 takes every value but a blank for a group.
    unknown: dict[str, Texts] = Field(default_factory=dict)
    known: dict[str, Texts] = Field(default_factory=dict)
    ranges: dict[str, tuple[Number, Number]] = Field(default_factory=dict)  # of banded columns
    scale: Scale | None = None

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.cut_offs and not self.groups:
            raise ValueError("it has cut-offs by group but names no group column.")
        seen: set[str] = set()
        for group in (*self.cut_offs, *self.thin_groups):
            if key(group) in seen:
                raise ValueError(f"it names {group!r} twice.")
            seen.add(key(group))
        for group, steps in self.cut_offs.items():
            if abs(sum(step.weight for step in steps) - 1) > 1e-9:
                raise ValueError(f"the weights of {group!r} do not add up to 1.")
        return self

    @property
    def _sign(self) -> int:
        return SIGNS[self.direction]

    @property
    def rule(self) -> Rule:
        """The cut-offs on the scale where higher is selected."""

        def oriented(cut: float | str) -> float:
            return _ENDS[cut] if isinstance(cut, str) else cut * self._sign

        own = {
            group: tuple(sorted(((oriented(s.cut_off), s.weight) for s in steps), reverse=True))
            for group, steps in self.cut_offs.items()
        }
        return Rule(oriented(self.shared_cut_off), own, tuple(self.thin_groups))

    def declaring(self, unknown: object = None, known: object = None) -> Self:
        """The policy with more values taken for blanks, or not, as in an audit."""
        if unknown is None and known is None:
            return self
        stated, update = checked(_Values, {"unknown": unknown, "known": known}), {}
        for name, own in (("unknown", self.unknown), ("known", self.known)):
            more = by_column(vars(stated)[name], self.groups)
            update[name] = {c: [*own.get(c, ()), *more.get(c, ())] for c in {**own, **more}}
        return self.model_copy(update=update)

    def probability(
        self, df: Frame, *, unknown: object = None, known: object = None
    ) -> "pd.Series[float]":
        """Each row's chance of being selected; null where it has no score."""
        cells = Cells(as_frame(df))
        *_, chance = self.declaring(unknown, known)._read(cells)
        return pd.Series(chance, index=cells.frame.index, name="selection_probability")

    def decide(
        self, df: Frame, *, id: str | None = None, unknown: object = None, known: object = None
    ) -> "pd.Series[int]":
        """1 for each selected row and 0 for the others; null where it has no score.

        The same rows always get the same decisions. With an `id` column, so does the same person,
        whatever the order of the rows or the batch that they come in.

        Raises:
            InputError: if the policy would not keep its gap: for an id that is no id, a batch too
                small to draw on without one, scores on another scale, or a group never seen.
        """
        cells = Cells(as_frame(df))
        _, decision = self.declaring(unknown, known).outcomes(cells, id)
        series = pd.Series(decision, index=cells.frame.index, name="decision")
        return series.astype("Int64" if series.hasnans else "int64")

    def outcomes(self, cells: Cells, id: str | None = None) -> tuple[Array, Array]:
        """Chances and decisions as floats, NaN for rows with no score."""
        grouping, score, chance = self._read(cells)
        identity = None if id is None else lottery.by_id(cells, id)
        if not ((chance > 0) & (chance < 1)).any():
            return chance, chance
        if id is not None and identity is not None:
            lottery.check_id(id, identity, [a for a in grouping if a.name not in self.bands])
        elif self.format_version == 1:
            identity = lottery.as_version_1(cells, score)
        else:
            identity = lottery.by_batch(cells, score, self.scale.ties if self.scale else 0)
        drawn = lottery.uniform(identity, self.seed) < chance
        return chance, np.where(np.isnan(chance), np.nan, drawn)

    def _read(self, cells: Cells) -> tuple[tuple[Attribute, ...], Array, Array]:
        """The group columns, the scores turned so that higher is selected, and the chances."""
        cells.literal = self.format_version == 1
        cells.declare(self.unknown, self.known, self.groups)
        score = cells.numbers(self.score)
        cuts = [
            self.shared_cut_off,
            *(s.cut_off for steps in self.cut_offs.values() for s in steps),
        ]
        check_scale(
            self.score, score, self.scale, [cut for cut in cuts if not isinstance(cut, str)]
        )
        score = score * self._sign
        reader = Grouping(self.groups, self.bands, self.merge, dict(self.ranges), fitted=True)
        grouping = tuple(reader.read(cells, name) for name in self.groups)
        attribute = self._as_fitted(cells, intersect(grouping)) if grouping else None
        chance = self.rule.chance(attribute, score).astype(float)
        if (blank := np.isnan(score)).any():
            chance[blank] = np.nan
            cells.note(f"Rows with no score, and so no decision: {blank.sum():,}.")
        return grouping, score, chance

    def _as_fitted(self, cells: Cells, found: Attribute) -> Attribute:
        """With the groups under the policy's own spellings."""

        def fold(group: str) -> tuple[str, ...]:
            return tuple(map(cells.fold, group.split(JOINER)))

        known = {fold(group): group for group in (*self.cut_offs, *self.thin_groups)}
        if unseen := [group for group in found.groups if fold(group) not in known]:
            raise InputError(
                f"The policy was not fitted for {listing(unseen)} in {found.name!r}. It knows "
                f"{listing(known.values())}. Fit it on rows that include every group, or give "
                "--unknown for a value that means not known."
            )
        if blank := np.count_nonzero(found.codes == len(found.groups)):
            cells.note(f"Rows with no group, decided at the shared cut-off: {blank:,}.")
        return Attribute(found.name, tuple(known[fold(g)] for g in found.groups), found.codes)

    def to_json(self) -> str:
        """The text of the policy's file."""
        stored = self.model_dump(
            exclude={name for name in _SINCE_2 if not vars(self)[name]}
            if self.format_version == 1
            else None
        )
        return json.dumps(stored, indent=2, ensure_ascii=False, allow_nan=False) + "\n"

    def save(self, path: str | PathLike[str]) -> None:
        """Write the policy as JSON."""
        write_text(Path(path), self.to_json())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a policy's JSON file. No code is run."""
        try:
            stored = json.loads(Path(path).read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read the policy {path}: {error.strerror}.") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not a policy's JSON file: {error}.") from None
        version = stored.get("format_version") if isinstance(stored, dict) else None
        if version not in range(1, FORMAT_VERSION + 1):
            raise InputError(
                f"{path} has format_version {version}, and this fairgap reads policies up to "
                "version "
                f"{FORMAT_VERSION}."
            )
        try:
            return checked(cls, stored)
        except InputError as error:
            raise InputError(f"{path} is not a valid policy: {error}") from None
