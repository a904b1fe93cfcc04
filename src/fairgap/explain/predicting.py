"""What the controls say of each row, by models that were fitted without it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from fairgap.data.people import Column, People
from fairgap.models.encoding import fit_encoder
from fairgap.models.inferring import Learner, chances, examples
from fairgap.models.refitting import refit
from fairgap.tables import Array

_CHUNK, _MOST_LINES = 200_000, 3


@dataclass(frozen=True)
class Prediction:
    chances: Array  # `[row, class]`
    smooth: Array  # `[row, line]`: the logistic regressions' own

    def take(self, rows: Array) -> "Prediction":
        return Prediction(self.chances[rows], self.smooth[rows])


class Predictor:
    """Boosted trees on the controls, which find curves, cut-offs and their interactions.

    Trees follow a slanted boundary badly, so they also get a logistic regression's line.
    """

    def __init__(self, people: People, controls: Mapping[str, Column], seed: int) -> None:
        assert people.fold is not None
        self._fold, self._controls, self._seed = people.fold, controls, seed
        self._rows = examples(people, seed)
        taken = {name: column[self._rows] for name, column in controls.items()}
        self._encoder = fit_encoder(taken, True)
        self._matrix = self._encoder.matrix(taken)

    def _lines(self, target: Array, kept: Array) -> Array:
        """`[line, input and intercept]`: the commonest classes but one, each against the rest."""
        matrix = self._matrix[kept]
        start = np.zeros(matrix.shape[1] + 1)
        classes = np.argsort(-np.bincount(target), kind="stable")
        lines = (
            refit(start, 1.0, matrix, target[kept] == c, None, 40)
            for c in classes[1 : _MOST_LINES + 1]
        )
        return np.array([start if line is None else line for line in lines]).reshape(-1, len(start))

    def predict(self, target: Array, classes: int) -> Prediction:
        own, rounds, found = target[self._rows].astype(np.intp), 0, None
        for fold in np.unique(self._fold):
            left_out = self._fold[self._rows] == fold
            lines = self._lines(own, ~left_out)
            learner = Learner(_with(self._matrix, lines), own, self._seed, rounds)
            model, rounds = learner.fit(left_out), learner.rounds
            found = found or Prediction(
                *(np.empty((len(target), n), np.float32) for n in (classes, len(lines)))
            )
            held = np.flatnonzero(self._fold == fold)
            for part in np.array_split(held, len(held) // _CHUNK + 1):
                matrix = _with(
                    self._encoder.matrix({n: c[part] for n, c in self._controls.items()}), lines
                )
                found.chances[part] = chances(model, matrix, classes)
                found.smooth[part] = expit(matrix[:, matrix.shape[1] - len(lines) :])
        assert found is not None
        return found


def _with(matrix: Array, lines: Array) -> Array:
    return np.hstack([matrix, matrix @ lines[:, :-1].T + lines[:, -1]])


def log_odds(chance: Array) -> Array:
    found: Array = logit(np.clip(chance.astype(float), 1e-4, 1 - 1e-4))
    return found
