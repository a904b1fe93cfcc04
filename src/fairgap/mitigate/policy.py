"""A deployable decision rule, and its JSON file."""

import json
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Final, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from fairgap.config.checking import checked
from fairgap.config.fields import Number, Section, Seed, Share
from fairgap.config.schema import SIGNS
from fairgap.data.people import Attribute, intersect
from fairgap.data.prepare import read_attribute
from fairgap.data.spelling import key
from fairgap.data.values import Cells
from fairgap.errors import InputError, listing
from fairgap.mitigate.rules import Rule
from fairgap.tables import Array
from fairgap.writing import write_text

FORMAT_VERSION: Final = 1
POLICY_FOLDER = "policies/"

# JSON has no infinity.
CutOff = Number | Literal["nobody", "everybody"]
_ENDS = {"nobody": np.inf, "everybody": -np.inf}


def policy_file(approach: str) -> str:
    """Where in a run's folder an approach's policy goes."""
    return f"{POLICY_FOLDER}{approach}.json"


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

    format_version: Literal[1]
    approach: str
    score: str
    direction: Literal["higher", "lower"]
    groups: list[str]
    bands: dict[str, list[Number]]
    merge: dict[str, dict[str, list[str]]]
    cut_offs: dict[str, Annotated[list[Step], Field(min_length=1)]]
    shared_cut_off: CutOff
    thin_groups: list[str]
    seed: Seed
    fitted: Fitted | None
    notes: list[str] = Field(default_factory=list)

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

    def probability(self, df: pd.DataFrame) -> "pd.Series[float]":
        """Each row's chance of being selected; null where it has no score."""
        cells = Cells(df)
        chance = self._chance(cells, cells.numbers(self.score) * self._sign)
        return pd.Series(chance, index=df.index, name="selection_probability")

    def decide(self, df: pd.DataFrame, *, id: str | None = None) -> "pd.Series[int]":
        """1 for each selected row and 0 for the others; null where it has no score.

        The same rows always get the same decisions. With an `id` column, so does the same person,
        whatever the order of the rows or the batch that they come in.
        """
        _, decision = self.outcomes(Cells(df), id)
        series = pd.Series(decision, index=df.index, name="decision")
        return series.astype("Int64" if series.hasnans else "int64")

    def outcomes(self, cells: Cells, id: str | None = None) -> tuple[Array, Array]:
        """Chances and decisions as floats, NaN for rows with no score."""
        score = cells.numbers(self.score) * self._sign
        chance = self._chance(cells, score)
        return chance, np.where(np.isnan(chance), np.nan, self._draws(cells, score, id) < chance)

    def _chance(self, cells: Cells, score: Array) -> Array:
        chance = self.rule.chance(self._attribute(cells), score).astype(float)
        blank = np.isnan(score)
        if blank.any():
            chance[blank] = np.nan
            cells.notes.append(f"Rows with no score, and so no decision: {blank.sum():,}.")
        return chance

    def _attribute(self, cells: Cells) -> Attribute | None:
        if not self.groups:
            return None
        parts = (
            read_attribute(cells, n, self.bands.get(n), self.merge.get(n)) for n in self.groups
        )
        found = intersect(tuple(parts))
        known = {key(group): group for group in (*self.cut_offs, *self.thin_groups)}
        if unseen := [group for group in found.groups if key(group) not in known]:
            raise InputError(
                f"The policy was not fitted for {listing(unseen)} in {found.name!r}. It knows "
                f"{listing(known.values())}. Fit it on rows that include every group."
            )
        if blank := np.count_nonzero(found.codes == len(found.groups)):
            cells.notes.append(f"Rows with no group, decided at the shared cut-off: {blank:,}.")
        return Attribute(found.name, tuple(known[key(g)] for g in found.groups), found.codes)

    def _draws(self, cells: Cells, score: Array, id: str | None) -> Array:
        """A uniform number for each row, from its id, or else from its position and score."""
        if id is None and len(score) == 1:
            # Every lone row has position 0, so all else that is known of it has to tell it apart.
            known = [*cells.frame.index, *cells.whole_rows.get(0, cells.frame.iloc[0])]
            identity = pd.util.hash_array(np.array(["\t".join(map(str, known))], object))
        elif id is None:
            rounded = np.nan_to_num(np.clip(score, -1e38, 1e38)).astype(np.float32)
            identity = np.arange(len(score), dtype=np.uint64) << 32 | rounded.view(np.uint32)
        else:
            identity = pd.util.hash_array(cells.identifiers(id), categorize=False)
        salt = pd.util.hash_array(np.array([self.seed + 1], np.uint64))
        draws: Array = (pd.util.hash_array(identity ^ salt) >> 11) / 2.0**53
        return draws

    def to_json(self) -> str:
        """The text of the policy's file."""
        return json.dumps(self.model_dump(), indent=2, ensure_ascii=False, allow_nan=False) + "\n"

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
        if version != FORMAT_VERSION:
            raise InputError(
                f"{path} has format_version {version}, and this fairgap reads policies of version "
                f"{FORMAT_VERSION}."
            )
        try:
            return checked(cls, stored)
        except InputError as error:
            raise InputError(f"{path} is not a valid policy: {error}") from None
