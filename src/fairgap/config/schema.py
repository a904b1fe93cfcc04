"""The type and valid range of every setting. Defaults and descriptions are in the YAML files."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from fairgap.errors import choices
from fairgap.limits import MAX_GROUPS
from fairgap.names import (
    BASELINE,
    CONSTRAINED,
    CRITERIA,
    GIVEN,
    MITIGATIONS,
    PLAIN,
    POLICY_CRITERIA,
    RETRAINED,
)


def _one_of(valid: Iterable[str]) -> AfterValidator:
    def check(value: str) -> str:
        if value not in valid:
            raise ValueError(f"{value!r} is not valid. {choices(value, valid)}")
        return value

    return AfterValidator(check)


def _as_text(value: Any) -> Any:
    """YAML reads `yes` and `1` as a boolean and a number; a name or a cell's value is text."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if isinstance(value, int | float) else value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"it takes a number, not {value}.")
    return value


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[list[Text], BeforeValidator(_as_list)]
Whole = Annotated[int, BeforeValidator(_not_boolean)]
Number = Annotated[float, BeforeValidator(_not_boolean)]
Seed = Annotated[Whole, Field(ge=0, lt=2**32)]
Positive = Annotated[Number, Field(gt=0)]
Share = Annotated[Number, Field(ge=0, le=1)]
OpenShare = Annotated[Number, Field(gt=0, lt=1)]
Criterion = Annotated[str, _one_of(CRITERIA)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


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
    within: Text | None
    bands: dict[Text, Annotated[list[Number], BeforeValidator(_as_list), Field(min_length=1)]]
    merge: dict[Text, dict[Text, Texts]]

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
        if len({name.casefold() for name in self.groups}) < len(self.groups):
            raise ValueError("a group column is named twice.")
        if self.score is None and self.decision is None and not (self.features and self.label):
            raise ValueError(
                "say what to audit: a score column, a decision column, or features and a label "
                "to train a model on."
            )
        if self.label and self.label.casefold() in {name.casefold() for name in self.features}:
            raise ValueError(f"the label {self.label!r} cannot also be a feature.")
        grouping = [*self.groups, *filter(None, [self.within])]
        for name in (*self.bands, *self.merge):
            if name not in grouping:
                raise ValueError(f"{name!r} is not a group column. {choices(name, grouping)}")
        return self


class ModelSettings(Section):
    estimator: str
    params: dict[str, Any]
    standardise: Literal["always", "never", "tables"]
    group_as_feature: bool
    truth_points: Annotated[Whole, Field(ge=1000, le=5_000_000)] | None

    @property
    def is_logistic(self) -> bool:
        return self.estimator == "sklearn.linear_model.LogisticRegression"

    @property
    def points(self) -> int:
        """Points a group for the truth. A straight boundary needs far fewer than a ragged one."""
        return self.truth_points or (20_000 if self.is_logistic else 190_000)


class SplitSettings(Section):
    test_share: OpenShare
    folds: Annotated[Whole, Field(ge=2, le=100)]


class DecisionSettings(Section):
    threshold: Number | Literal["median"]
    top: OpenShare | None
    direction: Literal["higher", "lower"]

    @property
    def sign(self) -> int:
        """Scores are multiplied by this, so that inside the package higher is selected."""
        return 1 if self.direction == "higher" else -1


class AuditSettings(Section):
    criterion: Criterion
    tolerance: Annotated[Number, Field(ge=0, lt=1)]
    min_ratio: Share
    confidence: Annotated[Number, Field(ge=0.5, lt=1)]
    selected_is: Literal["good", "bad"] | None
    reference: dict[Text, Text]
    intersections: bool
    min_share: Annotated[Number, Field(ge=0, lt=0.5)]
    gate: Annotated[list[Criterion], BeforeValidator(_as_list)]

    @property
    def alpha(self) -> float:
        """The chance that an interval misses."""
        return 1 - self.confidence


class ThresholdSettings(Section):
    grid: Annotated[list[Number], Field(min_length=1, max_length=1001)] | None
    step: Positive | None


class CalibrationSettings(Section):
    bins: Annotated[Whole, Field(ge=1, le=100)]
    strategy: Literal["quantile", "uniform"]


class BootstrapSettings(Section):
    method: Literal["cells", "rows"]
    replicates: Annotated[Whole, Field(ge=1, le=100_000)]
    seed: Seed | None


class MitigateSettings(Section):
    approaches: Annotated[list[Annotated[str, _one_of(MITIGATIONS)]], BeforeValidator(_as_list)]
    plain: bool
    attribute: Text | None
    tolerance: Share
    fp_cost: Positive | None
    fn_cost: Positive | None
    budget: Annotated[Number, Field(gt=0, le=1)] | None
    min_class: Annotated[Whole, Field(ge=1)]
    calibrator: Literal["isotonic", "sigmoid"]
    frontier: Annotated[list[Share], Field(max_length=101)]
    tune_on_test: bool

    def unit_costs(self, negatives: Any, positives: Any) -> tuple[Any, Any]:
        """What one false positive and one false negative add to the cost of a sample.

        That cost is the mean a person, or with no costs set the balanced error (FPR + FNR) / 2.
        """
        if self.fp_cost is None and self.fn_cost is None:
            return 0.5 / negatives, 0.5 / positives
        people = negatives + positives
        return (self.fp_cost or 1) / people, (self.fn_cost or 1) / people


class Condition(Section):
    column: Text
    low: Number | None = None
    high: Number | None = None
    values: Texts | None = None
    missing: bool = False


class DeclaredPocket(Section):
    name: Text
    conditions: Annotated[list[Condition], Field(min_length=1)]


class PocketSettings(Section):
    depth: Annotated[Whole, Field(ge=1, le=4)]
    target: Literal["errors", "false_negatives", "false_positives"]
    approach: str | None
    columns: Texts
    declared: list[DeclaredPocket]
    confident: Annotated[Whole, Field(ge=0)]


class SweepSettings(Section):
    over: dict[str, Any]
    max_cells: Annotated[Whole, Field(ge=1)]
    frontier: bool
    batch_size: Annotated[Whole, Field(ge=1)] | None


class Config(Section):
    seed: Seed
    data: Annotated[Synthetic | UserTable, Field(discriminator="kind")]
    model: ModelSettings
    split: SplitSettings
    decision: DecisionSettings
    audit: AuditSettings
    thresholds: ThresholdSettings
    calibration: CalibrationSettings
    bootstrap: BootstrapSettings
    mitigate: MitigateSettings
    pockets: PocketSettings
    sweep: SweepSettings

    @property
    def trains(self) -> bool:
        """Whether the run trains its own models, rather than auditing given output."""
        data = self.data
        return isinstance(data, Synthetic) or (data.score is None and data.decision is None)

    @property
    def bootstrap_seed(self) -> int:
        return self.seed if self.bootstrap.seed is None else self.bootstrap.seed

    @property
    def labelled(self) -> bool:
        return isinstance(self.data, Synthetic) or self.data.label is not None

    @property
    def scored(self) -> bool:
        return isinstance(self.data, Synthetic) or self.data.decision is None

    @property
    def audited(self) -> str:
        """The approach under audit, which the mitigations are compared with."""
        return BASELINE if self.trains else GIVEN

    @property
    def criterion(self) -> str:
        """The leading criterion; without labels only demographic parity can be measured."""
        return self.audit.criterion if self.labelled else "demographic_parity"

    @property
    def mitigations(self) -> list[str]:
        """The mitigations that apply to this data."""
        if not (self.labelled and self.scored):
            return []
        asked = list(self.mitigate.approaches)
        if self.mitigate.plain:
            asked += [name + PLAIN for name in asked if name in POLICY_CRITERIA]
        return [n for n in MITIGATIONS if n in asked and (self.trains or n not in RETRAINED)]

    @property
    def models(self) -> list[str]:
        """The models to train."""
        return [BASELINE, *(n for n in self.mitigations if n in RETRAINED)] if self.trains else []

    @property
    def reading(self) -> list[Any]:
        """What the rows depend on besides the data settings."""
        if isinstance(self.data, Synthetic):
            return [self.seed]
        pockets = self.pockets
        declared = [c.column for pocket in pockets.declared for c in pocket.conditions]
        return [self.decision.direction, self.audit.intersections, pockets.columns, declared]

    @property
    def constraint(self) -> list[Any]:
        """What a constrained model depends on, if one is trained."""
        return [self.criterion, self.mitigate] if CONSTRAINED in self.models else []

    @property
    def cross_fitted(self) -> list[str]:
        """The models whose out-of-fold scores a cut-off or the pocket search is fitted on."""
        needed = [BASELINE, "kamiran_calders", self.pockets.approach]
        if self.decision.top is not None or self.decision.threshold == "median":
            needed.append("reweighted")
        return [name for name in self.models if name in needed]

    @model_validator(mode="after")
    def _possible(self) -> Self:
        approaches = [self.audited, *self.mitigations]
        if self.pockets.approach not in (None, *approaches):
            wrong = self.pockets.approach
            raise ValueError(
                f"pockets.approach: {wrong!r} is not run. {choices(wrong, approaches)}"
            )
        if not self.labelled and set(self.audit.gate) - {"demographic_parity"}:
            raise ValueError("Without a label column only demographic_parity can be a gate.")
        if self.trains and self.decision.direction == "lower":
            raise ValueError("decision.direction: a trained model's higher scores are selected.")
        threshold = self.decision.threshold
        if self.trains and threshold != "median" and not 0 <= threshold <= 1:
            raise ValueError("decision.threshold: a trained model's scores lie from 0 to 1.")
        if self.mitigate.tune_on_test and not self.trains:
            raise ValueError("mitigate.tune_on_test applies to trained models only.")
        return self
