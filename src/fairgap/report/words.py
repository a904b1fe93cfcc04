"""The plain words for criteria, rates and approaches, and for a run's settings."""

from math import isclose

from fairgap.config.schema import Config
from fairgap.config.sources import UserTable
from fairgap.criteria import EQUALISED, RATES
from fairgap.mitigate.approaches import APPROACHES
from fairgap.report.formats import count

METRICS = {
    **{name: rate.title for name, rate in RATES.items()},
    "auc": "AUC",
    "brier": "Brier score",
    "ece": "calibration error",
}

# Whom each rate is a share of, to follow "people".
_AMONG = {
    "everyone": "",
    "positive": " with a positive label",
    "negative": " with a negative label",
    "selected": " selected",
    "rejected": " not selected",
}
AMONG = {name: _AMONG[RATES[name].among] for name in EQUALISED}

POCKET_RATES = {
    "errors": "error rate",
    "false_negatives": "false negative rate",
    "false_positives": "false positive rate",
}

USES = {
    "none": "nowhere",
    "training": "in training only",
    "decision time": "at decision time",
}

LEGAL_CAUTION = (
    "Using a person's group to decide about them can be unlawful even when the aim is fairness. "
    "In US employment tests, Title VII (42 USC 2000e-2(l)) rules out cut-offs or score adjustments "
    "that differ by race, sex, religion or origin. Take legal advice before deploying an approach "
    "that is not group-blind; this report is not legal advice."
)


def spoken(name: str) -> str:
    """A criterion or another fixed name, as words."""
    return name.replace("_", " ")


def approach_name(approach: str) -> str:
    """An approach as words. The test-tuned one says so in its name."""
    return APPROACHES[approach].title


def the(approach: str) -> str:
    """An approach as the subject of a sentence."""
    name = approach_name(approach)
    return f"the {name}" + " approach" * (
        not name.endswith(("policy", "rule", "model", "baseline"))
    )


def method(approach: str) -> str:
    """What an approach does."""
    return APPROACHES[approach].method


def degeneracy(selected: float, everyone: float) -> str:
    """What a rule that is known to be degenerate does."""
    if not selected:
        return "selects nobody"
    return "selects everybody" if isclose(selected, everyone) else "catches no positive"


def weighted(config: Config) -> bool:
    """Whether the tables' counts are sums of survey weights."""
    return isinstance(config.data, UserTable) and config.data.weight is not None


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
