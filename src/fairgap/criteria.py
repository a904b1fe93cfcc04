"""The rates, and the criteria that ask for them to be equal. Each is declared here alone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal

# A group's six cells in memory order; u is unlabelled, with its decision.
CELLS = ("tn", "fp", "fn", "tp", "u0", "u1")

Kind = Literal["everyone", "selected", "rejected", "positive", "negative", "right"]

_CELLS_OF: dict[Kind, set[str]] = {
    "everyone": set(CELLS),
    "selected": {"tp", "fp", "u1"},
    "rejected": {"tn", "fn", "u0"},
    "positive": {"tp", "fn"},
    "negative": {"tn", "fp"},
    "right": {"tp", "tn"},
}


@dataclass(frozen=True)
class Rate:
    """The share of one kind of people among another."""

    name: str
    title: str
    of: Kind
    among: Kind

    @property
    def denominator(self) -> set[str]:
        """People with no label count only where the label plays no part."""
        needs_label = self.of not in ("selected", "rejected")
        return _CELLS_OF[self.among] - ({"u0", "u1"} if needs_label else set())

    @property
    def needs_both_sides(self) -> bool:
        """Whether it needs the labels of the selected and of the rejected."""
        return self.among not in ("selected", "rejected") and "u0" not in self.denominator

    @property
    def numerator(self) -> set[str]:
        return _CELLS_OF[self.of] & self.denominator

    @property
    def division(self) -> frozenset[frozenset[str]]:
        """Its two sides, which it shares with the rate that is 1 less it."""
        return frozenset(map(frozenset, (self.numerator, self.denominator - self.numerator)))


RATES = {
    rate.name: rate
    for rate in (
        Rate("selection_rate", "selection rate", "selected", "everyone"),
        Rate("tpr", "true positive rate", "selected", "positive"),
        Rate("fpr", "false positive rate", "selected", "negative"),
        Rate("fnr", "false negative rate", "rejected", "positive"),
        Rate("tnr", "true negative rate", "rejected", "negative"),
        Rate("ppv", "precision", "positive", "selected"),
        Rate("npv", "negative predictive value", "negative", "rejected"),
        Rate("fdr", "false discovery rate", "negative", "selected"),
        Rate("for", "false omission rate", "positive", "rejected"),
        Rate("accuracy", "accuracy", "right", "everyone"),
        Rate("prevalence", "prevalence", "positive", "everyone"),
    )
}


def title_of(criterion: str) -> str:
    return criterion.replace("_", " ")


@dataclass(frozen=True)
class Criterion:
    """A definition of fairness: these rates are equal across groups."""

    name: str
    rates: tuple[str, ...]
    meaning: str
    constraint: str | None = None  # fairlearn's class for it

    @property
    def title(self) -> str:
        return title_of(self.name)

    @property
    def has_policy(self) -> bool:
        """Only a share who are selected is linear in a mixture of cut-offs, and can always be
        made equal."""
        return all(RATES[rate].of in ("selected", "rejected") for rate in self.rates)


# The one criterion that needs no label, and that also limits the ratio of the rates.
PARITY = Criterion(
    "demographic_parity",
    ("selection_rate",),
    "every group is selected equally often",
    "DemographicParity",
)

CRITERIA = {
    criterion.name: criterion
    for criterion in (
        PARITY,
        Criterion(
            "equal_opportunity",
            ("tpr",),
            "people with a positive label are selected equally often in every group",
            "TruePositiveRateParity",
        ),
        Criterion(
            "equalized_odds",
            ("tpr", "fpr"),
            "people with the same label are selected equally often in every group",
            "EqualizedOdds",
        ),
        Criterion(
            "predictive_equality",
            ("fpr",),
            "people with a negative label are selected equally often in every group",
            "FalsePositiveRateParity",
        ),
        Criterion(
            "predictive_parity",
            ("ppv",),
            "those selected have a positive label equally often in every group",
        ),
    )
}


@cache
def with_own(own: tuple[tuple[str, tuple[str, ...]], ...]) -> Mapping[str, Criterion]:
    """These criteria, then a user's own with their rates."""
    found = dict(CRITERIA)
    for name, rates in own:
        titles = " and ".join(RATES[rate].title for rate in rates)
        found[name] = Criterion(name, rates, f"every group has the same {titles}")
    return found


def equalised(criteria: Iterable[Criterion]) -> tuple[str, ...]:
    """The rates that some of them equalise."""
    return tuple(dict.fromkeys(rate for criterion in criteria for rate in criterion.rates))
