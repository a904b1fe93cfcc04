"""Searching one sample and confirming on another."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from fairgap.measure.intervals import divide
from fairgap.pockets.conditions import Conditions, rule_columns
from fairgap.pockets.evidence import against_first, weighted_holm
from fairgap.pockets.merge import Candidate, distinct, shortlist
from fairgap.pockets.sample import Sample, Subsets
from fairgap.pockets.search import FLOORS, nominate
from fairgap.tables import Array, Table

# The chance of reporting any false pocket.
FALSE_ALARM = 0.05

_MOST_NOMINATED, _MOST_CANDIDATES = 150, 40


@dataclass(frozen=True)
class Findings:
    """The confirmed pockets, strongest first, as measured on the confirming rows."""

    search: Sample
    confirming: Sample
    depth: int
    alpha: float  # of the intervals
    candidates: int
    rules: list[Conditions]
    inside: Subsets
    p_values: Array

    def on(self, confirming: Sample) -> "Findings":
        """The same pockets, measured on other rows."""
        inside = _inside(Candidate(rule, confirming) for rule in self.rules)
        return replace(self, confirming=confirming, inside=inside)

    def table(self) -> Table:
        """One row a pocket."""
        overall, (rate, low, high) = self.confirming.overall, self.inside.limits(self.alpha)
        return {
            "rank": np.arange(1, len(self.rules) + 1),
            **rule_columns(self.rules),
            "rows": self.inside.rows,
            "errors": self.inside.errors,
            "share": divide(self.inside.rows, overall.rows),
            "error_rate": rate,
            "low": low,
            "high": high,
            "lift": divide(rate, overall.rate),
            "p_value": self.p_values,
        }


def _inside(candidates: Iterable[Candidate]) -> Subsets:
    return Subsets(*np.array([[part[0] for part in c.parts] for c in candidates]).reshape(-1, 3).T)


def _candidates(search: Sample, depth: int) -> list[tuple[Conditions, float]]:
    """The rules to test, most promising first, each with its score against everyone else."""

    def promise(candidate: Candidate) -> float:
        return candidate.weakest - FLOORS[len(candidate.rule)]

    nominated = (Candidate(rule, search) for rule in nominate(search, depth))
    best = sorted((c for c in nominated if promise(c) >= 0), key=promise, reverse=True)
    kept = sorted(shortlist(best[:_MOST_NOMINATED]), key=promise, reverse=True)
    return [(candidate.rule, candidate.overall) for candidate in kept[:_MOST_CANDIDATES]]


def find(search: Sample, confirming: Sample, depth: int, alpha: float) -> Findings:
    """Nominate rules on the search rows and keep those that hold on the confirming rows.

    A rule's p-value is the largest of its one-sided tests: against everyone else, and against the
    rest of each rule with one condition fewer. That is a valid test that all of them hold (Berger
    1982). Holm's method, with weight 1 / rank on the search rows, then holds the chance of any
    false pocket to FALSE_ALARM. Merging afterwards only removes pockets.
    """
    searched = dict(_candidates(search.as_counts(), depth)) if len(confirming) else {}
    tested = {rule: Candidate(rule, confirming) for rule in searched}
    alone = np.array([max(against_first(candidate.parts)) for candidate in tested.values()])
    adjusted = dict(
        zip(tested, weighted_holm(alone, 1 / np.arange(1, len(alone) + 1)), strict=True)
    )
    counted = confirming.as_counts()
    passed = [
        candidate if counted is confirming else Candidate(rule, counted)
        for rule, candidate in tested.items()
        if adjusted[rule] <= FALSE_ALARM
    ]
    passed.sort(key=lambda candidate: -candidate.overall - searched[candidate.rule])
    rules = [candidate.rule for candidate in distinct(passed)]
    inside = _inside(tested[rule] for rule in rules)
    if rules:
        order = np.argsort(-inside.limits(alpha).low, kind="stable")
        rules, inside = [rules[at] for at in order], Subsets(*(part[order] for part in inside))
    p_values = np.array([adjusted[rule] for rule in rules])
    return Findings(search, confirming, depth, alpha, len(tested), rules, inside, p_values)
