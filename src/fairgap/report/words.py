"""The plain words for criteria, rates and approaches, and for a run's settings."""

from math import isclose

from fairgap.config.schema import Config
from fairgap.names import (
    BASELINE,
    CALIBRATED,
    CONSTRAINED,
    CRITERIA,
    GIVEN,
    PLAIN,
    SINGLE,
    TUNED_ON_TEST,
)
from fairgap.report.formats import count

DEFINITIONS = {
    "demographic_parity": "every group is selected equally often",
    "equal_opportunity": "people with a positive label are selected equally often in every group",
    "equalized_odds": "people with the same label are selected equally often in every group",
    "predictive_equality": "people with a negative label are selected equally often in every group",
    "predictive_parity": "those selected have a positive label equally often in every group",
}

METRICS = {
    "selection_rate": "selection rate",
    "tpr": "true positive rate",
    "fpr": "false positive rate",
    "fnr": "false negative rate",
    "ppv": "precision",
    "npv": "negative predictive value",
    "accuracy": "accuracy",
    "prevalence": "prevalence",
    "auc": "AUC",
    "brier": "Brier score",
    "ece": "calibration error",
}

# Whom each rate is a share of, to follow "people".
AMONG = {
    "selection_rate": "",
    "tpr": " with a positive label",
    "fpr": " with a negative label",
    "ppv": " selected",
}

POCKET_RATES = {
    "errors": "error rate",
    "false_negatives": "false negative rate",
    "false_positives": "false positive rate",
}

USES = {
    "none": "nowhere",
    "training": "in training only",
    "calibration": "in calibration, and so at every decision",
    "decision time": "at decision time",
}

LEGAL_CAUTION = (
    "Using a person's group to decide about them can be unlawful even when the aim is fairness. "
    "In US employment tests, Title VII (42 USC 2000e-2(l)) rules out cut-offs or score adjustments "
    "that differ by race, sex, religion or origin. Take legal advice before deploying an approach "
    "that is not group-blind; this report is not legal advice."
)

_METHODS = {
    GIVEN: "the scores or decisions as they were supplied",
    BASELINE: "the model as trained, with no mitigation",
    "reweighted": "retrained with equal weight on each group and label, which moves the base rate",
    "kamiran_calders": "retrained with weights that make group and label independent",
    CONSTRAINED: "retrained under a constraint on the gap",
    CALIBRATED: "scores recalibrated in each group, then one cut-off",
    SINGLE: "the one cut-off for everyone that costs least",
    TUNED_ON_TEST: "a cut-off for each group, tuned on the test rows that also judge it",
}


def spoken(name: str) -> str:
    """A criterion or another fixed name, as words."""
    return name.replace("_", " ")


def approach_name(approach: str) -> str:
    """An approach as words. The test-tuned one says so in its name."""
    criterion = approach.removesuffix(PLAIN)
    if criterion in CRITERIA:
        return f"{'plain ' * (criterion != approach)}{spoken(criterion)} policy"
    return {"kamiran_calders": "Kamiran-Calders", GIVEN: "given rule"}.get(
        approach, spoken(approach)
    )


def the(approach: str) -> str:
    """An approach as the subject of a sentence."""
    name = approach_name(approach)
    return f"the {name}" + " approach" * (not name.endswith(("policy", "rule", BASELINE)))


def method(approach: str) -> str:
    """What an approach does."""
    if approach in CRITERIA:
        return "cut-offs for each group, mixed at random where one alone cannot close the gap"
    return _METHODS.get(approach, "one cut-off for each group, with no randomness")


def degeneracy(selected: float, everyone: float) -> str:
    """What a rule that is known to be degenerate does."""
    if not selected:
        return "selects nobody"
    return "selects everybody" if isclose(selected, everyone) else "catches no positive"


def weighted(config: Config) -> bool:
    """Whether the tables' counts are sums of survey weights."""
    return getattr(config.data, "weight", None) is not None


def people(amount: float, config: Config, among: str = "") -> str:
    """How many people, or how much survey weight."""
    if weighted(config):
        return f"people{among} with a total weight of {count(amount)}"
    return f"{count(amount)} {'person' if amount == 1 else 'people'}{among}"


def size_heading(config: Config) -> str:
    """The heading of a column of counts."""
    return "Weight" if weighted(config) else "People"


def balanced(config: Config) -> bool:
    """Whether the objective is balanced error, rather than the user's costs."""
    return config.mitigate.fp_cost is None and config.mitigate.fn_cost is None


def cost_name(config: Config) -> str:
    """What the `cost` columns hold."""
    return "balanced error" if balanced(config) else "cost per person"


def level(config: Config) -> str:
    """The confidence of every interval."""
    return f"{100 * config.audit.confidence:.6g}%"


def tolerance(value: float) -> str:
    """A tolerance in percentage points."""
    shown = f"{100 * value:.6g}"
    return f"{shown} point{'s' * (shown != '1')}"


def measured_on(config: Config) -> str:
    """The rows that judge the audited approach."""
    return "the test rows" if config.trains else "all rows"


def subject(config: Config) -> str:
    """What is audited."""
    if config.trains:
        return "the baseline model"
    return "the given scores" if config.scored else "the given decisions"
