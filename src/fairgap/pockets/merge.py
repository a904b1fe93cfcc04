"""Keeping one rule for each cause."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from fairgap.pockets.conditions import Conditions
from fairgap.pockets.evidence import excess, score
from fairgap.pockets.sample import Sample
from fairgap.tables import Array

_SAME_ROWS = 0.7  # shared rows over the rows of either
_SAME_PLACE = 0.5  # shared rows over the smaller pocket's, for rules on the same columns
_WITHIN = 0.9  # shared rows over a nested pocket's
_MOST_STRATIFIED = 12

# A pocket is explained by others if, given them, it keeps under a tenth of its score, or under half
# of it and no more than chance would leave.
_TRACE, _HALF, _CHANCE = 0.1, 0.5, 6.0


@cache
def _comparisons(conditions: int) -> Array:
    """`[part, pattern]`: the pocket, everyone else, and the rest of each parent."""
    pattern, inside = np.arange(2**conditions), 2**conditions - 1
    parents = [pattern == inside - 2**bit for bit in range(conditions) if conditions > 1]
    return np.array([pattern == inside, pattern != inside, *parents])


class Candidate:
    """A rule on a sample, with the rows that it must be worse than."""

    def __init__(self, rule: Conditions, sample: Sample) -> None:
        self.rule, self._sample = rule, sample
        self.columns = {condition.column for condition in rule}
        # Bit i says whether a row meets condition i.
        pattern = rule[0].holds(sample).view(np.uint8)
        for bit, condition in enumerate(rule[1:], 1):
            pattern += condition.holds(sample).view(np.uint8) * np.uint8(2**bit)
        self.inside = pattern == 2 ** len(rule) - 1
        self.parts = sample.parts(pattern, _comparisons(len(rule)))
        sums = np.array(self.parts[:2])
        scores = score(*excess(sums[:, :1], sums[:, :1] + sums[:, 1:]))
        self.overall, self.weakest = float(scores[0]), float(scores.min())

    def repeats(self, other: "Candidate") -> bool:
        """Whether the two are near-duplicates."""
        sizes = self.parts.rows[0], other.parts.rows[0]
        if self.columns == other.columns:
            needed = _SAME_PLACE * min(sizes)
        else:
            needed = sum(sizes) * _SAME_ROWS / (1 + _SAME_ROWS)
        if needed > min(sizes):
            return False
        return bool(self._shared(other) >= needed)

    def _shared(self, other: "Candidate") -> float:
        both, weight = self.inside & other.inside, self._sample.weight
        return float(np.count_nonzero(both) if weight is None else weight[both].sum())

    def explained_by(self, others: Sequence["Candidate"]) -> bool:
        """Whether the pocket stops standing out once the others are known.

        Rows that are in the same other pockets form a stratum, and the excess and its variance are
        added over strata as in the test of Mantel and Haenszel (1959).
        """
        if not others:
            return False
        others = sorted(others, key=lambda other: -other.overall)[:_MOST_STRATIFIED]
        index = self.inside.astype(np.uint16)
        for bit, other in enumerate(others, 1):
            index += other.inside * np.uint16(2**bit)
        counts = self._sample.count(index, 2 ** (len(others) + 1))
        inside = counts[:, 1::2]
        surplus, variance = excess(inside, inside + counts[:, ::2])
        left = score(surplus.sum(), variance.sum())
        # A pocket in a worse group owes most of its score to the group, and claims only the rest.
        nested = any(
            other.columns < self.columns and self._shared(other) >= _WITHIN * self.parts.rows[0]
            for other in others
        )
        claimed = self.weakest if nested else self.overall
        return bool(left < max(_TRACE * claimed, min(_HALF * self.weakest, _CHANCE)))


def _adds_to(candidate: Candidate, kept: Sequence[Candidate]) -> bool:
    return not (any(map(candidate.repeats, kept)) or candidate.explained_by(kept))


def shortlist(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The candidates that add to the stronger ones.

    A longer rule displaces no shorter one yet: it may fail on the confirming rows.
    """
    kept: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda candidate: -candidate.overall):
        if _adds_to(candidate, [other for other in kept if len(other.rule) <= len(candidate.rule)]):
            kept.append(candidate)
    return kept


def distinct(strongest_first: Sequence[Candidate]) -> list[Candidate]:
    """The pockets that the others neither repeat nor explain."""
    kept: list[Candidate] = []
    for candidate in strongest_first:
        if _adds_to(candidate, kept):
            kept.append(candidate)
    # The last was judged against all the others already.
    for candidate in kept[-2::-1]:
        others = [other for other in kept if other is not candidate]
        if candidate.explained_by(others):
            kept = others
    return kept
