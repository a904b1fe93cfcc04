"""Which groups are too small to show, and which others would give them away by subtraction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fairgap.data.ordering import like_rows
from fairgap.data.people import Attribute, People
from fairgap.data.persons import head_counts
from fairgap.tables import Array

# A figure that is pooled over this many withheld cells gives none of them away.
_MANY_ATOMS = 10

# Some cells whose sum is shown, and the people in that sum who are in none of them.
_Line = tuple[Array, float]


@dataclass(frozen=True)
class Veil:
    """Masks by attribute. The people of a group that is `left_out` are in no figure at all, and
    that mask ends with the unknown group."""

    hidden: dict[str, Array]
    left_out: dict[str, Array]
    atoms: Array = field(default_factory=lambda: np.empty(0, np.uint64))  # that no stratum shows

    def leave_out(self, attribute: Attribute, mask: Array) -> None:
        self.left_out[attribute.name] = self.left_out.get(attribute.name, False) | mask

    def in_no_stratum(self, people: People) -> Array:
        return np.isin(_atoms(people), self.atoms)

    def kept(self, people: People) -> Array:
        gone = [mask[people.attribute(name).codes] for name, mask in self.left_out.items()]
        return np.flatnonzero(~np.logical_or.reduce([np.zeros(len(people), bool), *gone]))

    def over(self, people: People) -> People:
        """Those who are kept, with the hidden groups' people among the unknown."""
        people = people.take(self.kept(people))

        def veiled(attribute: Attribute, hide: Array | None = None) -> Attribute:
            if hide is None:
                hide = np.append(self.hidden[attribute.name], False)[attribute.codes]
            codes = np.where(hide, len(attribute.groups), attribute.codes)
            return replace(attribute, codes=codes.astype(attribute.codes.dtype))

        within = (
            None if people.within is None else veiled(people.within, self.in_no_stratum(people))
        )
        return replace(
            people,
            grouping=tuple(map(veiled, people.grouping)),
            intersection=None if people.intersection is None else veiled(people.intersection),
            unveiled=people.attributes,
            within=within,
            pooled_within=people.within if len(self.atoms) >= _MANY_ATOMS else None,
            left_out={
                name: (np.array(cells) * ~self.hidden[name][:, None]).tolist()
                for name, cells in people.left_out.items()
            },
        )


def heads(people: People, attribute: Attribute) -> Array:
    """The people of each group, and last of unknown group."""
    return head_counts(attribute.codes, len(attribute.groups) + 1, people.person, people.counts)


def are_small(sizes: Array, least: float) -> Array:
    return (sizes > 0) & (sizes < least)


def among_unknown(veil: Veil, people: People, least: int) -> list[bool]:
    """For each attribute, whether the rate of its unknown group would help to reveal someone's."""

    def unknown(among: People) -> list[Array]:
        return [own.codes == len(own.groups) for own in among.attributes]

    people = people.take(np.flatnonzero(np.logical_or.reduce(unknown(people))))
    guarded = np.ones(len(people), bool)
    guarded[veil.kept(people)] = False
    for attribute, rows in zip(people.attributes, unknown(people), strict=True):
        guarded |= rows & are_small(heads(people, attribute)[-1], least)
    return [bool(guarded[rows].any()) for rows in unknown(people)]


def _completed(sizes: Array, lines: Sequence[_Line], least: int) -> Array:
    """The small cells, and the next smallest until no line gives one away."""
    hidden, settled = are_small(sizes, least), False
    while not settled:
        settled = True
        for cells, rest in lines:
            closed, still_open = cells[hidden[cells]], cells[~hidden[cells] & (sizes[cells] > 0)]
            safe = len(closed) + (rest > 0) > 1 and sizes[closed].sum() + rest >= least
            if len(closed) and len(still_open) and not safe:
                hidden[still_open[sizes[still_open].argmin()]], settled = True, False
    return hidden


def _margins(people: People, crossed: Attribute, sizes: Array) -> Iterator[_Line]:
    """For each group of each column, its combinations."""
    for column in people.grouping:
        part = np.full(len(crossed.groups) + 1, -1)
        part[crossed.codes] = column.codes
        for code, everyone in enumerate(heads(people, column)[:-1]):
            cells = np.flatnonzero(part[:-1] == code)
            yield cells, max(everyone - sizes[cells].sum(), 0)


def _atoms(people: People) -> Array:
    """For each row, a hash of its stratum and all its groups."""
    found = np.zeros(len(people), np.uint64)
    for column in (*people.grouping, *([] if people.within is None else [people.within])):
        found = pd.util.hash_array(found + column.codes.astype(np.uint64) + np.uint64(1))
    return found


def _hidden_in_strata(people: People, within: Attribute, least: int) -> Array:
    """The atoms that stay out of every stratum's figures, so that those add up among themselves.

    What is left has no small cell, and no group's total less its strata is of a few people.
    """
    atom, one = like_rows(column.codes for column in (*people.grouping, within))
    atoms = _atoms(people.take(one))
    sizes, stratum = head_counts(atom, len(atoms), people.person, people.counts), within.codes[one]
    placed, hidden = stratum < len(within.groups), np.zeros(len(atoms), bool)
    groups = [attribute.codes[one].astype(np.intp) for attribute in people.attributes]
    while True:
        before = hidden.sum()
        for attribute, group in zip(people.attributes, groups, strict=True):
            known = placed & (group < len(attribute.groups))
            cell = pd.factorize(group * (len(within.groups) + 1) + stratum)[0]
            hidden |= known & are_small(np.bincount(cell, sizes * ~hidden), least)[cell]
        for attribute, group in reversed(list(zip(people.attributes, groups, strict=True))):
            apart = np.bincount(group, sizes * (hidden | ~placed))[: len(attribute.groups)]
            for code in np.intersect1d(np.flatnonzero(apart < least), group[hidden]):
                if len(still_open := np.flatnonzero((group == code) & placed & ~hidden)):
                    hidden[still_open[np.lexsort((atoms[still_open], sizes[still_open]))[0]]] = True
        if hidden.sum() == before:
            found: Array = atoms[hidden]
            return found


def _leave_out_more(veil: Veil, shown: People, least: int) -> bool:
    """A column's small groups are left out if they are few in all, and then its people of unknown
    group if they are few. Otherwise any total, less the other groups, would be of them."""
    for column in shown.grouping:
        sizes = heads(shown, column)
        veil.hidden[column.name] |= are_small(sizes[:-1], least)
        small = veil.hidden[column.name]
        unknown_stand_alone = not sizes[:-1][small].any()
        rest = np.append(small, unknown_stand_alone)
        few = sizes[rest].sum()
        if 0 < few < least <= sizes.sum() - few:
            veil.leave_out(column, rest)
            return True
    return False


def _may_be_derived(hidden: Array, small: Array, lines: Sequence[_Line]) -> bool:
    """Whether the lines' sums, taken together, fix a small cell."""
    sums = np.array(
        [np.isin(np.flatnonzero(hidden), cells) for cells, rest in lines if not rest], float
    )
    if not (len(sums) and small.any()):
        return False
    projection = np.linalg.pinv(sums) @ sums
    return bool((projection.diagonal()[small[hidden]] > 1 - 1e-9).any())


def _hide_combinations(veil: Veil, shown: People, crossed: Attribute, least: int) -> bool:
    """Hide the small ones and enough others. If no others will do, leave the small ones out."""
    sizes = heads(shown, crossed)[:-1]
    small = hidden = are_small(sizes, least)
    derived = False
    if small.any():
        lines = [*_margins(shown, crossed, sizes)]
        hidden = _completed(sizes, lines, least)
        derived = _may_be_derived(hidden, small, lines) and bool(sizes[~small].any())
    if derived:
        veil.leave_out(crossed, np.append(small, False))
    veil.hidden[crossed.name] |= small if derived else hidden
    return derived


def veil_for(people: People, least: int) -> Veil:
    """What must be withheld of these people, if no rate may be of under `least` of them."""
    veil = Veil({a.name: are_small(heads(people, a)[:-1], least) for a in people.attributes}, {})
    shown = people
    # Leaving out a few people can leave too few in some other group.
    while _leave_out_more(veil, shown, least) or (
        shown.intersection is not None
        and _hide_combinations(veil, shown, shown.intersection, least)
    ):
        shown = people.take(veil.kept(people))
    if shown.within is None:
        return veil
    return replace(veil, atoms=_hidden_in_strata(shown, shown.within, least))
