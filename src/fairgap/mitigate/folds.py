"""Cross-fitting: each fold's problem, which is that of the rows in all the other folds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fairgap.data.people import Attribute, People
from fairgap.measure.curves import Curve
from fairgap.measure.rates import labels_are_one_sided
from fairgap.measure.tallying import tally
from fairgap.mitigate.fitting import MOST_CUTS, Problem
from fairgap.mitigate.rules import Rule
from fairgap.tables import Array


def can_cross_fit(people: People, attribute: Attribute, selected: Array) -> bool:
    """Whether every fold leaves rows of both labels, and both decisions have some."""
    assert people.fold is not None
    rows = replace(people, person=None)
    if labels_are_one_sided(tally(rows, attribute, selected).known.cells).any():
        return False
    cells = np.bincount(people.cells(people.fold.astype(np.int16)))
    return all(np.count_nonzero(cells[label::3]) > 1 for label in (0, 1))


def fold_curves(
    people: People, attribute: Attribute, score: Array, folds: int, grids: Sequence[Array]
) -> Iterator[Curve]:
    """Each group's curve at the falling cut-offs of its grid, with a leading axis of folds."""
    assert people.fold is not None
    kind = people.cells(people.fold.astype(np.int16))

    def running(place: Array, weight: Array | None, cuts: int) -> Array:
        counts = np.bincount(place, weight, (cuts + 1) * folds * 3).reshape(-1, folds, 3)
        sums: Array = counts[:-1].cumsum(axis=0, dtype=float)
        return np.moveaxis(sums, 0, -1)

    for rows, grid in zip(attribute.members(), grids, strict=True):
        place = np.searchsorted(-grid, -score.take(rows)) * (folds * 3) + kind.take(rows)
        weight = None if people.weight is None else people.weight.take(rows)
        squared = weight**2 if people.survey and weight is not None else None
        squares = None if squared is None else running(place, squared, len(grid))
        yield Curve(grid, running(place, weight, len(grid)), squares)


def of_folds(curve: Curve, folds: Array) -> Curve:
    """The sum of some folds of one of those."""
    squares = None if curve.squares is None else curve.squares[folds].sum(axis=0)
    return Curve(curve.cuts, curve.selected[folds].sum(axis=0), squares)


def fold_problems(
    whole: Problem, people: People, attribute: Attribute, score: Array, folds: int
) -> list[Problem]:
    audited = np.array([] if whole.aim is None or whole.aim.cut is None else [whole.aim.cut])
    grids = [curve.thinned(MOST_CUTS, audited).cuts for curve in whole.curves]
    by_fold, problems = [*fold_curves(people, attribute, score, folds, grids)], []
    for fold in range(folds):
        others = np.delete(np.arange(folds), fold)
        sums = (of_folds(curve, others) for curve in by_fold)
        curves = [own[np.append(True, np.diff(own.selected.sum(axis=0)) > 0)] for own in sums]
        covered = [code for code in whole.covered if curves[code].total[:2].all()]
        problems.append(replace(whole, curves=curves, covered=covered))
    return problems


def by_fold(rules: Sequence[Rule], fold: Array, attribute: Attribute, score: Array) -> Array:
    """Each row's chance of selection under its own fold's rule."""
    members = [np.flatnonzero(fold == number) for number in range(len(rules))]
    parts = [
        rule.chance(attribute[own], score[own]) for rule, own in zip(rules, members, strict=True)
    ]
    chance = np.empty(len(score), np.result_type(*parts))
    for own, part in zip(members, parts, strict=True):
        chance[own] = part
    return chance
