"""How an approach trains its model. This imports nothing slow, since every run reads it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from fairgap.tables import Array

REDUCTION = "exponentiated_gradient"


class Aim(NamedTuple):
    """The share of its fitting rows that a rule must select, to be like the audited one."""

    share: float
    cut: float | None  # the audited rule's, where it means the same for this one


@dataclass(frozen=True)
class Training:
    """By default, the classifier that the settings name on the rows as they are."""

    # (group codes, labels, the rows' own weights) -> a factor for each row's weight
    weights: Callable[[Array, Array, Array | None], Array] | None = None
    method: str | None = None  # the entry that is trained in place of the classifier
    aimed: bool = False  # whether that is told the audited rule's share
    drops_proxies: bool = False  # whether it goes without the features that drive the gap
    package: str | None = None  # that must be installed for it


class Answer(NamedTuple):
    """How a fitted model is asked about people."""

    name: str = "predict_proba"
    takes_group: bool = False

    @property
    def decides(self) -> bool:
        """Whether it gives decisions, or chances of selection, rather than scores."""
        return self.name.endswith("predict")
