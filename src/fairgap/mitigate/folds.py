"""Cross-fitting: each fold's problem, which is that of the rows in all the other folds."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fairgap.data.people import Attribute, People
from fairgap.measure.counts import tally
from fairgap.measure.curves import Curve, group_curves
from fairgap.measure.rates import labels_are_one_sided
from fairgap.mitigate.fitting import Problem
from fairgap.mitigate.rules import Rule
from fairgap.tables import Array

# A fold's rule chooses among this many cut-offs a group at most. The saved one has them all.
_MOST_CUTS = 20_000


def can_cross_fit(people: People, attribute: Attribute, selected: Array) -> bool:
    """Whether every fold leaves rows of both labels, and both decisions have some."""
    assert people.fold is not None
    if labels_are_one_sided(tally(people, attribute, selected).known.cells).any():
        return False
    return all(np.count_nonzero(np.bincount(people.fold[people.label == y])) > 1 for y in (0, 1))


def fold_curves(
    people: People, attribute: Attribute, score: Array, folds: int
) -> Iterator[list[Curve]]:
    """The groups' curves in each fold."""
    bare = People((attribute,), people.label, weight=people.weight, survey=people.survey)
    for fold in range(folds):
        own = bare.take(rows := np.flatnonzero(people.fold == fold))
        yield group_curves(own, own.grouping[0], score[rows])


def fold_problems(whole: Problem, held: Iterator[list[Curve]]) -> list[Problem]:
    audited = [] if whole.aim is None or whole.aim.cut is None else [whole.aim.cut]
    grids = []
    for curve in whole.curves:
        points = np.arange(len(curve.cuts))
        if len(points) > _MOST_CUTS:
            points = np.union1d(
                [*points[:: len(points) // _MOST_CUTS + 1], points[-1]],
                curve.position(np.array(audited)),
            )
        grids.append(curve.cuts[points])
    parts = [
        [own[own.position(grid)] for own, grid in zip(curves, grids, strict=True)]
        for curves in held
    ]

    def without(fold: int, group: int) -> Curve:
        others = [own[group] for other, own in enumerate(parts) if other != fold]
        squares = [own.squares for own in others if own.squares is not None]
        selected = np.sum([own.selected for own in others], axis=0)
        curve = Curve(grids[group], selected, np.sum(squares, axis=0) if squares else None)
        return curve[np.append(True, np.diff(selected.sum(axis=0)) > 0)]

    problems = []
    for fold in range(len(parts)):
        curves = [without(fold, group) for group in range(len(grids))]
        covered = [code for code in whole.covered if curves[code].total[:2].all()]
        problems.append(replace(whole, curves=curves, covered=covered))
    return problems


def by_fold(rules: list[Rule], fold: Array, attribute: Attribute, score: Array) -> Array:
    """Each row's chance of selection under its own fold's rule."""
    members = [np.flatnonzero(fold == number) for number in range(len(rules))]
    parts = [
        rule.chance(attribute[own], score[own]) for rule, own in zip(rules, members, strict=True)
    ]
    chance = np.empty(len(score), np.result_type(*parts))
    for own, part in zip(members, parts, strict=True):
        chance[own] = part
    return chance
