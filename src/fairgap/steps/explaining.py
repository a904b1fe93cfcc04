"""The tables that say what lies behind a gap in selection rates."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from fairgap.config.schema import Config
from fairgap.config.sources import UserTable
from fairgap.data.people import Attribute, Column, People
from fairgap.data.spelling import key
from fairgap.measure.contrasts import reference_group
from fairgap.models.features import columns_named, telling_features
from fairgap.steps import deciding, rows
from fairgap.steps.declaring import table
from fairgap.steps.graph import Inputs, Step, pickled, step
from fairgap.tables import Array, Table, stack

if TYPE_CHECKING:
    from fairgap.explain.predicting import Prediction, Predictor

T = TypeVar("T")

_RULE = "explain_gaps"
_PAIR = "approach attribute group reference"


@dataclass(frozen=True)
class Predicted:
    """For one attribute: whom to compare, and what the controls say of each held-out row."""

    reference: int
    groups: Array
    group_chances: "Prediction | None"
    selection_chances: dict[str, "Prediction"]  # by approach

    def take(self, kept: Array) -> "Predicted":
        return replace(
            self,
            group_chances=self.group_chances and self.group_chances.take(kept),
            selection_chances={
                name: own.take(kept) for name, own in self.selection_chances.items()
            },
        )


def _controls(config: Config, people: People, attribute: Attribute) -> dict[str, Column]:
    """One group column may be a control for another, but not for itself."""
    assert isinstance(config.data, UserTable)
    own = people.grouping if attribute is people.intersection else [attribute]
    names = (name for name in config.data.control if key(name) not in [key(a.name) for a in own])
    return columns_named(people, names)


def _needs(*steps: Step[Any]) -> Any:
    """They are needed only for a table with columns to explain by."""
    return lambda c: (
        steps if isinstance(c.data, UserTable) and (c.data.control or c.data.features) else []
    )


@step(reads=[deciding.decisions])
def audited_decisions(config: Config, inputs: Inputs) -> tuple[People, dict[str, Array]]:
    """Those of the audited approach and of any challengers, on rows that have folds."""
    decided = inputs[deciding.decisions]
    audited = [a for a in decided.approaches if a.given] or [decided.audited]
    found = {a.name: decided.deployed(a, *decided.parts.held_out(a)) for a in audited}
    return decided.parts.held_out(decided.audited)[0], found


@step(reads=[rows.data, audited_decisions], settings="audit.reference")
def compared_groups(config: Config, inputs: Inputs) -> dict[str, tuple[int, Array]]:
    """By attribute: the reference, and the groups that are explained."""
    from fairgap.explain.explanation import explained_groups  # scikit-learn is slow to import

    people, everyone, found = inputs[audited_decisions][0], inputs[rows.data], {}
    for attribute, whole in zip(people.attributes, everyone.attributes, strict=True):
        reference = reference_group(whole, everyone.weight, config.audit.reference.get(whole.name))
        found[attribute.name] = reference, explained_groups(people, attribute, reference)
    return found


def _predictors(config: Config, inputs: Inputs) -> Iterator[tuple[Attribute, "Predictor"]]:
    """For each attribute that has a gap to adjust. Those with the same controls share one."""
    from fairgap.explain.predicting import Predictor  # scikit-learn is slow to import

    people, shared = inputs[audited_decisions][0], dict[tuple[str, ...], Predictor]()
    for attribute in people.attributes:
        controls = _controls(config, people, attribute)
        if controls and len(inputs[compared_groups][attribute.name][1]) > 1:
            if tuple(controls) not in shared:
                shared[tuple(controls)] = Predictor(people, controls, config.seed)
            yield attribute, shared[tuple(controls)]


def _predicting(name: str) -> Callable[[Callable[[Config, Inputs], T]], Step[T]]:
    """A rule each, so that the two longest jobs run side by side."""
    store = pickled(f"predict_{name}", f".fairgap/predicted_{name}.pickle")
    return step(reads=[audited_decisions, compared_groups], settings="data seed", store=store)


@_predicting("groups")
def group_chances(config: Config, inputs: Inputs) -> dict[str, "Prediction"]:
    from fairgap.explain.explanation import classes_of  # scikit-learn is slow to import

    found = {}
    for attribute, predictor in _predictors(config, inputs):
        _, groups = inputs[compared_groups][attribute.name]
        found[attribute.name] = predictor.predict(classes_of(attribute, groups), len(groups) + 1)
    return found


@_predicting("decisions")
def selection_chances(config: Config, inputs: Inputs) -> dict[str, dict[str, "Prediction"]]:
    decisions = inputs[audited_decisions][1]
    by = cache(lambda predictor: {n: predictor.predict(own, 2) for n, own in decisions.items()})
    return {attribute.name: by(predictor) for attribute, predictor in _predictors(config, inputs)}


def _predictions(config: Config) -> list[Step[Any]]:
    controlled = isinstance(config.data, UserTable) and config.data.control
    return [compared_groups, group_chances, selection_chances] if controlled else [compared_groups]


@step(reads=_predictions)
def predicted(config: Config, inputs: Inputs) -> dict[str, Predicted]:
    controlled = group_chances in inputs.declared
    groups, chances = (inputs[group_chances], inputs[selection_chances]) if controlled else ({}, {})
    return {
        name: Predicted(*compared, groups.get(name), chances.get(name, {}))
        for name, compared in inputs[compared_groups].items()
    }


@step(reads=_needs(rows.approaches, audited_decisions, predicted), settings="data audit.confidence")
def explained(config: Config, inputs: Inputs) -> list[tuple[Table, Table]]:
    if not inputs.declared:
        return []
    from fairgap.explain.explanation import Explanation  # scikit-learn is slow to import

    (people, decisions), found = inputs[audited_decisions], []
    # A model that sees nothing but the features leaves nothing else to explain its decisions.
    complete = config.trains and inputs[rows.approaches][0].group_blind and not people.identifiers
    for name, selected in decisions.items():
        for attribute in people.attributes:
            own, controls = inputs[predicted][attribute.name], _controls(config, people, attribute)
            one = Explanation(name, people, attribute, own.reference, own.groups, selected)
            gaps, values = {}, {}
            if controls:
                chance = own.selection_chances.get(name)
                gaps = one.adjusted(controls, own.group_chances, chance, config.audit.alpha)
                values = dict(zip(gaps["group"], gaps["value"], strict=True))
            features = telling_features(config, people)
            others = {n: c for n, c in features.items() if key(n) not in map(key, controls)}
            found.append((gaps, one.drivers(controls, others, values, complete)))
    return found


@table(
    _RULE,
    keys="approach attribute group",
    columns={
        "text": _PAIR,
        "number": "raw value low high odds_ratio odds_ratio_low odds_ratio_high overlap",
        "flag": "hardly_overlap",
    },
    reads=[explained],
    settings="",
)
def adjusted(config: Config, inputs: Inputs) -> Table:
    """Each group's selection rate less the reference's: `raw`, and as `value` among people who are
    alike in the controls. `overlap` is the share that the two groups' controls have in common."""
    return stack(own for own, _ in inputs[explained] if own)


@table(
    _RULE,
    keys="approach attribute group feature",
    columns={
        "text": f"{_PAIR} feature",
        "number": "raw contribution proxy_auc",
        "flag": "is_control",
    },
    reads=[explained],
    settings="",
)
def drivers(config: Config, inputs: Inputs) -> Table:
    """Each control's and feature's `contribution` to the `raw` gap in selection rates, largest
    first, and how well it alone tells the group from the reference. The controls' add up to the raw
    gap less the adjusted one."""
    return stack(own for _, own in inputs[explained] if own)
