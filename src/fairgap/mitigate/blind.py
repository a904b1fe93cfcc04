"""Fitting the group-blind correction: the models of the groups, then the weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fairgap.criteria import RATES, Criterion
from fairgap.data.people import (
    NEGATIVE,
    POSITIVE,
    UNLABELLED,
    Attribute,
    Column,
    People,
    labels_among,
)
from fairgap.data.persons import head_counts
from fairgap.limits import require_memory
from fairgap.mitigate.balancing import Balancing
from fairgap.mitigate.correction import LABEL_INPUT, Correction, calibration, inferred
from fairgap.models.encoding import Encoder, fit_encoder
from fairgap.models.inferring import Learner, examples
from fairgap.tables import Array

MOST_CORRECTED, ENOUGH_PEOPLE = 100, 30
_MOST_ROWS, _MOST_CELLS, _CHUNK = 200_000, 10_000_000, 200_000


class Objective(NamedTuple):
    """The `share` to select; or else the probability from which selecting pays, and a `budget`."""

    share: float | None
    break_even: float
    budget: float | None


@dataclass(frozen=True)
class GroupModel:
    """Its classes are the `groups`, and last everyone else."""

    encoder: Encoder
    estimator: Any
    groups: tuple[str, ...]

    def infer(self, features: Mapping[str, Column], rows: Array) -> Array:
        classes = len(self.groups) + 1
        require_memory(
            16 * len(rows) * classes, f"Inferring {classes} groups in {len(rows):,} rows"
        )
        found = np.empty((len(rows), 2, classes), np.float32)
        for start in range(0, len(rows), _CHUNK):
            part = rows[start : start + _CHUNK]
            columns = {name: column[part] for name, column in features.items()}
            matrix = self.encoder.matrix({**columns, LABEL_INPUT: np.zeros(len(part))})
            found[start : start + _CHUNK] = inferred(self.estimator, matrix, classes)
        return found


def _denominators(people: People, attribute: Attribute, criterion: Criterion) -> Array:
    """`[rate, group]`, in people."""
    cell = people.cells(attribute.codes).astype(np.intp)
    heads = head_counts(cell, 3 * len(attribute.groups) + 3, people.person, people.counts)
    heads = heads.reshape(-1, 3)[:-1]
    return np.array([heads[:, labels_among(RATES[rate])].sum(axis=1) for rate in criterion.rates])


def covered_groups(people: People, attribute: Attribute, criterion: Criterion, least: int) -> Array:
    """The groups that the correction evens out. A blind rule cannot aim at a few people without
    learning them by heart, so those with only the `least` count where two have no more."""
    sizes = _denominators(people, attribute, criterion).min(axis=0)
    enough = max(least, ENOUGH_PEOPLE)
    largest = np.argsort(-sizes, kind="stable")[:MOST_CORRECTED]
    return np.sort(largest[sizes[largest] >= (enough if (sizes >= enough).sum() > 1 else least)])


class Fitting:
    """Some rows in folds, with their scores, and their groups as inferred out of fold."""

    def __init__(
        self,
        people: People,
        attribute: Attribute,
        covered: Array,
        criterion: Criterion,
        features: Mapping[str, Column],
        score: Array,
        seed: int,
    ) -> None:
        assert people.fold is not None
        self.people, self.score, self._covered = people, score, len(covered)
        classes = np.full(len(attribute.groups) + 1, len(covered))
        classes[covered] = np.arange(len(covered))
        self._classes, self._criterion = classes[attribute.codes], criterion
        self._people = _denominators(people, attribute, criterion)[:, covered]
        self._names = tuple(attribute.groups[code] for code in covered)
        labelled = np.flatnonzero(people.label != UNLABELLED)
        rows = labelled[examples(people.take(labelled), seed)]
        columns = {name: column[rows] for name, column in features.items()}
        columns[LABEL_INPUT] = people.label[rows].astype(float)
        self._encoder = fit_encoder(columns, True).unscaled(LABEL_INPUT)
        self._learner = Learner(self._encoder.matrix(columns), self._classes[rows], seed)
        self.inferred = np.empty((len(people), 2, len(covered) + 1), np.float32)
        for fold in np.unique(people.fold):
            held = np.flatnonzero(people.fold == fold)
            self.inferred[held] = self._model(people.fold[rows] == fold).infer(features, held)

    def _model(self, left_out: Array | None) -> GroupModel:
        return GroupModel(self._encoder, self._learner.fit(left_out), self._names)

    @cached_property
    def model(self) -> GroupModel:
        """That of all the rows, for new ones."""
        return self._model(None)

    def corrections(
        self,
        objective: Objective,
        tolerances: list[float],
        without: int | None = None,
    ) -> list[Correction]:
        """One for each tolerance, fitted on all the rows or `without` one fold."""
        people, kinds = self.people, [labels_among(RATES[rate]) for rate in self._criterion.rates]
        rows = np.flatnonzero(people.fold != without)
        most = min(_MOST_ROWS, _MOST_CELLS // (len(kinds) * self._covered))
        rows = rows[:: len(rows) // most + 1]
        score, label = self.score[rows], people.label[rows]
        weight = np.ones(len(rows)) if people.weight is None else people.weight[rows]
        known = label != UNLABELLED
        knots, probabilities = calibration(score[known], label[known], weight[known])
        positive = np.interp(score, knots, probabilities)
        joint = self.inferred[rows, :, :-1] * np.column_stack([1 - positive, positive])[..., None]
        among = np.array([np.isin([NEGATIVE, POSITIVE], kind) for kind in kinds], float)
        classes = self._classes[rows]
        problem = Balancing(
            positive - objective.break_even,
            weight / weight.sum(),
            among @ joint,
            np.array([np.where(np.isin(label, kind), classes, self._covered) for kind in kinds]),
            self._people,
            objective.share,
            objective.budget,
        )
        return [
            Correction(
                knots,
                probabilities,
                np.pad(among.T @ found.weights, ((0, 0), (0, 1))),
                found.cut + objective.break_even,
            )
            for found in problem.solve(tolerances)
        ]
