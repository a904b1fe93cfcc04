"""A fitted rule as a policy, with all that it takes to apply it to a new table."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fairgap.config.schema import Config
from fairgap.config.sources import UserTable, by_column
from fairgap.data.people import People
from fairgap.data.scale import Scale
from fairgap.data.spelling import key
from fairgap.deploy.policy import Policy
from fairgap.deploy.policy_file import FORMAT_VERSION, stored_rule
from fairgap.deploy.stored_correction import StoredCorrection
from fairgap.deploy.stored_model import StoredModel
from fairgap.mitigate.approaches import Approach
from fairgap.mitigate.correction import LABEL_INPUT
from fairgap.mitigate.describing import Fitted
from fairgap.mitigate.rules import Rule
from fairgap.models.features import columns_named

if TYPE_CHECKING:
    from fairgap.mitigate.corrected import Corrected
    from fairgap.models.training import Model


def stored_model(model: "Model", people: People) -> StoredModel | None:
    from fairgap.models.estimators import answer_of  # scikit-learn is slow to import

    inputs, attribute = model.encoder.inputs, people.attribute(model.attribute)
    groups = (
        attribute.groups if answer_of(model.estimator, model.method is not None).takes_group else ()
    )
    found = StoredModel.of(model.pipeline(), inputs, columns_named(people, inputs), people, groups)
    return found if found and (model.method is None or found.reopens) else None


def stored_correction(found: "Corrected", people: People) -> StoredCorrection:
    from fairgap.models.pipelines import as_pipeline  # scikit-learn is slow to import

    rule, model, inputs = found.correction, found.model, found.model.encoder.inputs
    columns = columns_named(people, (name for name in inputs if name != LABEL_INPUT))
    pipeline = as_pipeline(model.encoder, model.estimator)
    stored = StoredModel.of(pipeline, inputs, {**columns, LABEL_INPUT: np.arange(2.0)}, people)
    assert stored is not None
    return StoredCorrection(
        knots=np.column_stack([rule.knots, rule.probabilities]).tolist(),
        weights=dict(zip(model.groups, rule.weights.T[:-1].tolist(), strict=True)),
        cut=rule.cut,
        groups_model=stored,
    )


def as_policy(
    approach: Approach,
    rule: Rule,
    people: People,
    config: Config,
    scale: Scale | None,
    fitted: Fitted | None,
    scorer: StoredModel | None = None,
    correction: StoredCorrection | None = None,
) -> Policy:
    """The `scorer` makes the scores that the approach decides on, if they are not given."""
    attribute, table = people.attribute(config.mitigate.attribute), config.data
    parts = people.grouping if attribute is people.intersection else (attribute,)
    columns = (
        [part.name for part in parts] if rule.own or rule.thin or (scorer and scorer.groups) else []
    )
    inputs = {**(scorer.inputs if scorer else {}), **(correction.inputs if correction else {})}
    inputs = {name: own for name, own in inputs.items() if own.constant is None}
    grouped = [*columns, *(name for name, own in inputs.items() if own.kind == "group")]
    score, bands, merge = approach.scores, {}, {}
    values: dict[str, Any] = {}
    if isinstance(table, UserTable):
        score = table.score[approach.place] if table.score else score
        bands = {name: edges for name, edges in table.bands.items() if name in grouped}
        merge = {name: values for name, values in table.merge.items() if name in grouped}
        for kind, stated in (("unknown", table.unknown), ("known", table.known)):
            named = {key(name): own for name, own in by_column(stated, table.grouping).items()}
            values[kind] = {n: named[key(n)] for n in (score, *columns, *inputs) if key(n) in named}
    notes = []
    if config.trains and scorer is None:
        notes.append(f"skops cannot store its model, so it needs the scores of the run's {score}.")
    if scorer and scorer.holds_rows:
        notes.append("Its model holds its training rows, so keep this file as you keep the data.")
    if correction is not None:
        notes.append("It infers the group from the features, which may count as using a proxy.")
    return Policy(
        format_version=FORMAT_VERSION,
        approach=approach.name,
        score=score,
        direction=config.decision.direction,
        groups=columns,
        bands=bands,
        merge=merge,
        **stored_rule(rule, config.decision.sign),
        seed=config.seed,
        fitted=fitted,
        **values,
        ranges={name: ends for name, ends in people.ranges.items() if name in grouped},
        scale=scale,
        notes=notes,
        score_is_chance=approach.rule == "none",
        scorer=scorer,
        correction=correction,
    )
