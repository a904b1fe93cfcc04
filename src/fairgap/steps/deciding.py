"""The steps that fit each approach's rule, and that say whom it selects."""

import json
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import assert_never

import numpy as np

from fairgap.config.schema import Config
from fairgap.data.people import People
from fairgap.measure.counts import tally
from fairgap.measure.rates import labels_are_one_sided
from fairgap.measure.thresholds import cut_off
from fairgap.mitigate.approaches import Approach
from fairgap.mitigate.describing import as_policy, describe_fit
from fairgap.mitigate.fitting import Problem
from fairgap.mitigate.policy import Policy
from fairgap.mitigate.rules import Rule
from fairgap.mitigate.scale import Scale
from fairgap.mitigate.tuning import tuned_on_test
from fairgap.steps import rows
from fairgap.steps.graph import Inputs, Store, step
from fairgap.tables import Array
from fairgap.writing import write_text

Scored = tuple[People, Array]


class Parts:
    """The training and the test rows, with the scores that an approach decides on."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs

    def train(self, approach: Approach) -> Scored:
        people = self._inputs[rows.train]
        return people, self._inputs[rows.scores][approach.scores][: len(people)]

    def test(self, approach: Approach) -> Scored:
        people, score = self._inputs[rows.test], self._inputs[rows.scores][approach.scores]
        return people, score[len(score) - len(people) :]

    def judging(self, approach: Approach) -> Scored:
        """Given output was fitted on none of the rows, so all of them judge it."""
        if not approach.given:
            return self.test(approach)
        people = self._inputs[rows.data]
        return people, rows.given_output(people)


@step(reads=[rows.data, rows.train, rows.test, rows.scores])
def scored_parts(config: Config, inputs: Inputs) -> Parts:
    return Parts(inputs)


@step(reads=[scored_parts, rows.approaches], settings="mitigate")
def problems(config: Config, inputs: Inputs) -> Callable[[str], Problem]:
    """The fitting problem on an approach's own scores, which the rules on those scores share."""
    by_name = {approach.name: approach for approach in inputs[rows.approaches]}

    @cache
    def problem(scores: str) -> Problem:
        people, score = inputs[scored_parts].train(by_name[scores])
        return Problem(people, people.attribute(config.mitigate.attribute), score, config.mitigate)

    return problem


def _can_fit(config: Config, inputs: Inputs, given: Rule) -> bool:
    """Whether there are rows to fit on, of both labels and both decisions, and others to judge."""
    everyone = inputs[rows.data]
    decided = given.chance(None, rows.given_output(everyone))
    attribute = everyone.attribute(config.mitigate.attribute)
    if labels_are_one_sided(tally(everyone, attribute, decided).known.cells).any():
        return False
    split = inputs[rows.split]
    both_labels = np.bincount(inputs[rows.train].label, minlength=2).all()
    return bool(both_labels) and split.boundary < len(split.rows)


def _write_policies(path: Path, found: dict[str, Policy], inputs: Inputs) -> None:
    write_text(path, json.dumps({name: policy.model_dump() for name, policy in found.items()}))


def _read_policies(path: Path) -> dict[str, Policy]:
    return {name: Policy.model_validate(p) for name, p in json.loads(path.read_bytes()).items()}


# The files under policies/ are copies, which are the user's to edit and deploy.
@step(
    reads=[rows.data, rows.split, rows.train, rows.approaches, scored_parts, problems],
    settings="data seed decision audit.confidence mitigate.attribute",
    store=Store("fit_policies", ".fairgap/policies.json", _write_policies, _read_policies),
)
def policies(config: Config, inputs: Inputs) -> dict[str, Policy]:
    """Every approach that decides by cut-offs. Only the one that says so sees a test label."""
    found: dict[str, Policy] = {}
    scales: dict[str, Scale] = {}
    for approach in inputs[rows.approaches]:
        fitted = None
        if approach.rule == "none":
            continue
        # Rows that cannot train a model have been refused already.
        first_fix = len(found) == 1 and not config.trains
        if first_fix and not _can_fit(config, inputs, found[approach.scores].rule):
            break
        if callable(approach.rule):
            problem = inputs[problems](approach.scores)
            rule = approach.rule(problem)
            fitted = describe_fit(approach, rule, problem, config.audit.alpha)
        elif approach.rule == "stated":
            part = inputs[scored_parts].judging if approach.given else inputs[scored_parts].train
            rule = Rule(cut_off(config.decision, *part(approach)))
        elif approach.rule == "tuned on test":
            people, score = inputs[scored_parts].test(approach)
            attribute = people.attribute(config.mitigate.attribute)
            rule = tuned_on_test(people, attribute, score, found[approach.scores].rule.shared)
        else:
            assert_never(approach.rule)
        if approach.scores not in scales:
            people, score = inputs[scored_parts].judging(approach)
            scales[approach.scores] = Scale.of(score, people.counts, config.decision.sign)
        scale = scales[approach.scores]
        found[approach.name] = as_policy(approach, rule, inputs[rows.data], config, scale, fitted)
    return found


class Decisions:
    """Whom each approach selects."""

    def __init__(self, config: Config, inputs: Inputs) -> None:
        self.parts, self.policies = inputs[scored_parts], inputs[policies]
        self._attribute = config.mitigate.attribute
        # Those whose rule could not be fitted are left out.
        self.approaches = [
            a for a in inputs[rows.approaches] if a.name in self.policies or a.rule == "none"
        ]
        self.audited = self.approaches[0]

    def chance(self, approach: Approach, people: People, score: Array) -> Array:
        """Each row's chance of selection. Without a rule the score is that chance already."""
        if approach.rule == "none":
            return score
        return self.policies[approach.name].rule.chance(people.decided_by(self._attribute), score)

    @cached_property
    def on_test(self) -> dict[str, Array]:
        """Every approach's chances of selection on the test rows."""
        return {a.name: self.chance(a, *self.parts.test(a)) for a in self.approaches}

    def judged(self, approach: Approach) -> Scored:
        """The rows that judge an approach, and their chances of selection."""
        people, score = self.parts.judging(approach)
        if approach.given:
            return people, self.chance(approach, people, score)
        return people, self.on_test[approach.name]


@step(reads=[rows.approaches, scored_parts, policies], settings="mitigate.attribute")
def decisions(config: Config, inputs: Inputs) -> Decisions:
    return Decisions(config, inputs)
