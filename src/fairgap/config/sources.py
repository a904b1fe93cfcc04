"""The settings of where rows come from: the synthetic population, or a user's table."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from fairgap.config.fields import Number, OpenShare, Positive, Section, Text, Texts, Whole, as_list
from fairgap.errors import choices
from fairgap.limits import MAX_GROUPS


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


class UserTable(Section):
    kind: Literal["table"]
    path: Text | None
    sheet: Text | None
    header: Texts
    groups: Texts
    label: Text | None
    positive: Text | None
    label_at_least: Number | None
    score: Text | None
    decision: Text | None
    selected: Text | None
    features: Texts
    probabilities: bool | None
    count: Text | None
    weight: Text | None
    id: Text | None
    within: Text | None
    bands: dict[Text, Annotated[list[Number], BeforeValidator(as_list), Field(min_length=1)]]
    merge: dict[Text, dict[Text, Texts]]

    @property
    def trains(self) -> bool:
        return self.score is None and self.decision is None and bool(self.features)

    @property
    def label_alone(self) -> bool:
        """Whether the label's own rate is audited, as if it were a decision."""
        return self.score is None and self.decision is None and not self.features

    @model_validator(mode="after")
    def _possible(self) -> Self:
        for first, second in [
            ("score", "decision"),
            ("count", "weight"),
            ("positive", "label_at_least"),
        ]:
            if getattr(self, first) is not None and getattr(self, second) is not None:
                raise ValueError(f"give {first} or {second}, not both.")
        for option, needs in [("label_at_least", "label"), ("selected", "decision")]:
            if getattr(self, option) is not None and getattr(self, needs) is None:
                raise ValueError(f"{option} needs a {needs} column.")
        if not self.groups:
            raise ValueError("name at least one group column.")
        if self.score is None and self.decision is None and self.label is None:
            raise ValueError(
                "say what to audit: --score with --threshold, --decision, --features with --label "
                "to train a model, or --label alone to compare its rate."
            )
        grouping = [*self.groups, *filter(None, [self.within])]
        for name in (*self.bands, *self.merge):
            if name not in grouping:
                raise ValueError(f"{name!r} is not a group column. {choices(name, grouping)}")
        return self
