"""The one array behind every fairness figure: `cells[..., group, label, decision]`.

The group axis ends with the unknown group, the label axis is negative, positive, unlabelled, and
the decision axis is not selected, selected.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairgap.criteria import RATES
from fairgap.data.people import NEGATIVE, POSITIVE, UNLABELLED, Attribute, People
from fairgap.tables import Array, Table, cross

OUTCOMES = {"tp": (POSITIVE, 1), "fp": (NEGATIVE, 1), "fn": (POSITIVE, 0), "tn": (NEGATIVE, 0)}


@dataclass(frozen=True)
class Tally:
    """Weighted counts, and with survey weights the sums of their squares."""

    cells: Array
    squares: Array | None = None

    def __getitem__(self, index: Any) -> "Tally":
        return Tally(self.cells[index], None if self.squares is None else self.squares[index])

    @property
    def known(self) -> "Tally":
        """Without the unknown group."""
        return self[..., :-1, :, :]

    @property
    def pooled(self) -> "Tally":
        """Everyone as one group."""
        squares = None if self.squares is None else self.squares.sum(axis=-3, keepdims=True)
        return Tally(self.cells.sum(axis=-3, keepdims=True), squares)


def stack_tallies(tallies: Sequence[Tally]) -> Tally:
    """Add a leading axis."""
    squares = [tally.squares for tally in tallies if tally.squares is not None]
    return Tally(np.stack([t.cells for t in tallies]), np.stack(squares) if squares else None)


@dataclass(frozen=True)
class Counts:
    """One attribute's tally, with a leading axis of approaches."""

    attribute: str
    groups: tuple[str, ...]
    approaches: tuple[str, ...]
    tally: Tally
    labelled: bool

    @property
    def metrics(self) -> tuple[str, ...]:
        """The rates that can be measured. A label that is audited alone still has a prevalence."""
        if self.labelled:
            return tuple(RATES)
        has_label = self.tally.cells[..., :UNLABELLED, :].any()
        return ("selection_rate", "prevalence") if has_label else ("selection_rate",)

    def axes(self, **more: Sequence[Any]) -> dict[str, Sequence[Any]]:
        """The leading columns of a table. Values need an axis for the attribute: `[:, None]`."""
        return {"approach": self.approaches, "attribute": [self.attribute], **more}


def count_cells(index: Array, size: int, chance: Array, weight: Array | None) -> Array:
    """`[index, decision]` counts, or expected counts where `chance` is not boolean."""
    if chance.dtype == bool:
        return np.bincount(index * 2 + chance, weight, size * 2).reshape(size, 2).astype(float)
    parts = (1 - chance, chance) if weight is None else ((1 - chance) * weight, chance * weight)
    return np.stack([np.bincount(index, part, size) for part in parts], axis=1)


def tally_index(people: People, index: Array, shape: tuple[int, ...], chance: Array) -> Tally:
    """Tally rows whose place in `shape` is `index`."""
    size = int(np.prod(shape))

    def add(weight: Array | None) -> Array:
        return count_cells(index, size, chance, weight).reshape(*shape, 2)

    weight = people.weight
    return Tally(add(weight), add(weight**2) if people.survey and weight is not None else None)


def tally(people: People, attribute: Attribute, chance: Array) -> Tally:
    """Tally decisions, or chances of selection, by group and label."""
    shape = (len(attribute.groups) + 1, 3)
    return tally_index(people, attribute.codes * 3 + people.label, shape, chance)


def counts_of(attribute: Attribute, tallies: Mapping[str, Tally], labelled: bool) -> Counts:
    """Gather each approach's tally."""
    stacked = stack_tallies(list(tallies.values()))
    return Counts(attribute.name, attribute.groups, tuple(tallies), stacked, labelled)


def _columns(cells: Array, labelled: bool) -> dict[str, Array]:
    blank = 0 if labelled else np.nan
    return {
        **{name: cells[..., label, d] + blank for name, (label, d) in OUTCOMES.items()},
        "rows": cells.sum(axis=(-2, -1)),
        "selected": cells[..., 1].sum(axis=-1),
        "unlabelled": cells[..., UNLABELLED, :].sum(axis=-1),
    }


def counts_table(counts: Counts) -> Table:
    """Each group's confusion matrix."""
    cells = counts.tally.known.cells[:, None]
    return cross(counts.axes(group=counts.groups), **_columns(cells, counts.labelled))


def totals_table(counts: Counts) -> Table:
    """Everyone's confusion matrix, and how many of them have no known group."""
    cells = counts.tally.cells[:, None]
    unknown = _columns(cells[..., -1, :, :], counts.labelled)
    return cross(
        counts.axes(),
        **_columns(cells.sum(axis=-3), counts.labelled),
        unknown=unknown["rows"],
        unknown_selected=unknown["selected"],
    )
