"""How an approach trains its model. This imports nothing slow, since every run reads it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fairgap.config.schema import Config
from fairgap.tables import Array


@dataclass(frozen=True)
class Training:
    """By default, the classifier that the settings name on the rows as they are."""

    # (group codes, labels, the rows' own weights) -> a factor for each row's weight
    weights: Callable[[Array, Array, Array | None], Array] | None = None
    # (features, labels, group codes, settings) -> a fitted estimator, in place of the classifier
    fit: Callable[[Array, Array, Array, Config], Any] | None = None
    package: str | None = None  # that must be installed for it


def constrained(matrix: Array, label: Array, codes: Array, config: Config) -> Any:
    """fairlearn's reduction."""
    from fairgap.models.constrained import fit_constrained  # scikit-learn is slow to import

    return fit_constrained(matrix, label, codes, config)
