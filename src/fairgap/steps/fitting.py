"""The steps that fit each approach's rule."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, assert_never

from fairgap.config.schema import Config
from fairgap.measure.thresholds import cut_off
from fairgap.mitigate.aims import aim_of
from fairgap.mitigate.approaches import Approach
from fairgap.mitigate.describing import Fitted, describe_fit
from fairgap.mitigate.fitting import Problem
from fairgap.mitigate.folds import can_cross_fit, fold_problems
from fairgap.mitigate.rules import Rule, tally_rules
from fairgap.mitigate.tuning import tuned_on_test
from fairgap.models.recipe import Aim
from fairgap.steps import rows
from fairgap.steps.correcting import corrected
from fairgap.steps.graph import Inputs, Store, step
from fairgap.steps.parts import audited_curves, scored_parts
from fairgap.writing import write_text

_RULE = "fit_policies"


@dataclass(frozen=True)
class Fit:
    """The rule to deploy. A cross-fitted one is judged by `folds`, each on the fold that it
    lacks."""

    rule: Rule
    folds: list[Rule] = field(default_factory=list)


@step(
    reads=[scored_parts, audited_curves, rows.approaches],
    settings="data decision split.folds mitigate audit.confidence",
)
def problems(config: Config, inputs: Inputs) -> Callable[[str], list[Problem]]:
    """By whose scores: the problem on all the fitting rows, then for given scores each fold's."""
    parts, audited = inputs[scored_parts], inputs[rows.approaches][0]
    by_name = {approach.name: approach for approach in inputs[rows.approaches]}

    @cache
    def aim() -> Aim | None:
        cut = _stated(config, inputs, audited).shared
        return aim_of(*parts.fitting(audited), cut, config)

    @cache
    def on(scores: str) -> list[Problem]:
        people, score = parts.fitting(by_name[scores])
        attribute, own = people.attribute(config.mitigate.attribute), aim()
        own = own if own is None or scores == audited.name else Aim(own.share, None)
        given = by_name[scores].given
        # The last digits of the sums of survey weights depend on the order of the rows.
        as_judged = given and people.other_label is None and not people.survey
        curves = inputs[audited_curves][attribute.name] if as_judged else None
        whole = Problem.of(people, attribute, score, config.mitigate, own, curves)
        folds = fold_problems(whole, people, attribute, score, config.split.folds) if given else []
        return [whole, *folds]

    return on


def _stated(config: Config, inputs: Inputs, approach: Approach) -> Rule:
    part = inputs[scored_parts].judging if approach.given else inputs[scored_parts].fitting
    return Rule(cut_off(config.decision, *part(approach), approach.place))


def _write_fits(path: Path, found: dict[str, Any], inputs: Inputs) -> None:
    write_text(path, json.dumps(found, default=vars))


def _read_fits(path: Path) -> dict[str, Fit]:
    def rule(stored: dict[str, Any]) -> Rule:
        own = {group: tuple(map(tuple, steps)) for group, steps in stored["own"].items()}
        return Rule(stored["shared"], own, tuple(stored["thin"]))

    return {
        name: Fit(rule(fit["rule"]), [*map(rule, fit["folds"])])
        for name, fit in json.loads(path.read_bytes()).items()
    }


@step(
    reads=[rows.approaches, scored_parts, problems, corrected],
    settings="data decision split.folds audit.confidence audit.criterion audit.criteria mitigate",
    store=Store(_RULE, ".fairgap/fits.json", _write_fits, _read_fits),
)
def fits(config: Config, inputs: Inputs) -> dict[str, Fit]:
    """Every approach that decides by cut-offs. Only the one that says so sees a label that judges
    it."""
    found: dict[str, Fit] = {}

    @cache
    def can_fit(scores: str) -> bool:
        """Rows that cannot train a model have been refused already."""
        if config.trains:
            return True
        people, score = inputs[scored_parts].fitting(inputs[rows.approaches][0])
        attribute = people.attribute(config.mitigate.attribute)
        return can_cross_fit(people, attribute, found[scores].rule.chance(None, score))

    for approach in inputs[rows.approaches]:
        if callable(approach.rule):
            if can_fit(approach.scores):
                whole, *folds = inputs[problems](approach.scores)
                found[approach.name] = Fit(approach.rule(whole), [*map(approach.rule, folds)])
        elif approach.rule == "corrected":
            if inputs[corrected] is not None:
                cuts = [Rule(0.0)] * config.split.folds if approach.cross_fitted else []
                found[approach.name] = Fit(Rule(0.0), cuts)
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


def _read_results(path: Path) -> dict[str, Fitted]:
    return {name: Fitted(**own) for name, own in json.loads(path.read_bytes()).items()}


@step(
    reads=[rows.approaches, fits, problems, corrected],
    settings="audit.confidence audit.criterion audit.criteria mitigate data",
    store=Store(_RULE, ".fairgap/fitted.json", _write_fits, _read_results),
)
def fit_results(config: Config, inputs: Inputs) -> dict[str, Fitted]:
    """What each rule that is fitted to the objective achieved on its fitting rows."""
    found = {}
    for approach in (a for a in inputs[rows.approaches] if a.is_fitted and a.name in inputs[fits]):
        if approach.corrects and (own := inputs[corrected]):
            found[approach.name] = describe_fit(own.fitted[0], own.covered, config.leading, config)
        else:
            whole = inputs[problems](approach.scores)[0]
            counts = tally_rules([inputs[fits][approach.name].rule], whole.groups, whole.curves)[0]
            found[approach.name] = describe_fit(counts, whole.covered, approach.criterion, config)
    return found
