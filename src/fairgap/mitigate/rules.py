"""Decision rules: one cut-off for everyone, or a mixture of cut-offs in each group."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from fairgap.data.people import Attribute
from fairgap.measure.counts import Tally, stack_tallies
from fairgap.measure.curves import Curve
from fairgap.tables import Array

# (cut-off, the chance that it is used), highest cut-off first. Infinity selects nobody.
Mixture = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Rule:
    """Cut-offs on the scale where higher is selected. A group without its own gets `shared`."""

    shared: float
    own: Mapping[str, Mixture] = field(default_factory=dict)
    thin: tuple[str, ...] = ()  # groups too small to have their own

    @property
    def cuts(self) -> set[float]:
        return {self.shared, *(cut for mixture in self.own.values() for cut, _ in mixture)}

    def mixtures(self, groups: tuple[str, ...]) -> list[Mixture]:
        """Each group's mixture, and last the unknown group's."""
        shared = ((self.shared, 1.0),)
        return [*(self.own.get(group, shared) for group in groups), shared]

    def chance(self, attribute: Attribute | None, score: Array) -> Array:
        """Each row's chance of selection; boolean if the rule never randomises."""
        if not self.own or attribute is None:
            return score >= self.shared
        mixtures = self.mixtures(attribute.groups)
        width = max(map(len, mixtures))
        cuts = np.full((width, len(mixtures)), np.inf)
        # reached[group, k] is the chance for a score that passes the k lowest cut-offs.
        reached = np.zeros((len(mixtures), width + 1))
        for code, mixture in enumerate(mixtures):
            cuts[: len(mixture), code], weights = zip(*reversed(mixture), strict=True)
            reached[code, 1 : len(mixture)] = np.cumsum(weights[:-1])
            reached[code, len(mixture)] = 1
        codes = attribute.codes.astype(np.intp)
        if width == 1:
            selected: Array = score >= cuts[0].take(codes)
            return selected
        place = codes * (width + 1)
        for level in cuts:
            place += score >= level.take(codes)
        return reached.take(place)


def tally_rules(rules: Sequence[Rule], groups: tuple[str, ...], curves: list[Curve]) -> Tally:
    """`[rule, group, label, decision]`: the rules' expected counts, read off the groups' curves."""
    by_group = [*zip(*(rule.mixtures(groups) for rule in rules), strict=True)]
    steps = [np.array([*chain(*mixtures)]).T for mixtures in by_group]
    points = [curve.at(cuts) for (cuts, _), curve in zip(steps, curves, strict=True)]
    weights = np.hstack(steps)[1, :, None, None]
    starts = np.cumsum([0, *map(len, chain(*by_group))])[:-1]

    def mixed(counts: Array) -> Array:
        sums = np.add.reduceat(counts * weights, starts)
        return sums.reshape(len(curves), len(rules), 3, 2).swapaxes(0, 1)

    return stack_tallies(points, np.concatenate).changed(mixed)


def place_among(cuts: Collection[float], score: Array) -> Array:
    """Scores with the same place are treated alike by any rule with these cut-offs."""
    return np.searchsorted(sorted(cuts), score, "right")
