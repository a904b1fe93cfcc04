"""The rows that each approach is fitted on and judged on, with its scores there."""

import numpy as np

from fairgap.config.schema import Config
from fairgap.data.people import UNLABELLED, People
from fairgap.measure.curves import Curve, group_curves
from fairgap.mitigate.approaches import Approach
from fairgap.steps import rows
from fairgap.steps.correcting import corrected
from fairgap.steps.graph import Inputs, step
from fairgap.steps.training import given_output, scores
from fairgap.tables import Array

Scored = tuple[People, Array]


def _labelled(people: People, score: Array) -> Scored:
    if people.other_label is None:
        return people, score
    kept = np.flatnonzero(people.label != UNLABELLED)
    return people.take(kept), score[kept]


class Parts:
    """Sets of rows, each with the scores that an approach decides on."""

    def __init__(self, inputs: Inputs, trains: bool) -> None:
        self._inputs, self._trains = inputs, trains

    def _scores(self, approach: Approach) -> Array:
        """In the split's order, with which the folded rows begin."""
        if not approach.corrects:
            if self._trains:
                return self._inputs[scores][approach.scores]
            return given_output(self._inputs[rows.in_split], approach)
        found = self._inputs[corrected]
        assert found is not None
        return found.margin

    def train(self, approach: Approach) -> Scored:
        """Those training rows that have the label which judges."""
        people, score = self._train(approach)
        return _labelled(people.with_other_label(), score)

    def test(self, approach: Approach) -> Scored:
        """The same of the test rows."""
        return _labelled(*self._test(approach))

    def _train(self, approach: Approach) -> Scored:
        people = self._inputs[rows.train]
        return people, self._scores(approach)[: len(people)]

    def _test(self, approach: Approach) -> Scored:
        people, start = self._inputs[rows.test], self._inputs[rows.split].boundary
        return people, self._scores(approach)[start : start + len(people)]

    def _folded(self, approach: Approach) -> Scored:
        people = self._inputs[rows.folded]
        score = self._scores(approach) if approach.corrects else given_output(people, approach)
        return people, score

    def fitting(self, approach: Approach) -> Scored:
        """What a rule is fitted on. With given scores that is every row."""
        if self._trains:
            return self._train(approach)
        people, score = self._folded(approach)
        return people.with_other_label(), score

    def held_out(self, approach: Approach) -> Scored:
        """What it is judged on. With given scores that is every row too, fold by fold."""
        return self._test(approach) if self._trains else self._folded(approach)

    def judging(self, approach: Approach) -> Scored:
        """Given output was fitted on none of the rows, so all of them judge it."""
        if not approach.given:
            return self.held_out(approach)
        return self._inputs[rows.data], given_output(self._inputs[rows.data], approach)


_ROWS = [rows.data, rows.split, rows.in_split, rows.train, rows.test, rows.folded]


@step(
    reads=lambda config: [*_ROWS, corrected, *([scores] if config.trains else [])], settings="data"
)
def scored_parts(config: Config, inputs: Inputs) -> Parts:
    return Parts(inputs, config.trains)


@step(
    reads=lambda config: [rows.approaches, scored_parts if config.trains else rows.data],
    settings="data",
)
def audited_curves(config: Config, inputs: Inputs) -> dict[str, list[Curve]]:
    """By attribute, the groups' curves of the audited scores on the rows that judge them."""
    audited = inputs[rows.approaches][0]
    if config.trains:
        people, score = inputs[scored_parts].judging(audited)
    else:
        people, score = inputs[rows.data], given_output(inputs[rows.data], audited)
    return {a.name: group_curves(people, a, score) for a in people.attributes}
