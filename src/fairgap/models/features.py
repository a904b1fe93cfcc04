"""Which columns a model is given."""

from collections.abc import Iterable

from fairgap.config.schema import Config
from fairgap.config.sources import Synthetic
from fairgap.data.people import Column, People
from fairgap.data.spelling import key
from fairgap.data.synthetic import FEATURES


def columns_named(people: People, names: Iterable[str]) -> dict[str, Column]:
    """A name that is no other column's is a group column's."""
    grouping = {key(attribute.name): attribute for attribute in people.grouping}
    return {n: people.columns[n] if n in people.columns else grouping[key(n)] for n in names}


def listed_features(config: Config) -> list[str]:
    return list(FEATURES if isinstance(config.data, Synthetic) else config.data.features)


def blind_features(config: Config) -> list[str]:
    """Those that are no group column."""
    groups = () if isinstance(config.data, Synthetic) else config.data.groups
    return [name for name in listed_features(config) if key(name) not in map(key, groups)]


def telling_features(config: Config, people: People) -> dict[str, Column]:
    """Those that may stand in for the group. A column that names people says nothing of others."""
    return columns_named(people, (n for n in blind_features(config) if n not in people.identifiers))


def model_features(config: Config, people: People) -> dict[str, Column]:
    groups = [attribute.name for attribute in people.grouping if config.model.group_as_feature]
    return columns_named(people, [*listed_features(config), *groups])
