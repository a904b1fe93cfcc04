"""Decision rules: one cut-off for everyone, or a mixture of cut-offs in each group."""

from collections.abc import Mapping
from dataclasses import dataclass, field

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

    def tally(self, groups: tuple[str, ...], curves: list[Curve]) -> Tally:
        """The rule's expected counts, read off the groups' curves."""
        parts = []
        for mixture, curve in zip(self.mixtures(groups), curves, strict=True):
            cuts, weights = np.array(mixture).T
            points, share = curve.at(cuts), weights[:, None, None]
            squares = None if points.squares is None else (points.squares * share).sum(axis=0)
            parts.append(Tally((points.cells * share).sum(axis=0), squares))
        return stack_tallies(parts)
