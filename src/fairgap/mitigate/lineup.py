"""The approaches that some settings ask for."""

from dataclasses import replace
from functools import cache

from fairgap.config.schema import Config
from fairgap.config.sources import UserTable
from fairgap.data.spelling import key
from fairgap.errors import InputError, choices
from fairgap.mitigate.approaches import (
    APPROACHES,
    BASELINE,
    GIVEN,
    MITIGATIONS,
    TUNED_ON_TEST,
    Approach,
    given_column,
    own_method,
    policies_for,
)
from fairgap.models.features import blind_features
from fairgap.outside import TARGET

DEFAULT = "default"

# All that `lineup` reads.
LINEUP_SETTINGS = (
    "data model audit.criteria mitigate.approaches mitigate.custom mitigate.tune_on_test"
)


def lineup(config: Config) -> tuple[Approach, ...]:
    """The audited approach, then any given challengers, then the others that apply to this data."""
    settings = config.mitigate
    return _lineup(
        tuple(settings.approaches),
        _own_approaches(config),
        columns=tuple(config.data.outputs) if isinstance(config.data, UserTable) else (),
        tuned=settings.tune_on_test,
        trains=config.trains,
        on_table=not config.has_truth,
        features=len(blind_features(config)),
        scored=config.scored,
        labelled=config.labelled,
        sees_group=config.trains and _group_is_feature(config),
    )


def _own_approaches(config: Config) -> tuple[Approach, ...]:
    """The user's methods, and the policies of the user's criteria."""
    found, audit = [], config.audit
    for name, entry in config.mitigate.custom.items():
        from fairgap.models.methods import answer_of_entry  # scikit-learn is slow to import

        found.append(own_method(name, entry[TARGET], answer_of_entry(name, config)))
    if audit.criteria:
        found += policies_for(audit.every_criterion[name] for name in audit.criteria)
    return tuple(found)


def approach_named(config: Config, name: str) -> Approach:
    """One that these settings run, or that another cell of their sweep does."""
    known = APPROACHES | {approach.name: approach for approach in lineup(config)}
    return known.get(name) or (own_method(name) if config.trains else given_column(name))


def _group_is_feature(config: Config) -> bool:
    data = config.data
    listed = isinstance(data, UserTable) and {*map(key, data.features)} & {*map(key, data.groups)}
    return bool(listed) or config.model.group_as_feature


@cache
def _lineup(
    asked: tuple[str, ...],
    own: tuple[Approach, ...],
    *,
    columns: tuple[str, ...],
    tuned: bool,
    trains: bool,
    on_table: bool,
    features: int,
    scored: bool,
    labelled: bool,
    sees_group: bool,
) -> tuple[Approach, ...]:
    mitigations = [*{approach.name: approach for approach in (*MITIGATIONS, *own)}.values()]
    valid = [DEFAULT, *(approach.name for approach in mitigations)]
    for name in asked:
        if name not in valid:
            raise InputError(f"mitigate.approaches: {name!r} is not valid. {choices(name, valid)}")
    if DEFAULT in asked:
        usual = ("always", "on tables") if on_table else ("always",)
        asked = (*asked, *(approach.name for approach in mitigations if approach.asked in usual))
    asked = (*asked, *(approach.name for approach in own if approach.training))

    def wanted(approach: Approach) -> bool:
        beside = approach.criterion is not None and approach.criterion.name in asked
        possible = scored and labelled and (trains or approach.training is None)
        if approach.corrects or approach.drops_proxies:
            # Something must be left to train on once a feature is dropped.
            possible &= features > (approach.drops_proxies and not sees_group)
        return possible and (approach.name in asked or (approach.plain and beside))

    given = [GIVEN]
    if len(columns) > 1:
        for name in (name for name in columns if key(name) in {*APPROACHES, *map(key, valid[1:])}):
            raise InputError(
                f"Several given columns go by their names, and {name!r} is an approach's. Rename "
                "it."
            )
        given = [replace(given_column(name), place=at) for at, name in enumerate(columns)]
    leading = (
        [BASELINE] if trains else given if scored else [replace(a, rule="none") for a in given]
    )
    audited = leading[0]
    chosen = [*leading, *filter(wanted, mitigations), *([TUNED_ON_TEST] if tuned else [])]
    return tuple(
        replace(
            approach,
            scores=approach.name
            if approach.given or approach.training or approach.corrects
            else audited.name,
            uses_group="decision time"
            if sees_group and not approach.drops_proxies
            else approach.uses_group,
            cross_fitted=approach.is_fitted and not trains,
        )
        for approach in chosen
    )


def searched_approach(config: Config) -> Approach:
    """The approach whose errors are searched for pockets."""
    approaches = {a.name: a for a in lineup(config) if not a.tuned_on_test}
    name = config.pockets.approach or next(iter(approaches))
    if name not in approaches:
        raise InputError(f"pockets.approach: {name!r} is not run. {choices(name, approaches)}")
    return approaches[name]


def is_scored_out_of_fold(approach: Approach, config: Config) -> bool:
    """Whether a cut-off or the pocket search learns from its model's out-of-fold scores."""
    if approach.training is None or approach.rule == "none":
        return False
    audited, searched = lineup(config)[0], searched_approach(config)
    return callable(approach.rule) or config.decision.is_relative or approach in (audited, searched)
