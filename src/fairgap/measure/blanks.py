"""Blank labels and scores that fall unevenly, and the most that they could move a rate.

Blanks are counted as `[..., group, label, decision]`, where the last label and the last decision
stand for not known.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import chdtrc

from fairgap.criteria import CELLS, RATES
from fairgap.data.people import UNLABELLED
from fairgap.measure.counts import Tally
from fairgap.measure.intervals import divide
from fairgap.measure.rates import Rates, rates
from fairgap.tables import Array, Table, cross

_UNDECIDED = 2


def _p_even(blank: Array, everyone: Array) -> float:
    """Pearson's test that, in each `[stratum, cell]`, blanks are as common as in its stratum."""
    share = divide(blank.sum(axis=1, keepdims=True), everyone.sum(axis=1, keepdims=True))
    terms = divide((blank - share * everyone) ** 2, everyone * (share * (1 - share)).round(12))
    freedom = np.maximum((~np.isnan(terms)).sum(axis=1) - 1, 0).sum()
    return float(chdtrc(freedom, np.nansum(terms))) if freedom else 1.0


@dataclass(frozen=True)
class Blanks:
    """One attribute's blanks, among all the rows of the table."""

    people: Array  # [group], with those left out
    selected: Array
    unlabelled: Array  # [group, decision]
    left_out: Array  # [group, label]
    uneven_labels: bool
    uneven_left_out: bool

    @classmethod
    def of(cls, kept: Tally, left_out: Array, labelled: bool, alpha: float) -> "Blanks":
        """Labels are compared across groups and decisions, and rows left out across groups,
        overall and within each label."""
        decided, gone = kept.cells.sum(axis=1), left_out.sum(axis=1)
        unlabelled = kept.cells[:, UNLABELLED] * labelled
        # Weights and repeated rows are scaled to the number of people that they are worth.
        found = rates(kept, ["selection_rate"])
        worth = divide(found.size[0], found.denominator[0])
        worth = np.where(np.isnan(worth), divide(found.size.sum(), found.denominator.sum()), worth)
        people = decided.sum(axis=1) + gone
        labels = _p_even(
            *((part * worth[:, None]).reshape(1, -1) for part in (unlabelled, decided))
        )
        overall = _p_even(gone[None] * worth, people[None] * worth)
        by_label = _p_even(left_out.T * worth, (left_out + kept.cells.sum(axis=2)).T * worth)
        # With one label, or none, those two are the same test.
        tests = 1 + (np.count_nonzero((left_out + kept.cells.sum(axis=2)).sum(axis=0)) > 1)
        uneven = labels < alpha, min(overall, by_label) * tests < alpha
        return cls(people, decided[:, 1], unlabelled, left_out, *map(bool, uneven))

    def in_doubt(self, known: Tally, share: float) -> Array:
        """The uneven blanks of each rule's counts, where a `share` of the rows judges them."""
        found = np.zeros((*known.cells.shape[:-1], 3))
        found[..., _UNDECIDED] = self.left_out * self.uneven_left_out * share
        found[..., UNLABELLED, :_UNDECIDED] = known.cells[..., UNLABELLED, :] * self.uneven_labels
        return found

    def table(self, attribute: str, groups: tuple[str, ...]) -> Table:
        return cross(
            {"attribute": [attribute], "group": groups},
            rows=self.people,
            selected=self.selected,
            unlabelled=self.unlabelled.sum(axis=1),
            unlabelled_selected=self.unlabelled[:, 1],
            left_out=self.left_out.sum(axis=1),
            uneven_unlabelled=self.uneven_labels,
            uneven_left_out=self.uneven_left_out,
        )


@cache
def _fillings(metrics: tuple[str, ...]) -> Array:
    """`[lowest or highest, numerator or denominator, kind of blank, metric]`: what one adds."""
    added = np.zeros((2, 2, 3, 3, len(metrics)))
    for label, decision, at in np.ndindex(added.shape[2:]):
        rate = RATES[metrics[at]]
        if decision != _UNDECIDED and CELLS[2 * label + decision] in rate.denominator:
            # The rate counts them already. Only one that is among the selected or the rejected
            # could change with their label, and those leave the unlabelled out.
            continue
        labels = (0, 1) if label == UNLABELLED else (label,)
        decisions = (0, 1) if decision == _UNDECIDED else (decision,)
        cells = [CELLS[2 * y + d] for y in labels for d in decisions]
        ways = [(cell in rate.numerator, cell in rate.denominator) for cell in cells]
        ways.sort(key=lambda way: 2 * way[0] - way[1])
        added[:, :, label, decision, at] = ways[0], ways[-1]
    return added.reshape(2, 2, 9, len(metrics))


def extreme_rates(found: Rates, metrics: tuple[str, ...], blanks: Array) -> list[Rates]:
    """The rates with the blanks filled in to make each as low, and then as high, as it can be."""
    flat, extremes = blanks.reshape(*blanks.shape[:-2], 9), []
    for masks in _fillings(metrics):
        events, more = (np.swapaxes(flat @ mask, -1, -2) for mask in masks)
        numerator, denominator = found.numerator + events, found.denominator + more
        size = found.size * np.nan_to_num(divide(denominator, found.denominator))
        value = np.minimum(divide(numerator, denominator), 1) + found.value * 0
        extremes.append(Rates(value, numerator, denominator, size, found.people))
    return extremes
