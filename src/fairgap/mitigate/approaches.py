"""The approaches. Each is declared here alone."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from fairgap.criteria import CRITERIA, Criterion
from fairgap.mitigate.calibrators import calibrated_rule
from fairgap.mitigate.fitting import Problem
from fairgap.mitigate.optimal import optimal_rule, plain_rule
from fairgap.mitigate.rules import Rule
from fairgap.models.recipe import REDUCTION, Answer, Training
from fairgap.models.weights import kamiran_calders, reweighted

# A function fits the rule to the objective. "stated" is the audited threshold or top share. With
# "none" the scores are decisions already, or chances of selection. "corrected" makes scores of
# its own from the audited ones and the features, and cuts them at 0.
HowFitted = Callable[[Problem], Rule] | Literal["stated", "corrected", "tuned on test", "none"]


@dataclass(frozen=True)
class Approach:
    """A way from rows to decisions: some scores, and a rule on them.

    It has scores of its own if it is `given`, `corrects` or has a `training`. Otherwise it decides
    on those of the audited approach.
    """

    name: str
    title: str
    method: str
    uses_group: Literal["none", "training", "decision time"]
    rule: HowFitted
    training: Training | None = None
    given: bool = False  # supplied by the user, and so judged on every row
    criterion: Criterion | None = None  # that its rule is constrained to meet
    asked: Literal["always", "on tables", "never"] = "always"  # by default
    plain: bool = False  # whether it is that criterion's policy without a lottery
    scores: str = ""  # whose scores it decides on; a run's lineup fills this in
    # whether its rule is fitted on given scores, and judged fold by fold
    cross_fitted: bool = False
    place: int = 0  # among the given columns

    @property
    def group_blind(self) -> bool:
        """Whether it needs no one's group when a decision is made."""
        return self.uses_group != "decision time"

    @property
    def corrects(self) -> bool:
        return self.rule == "corrected"

    @property
    def drops_proxies(self) -> bool:
        return self.training is not None and self.training.drops_proxies

    @property
    def is_fitted(self) -> bool:
        """Whether its rule is fitted to the objective, and so keeps to any budget."""
        return callable(self.rule) or self.corrects

    @property
    def tuned_on_test(self) -> bool:
        return self.rule == "tuned on test"

    @property
    def judged_where_fitted(self) -> bool:
        """Whether the rows that judge it also shaped it, so that the gap that they show is too
        small."""
        return self.cross_fitted or self.tuned_on_test


def best_cut_off(problem: Problem) -> Rule:
    """The one cut-off for everyone that best meets the objective."""
    return Rule(problem.shared)


@cache
def _policy(criterion: Criterion, plain: bool) -> Approach:
    solve = plain_rule if plain else optimal_rule
    return Approach(
        f"{criterion.name}_plain" if plain else criterion.name,
        f"plain {criterion.title} policy" if plain else f"{criterion.title} policy",
        "one cut-off for each group, with no randomness"
        if plain
        else "cut-offs for each group, mixed at random where one alone cannot close the gap",
        "decision time",
        lambda problem: solve(problem, criterion, problem.settings.tolerance),
        criterion=criterion,
        plain=plain,
        asked="never" if plain else "always",
    )


def policies_for(criteria: Iterable[Criterion]) -> list[Approach]:
    possible = [criterion for criterion in criteria if criterion.has_policy]
    return [_policy(criterion, plain) for plain in (False, True) for criterion in possible]


def own_method(name: str, target: str = "", answer: Answer = Answer()) -> Approach:
    """An entry of `mitigate.custom`. Any scores of its own get the audited threshold."""
    return Approach(
        name,
        f"{name} method",
        f"trained by {target}, which is given the groups, and judged by its {answer.name}",
        "decision time" if answer.takes_group else "training",
        "none" if answer.decides else "stated",
        Training(method=name),
    )


GIVEN = Approach(
    "given",
    "given rule",
    "the scores or decisions as they were supplied",
    "none",
    "stated",
    given=True,
)
BASELINE = Approach(
    "baseline", "baseline", "the model as trained, with no mitigation", "none", "stated", Training()
)
CALIBRATED = Approach(
    "group_calibration",
    "group calibration",
    "scores recalibrated in each group, which comes to a cut-off for each",
    "decision time",
    calibrated_rule,
)
SINGLE = Approach(
    "single_threshold",
    "single threshold",
    "one cut-off for everyone, which selects the audited share or else costs least",
    "none",
    best_cut_off,
)
WITHOUT_PROXIES = Approach(
    "without_proxies",
    "model without proxies",
    "retrained without the features that drive the gap most",
    "training",
    best_cut_off,
    Training(drops_proxies=True),
    asked="on tables",
)
CORRECTED = Approach(
    "blind_correction",
    "blind correction",
    "the score, moved by what the features say of the group, with one cut-off for everyone",
    "training",
    "corrected",
    asked="on tables",
)
TUNED_ON_TEST = Approach(
    "thresholds_tuned_on_test",
    "thresholds tuned on test",
    "a cut-off for each group, tuned on the test rows that also judge it",
    "decision time",
    "tuned on test",
)

# What `mitigate.approaches` chooses from, in the order of the tables.
MITIGATIONS = (
    Approach(
        "reweighted",
        "reweighted model",
        "retrained with equal weight on each group and label, which moves the base rate",
        "training",
        "stated",
        Training(weights=reweighted),
    ),
    Approach(
        "kamiran_calders",
        "Kamiran-Calders model",
        "retrained with weights that make group and label independent",
        "training",
        best_cut_off,
        Training(weights=kamiran_calders),
    ),
    Approach(
        REDUCTION,
        "exponentiated gradient",
        "retrained under a constraint on the gap",
        "training",
        "none",
        Training(method=REDUCTION, aimed=True, package="fairlearn"),
        asked="never",
    ),
    WITHOUT_PROXIES,
    CORRECTED,
    CALIBRATED,
    SINGLE,
    *policies_for(CRITERIA.values()),
)

APPROACHES = {a.name: a for a in (GIVEN, BASELINE, *MITIGATIONS, TUNED_ON_TEST)}
if len(APPROACHES) != len(MITIGATIONS) + 3:
    raise ValueError("Two approaches have one name.")


def given_column(name: str) -> Approach:
    """One of several."""
    return replace(GIVEN, name=name, title=f"rule on {name}")
