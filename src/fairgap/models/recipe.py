"""How an approach trains its model. This imports nothing slow, since every run reads it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from fairgap.config.schema import Config
from fairgap.tables import Array


class Aim(NamedTuple):
    """The share of its fitting rows that a rule must select, to be like the audited one."""

    share: float
    cut: float | None  # the audited rule's, where it means the same for this one


@dataclass(frozen=True)
class Training:
    """By default, the classifier that the settings name on the rows as they are."""

    # (group codes, labels, the rows' own weights) -> a factor for each row's weight
    weights: Callable[[Array, Array, Array | None], Array] | None = None
    # (features, labels, group codes, settings, aim) -> a fitted estimator, in place of the
    # classifier
    fit: Callable[[Array, Array, Array, Config, Aim | None], Any] | None = None
    drops_proxies: bool = False  # whether it goes without the features that drive the gap
    package: str | None = None  # that must be installed for it


def constrained(matrix: Array, label: Array, codes: Array, config: Config, aim: Aim | None) -> Any:
    """fairlearn's reduction."""
    from fairgap.models.constrained import fit_constrained  # scikit-learn is slow to import

    return fit_constrained(matrix, label, codes, config, aim)
