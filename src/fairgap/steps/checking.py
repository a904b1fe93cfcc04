"""Refusing settings that do not fit the data, before any work is spent on them."""

from collections.abc import Iterable
from importlib.util import find_spec

import numpy as np

from fairgap.config.schema import Config
from fairgap.config.sources import Generated, UserTable
from fairgap.criteria import CRITERIA, RATES
from fairgap.data.generated import check_generator
from fairgap.data.people import People
from fairgap.errors import InputError
from fairgap.measure.contrasts import reference_group
from fairgap.measure.metrics import own_metrics
from fairgap.measure.strata import check_strata
from fairgap.measure.thresholds import sweep_grid
from fairgap.mitigate.approaches import APPROACHES
from fairgap.mitigate.lineup import DEFAULT, lineup, searched_approach
from fairgap.models.recipe import REDUCTION
from fairgap.pockets.declared import declared_rules
from fairgap.pockets.sample import features_of
from fairgap.pockets.search import check_size
from fairgap.steps import TABLES
from fairgap.steps.scoring import in_unit_range

_MOST_LISTED = 5_000_000
# Of a criterion's other columns.
_ENDINGS = ("_low", "_high", "_change", "_truth", "_verdict", "_bootstrap", "_plain")


def check_rows(config: Config, people: People) -> None:
    """Refuse a group, a column or a size that these rows do not allow."""
    searched_approach(config)
    people.attribute(config.mitigate.attribute)
    for name, group in config.audit.reference.items():
        reference_group(people.attribute(name), people.weight, group)
    if people.within is not None:
        for attribute in people.attributes:
            check_strata(attribute, people.within)
    features, pockets = features_of(people), config.pockets
    declared_rules(pockets, features)
    if config.labelled:
        check_size(len(features), int(len(people) * (1 - config.split.test_share)), pockets.depth)
    listed = config.trains and not (people.survey or config.model.is_logistic)
    if listed and people.weight is not None and people.weight.sum() > _MOST_LISTED:
        raise InputError(
            "This model is trained on the counted people one by one, and "
            f"{people.weight.sum():,.0f} "
            f"are over the limit of {_MOST_LISTED:,}. Use model=logistic, which takes any number."
        )
    if config.scored and config.thresholds.step is not None:
        scores = np.array([0.0, 1.0]) if people.score is None else people.score
        sweep_grid(config.thresholds, scores, None)
    stated = isinstance(config.data, UserTable) and config.data.probabilities
    given = [] if people.score is None else [people.score, *people.challengers.values()]
    if stated and not all(in_unit_range(config, score) for score in given):
        raise InputError("Probabilities lie from 0 to 1 and are selected when higher.")


def check_names(config: Config) -> None:
    """Refuse a user's name for a method, a criterion or a metric that already means something."""
    own: dict[str, Iterable[str]] = {
        "audit.criteria": config.audit.criteria,
        "audit.metrics": config.audit.metrics,
        "mitigate.custom": [name for name in config.mitigate.custom if name != REDUCTION],
    }
    if not any(own.values()):
        return
    taken = {*RATES, *CRITERIA, *APPROACHES, DEFAULT, "price", "gap", "lead"}
    taken |= {name for wide in ("mitigations", "thresholds") for name in TABLES[wide].spec.required}
    for setting, names in own.items():
        for name in names:
            is_column = setting == "audit.criteria" and name.endswith(_ENDINGS)
            if name.lower() in taken or is_column:
                raise InputError(f"{setting}: the name {name!r} is taken. Choose another.")
            taken |= {name.lower(), f"{name.lower()}_plain"}


def check_outside(config: Config) -> None:
    """Refuse a classifier, a parameter, a package or a function that is not as it should be."""
    for metric in own_metrics(config.audit).values():
        metric.check()
    if isinstance(config.data, Generated):
        check_generator(config.data)
    if config.trains:
        from fairgap.models.estimators import check_model  # scikit-learn is slow to import

        check_model(config)
    for approach in lineup(config):
        package = approach.training and approach.training.package
        if package and find_spec(package) is None:
            raise InputError(f"{approach.name} needs {package}: pip install {package}")
