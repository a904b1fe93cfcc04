"""The steps that fit each approach's rule, and that make policies of them."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, assert_never

import numpy as np

from fairgap.config.schema import Config
from fairgap.measure.counts import tally
from fairgap.measure.rates import labels_are_one_sided
from fairgap.measure.thresholds import cut_off
from fairgap.mitigate.aims import aim_of
from fairgap.mitigate.approaches import Approach
from fairgap.mitigate.describing import as_policy, describe_fit
from fairgap.mitigate.fitting import Problem
from fairgap.mitigate.folds import fold_curves, fold_problems
from fairgap.mitigate.policy import Fitted, Policy
from fairgap.mitigate.rules import Rule
from fairgap.mitigate.scale import Scale
from fairgap.mitigate.tuning import tuned_on_test
from fairgap.models.recipe import Aim
from fairgap.steps import rows
from fairgap.steps.graph import Inputs, Store, step
from fairgap.steps.rows import scored_parts
from fairgap.writing import write_text

_RULE = "fit_policies"


@dataclass(frozen=True)
class Fit:
    """The rule to deploy. A cross-fitted one is judged by `folds`, each on the fold that it
    lacks."""

    rule: Rule
    folds: list[Rule] = field(default_factory=list)
    fitted: Fitted | None = None


@step(
    reads=[scored_parts, rows.approaches],
    settings="data decision split.folds mitigate audit.confidence",
)
def problems(config: Config, inputs: Inputs) -> Callable[[str], list[Problem]]:
    """By whose scores: the problem on all the fitting rows, then for given scores each fold's."""
    parts, by_name = (
        inputs[scored_parts],
        {approach.name: approach for approach in inputs[rows.approaches]},
    )
    audited = inputs[rows.approaches][0]

    @cache
    def aim() -> Aim | None:
        cut = _stated(config, inputs, audited).shared
        return aim_of(*parts.fitting(audited), cut, config)

    @cache
    def on(scores: str) -> list[Problem]:
        people, score = parts.fitting(by_name[scores])
        attribute, own = people.attribute(config.mitigate.attribute), aim()
        own = own if own is None or scores == audited.name else Aim(own.share, None)
        whole = Problem.of(people, attribute, score, config.mitigate, own)
        if not by_name[scores].given:
            return [whole]
        return [
            whole,
            *fold_problems(whole, fold_curves(people, attribute, score, config.split.folds)),
        ]

    return on


def _stated(config: Config, inputs: Inputs, approach: Approach) -> Rule:
    part = inputs[scored_parts].judging if approach.given else inputs[scored_parts].fitting
    return Rule(cut_off(config.decision, *part(approach), approach.place))


def _can_fit(config: Config, inputs: Inputs, given: Rule) -> bool:
    """Whether every fold leaves rows of both labels, and both decisions have some."""
    everyone = inputs[rows.data]
    assert everyone.score is not None
    attribute = everyone.attribute(config.mitigate.attribute)
    if labels_are_one_sided(
        tally(everyone, attribute, given.chance(None, everyone.score)).known.cells
    ).any():
        return False
    split = inputs[rows.split]
    label = everyone.label[split.rows]
    return all(np.count_nonzero(np.bincount(split.fold[label == value])) > 1 for value in (0, 1))


def _write_fits(path: Path, found: dict[str, Fit], inputs: Inputs) -> None:
    write_text(path, json.dumps(found, default=vars))


def _read_fits(path: Path) -> dict[str, Fit]:
    def rule(stored: dict[str, Any]) -> Rule:
        own = {group: tuple(map(tuple, steps)) for group, steps in stored["own"].items()}
        return Rule(stored["shared"], own, tuple(stored["thin"]))

    return {
        name: Fit(
            rule(fit["rule"]), [*map(rule, fit["folds"])], fit["fitted"] and Fitted(**fit["fitted"])
        )
        for name, fit in json.loads(path.read_bytes()).items()
    }


@step(
    reads=[rows.data, rows.split, rows.approaches, scored_parts, problems],
    settings="data decision audit.confidence mitigate.attribute",
    store=Store(_RULE, ".fairgap/fits.json", _write_fits, _read_fits),
)
def fits(config: Config, inputs: Inputs) -> dict[str, Fit]:
    """Every approach that decides by cut-offs. Only the one that says so sees a label that judges
    it."""
    found: dict[str, Fit] = {}
    # Rows that cannot train a model have been refused already.
    can_fit = cache(lambda scores: config.trains or _can_fit(config, inputs, found[scores].rule))
    for approach in inputs[rows.approaches]:
        if callable(approach.rule):
            if can_fit(approach.scores):
                whole, *folds = inputs[problems](approach.scores)
                rule = approach.rule(whole)
                fitted = describe_fit(approach, rule, whole, config.audit.alpha)
                found[approach.name] = Fit(rule, [*map(approach.rule, folds)], fitted)
        elif approach.rule == "stated":
            found[approach.name] = Fit(_stated(config, inputs, approach))
        elif approach.rule == "tuned on test":
            people, score = inputs[scored_parts].test(approach)
            attribute = people.attribute(config.mitigate.attribute)
            found[approach.name] = Fit(
                tuned_on_test(people, attribute, score, found[approach.scores].rule.shared)
            )
        elif approach.rule != "none":
            assert_never(approach.rule)
    return found


def _write_policies(path: Path, found: dict[str, Policy], inputs: Inputs) -> None:
    write_text(path, json.dumps({name: policy.model_dump() for name, policy in found.items()}))


def _read_policies(path: Path) -> dict[str, Policy]:
    return {name: Policy.model_validate(p) for name, p in json.loads(path.read_bytes()).items()}


# The files under policies/ are copies, which are the user's to edit and deploy.
@step(
    reads=[rows.data, rows.approaches, scored_parts, fits],
    settings="data seed decision.direction mitigate.attribute",
    store=Store(_RULE, ".fairgap/policies.json", _write_policies, _read_policies),
)
def policies(config: Config, inputs: Inputs) -> dict[str, Policy]:
    """Each rule with all that it takes to apply it to new rows."""
    by_name = {approach.name: approach for approach in inputs[rows.approaches]}

    @cache
    def scale(scores: str) -> Scale:
        people, score = inputs[scored_parts].judging(by_name[scores])
        return Scale.of(score, people.counts, config.decision.sign)

    return {
        name: as_policy(
            by_name[name],
            fit.rule,
            inputs[rows.data],
            config,
            scale(by_name[name].scores),
            fit.fitted,
        )
        for name, fit in inputs[fits].items()
    }
