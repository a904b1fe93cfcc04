"""The steps that make a policy of each rule, and a file of each model."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairgap.config.schema import Config
from fairgap.data.scale import Scale
from fairgap.deploy.building import as_policy, stored_correction, stored_model
from fairgap.deploy.policy import Policy
from fairgap.deploy.stored_model import StoredModel
from fairgap.mitigate.rules import Rule
from fairgap.steps import correcting, fitting, rows, training
from fairgap.steps.graph import Inputs, Step, Store, step
from fairgap.steps.parts import scored_parts
from fairgap.writing import write_bytes, write_text

if TYPE_CHECKING:
    from fairgap.models.training import Model

RULE = "write_policies"


@cache
def _stored(name: str, trained: Step["Model"]) -> Step[StoredModel | None]:
    def write(path: Path, found: StoredModel | None, inputs: Inputs) -> None:
        write_bytes(path, b"" if found is None else found.content)

    return Step(
        f"stored_{name}",
        lambda config, inputs: stored_model(inputs[trained], inputs[rows.data]),
        [trained, rows.data],
        store=Store(RULE, f"models/{name}.skops", write, Path),
    )


def _stored_steps(config: Config) -> list[Step[Any]]:
    return [_stored(name, trained) for name, trained in training.model_steps(config).items()]


@step(reads=_stored_steps)
def stored_models(config: Config, inputs: Inputs) -> dict[str, StoredModel | None]:
    return {stored.name.removeprefix("stored_"): inputs[stored] for stored in inputs.declared}


def _write_names(path: Path, found: dict[str, Policy], inputs: Inputs) -> None:
    write_text(path, json.dumps([*found]))


# The files under policies/ are the user's to edit, so they are no rule's outputs.
@step(
    reads=[
        rows.data,
        rows.approaches,
        scored_parts,
        fitting.fits,
        fitting.fit_results,
        stored_models,
        correcting.corrected,
    ],
    settings="data seed decision.direction mitigate.attribute",
    store=Store(RULE, ".fairgap/policies.json", _write_names, Path),
)
def policies(config: Config, inputs: Inputs) -> dict[str, Policy]:
    """Each rule with all that it takes to apply it to new rows."""
    by_name, everyone = {a.name: a for a in inputs[rows.approaches]}, inputs[rows.data]
    audited, fits, found = inputs[rows.approaches][0], inputs[fitting.fits], {}

    @cache
    def scale(scores: str) -> Scale | None:
        people, score = inputs[scored_parts].judging(by_name[scores])
        return Scale.of(score, people.counts, config.decision.sign) if len(score) else None

    for name, approach in by_name.items():
        if name not in fits and approach.training is None:
            continue
        fit, correction = fits.get(name, fitting.Fit(Rule(0.5))), None
        if approach.corrects and (corrected := inputs[correcting.corrected]):
            approach = replace(approach, scores=audited.name)
            correction = stored_correction(corrected, everyone)
        own = (
            scale(approach.scores),
            inputs[fitting.fit_results].get(name),
            inputs[stored_models].get(approach.scores),
            correction,
        )
        found[name] = as_policy(approach, fit.rule, everyone, config, *own)
    return found
