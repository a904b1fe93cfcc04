"""The one array behind every fairness figure: `cells[..., group, label, decision]`.

The group axis ends with the unknown group, the label axis is negative, positive, unlabelled, and
the decision axis is not selected, selected.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from fairgap.criteria import CELLS, RATES
from fairgap.data.people import NEGATIVE, POSITIVE, UNLABELLED
from fairgap.tables import Array, Table, cross

OUTCOMES = {"tp": (POSITIVE, 1), "fp": (NEGATIVE, 1), "fn": (POSITIVE, 0), "tn": (NEGATIVE, 0)}


@dataclass(frozen=True)
class Tally:
    """Weighted counts, and what more it takes to say how sure their rates are."""

    cells: Array
    squares: Array | None = None  # the same for squared survey weights
    # Where people have several rows, `[..., group, rate, effective size or people]`.
    persons: Array | None = None

    def changed(self, change: Callable[[Array], Array]) -> "Tally":
        parts = (self.squares, self.persons)
        return Tally(change(self.cells), *(None if p is None else change(p) for p in parts))

    def __getitem__(self, index: Any) -> "Tally":
        return self.changed(lambda part: part[index])

    @property
    def known(self) -> "Tally":
        """Without the unknown group."""
        return self[..., :-1, :, :]

    @property
    def opposite(self) -> "Tally":
        """With the decisions swapped, for the selection rate of those not selected."""
        return replace(self[..., ::-1], persons=self.persons)


def stack_tallies(tallies: Sequence[Tally], join: Callable[[Any], Array] = np.array) -> Tally:
    """Add a leading axis, or `join` them in another way."""
    cells, *others = zip(*((t.cells, t.squares, t.persons) for t in tallies), strict=True)
    return Tally(join(cells), *(None if own[0] is None else join(own) for own in others))


@cache
def masks(metrics: tuple[str, ...]) -> Array:
    """`[numerator or denominator, cell, metric]`."""
    sides = [(RATES[name].numerator, RATES[name].denominator) for name in metrics]
    found = np.array([[[cell in s for s in pair] for cell in CELLS] for pair in sides], float)
    return np.ascontiguousarray(found.T)


@dataclass(frozen=True)
class Counts:
    """One attribute's tally, with a leading axis of approaches."""

    attribute: str
    groups: tuple[str, ...]
    approaches: tuple[str, ...]
    tally: Tally
    labelled: bool
    blanks: Array | None = None  # the uneven ones, as `measure.blanks` counts them
    refit: Tally | None = None  # the saved rules' own counts, where `tally` is of the folds' rules
    # whether each was fitted to the rows that judge it, even out of fold
    fitted: Array | bool = False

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
    known = counts.tally.known[:, None]
    columns = _columns(known.cells, counts.labelled)
    people = columns["rows"]
    if known.persons is not None and known.squares is None:
        people = known.persons[..., list(RATES).index("selection_rate"), 1]
    return cross(counts.axes(group=counts.groups), **columns, people=people)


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
