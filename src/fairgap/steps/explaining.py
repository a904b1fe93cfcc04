"""The tables that say what lies behind a gap in selection rates."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from fairgap.config.schema import Config
from fairgap.config.sources import UserTable
from fairgap.data.people import Attribute, Column, People
from fairgap.data.spelling import key
from fairgap.measure.contrasts import reference_group
from fairgap.models.features import columns_named, telling_features
from fairgap.steps import deciding, rows
from fairgap.steps.declaring import table
from fairgap.steps.graph import Inputs, Step, step
from fairgap.tables import Array, Table, stack

if TYPE_CHECKING:
    from fairgap.explain.predicting import Prediction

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


@step(reads=_needs(rows.data, audited_decisions), settings="data seed audit.reference")
def predicted(config: Config, inputs: Inputs) -> dict[str, Predicted]:
    if not inputs.declared:
        return {}
    from fairgap.explain.explanation import classes_of, explained_groups  # slow to import
    from fairgap.explain.predicting import Predictor

    (people, decisions), everyone, found = inputs[audited_decisions], inputs[rows.data], {}
    shared: dict[tuple[str, ...], tuple[Predictor, dict[str, Prediction]]] = {}
    for attribute, whole in zip(people.attributes, everyone.attributes, strict=True):
        reference = reference_group(whole, everyone.weight, config.audit.reference.get(whole.name))
        groups = explained_groups(people, attribute, reference)
        found[attribute.name] = Predicted(reference, groups, None, {})
        if len(groups) < 2 or not (controls := _controls(config, people, attribute)):
            continue
        if tuple(controls) not in shared:
            predictor = Predictor(people, controls, config.seed)
            chances = {name: predictor.predict(own, 2) for name, own in decisions.items()}
            shared[tuple(controls)] = predictor, chances
        predictor, chances = shared[tuple(controls)]
        inferred = predictor.predict(classes_of(attribute, groups), len(groups) + 1)
        found[attribute.name] = Predicted(reference, groups, inferred, chances)
    return found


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
