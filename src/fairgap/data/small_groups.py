"""Which groups are too small to show, and which others would give them away by subtraction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fairgap.data.people import Attribute, People
from fairgap.data.persons import head_counts
from fairgap.tables import Array

# Some cells whose sum is shown, and the people in that sum who are in none of them.
_Line = tuple[Array, float]


@dataclass(frozen=True)
class Veil:
    """Masks by attribute. The people of a group that is `left_out` are in no figure at all."""

    hidden: dict[str, Array]
    left_out: dict[str, Array]
    strata: dict[str, Array] = field(default_factory=dict)  # [stratum, group]

    def kept(self, people: People) -> Array:
        gone = [
            np.append(mask, False)[people.attribute(n).codes] for n, mask in self.left_out.items()
        ]
        return np.flatnonzero(~np.logical_or.reduce([np.zeros(len(people), bool), *gone]))

    def over(self, people: People) -> People:
        """Those who are kept, with the hidden groups' people among the unknown."""
        people = people.take(self.kept(people))

        def veiled(attribute: Attribute) -> Attribute:
            hide = np.append(self.hidden[attribute.name], False)[attribute.codes]
            codes = np.where(hide, len(attribute.groups), attribute.codes)
            return replace(attribute, codes=codes.astype(attribute.codes.dtype))

        return replace(
            people,
            grouping=tuple(map(veiled, people.grouping)),
            intersection=None if people.intersection is None else veiled(people.intersection),
            unveiled=people.attributes,
            hidden_cells=self.strata,
            left_out={
                name: (np.array(cells) * ~self.hidden[name][:, None]).tolist()
                for name, cells in people.left_out.items()
            },
        )


def heads(people: People, attribute: Attribute) -> Array:
    """The people of each group, and last of unknown group."""
    return head_counts(attribute.codes, len(attribute.groups) + 1, people.person, people.counts)


def _small(sizes: Array, least: int) -> Array:
    return (sizes > 0) & (sizes < least)


def _completed(sizes: Array, lines: Sequence[_Line], least: int) -> Array:
    """The small cells, and the next smallest until no line gives one away."""
    hidden, settled = _small(sizes, least), False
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


def _hidden_in_strata(people: People, within: Attribute, attribute: Attribute, least: int) -> Array:
    shape = (len(within.groups) + 1, len(attribute.groups) + 1)
    place = np.ravel_multi_index((within.codes, attribute.codes), shape)
    sizes = head_counts(place, shape[0] * shape[1], people.person, people.counts).reshape(shape)
    line = np.arange(shape[0] - 1)
    each = [_completed(own[:-1], [(line, own[-1])], least) for own in sizes.T[:-1]]
    return np.array(each).T


def _leave_out_more(veil: Veil, shown: People, least: int) -> bool:
    """A column's small groups are left out if they are few in all. Otherwise any total, less the
    other groups, would be of them."""
    for column in shown.grouping:
        sizes, small = heads(shown, column), veil.hidden[column.name]
        small |= _small(sizes[:-1], least)
        few = sizes[:-1][small].sum()
        if few and (column.name in veil.left_out or few < least <= sizes.sum() - few):
            veil.left_out[column.name] = small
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
    small = hidden = _small(sizes, least)
    derived = False
    if small.any():
        lines = [*_margins(shown, crossed, sizes)]
        hidden = _completed(sizes, lines, least)
        derived = _may_be_derived(hidden, small, lines) and bool(sizes[~small].any())
    if derived:
        veil.left_out[crossed.name] = veil.left_out.get(crossed.name, False) | small
    veil.hidden[crossed.name] |= small if derived else hidden
    return derived


def veil_for(people: People, least: int) -> Veil:
    """What must be withheld of these people, if no rate may be of under `least` of them."""
    veil, shown = (
        Veil({a.name: _small(heads(people, a)[:-1], least) for a in people.attributes}, {}),
        people,
    )
    # Leaving out a few people can leave too few in some other group.
    while _leave_out_more(veil, shown, least) or (
        shown.intersection is not None
        and _hide_combinations(veil, shown, shown.intersection, least)
    ):
        shown = people.take(veil.kept(people))
    if shown.within is not None:
        for attribute in shown.attributes:
            cells = _hidden_in_strata(shown, shown.within, attribute, least)
            veil.strata[attribute.name] = cells & ~veil.hidden[attribute.name]
    return veil
