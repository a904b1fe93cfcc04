"""A policy's JSON file."""

import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Final, Literal, Self
from urllib.parse import quote

import numpy as np
from pydantic import Field, model_validator

from fairgap.config.checking import checked
from fairgap.config.fields import Edge, Number, Section, Seed, Share, Texts
from fairgap.config.schema import SIGNS
from fairgap.data.scale import Scale
from fairgap.data.spelling import key
from fairgap.deploy.stored_correction import StoredCorrection
from fairgap.deploy.stored_model import StoredModel
from fairgap.errors import InputError
from fairgap.mitigate.describing import Fitted
from fairgap.mitigate.rules import Rule
from fairgap.writing import write_text

FORMAT_VERSION: Final = 3
POLICY_FOLDER = "policies/"

# JSON has no infinity.
CutOff = Number | Literal["nobody", "everybody"]
_SINCE = {
    2: ("unknown", "known", "ranges", "scale"),
    3: ("score_is_chance", "correction", "scorer"),
}
_ENDS = {"nobody": np.inf, "everybody": -np.inf}


def policy_file(approach: str) -> str:
    """Where in a run's folder an approach's policy goes."""
    # An approach may be named after a user's column.
    return f"{POLICY_FOLDER}{quote(approach, safe='')[:200]}.json"


class WeightedCut(Section):
    cut_off: CutOff
    weight: Share  # the chance that this cut-off is the one used


def stored_rule(rule: Rule, sign: int) -> dict[str, Any]:
    """A rule as a policy's fields, in the user's own score units."""
    names = {value: name for name, value in _ENDS.items()}

    def stated(cut: float) -> float | str:
        return names.get(cut, cut * sign + 0.0)

    return {
        "shared_cut_off": stated(rule.shared),
        "cut_offs": {
            group: [{"cut_off": stated(cut), "weight": weight} for cut, weight in mixture]
            for group, mixture in rule.own.items()
        },
        "thin_groups": list(rule.thin),
    }


class PolicyFile(Section):
    format_version: Literal[1, 2, 3]
    approach: str
    score: str
    direction: Literal["higher", "lower"]
    groups: list[str]
    bands: dict[str, list[Edge]]
    merge: dict[str, dict[str, list[str]]]
    cut_offs: dict[str, Annotated[list[WeightedCut], Field(min_length=1)]]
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
    # From version 3.
    score_is_chance: bool = False  # of selection, in place of any cut-off
    correction: StoredCorrection | None = None  # turns the score into one that is cut at 0
    scorer: StoredModel | None = None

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

    def to_json(self) -> str:
        """The text of the policy's file."""
        later = (names for version, names in _SINCE.items() if version > self.format_version)
        stored = self.model_dump(exclude={n for names in later for n in names if not vars(self)[n]})
        return json.dumps(stored, indent=2, ensure_ascii=False, allow_nan=False) + "\n"

    def save(self, path: str | PathLike[str]) -> None:
        """Write the policy as JSON."""
        write_text(Path(path), self.to_json())

    @classmethod
    def load(cls, path: str | PathLike[str], *, trust: str | Sequence[str] = ()) -> Self:
        """Read a policy's JSON file. No code is run, but for that of the types named in `trust`.

        Raises:
            InputError: if it is no policy, or if the installed libraries do not reproduce its
            model.
        """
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
                f"version {FORMAT_VERSION}."
            )
        try:
            policy = checked(cls, stored)
        except InputError as error:
            raise InputError(f"{path} is not a valid policy: {error}") from None
        for model in (policy.scorer, policy.correction.groups_model if policy.correction else None):
            try:
                if model is not None:
                    model.open([trust] if isinstance(trust, str) else trust)
            except InputError as error:
                raise InputError(f"{path} is refused. {error}") from error.__cause__
        return policy
