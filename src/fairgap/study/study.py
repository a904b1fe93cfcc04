"""The counts and curves that a study's tables share."""

from functools import cached_property
from typing import Any

import numpy as np

from fairgap.config.schema import Config
from fairgap.config.sources import UserTable
from fairgap.data.people import Attribute, People
from fairgap.errors import InputError
from fairgap.measure.contrasts import reference_group
from fairgap.measure.counts import OUTCOMES, Counts, Tally, counts_of, tally
from fairgap.measure.curves import Curve, group_curves
from fairgap.measure.strata import check_strata
from fairgap.measure.thresholds import sweep_grid
from fairgap.mitigate.calibrators import calibrated_scores, calibrators_table
from fairgap.names import CALIBRATED, CONSTRAINED
from fairgap.pockets.declared import declared_rules
from fairgap.pockets.sample import features_of
from fairgap.pockets.search import check_size
from fairgap.study.stages import Stages
from fairgap.study.truth import truth_table
from fairgap.tables import Array, Table, length


class Study(Stages):
    """A study's stages, and what several of its tables are computed from."""

    def __init__(self, config: Config, **known: Any) -> None:
        self._curves: dict[tuple[str, str], list[Curve]] = {}
        super().__init__(config, **known)

    def check(self) -> None:
        """Refuse settings that do not fit the data, before any work is spent on them."""
        people = self.people
        self.attribute(people)
        for name in self.config.audit.reference:
            self.reference(people.attribute(name))
        if people.within is not None:
            for attribute in people.attributes:
                check_strata(attribute, people.within)
        features, pockets = features_of(people), self.config.pockets
        declared_rules(pockets, features)
        if self.config.labelled:
            searched = len(people) * (1 - self.config.split.test_share)
            check_size(len(features), int(searched), pockets.depth)
        if self.config.scored and self.config.thresholds.step is not None:
            scores = np.array([0.0, 1.0]) if people.score is None else people.score
            sweep_grid(self.config.thresholds, scores, None)
        data = self.config.data
        if isinstance(data, UserTable) and data.probabilities and not self._in_unit_range:
            raise InputError("Probabilities lie from 0 to 1 and are selected when higher.")

    def reference(self, attribute: Attribute) -> int:
        """The group that the others are contrasted with."""
        named = self.config.audit.reference.get(attribute.name)
        return reference_group(attribute, self.people.weight, named)

    @cached_property
    def counts(self) -> list[Counts]:
        """For each attribute, every approach's counts on the rows that judge it."""
        judged = {name: self.judged(name) for name in self.approaches}
        return [
            counts_of(
                attribute,
                {
                    name: tally(people, people.attribute(attribute.name), chance)
                    for name, (people, chance) in judged.items()
                },
                self.config.labelled,
            )
            for attribute in self.people.attributes
        ]

    @cached_property
    def truth(self) -> Table:
        return truth_table(self)

    @cached_property
    def true_tally(self) -> Tally | None:
        """The population's expected counts, where they are known."""
        if not length(self.truth):
            return None
        shape = (len(self.approaches), len(self.people.grouping[0].groups))
        cells = np.zeros((shape[0], shape[1] + 1, 3, 2))
        for name, (label, decision) in OUTCOMES.items():
            cells[:, :-1, label, decision] = self.truth[name].reshape(shape)
        return Tally(cells)

    @cached_property
    def calibrators(self) -> Table:
        if CALIBRATED not in self.policies:
            return {}
        return calibrators_table(self.problem(CALIBRATED), self.config.decision.sign)

    @property
    def scorers(self) -> list[str]:
        """The approaches that have scores of their own."""
        config = self.config
        if not config.scored:
            return []
        return [name for name in config.models if name != CONSTRAINED] or [config.audited]

    @property
    def _in_unit_range(self) -> bool:
        score = self.people.score
        higher = self.config.decision.sign > 0
        return score is None or bool(higher and 0 <= score.min() <= score.max() <= 1)

    @cached_property
    def probabilities(self) -> bool:
        """Whether the scorers' scores are probabilities of the positive label."""
        stated = getattr(self.config.data, "probabilities", None)
        if stated is not None:
            return bool(stated)
        if not self.config.trains:
            return self._in_unit_range
        from fairgap.models.estimators import gives_probabilities  # scikit-learn is slow to import

        return gives_probabilities(self.config.model)

    @cached_property
    def _calibrated(self) -> tuple[People, Array]:
        """The test rows of the groups that have a calibrator, and their calibrated scores."""
        test, sign = self.test, self.config.decision.sign
        raw = self.test_score(CALIBRATED)
        score = calibrated_scores(self.calibrators, self.attribute(test), raw, sign)
        rows = np.flatnonzero(~np.isnan(score))
        return (test, score) if len(rows) == len(test) else (test.take(rows), score[rows])

    def curves(self, approach: str, attribute: str) -> list[Curve]:
        """The groups' curves of an approach's own scores, on the rows that judge it."""
        if (approach, attribute) not in self._curves:
            people, score = self._calibrated if approach == CALIBRATED else self.scored(approach)
            curves = group_curves(people, people.attribute(attribute), score)
            self._curves[approach, attribute] = curves
        return self._curves[approach, attribute]
