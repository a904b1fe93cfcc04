"""The row-level stages of a study: people, split, models, scores, policies and decisions."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fairgap.config.schema import Config
from fairgap.config.sources import Synthetic
from fairgap.data.files import read_cells
from fairgap.data.people import Attribute, People
from fairgap.data.prepare import needed_columns, prepare
from fairgap.data.split import Split, split_rows
from fairgap.data.synthetic import generate
from fairgap.errors import InputError
from fairgap.measure.thresholds import cut_off
from fairgap.mitigate.approaches import (
    as_policy,
    describe_fit,
    fit_rule,
    score_source,
    tuned_on_test,
)
from fairgap.mitigate.fitting import Problem
from fairgap.mitigate.policy import Policy
from fairgap.mitigate.rules import Rule
from fairgap.names import BASELINE, CONSTRAINED, GIVEN, TUNED_ON_TEST
from fairgap.tables import Array

if TYPE_CHECKING:
    from fairgap.models.training import Model


class Stages:
    """Each stage is computed on first use from those before it, unless it was handed in.

    A Snakemake step hands in the stages that it reads from files; a sweep's cell and the Python
    interface let them all be computed.
    """

    def __init__(self, config: Config, **known: Any) -> None:
        self.config = config
        self._problems: dict[str, Problem] = {}
        vars(self).update(known)

    @cached_property
    def people(self) -> People:
        data = self.config.data
        if isinstance(data, Synthetic):
            return generate(data, self.config.seed)
        if data.path is None:
            raise InputError("data.path must name the file to audit.")
        names = needed_columns(self.config, data)
        cells = read_cells(Path(data.path), names, header=data.header, sheet=data.sheet)
        return prepare(cells, self.config)

    def attribute(self, people: People) -> Attribute:
        """The attribute that the split and the mitigations use."""
        return people.attribute(self.config.mitigate.attribute)

    @cached_property
    def split(self) -> Split:
        config = self.config
        return split_rows(self.people, self.attribute(self.people), config.split, config.seed)

    @cached_property
    def train(self) -> People:
        return self.split.train(self.people)

    @cached_property
    def test(self) -> People:
        return self.split.test(self.people)

    def fit_model(self, approach: str) -> "Model":
        """Train one approach's model."""
        from fairgap.models.training import train_model  # scikit-learn is slow to import

        return train_model(approach, self.train, self.split.fold[: len(self.train)], self.config)

    @cached_property
    def models(self) -> dict[str, "Model"]:
        return {approach: self.fit_model(approach) for approach in self.config.models}

    @cached_property
    def scores(self) -> dict[str, Array]:
        """Each model's scores in the split's order: out of fold, then on the test rows."""
        if not self.config.trains:
            return {GIVEN: self.scored(GIVEN)[1][self.split.rows]}
        unscored = np.full(self.split.boundary, np.nan)
        return {
            name: np.append(
                unscored if model.out_of_fold is None else model.out_of_fold, model.score(self.test)
            )
            for name, model in self.models.items()
        }

    def train_score(self, approach: str) -> Array:
        """The scores that the approach decides on, for the training rows."""
        return self.scores[score_source(approach, self.config)][: self.split.boundary]

    def test_score(self, approach: str) -> Array:
        """The scores that the approach decides on, for the test rows."""
        return self.scores[score_source(approach, self.config)][self.split.boundary :]

    @cached_property
    def comparable(self) -> bool:
        """Whether there are rows to fit mitigations on, of both labels, and others to judge on."""
        if self.config.trains or not self.config.labelled:
            return self.config.trains
        both_labels = np.bincount(self.train.label, minlength=2).all()
        return bool(both_labels) and self.split.boundary < len(self.split.rows)

    def problem(self, approach: str) -> Problem:
        """The fitting problem on the scores that the approach decides on."""
        source = score_source(approach, self.config)
        if source not in self._problems:
            train, score = self.train, self.train_score(approach)
            self._problems[source] = Problem(
                train, self.attribute(train), score, self.config.mitigate
            )
        return self._problems[source]

    @cached_property
    def policies(self) -> dict[str, Policy]:
        """Every approach that decides by cut-offs. Only the labelled one sees a test label."""
        config, people, policies = self.config, self.people, {}
        if people.score is not None:
            rule = Rule(cut_off(config.decision, people, people.score))
            policies[GIVEN] = as_policy(GIVEN, rule, people, config)
        fitted = config.mitigations if config.mitigations and self.comparable else []
        for name in [*config.models[:1], *fitted]:
            if name in (BASELINE, "reweighted"):
                rule = Rule(cut_off(config.decision, self.train, self.train_score(name)))
                policies[name] = as_policy(name, rule, people, config)
            elif name != CONSTRAINED:
                problem = self.problem(name)
                rule = fit_rule(name, problem)
                fit = describe_fit(name, rule, problem)
                policies[name] = as_policy(name, rule, people, config, fit)
        if config.mitigate.tune_on_test:
            test, threshold = self.test, policies[BASELINE].rule.shared
            rule = tuned_on_test(test, self.attribute(test), self.test_score(BASELINE), threshold)
            policies[TUNED_ON_TEST] = as_policy(TUNED_ON_TEST, rule, people, config)
        return policies

    @property
    def approaches(self) -> list[str]:
        """The audited approach, then the others."""
        config = self.config
        listed = [*config.mitigations, TUNED_ON_TEST]
        return [config.audited, *(n for n in listed if n in self.policies or n in config.models)]

    def chance(self, approach: str, people: People, score: Array) -> Array:
        """Each row's chance of selection. Without a policy the score is that chance already."""
        if approach not in self.policies:
            return score
        return self.policies[approach].rule.chance(self.attribute(people), score)

    @cached_property
    def test_chances(self) -> dict[str, Array]:
        """Every approach's chances of selection on the test rows."""
        return {
            name: self.chance(name, self.test, self.test_score(name)) for name in self.approaches
        }

    def scored(self, approach: str) -> tuple[People, Array]:
        """The rows that judge an approach, and their scores. Given output is judged on all."""
        if approach != GIVEN:
            return self.test, self.test_score(approach)
        given = self.people.decision if self.people.score is None else self.people.score
        assert given is not None
        return self.people, given

    def judged(self, approach: str) -> tuple[People, Array]:
        """The rows that judge an approach, and their chances of selection."""
        if approach != GIVEN:
            return self.test, self.test_chances[approach]
        people, score = self.scored(GIVEN)
        return people, self.chance(GIVEN, people, score)
