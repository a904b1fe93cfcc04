"""Snakemake's rules as they follow from the steps: their wiring, and what makes each rerun."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any

from pydantic_core import to_jsonable_python

from fairgap.config.request import digest
from fairgap.config.schema import Config
from fairgap.outside import leaves
from fairgap.pipeline.folder import FIGURES
from fairgap.provenance import code_hash, file_hash, files_named, is_local, outside_code, versions
from fairgap.steps.graph import Step, Store, upstream


@dataclass(frozen=True)
class Needs:
    """What some steps' values depend on, besides the steps that they read."""

    steps: list[Step[Any]]
    config: Config

    @cached_property
    def _declared(self) -> set[str]:
        return {name for step in self.steps for name in step.setting_names(self.config).split()}

    @cached_property
    def settings(self) -> str:
        """Their slice of the settings, as JSON."""
        values = {name: attrgetter(name)(self.config) for name in sorted(self._declared)}
        return json.dumps(to_jsonable_python(values, fallback=str))

    @cached_property
    def code(self) -> str:
        """A hash of their code, what they have built in, and any user's code and files."""
        modules = sorted({step.run.__module__ for step in self.steps})
        facts = [(step.name, step.facts) for step in self.steps]
        outside: list[object] = []
        for setting, names in self.config.outside_names.items():
            if self._declared & {setting, setting.partition(".")[0]}:
                outside += map(outside_code, names)
                if any(map(is_local, names)):
                    handed = leaves(self.config.outside_params.get(setting))
                    outside += map(file_hash, sorted(files_named(handed)))
        return digest(code_hash(*modules), versions(), facts, outside)

    @cached_property
    def files(self) -> list[str]:
        """The files outside the run that they read."""
        return list(dict.fromkeys(file for step in self.steps for file in step.files(self.config)))


@dataclass(frozen=True)
class WorkflowRule:
    """The steps that one job stores, and those that it reads from other rules' files."""

    name: str
    outputs: dict[Step[Any], Store[Any]]
    inputs: dict[Step[Any], Store[Any]]
    needs: Needs

    @property
    def after(self) -> list[str]:
        """The rules whose files it reads."""
        return list(dict.fromkeys(store.rule for store in self.inputs.values()))

    @property
    def reached(self) -> list[Step[Any]]:
        """The steps that it computes or reads."""
        return [*self.needs.steps, *self.inputs]

    @property
    def files(self) -> list[str]:
        return [store.file for store in self.outputs.values()]

    @property
    def draws(self) -> bool:
        return all(file.startswith(f"{FIGURES}/") for file in self.files)

    @property
    def log(self) -> str:
        return f"logs/{self.name}.log"


def rules_for(targets: Iterable[Step[Any]], config: Config) -> dict[str, WorkflowRule]:
    """The rules that make these steps, each after those that it reads from."""
    outputs: dict[str, dict[Step[Any], Store[Any]]] = {}
    for step in upstream(targets, config):
        if step.store is not None:
            outputs.setdefault(step.store.rule, {})[step] = step.store
    rules: dict[str, WorkflowRule] = {}

    def add(name: str) -> None:
        own = outputs[name]
        reached = upstream(own, config, stop=lambda s: s.store is not None and s not in own)
        inputs = {s: s.store for s in reached if s.store is not None and s not in own}
        rule = WorkflowRule(
            name, own, inputs, Needs([s for s in reached if s not in inputs], config)
        )
        for earlier in rule.after:
            if earlier not in rules:
                add(earlier)
        rules[name] = rule

    for name in outputs:
        if name not in rules:
            add(name)
    return rules
