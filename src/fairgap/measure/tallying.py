"""Counting rows into a tally: by cell, and by person where people have several rows."""

from collections.abc import Callable, Iterable
from math import prod
from typing import Self

import numpy as np

from fairgap.criteria import CELLS, RATES
from fairgap.data.people import UNLABELLED, Attribute, People, members_of
from fairgap.measure.counts import Tally, masks, stack_tallies
from fairgap.measure.dependence import Units, effective_size
from fairgap.tables import Array


def cell_counter(index: Array, size: int, weight: Array | None) -> Callable[[Array], Array]:
    """From chances of selection to `[decision, index]` counts, or expected counts."""
    index = index.astype(np.intp, copy=False)
    everyone = np.bincount(index, weight, size)

    def count(chance: Array) -> Array:
        cells = np.empty((2, size))
        cells[1] = np.bincount(index, chance if weight is None else chance * weight, size)
        np.subtract(everyone, cells[1], out=cells[0])
        return cells

    return count


def count_cells(index: Array, size: int, chance: Array, weight: Array | None) -> Array:
    """`[index, decision]` counts of one rule."""
    if chance.dtype == bool:
        return np.bincount(index * 2 + chance, weight, size * 2).reshape(size, 2).astype(float)
    return np.ascontiguousarray(cell_counter(index, size, weight)(chance).T)


def _by_label(units: Units, people: People) -> tuple[Array, int]:
    """Each row's place in `[label, unit]`, and how many labels occur."""
    labels = 3 if (people.label == UNLABELLED).any() else 2
    return people.label * np.intp(len(units.cell)) + units.of_row, labels


def unit_counter(units: Units, people: People) -> Callable[[Array], Array]:
    """From chances of selection to `[cell, unit]` counts, of the labels that occur."""
    size, (index, labels) = len(units.cell), _by_label(units, people)
    count = cell_counter(index, size * labels, people.weight)
    return lambda chance: count(chance).reshape(2, labels, size).swapaxes(0, 1).reshape(-1, size)


def _by_person(units: Units, own: Array) -> tuple[Array, Array]:
    """A tally's `cells` and `persons`, from its `[cell, unit]` counts."""
    used, cells = len(own), np.zeros((units.cells, len(CELLS)))
    (events, among), products = masks(tuple(RATES))[:, :used], units.products(own)
    cells[:, :used] = units.add(own).T
    pairs = ((among, among), (among, events), (events, events))
    moments = np.array([((products @ first) * second).sum(axis=1) for first, second in pairs])
    sizes = effective_size(cells[:, :used] @ among, cells[:, :used] @ events, moments, trusted=True)
    # People are counted by the set of cells that they have rows in.
    held, sets = np.zeros(len(units.cell), np.uint8), np.arange(2**used)
    for bit, counts in enumerate(own):
        held += (counts > 0) * np.uint8(2**bit)
    counted = np.bincount(units.cell * len(sets) + held, None, units.cells * len(sets))
    belongs = (sets[:, None] >> np.arange(used) & 1) @ among > 0
    return cells, np.stack([sizes, counted.reshape(units.cells, -1) @ belongs], axis=-1)


def persons_above(people: People, attribute: Attribute, score: Array, cuts: Array) -> Array:
    """A tally's `persons` at each cut-off. Each row is added once, as the cut-off falls past it."""
    assert people.person is not None
    units = Units.of_persons(
        people.person, attribute.codes, len(attribute.groups) + 1, people.weight
    )
    (index, labels), falling = _by_label(units, people), np.argsort(-cuts)
    band = np.searchsorted(-cuts[falling], -score).astype(np.min_scalar_type(len(cuts)))
    bands = members_of(band, len(cuts) + 1)

    def add(sums: Array, rows: Array) -> None:
        np.add.at(sums.ravel(), index[rows], 1.0 if people.weight is None else people.weight[rows])

    # Both are added up in the same order, so that no rounding is left where all are selected.
    (everyone, selected), found = np.zeros((2, labels, len(units.cell))), []
    for rows in bands:
        add(everyone, rows)
    for rows in bands[:-1]:
        add(selected, rows)
        own = np.stack([everyone - selected, selected], axis=1)
        found.append(_by_person(units, own.reshape(2 * labels, -1))[1])
    return np.array(found)[np.argsort(falling)]


class Tallier:
    """From a rule's decisions, or chances of selection, to its tally by place and label."""

    def __init__(self, people: People, place: Array, size: int) -> None:
        self._people, self._size, self._index = people, size, people.cells(place)
        self._squared = people.weight**2 if people.survey and people.weight is not None else None
        if people.person is not None:
            self.units = Units.of_persons(people.person, place, size, people.weight)
            self.by_unit = unit_counter(self.units, people)

    @classmethod
    def by_group(cls, people: People, attribute: Attribute) -> Self:
        return cls(people, attribute.codes, len(attribute.groups) + 1)

    def __call__(self, chance: Array, by_unit: Array | None = None) -> Tally:
        """Where people have several rows, the rule's counts `by_unit` may be at hand."""
        people, size, squares, persons = self._people, self._size, None, None
        if people.person is None:
            cells = count_cells(self._index, size * 3, chance, people.weight)
        else:
            own = self.by_unit(chance) if by_unit is None else by_unit
            cells, persons = _by_person(self.units, own)
        if self._squared is not None:
            squares = count_cells(self._index, size * 3, chance, self._squared).reshape(size, 3, 2)
        return Tally(cells.reshape(size, 3, 2), squares, persons)


def tally_places(people: People, place: Array, shape: tuple[int, ...], chance: Array) -> Tally:
    """`[*shape, label, decision]`, of rows that are at a `place` in `shape`."""
    flat = Tallier(people, place, prod(shape))(chance)
    return flat.changed(lambda part: part.reshape(*shape, *part.shape[1:]))


def tallies(people: People, attribute: Attribute, chances: Iterable[Array]) -> Tally:
    return stack_tallies([*map(Tallier.by_group(people, attribute), chances)])


def tally(people: People, attribute: Attribute, chance: Array) -> Tally:
    return Tallier.by_group(people, attribute)(chance)
