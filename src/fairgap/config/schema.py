"""The type and valid range of every setting. Defaults and descriptions are in the YAML files."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from fairgap.config.fields import (
    Edge,
    Name,
    Number,
    OpenShare,
    Positive,
    RateNames,
    Section,
    Seed,
    Share,
    Text,
    Texts,
    Whole,
    as_list,
)
from fairgap.config.sources import Generated, Synthetic, UserTable
from fairgap.criteria import PARITY, Criterion, with_own
from fairgap.errors import choices
from fairgap.outside import TARGET, targets

# For each direction in which scores are selected, the factor that makes it "higher".
SIGNS = {"higher": 1, "lower": -1}

Threshold = Number | Literal["median"]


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


class GivenModel(ModelSettings):
    """A classifier that was handed over in Python. It is cloned, and never fitted itself."""

    instance: Annotated[Any, Field(exclude=True, repr=False)]
    # If it encodes for itself, each feature's type in the user's DataFrame.
    dtypes: Annotated[dict[str, str] | None, Field(exclude=True, repr=False)]

    @property
    def is_logistic(self) -> bool:
        return False


class SplitSettings(Section):
    test_share: OpenShare
    folds: Annotated[Whole, Field(ge=2, le=100)]
    column: Text | None


class DecisionSettings(Section):
    threshold: Threshold | Annotated[list[Threshold], Field(min_length=1)]
    top: OpenShare | None
    direction: Literal["higher", "lower"]

    @property
    def thresholds(self) -> list[Threshold]:
        """One for every score, or one for each."""
        return self.threshold if isinstance(self.threshold, list) else [self.threshold]

    @property
    def is_relative(self) -> bool:
        """Whether the audited cut-off follows from the scores."""
        return self.top is not None or self.thresholds[0] == "median"

    @property
    def sign(self) -> int:
        """Scores are multiplied by this, so that inside the package higher is selected."""
        return SIGNS[self.direction]


class AuditSettings(Section):
    criterion: str
    criteria: dict[Name, RateNames]
    metrics: dict[Name, str]
    tolerance: Annotated[Number, Field(ge=0, lt=1)]
    min_ratio: Share
    rare_ratio: Annotated[Number, Field(gt=1)]
    confidence: Annotated[Number, Field(ge=0.5, lt=1)]
    selected_is: Literal["good", "bad"] | None
    reference: dict[Text, Text]
    intersections: bool
    min_share: Annotated[Number, Field(ge=0, lt=0.5)]
    gate: Annotated[list[str], BeforeValidator(as_list)]
    alarm: Annotated[list[str], BeforeValidator(as_list)]

    @property
    def alpha(self) -> float:
        """The chance that an interval misses."""
        return 1 - self.confidence

    @property
    def every_criterion(self) -> Mapping[str, Criterion]:
        """Ours, then the user's own."""
        return with_own(
            tuple((name, (*dict.fromkeys(own),)) for name, own in self.criteria.items())
        )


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


def _with_target(entry: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(entry.get(TARGET), str):
        raise ValueError(f"name its class, as {TARGET}: module.Class.")
    return entry


class MitigateSettings(Section):
    approaches: Texts
    custom: dict[Name, Annotated[dict[str, Any], AfterValidator(_with_target)]]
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

    @property
    def has_costs(self) -> bool:
        return self.fp_cost is not None or self.fn_cost is not None

    def unit_costs(self, negatives: Any, positives: Any) -> tuple[Any, Any]:
        """What one false positive and one false negative add to the cost of a sample.

        That cost is the mean a person, or with no costs set the balanced error (FPR + FNR) / 2.
        """
        if not self.has_costs:
            return 0.5 / negatives, 0.5 / positives
        people = negatives + positives
        return (self.fp_cost or 1) / people, (self.fn_cost or 1) / people


class DeclaredCondition(Section):
    column: Text
    low: Edge | None = None
    high: Edge | None = None
    values: Texts | None = None
    missing: bool = False


class DeclaredPocket(Section):
    name: Text
    conditions: Annotated[list[DeclaredCondition], Field(min_length=1)]


class PocketSettings(Section):
    depth: Annotated[Whole, Field(ge=1, le=4)]
    target: Literal["errors", "false_negatives", "false_positives"]
    approach: str | None
    columns: Texts
    declared: list[DeclaredPocket]
    confident: Annotated[Whole, Field(ge=0)]


class ReportSettings(Section):
    min_people: Annotated[Whole, Field(ge=0)]
    title: Text | None
    pdf: bool | None


class SweepSettings(Section):
    over: dict[str, Any]
    grids: list[dict[str, Any]]
    max_cells: Annotated[Whole, Field(ge=1)]
    frontier: bool | None
    scores: bool
    batch_size: Annotated[Whole, Field(ge=1)] | None


class Config(Section):
    seed: Seed
    data: Annotated[Synthetic | UserTable | Generated, Field(discriminator="kind")]
    model: ModelSettings
    split: SplitSettings
    decision: DecisionSettings
    audit: AuditSettings
    thresholds: ThresholdSettings
    calibration: CalibrationSettings
    bootstrap: BootstrapSettings
    mitigate: MitigateSettings
    pockets: PocketSettings
    report: ReportSettings
    sweep: SweepSettings

    @property
    def trains(self) -> bool:
        """Whether the run trains its own models, rather than auditing given output."""
        data = self.data
        return isinstance(data, Synthetic) or data.trains

    @property
    def bootstrap_seed(self) -> int:
        return self.seed if self.bootstrap.seed is None else self.bootstrap.seed

    @property
    def labelled(self) -> bool:
        """Whether there is a label to judge the decisions by."""
        data = self.data
        return isinstance(data, Synthetic) or (data.label is not None and not data.label_alone)

    @property
    def scored(self) -> bool:
        data = self.data
        return isinstance(data, Synthetic) or data.trains or bool(data.score)

    @property
    def held_out_share(self) -> float:
        """Of the labelled rows, those that judge a fitted rule."""
        return self.split.test_share if self.trains else 1.0

    @property
    def withholds(self) -> bool:
        """Whether the rows are of real people, whose small groups are kept out of the report."""
        return not self.has_truth and self.report.min_people > 1

    @property
    def has_truth(self) -> bool:
        """Whether the rows are drawn from a population that is known."""
        return self.data.kind != "table"

    @property
    def has_true_label(self) -> bool:
        """Whether rules learn from one label, and are judged on another."""
        return isinstance(self.data, UserTable) and self.data.true_label is not None

    @property
    def outside_names(self) -> dict[str, list[str]]:
        """By setting, the classes and functions that it names."""
        model = [self.model.estimator, *targets(self.model.params)]
        return {
            "data": [self.data.generator] if isinstance(self.data, Generated) else [],
            "model": model if self.trains else [],
            "mitigate.custom": [*targets(self.mitigate.custom)],
            "audit.metrics": [*self.audit.metrics.values()],
        }

    @property
    def outside_params(self) -> dict[str, dict[str, Any]]:
        """By the same settings, what those are handed."""
        data = self.data.params if isinstance(self.data, Generated) else {}
        return {"data": data, "model": self.model.params, "mitigate.custom": self.mitigate.custom}

    @property
    def outside(self) -> list[str]:
        return sorted({name for names in self.outside_names.values() for name in names})

    @property
    def criterion(self) -> str:
        """The leading criterion; without labels only demographic parity can be measured."""
        return self.audit.criterion if self.labelled else PARITY.name

    @property
    def leading(self) -> Criterion:
        return self.audit.every_criterion[self.criterion]

    @model_validator(mode="after")
    def _known_criteria(self) -> Self:
        audit, valid = self.audit, self.audit.every_criterion
        stated = {"criterion": [audit.criterion], "gate": audit.gate, "alarm": audit.alarm}
        for setting, names in stated.items():
            for name in (name for name in names if name not in valid):
                raise ValueError(f"audit.{setting}: {name!r} is not valid. {choices(name, valid)}")
        return self

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if not self.labelled and (self.audit.criteria or self.audit.metrics):
            raise ValueError("audit.criteria and audit.metrics need both a label and decisions.")
        if self.mitigate.custom and not self.trains:
            raise ValueError(
                "mitigate.custom trains its methods, so it needs features and a label, with no "
                "score or decision given."
            )
        if self.split.column is not None and not isinstance(self.data, UserTable):
            raise ValueError("split.column: the synthetic population has no such column.")
        if self.split.column is not None and not self.trains:
            raise ValueError(
                "split.column applies to trained models. To audit given scores on some rows only, "
                "give --where."
            )
        if not self.labelled and {*self.audit.gate, *self.audit.alarm} - {PARITY.name}:
            raise ValueError(
                "Without both a label and decisions only demographic_parity can be a gate or an "
                "alarm."
            )
        if self.trains and self.decision.direction == "lower":
            raise ValueError("decision.direction: a trained model's higher scores are selected.")
        threshold, *others = self.decision.thresholds
        scores = len(self.data.score) if isinstance(self.data, UserTable) else 0
        if others and len(others) + 1 != scores:
            raise ValueError(
                f"--threshold has {len(others) + 1} values for {scores} of --score. Give it once, "
                "or once for each."
            )
        if self.trains and threshold != "median" and not 0 <= threshold <= 1:
            raise ValueError("decision.threshold: a trained model's scores lie from 0 to 1.")
        if self.mitigate.tune_on_test and not self.trains:
            raise ValueError("mitigate.tune_on_test applies to trained models only.")
        return self
