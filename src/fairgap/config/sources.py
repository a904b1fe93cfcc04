"""The settings of where rows come from: the synthetic population, a table or a generator."""

import codecs
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from fairgap.config.fields import (
    Edges,
    Number,
    OpenShare,
    Positive,
    Section,
    Several,
    Stated,
    Text,
    Texts,
    Whole,
)
from fairgap.errors import InputError, choices
from fairgap.limits import MAX_GROUPS

_EXCLUSIVE = [
    ("score", "decision"),
    ("score", "selected_count"),
    ("decision", "selected_count"),
    ("count", "weight"),
    ("positive", "label_at_least"),
    ("negative", "label_at_least"),
]
_NEEDS = {
    "label_at_least": "label",
    "negative": "label",
    "true_label": "label",
    "selected": "decision",
    "rejected": "decision",
    "selected_count": "count",
}


class Income(Section):
    mean: Number
    sd: Positive


class Tenure(Section):
    low: Number
    high: Number


class SyntheticGroup(Section):
    share: OpenShare | None = None
    intercept: Number
    income: Number
    tenure: Number
    income_shift: Number = 0.0
    tenure_shift: Number = 0.0


class PlantedPocket(Section):
    group: Text
    edge: Number
    strength: Number


class Synthetic(Section):
    kind: Literal["synthetic"]
    n: Annotated[Whole, Field(ge=1)]
    prevalence: OpenShare | None
    income: Income
    tenure: Tenure
    groups: Annotated[dict[Text, SyntheticGroup], Field(min_length=2, max_length=MAX_GROUPS)]
    pocket: PlantedPocket

    @property
    def shares(self) -> list[float]:
        """Each group's share, with the unset ones dividing the rest equally."""
        stated = [group.share for group in self.groups.values()]
        rest = (1 - sum(filter(None, stated))) / max(stated.count(None), 1)
        return [rest if share is None else share for share in stated]

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if min(self.shares) <= 0 or abs(sum(self.shares) - 1) > 1e-9:
            raise ValueError("the groups' shares must add up to 1; a null share takes the rest.")
        if self.tenure.low >= self.tenure.high:
            raise ValueError("tenure.low must be under tenure.high.")
        if self.pocket.group not in self.groups:
            raise ValueError(f"pocket.group is no group. {choices(self.pocket.group, self.groups)}")
        return self


def known_encoding(name: str | None) -> str | None:
    """Python's own name for it."""
    try:
        "a".encode(name or "ascii")
    except LookupError:
        raise InputError(f"{name!r} is no encoding. Give one such as cp1251 or gbk.") from None
    return codecs.lookup(name).name if name else None


ByColumn = Sequence[str] | Mapping[str, Sequence[str]]


def by_column(stated: ByColumn, otherwise: Sequence[str]) -> dict[str, list[str]]:
    """Values by their column. One that is given with none is of the columns `otherwise`."""
    if isinstance(stated, Mapping):
        return {column: list(values) for column, values in stated.items()}
    found: dict[str, list[str]] = {}
    for text in stated:
        column, parted, value = text.partition("=")
        for name in [column] if parted else otherwise:
            found.setdefault(name, []).append(value if parted else text)
    return found


class UserTable(Section):
    kind: Literal["table"]
    path: Text | None
    sheet: Text | None
    header: Texts
    encoding: Annotated[Text | None, AfterValidator(known_encoding)]
    where: Stated
    unknown: Stated
    known: Stated
    categories: Texts
    groups: Texts
    label: Text | None
    positive: Several
    negative: Several
    label_at_least: Number | None
    true_label: Text | None
    score: Several
    decision: Several
    selected: Several
    rejected: Several
    features: Texts
    probabilities: bool | None
    count: Text | None
    selected_count: Text | None
    weight: Text | None
    id: Text | None
    within: Text | None
    control: Texts
    bands: dict[Text, Edges]
    merge: dict[Text, dict[Text, Texts]]

    @property
    def grouping(self) -> list[str]:
        """The group columns, then that of the strata."""
        return self.groups if self.within is None else [*self.groups, self.within]

    @property
    def outputs(self) -> list[str]:
        """The columns of given scores or decisions. The first is in use, and the others challenge
        it."""
        return self.score or self.decision or [*filter(None, [self.selected_count])]

    @property
    def trains(self) -> bool:
        return not self.outputs and bool(self.features)

    @property
    def label_alone(self) -> bool:
        """Whether the label's own rate is audited, as if it were a decision."""
        return not self.outputs and not self.features

    @model_validator(mode="after")
    def _possible(self) -> Self:
        given = {name for name, value in vars(self).items() if value is not None and value != []}
        for first, second in _EXCLUSIVE:
            if first in given and second in given:
                raise ValueError(f"give {first} or {second}, not both.")
        for option, needs in _NEEDS.items():
            if option in given and needs not in given:
                raise ValueError(f"{option} needs a {needs} column.")
        if not self.groups:
            raise ValueError("name at least one group column.")
        if not self.outputs and self.label is None:
            raise ValueError(
                "say what to audit: --score with --threshold, --decision, --count with "
                "--selected-count, --features with --label to train a model, or --label alone to "
                "compare its rate."
            )
        if self.true_label is not None and self.label_alone:
            raise ValueError("true_label judges decisions: give a score, a decision or features.")
        if isinstance(self.where, list) and not all("=" in text for text in self.where):
            raise ValueError("where takes COLUMN=VALUE.")
        for name in (*self.bands, *self.merge):
            if name not in self.grouping:
                raise ValueError(f"{name!r} is not a group column. {choices(name, self.grouping)}")
        return self


class Generated(UserTable):
    """A table that a function draws."""

    kind: Literal["generated"]  # type: ignore[assignment]
    path: None
    generator: str
    params: dict[str, Any]
    n: Annotated[Whole, Field(ge=1)]
    truth_n: Annotated[Whole, Field(ge=1000)] | None

    @property
    def truth_rows(self) -> int:
        """By default the truth's error is at most a third of that of all the audit's rows."""
        return self.truth_n or max(200_000, 10 * self.n)
