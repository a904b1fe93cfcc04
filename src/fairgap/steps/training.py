"""The steps that train each approach's model, and that score the rows."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fairgap.config.schema import Config
from fairgap.data.people import People
from fairgap.measure.thresholds import cut_off
from fairgap.mitigate.aims import aim_of
from fairgap.mitigate.approaches import BASELINE, WITHOUT_PROXIES, Approach
from fairgap.mitigate.dropping import Trial, try_dropping
from fairgap.mitigate.lineup import is_scored_out_of_fold, lineup
from fairgap.models.features import blind_features, columns_named, model_features
from fairgap.models.recipe import Aim, Training
from fairgap.steps import row_files, rows
from fairgap.steps.declaring import table
from fairgap.steps.graph import Inputs, Step, Store, pickled, step
from fairgap.tables import Array, Table, objects

if TYPE_CHECKING:
    from fairgap.models.training import Model

_AIMED = "data seed model mitigate audit.criterion audit.criteria audit.confidence decision"
_ENOUGH_TO_HALVE = 200  # rows of each label


def _baseline() -> Step["Model"]:
    return _model(BASELINE.name, Training(), True)


def _audited(config: Config, inputs: Inputs) -> tuple[Array, float]:
    """The baseline's out-of-fold scores, and its cut-off."""
    score = inputs[_baseline()].out_of_fold
    assert score is not None
    return score, cut_off(config.decision, inputs[rows.train], score)


@cache
def _model(name: str, how: Training, cross_fitted: bool) -> Step["Model"]:
    def run(config: Config, inputs: Inputs) -> "Model":
        from fairgap.models.training import train_model  # scikit-learn is slow to import

        people, aim, dropped = inputs[rows.train], None, []
        if how.aimed:
            # It has no cut-off to move, so it is told the audited rule's share.
            aim = aim_of(people, *_audited(config, inputs), config)
        if how.drops_proxies:
            (chosen,) = (own for own in inputs[candidates] if own.chosen)
            dropped = [*_group_features(config, people), *chosen.dropped]
        return train_model(how, people, config, cross_fitted, aim, dropped)

    reads: list[Step[Any]] = [rows.train]
    if how.aimed:
        reads.append(_baseline())
    if how.drops_proxies:
        reads.append(candidates)
    settings = _AIMED if how.aimed else "data seed model mitigate.attribute"
    if how.method is not None:
        settings += " mitigate.custom"
    store = pickled(f"train_{name}", f"models/{name}.pickle")
    return Step(f"model_{name}", run, reads, settings, store, cross_fitted)


def _group_features(config: Config, people: People) -> list[str]:
    return [name for name in model_features(config, people) if name not in blind_features(config)]


@step(reads=lambda config: [rows.train, _baseline()], settings=_AIMED)
def candidates(config: Config, inputs: Inputs) -> list[Trial]:
    from fairgap.explain.ranking import widening  # scikit-learn is slow to import
    from fairgap.mitigate.blind import covered_groups
    from fairgap.models.training import scores_out_of_fold

    people, (score, cut) = inputs[rows.train], _audited(config, inputs)
    attribute, criterion = people.attribute(config.mitigate.attribute), config.leading
    covered = covered_groups(people, attribute, criterion, config.mitigate.min_class)
    features = columns_named(people, blind_features(config))
    ranked = widening(people, attribute, covered, criterion, features, score >= cut)
    aim, seen = aim_of(people, score, cut, config), _group_features(config, people)
    # Two halves rank the candidates as well as five folds do, in a quarter of the time.
    halved = np.bincount(people.label).min() >= _ENOUGH_TO_HALVE
    return try_dropping(
        ranked,
        lambda dropped: scores_out_of_fold(people, config, [*seen, *dropped], halved),
        people,
        attribute,
        covered,
        aim and Aim(aim.share, None),
        config,
    )


def _drops(config: Config) -> bool:
    return any(approach.drops_proxies for approach in lineup(config))


@table(
    f"train_{WITHOUT_PROXIES.name}",
    keys="dropped",
    columns={
        "text": "dropped",
        "number": "gap accuracy balanced_accuracy cost",
        "flag": "chosen",
    },
    reads=lambda config: [candidates] if _drops(config) else [],
    settings="",
    fitted=True,
    open=True,
)
def proxy_candidates(config: Config, inputs: Inputs) -> Table:
    """Each set of features that `without_proxies` tried dropping, with its leading gap among the
    large groups, out of fold on the training rows. The first row drops nothing."""
    if not inputs.declared:
        return {}
    dropped, *figures = zip(*inputs[candidates], strict=True)
    names = objects(", ".join(own) or "(nothing)" for own in dropped)
    return dict(zip(Trial._fields, [names, *map(np.array, figures)], strict=True))


def model_steps(config: Config) -> dict[str, Step["Model"]]:
    return {
        approach.name: _model(
            approach.name, approach.training, is_scored_out_of_fold(approach, config)
        )
        for approach in lineup(config)
        if approach.training is not None
    }


@step(reads=lambda config: [*model_steps(config).values()])
def models(config: Config, inputs: Inputs) -> dict[str, "Model"]:
    """Each trained approach's model."""
    return {trained.name.removeprefix("model_"): inputs[trained] for trained in inputs.declared}


def given_output(people: People, approach: Approach) -> Array:
    """The scores or decisions that the user supplied."""
    if approach.place:
        return people.challengers[approach.name]
    given = people.decision if people.score is None else people.score
    assert given is not None
    return given


def _write_scores(path: Path, found: dict[str, Array], inputs: Inputs) -> None:
    row_files.write_scores(path, found, inputs[rows.in_split], inputs[rows.split], inputs.config)


@step(
    reads=[rows.in_split, rows.split, rows.test, models, rows.approaches],
    settings="data decision.direction",
    store=Store("score_rows", "scores.parquet", _write_scores, row_files.read_scores),
)
def scores(config: Config, inputs: Inputs) -> dict[str, Array]:
    """Each approach's own scores in the split's order: out of fold, then on the test rows."""
    parts, people = inputs[rows.split], inputs[rows.in_split]
    found = {a.name: given_output(people, a) for a in inputs[rows.approaches] if a.given}
    for name, model in inputs[models].items():
        unseen = np.full(parts.boundary, np.nan) if model.out_of_fold is None else model.out_of_fold
        found[name] = np.append(unseen, model.score(inputs[rows.test]))
    return found
