"""What every policy is fitted from: the groups' ROC curves, their hulls and the objective."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.optimize import isotonic_regression

from fairgap.config.schema import MitigateSettings
from fairgap.criteria import Criterion
from fairgap.data.people import NEGATIVE, POSITIVE, UNLABELLED, Attribute, People
from fairgap.data.persons import head_counts
from fairgap.errors import InputError, TooThinError
from fairgap.measure.curves import Curve, group_curves
from fairgap.mitigate.programme import Programme
from fairgap.mitigate.quotas import misses
from fairgap.mitigate.rules import Mixture, Rule
from fairgap.models.recipe import Aim
from fairgap.tables import Array

# A fold's rule, and any single cut-off of a group's own, is chosen among about this many.
MOST_CUTS = 20_000
_COARSE_POINTS = 2048


def labelled_points(curve: Curve) -> Curve:
    """With a labelled row in every step. The last point still selects everybody."""
    if not curve.total[UNLABELLED]:
        return curve
    gains = np.flatnonzero(np.diff(curve.selected[:UNLABELLED].sum(axis=0)) > 0) + 1
    return curve[np.concatenate([[0], gains[:-1], [-1]])]


def upper_hull(curve: Curve) -> Curve:
    """The vertices of the ROC curve's upper convex hull.

    They are the ends of the blocks of an isotonic regression of the label on the score (Fawcett and
    Niculescu-Mizil 2007). Only a point reached by a positive and left by a negative can be one.
    """
    curve = labelled_points(curve)
    negatives, positives = curve.selected[NEGATIVE], curve.selected[POSITIVE]
    corner = np.ones(len(curve.cuts), bool)
    corner[1:-1] = (positives[1:-1] > positives[:-2]) & (negatives[2:] > negatives[1:-1])
    points = np.flatnonzero(corner)
    gained = np.diff(positives[points])
    people = gained + np.diff(negatives[points])
    share = isotonic_regression(gained / people, weights=people, increasing=False).x
    turns = np.diff(share) < -1e-12  # a point on a straight edge is none, however it rounds
    return curve[points[np.concatenate([[True], turns, [True]])]]


@dataclass
class Problem:
    """The curves of some scored rows, and the objective to minimise on them.

    With an `aim`, a rule must also select that share of the rows. Rows with no label cost nothing,
    and count in shares and selection rates.
    """

    curves: list[Curve]
    groups: tuple[str, ...]
    covered: list[int]  # the groups that are thick enough for their own cut-offs
    settings: MitigateSettings
    aim: Aim | None = None

    def __post_init__(self) -> None:
        self._programmes: dict[str, Programme] = {}
        negatives, positives, unlabelled = sum(curve.total for curve in self.curves) + np.zeros(3)
        if not (negatives and positives):
            missing = "negative" if positives else "positive"
            raise TooThinError(f"The rows to fit on hold no {missing} label.")
        self.fp_cost, self.fn_cost = self.settings.unit_costs(negatives, positives)
        self.people, budget = float(negatives + positives + unlabelled), self.settings.budget
        self.budget = np.inf if budget is None else budget * self.people * (1 + 1e-12)
        covered = set(self.covered)
        self.thin = tuple(group for code, group in enumerate(self.groups) if code not in covered)

    @classmethod
    def of(
        cls,
        people: People,
        attribute: Attribute,
        score: Array,
        settings: MitigateSettings,
        aim: Aim | None = None,
        curves: list[Curve] | None = None,
    ) -> Self:
        """`curves` are those of these rows, if they are at hand."""
        curves = curves or group_curves(people, attribute, score)
        totals = np.array([curve.total for curve in curves])
        if people.dependent:
            # What makes a group thin is the people seen, not their rows or their weight.
            cell = people.cells(attribute.codes)
            totals = head_counts(cell, totals.size, people.person, None).reshape(totals.shape)
        covered = np.flatnonzero(
            totals[:-1, :UNLABELLED].min(axis=1) >= settings.min_class
        ).tolist()
        problem = cls(curves, attribute.groups, covered, settings, aim)
        if problem.budget < 1 and not people.survey:
            raise InputError(
                f"A budget of {settings.budget:g} is less than one of the {problem.people:,.0f} "
                "people to fit on, so no policy can select anyone."
            )
        return problem

    def cost(self, selected: Array) -> Array:
        """The cost of `[label, ...]` selections, less that of selecting nobody."""
        cost: Array = self.fp_cost * selected[NEGATIVE] - self.fn_cost * selected[POSITIVE]
        return cost

    @cached_property
    def hulls(self) -> list[Curve]:
        """The covered groups' hulls."""
        return [upper_hull(self.curves[code]) for code in self.covered]

    @cached_property
    def choices(self) -> list[Curve]:
        """The covered groups' curves, at the points that a single cut-off is chosen from."""
        own = zip(self.covered, self.hulls, strict=True)
        return [self.curves[code].thinned(MOST_CUTS, hull.cuts) for code, hull in own]

    def programme(self, criterion: Criterion) -> Programme:
        """A policy, its plain form and its frontier share this."""
        if criterion.name not in self._programmes:
            exact = self.aim is not None
            found = Programme(self.hulls, criterion, self.cost, self.quota_left, exact)
            self._programmes[criterion.name] = found
        return self._programmes[criterion.name]

    @cached_property
    def shared(self) -> float:
        """The best cut-off that is the same for everyone."""
        if self.aim is not None and self.aim.cut is not None:
            return self.aim.cut
        return self.cut(self.curves, self.quota)

    @cached_property
    def quota(self) -> float:
        """How many people a rule must select if there is an aim, and otherwise how many it may."""
        if self.aim is None:
            return self.budget
        if self.aim.cut is None:
            return self.aim.share * self.people
        return float(_selected_at(self.curves, np.array([self.aim.cut])).sum())

    @cached_property
    def quota_left(self) -> float:
        """That of the covered groups, after the others are served at the shared cut-off."""
        covered = set(self.covered)
        others = [curve for code, curve in enumerate(self.curves) if code not in covered]
        left = self.quota - _selected_at(others, np.array([self.shared])).sum()
        return float(
            left if self.aim is None else np.clip(left, 0, sum(h.total.sum() for h in self.hulls))
        )

    def cut(self, curves: list[Curve], quota: float) -> float:
        """The one cut-off over these curves that best meets the objective."""
        if self.aim is None:
            return self._cheapest_cut(curves, quota)
        cuts = np.concatenate([[np.inf], *(curve.cuts[1:] for curve in curves)])
        steps = np.concatenate([[0], *(np.diff(curve.selected.sum(axis=0)) for curve in curves)])
        order = np.argsort(-cuts, kind="stable")
        cuts, miss = cuts[order], misses(np.cumsum(steps[order]), quota)
        return float(cuts[np.where(np.append(cuts[:-1] != cuts[1:], True), miss, np.inf).argmin()])

    def rule(self, mixtures: list[Mixture]) -> Rule:
        """The rule that gives each covered group its mixture."""
        names = [self.groups[code] for code in self.covered]
        return Rule(self.shared, dict(zip(names, mixtures, strict=True)), self.thin)

    def plain(self, points: list[int]) -> Rule:
        """The rule that cuts each covered group at one of its `choices`."""
        # The lowest fitted score stands for "everybody", including lower scores not yet seen.
        cuts = (
            float(curve.cuts[at]) if at < len(curve.cuts) - 1 else -np.inf
            for curve, at in zip(self.choices, points, strict=True)
        )
        return self.rule([((cut, 1.0),) for cut in cuts])

    def _cheapest_cut(self, curves: list[Curve], budget: float) -> float:
        """The cheapest cut-off over these curves that selects at most `budget`.

        Between two cut-offs the cost is at least that of the higher one's false positives with the
        lower one's true positives. That bound rules out most of a coarse grid's intervals, and
        only the scores in the rest are merged.
        """
        stride = sum(len(curve.cuts) for curve in curves) // _COARSE_POINTS + 1
        grid = np.unique(np.concatenate([[-np.inf], *(c.cuts[::stride] for c in curves)]))[::-1]
        coarse = _selected_at(curves, grid)
        allowed = coarse.sum(axis=0) <= budget
        bound = self.cost(np.stack([coarse[NEGATIVE, :-1], coarse[POSITIVE, 1:]]))
        open_still = np.flatnonzero(allowed[:-1] & (bound <= self.cost(coarse)[allowed].min()))
        first, last = open_still[0], open_still[-1] + 1
        spans = [slice(*(curve.position(grid[[first, last]]) + np.arange(2))) for curve in curves]
        inside = list(zip(curves, spans, strict=True))
        cuts = np.concatenate([grid[[first]], *(c.cuts[span][1:] for c, span in inside)])
        steps = np.hstack([coarse[:, [first]], *(np.diff(c.selected[:, s]) for c, s in inside)])
        order = np.argsort(-cuts, kind="stable")
        cuts, selected = cuts[order], np.cumsum(steps[:, order], axis=1)
        allowed = np.append(cuts[:-1] != cuts[1:], True) & (selected.sum(axis=0) <= budget)
        cost = np.where(allowed, self.cost(selected), np.inf)
        return float(cuts[cost.argmin()])


def _selected_at(curves: list[Curve], thresholds: Array) -> Array:
    total = np.zeros((3, len(thresholds)))
    for curve in curves:
        total += curve.selected[:, curve.position(thresholds)]
    return total
