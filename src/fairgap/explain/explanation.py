"""The tables of adjusted gaps and of drivers, for one attribute."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairgap.data.people import Attribute, Column, People, members_of
from fairgap.data.small_groups import heads
from fairgap.explain.adjusting import THIN_OVERLAP, Adjusted, TwoGroups
from fairgap.explain.drivers import MANY_VALUES, Regressions, summing_to
from fairgap.explain.predicting import Prediction
from fairgap.explain.proxies import proxy_aucs
from fairgap.measure.intervals import divide
from fairgap.tables import Array, Table, cross, flags, objects, stack

FEWEST_PEOPLE, MOST_EXPLAINED = 10, 100


def explained_groups(people: People, attribute: Attribute, reference: int) -> Array:
    """The reference, and then the others that are large enough, from the largest."""
    sizes = heads(people, attribute)[:-1]
    order = np.lexsort((-sizes, np.arange(len(sizes)) != reference))[:MOST_EXPLAINED]
    found: Array = order[sizes[order] >= FEWEST_PEOPLE]
    return found if sizes[reference] >= FEWEST_PEOPLE else found[:0]


def classes_of(attribute: Attribute, groups: Array) -> Array:
    """Each row's place among these groups; everyone else comes last."""
    places = np.full(len(attribute.groups) + 1, len(groups), np.int16)
    places[groups] = np.arange(len(groups))
    found: Array = places[attribute.codes]
    return found


@dataclass(frozen=True)
class Explanation:
    """One approach's decisions. The first of the `groups` is the reference, if any is large
    enough."""

    approach: str
    people: People
    attribute: Attribute
    reference: int
    groups: Array
    selected: Array

    @cached_property
    def _classes(self) -> Array:
        return classes_of(self.attribute, self.groups)

    @cached_property
    def _members(self) -> list[Array]:
        return members_of(self._classes, len(self.groups))

    @cached_property
    def _weight(self) -> Array:
        return np.ones(len(self.people)) if self.people.weight is None else self.people.weight

    @property
    def _compared(self) -> list[int]:
        """The places of the groups that have rows beside the reference's. A withheld one has
        none."""
        there = [at for at, rows in enumerate(self._members) if len(rows)]
        return there[1:] if there[:1] == [0] else []

    def adjusted(
        self,
        controls: Mapping[str, Column],
        group: Prediction | None,
        selection: Prediction | None,
        alpha: float,
    ) -> Table:
        """Intervals are simultaneous over the groups."""
        people, names = self.people, objects(self.attribute.groups)
        bare = People(
            (), people.label, weight=people.weight, survey=people.survey, person=people.person
        )
        strata = [
            c.codes
            for c in controls.values()
            if isinstance(c, Attribute) and len(c.groups) > MANY_VALUES
        ]
        found = np.full((len(names), len(Adjusted._fields)), np.nan)
        for at in self._compared:
            assert group is not None and selection is not None
            rows = np.append(self._members[at], self._members[0])
            pair = TwoGroups(
                bare.take(rows),
                self._classes[rows] == at,
                self.selected[rows],
                group.chances[rows, at],
                group.chances[rows, 0],
                selection.chances[rows, 1],
                [codes[rows] for codes in strata],
                np.hstack([selection.smooth[rows], group.smooth[rows]]),
            )
            found[self.groups[at]] = pair.adjusted(alpha / (len(self.groups) - 1))
        sizes, selected = (
            np.bincount(self.attribute.codes, self._weight * own, len(names) + 1)[:-1]
            for own in (1, self.selected)
        )
        rate, others = divide(selected, sizes), np.arange(len(names)) != self.reference
        columns = dict(zip(Adjusted._fields, found[others].T, strict=True))
        overlap = columns["overlap"]
        return cross(
            {
                "approach": [self.approach],
                "attribute": [self.attribute.name],
                "group": names[others],
            },
            reference=names[self.reference],
            raw=rate[others] - rate[self.reference],
            **columns,
            hardly_overlap=flags(overlap < THIN_OVERLAP, ~np.isnan(overlap)),
        )

    def drivers(
        self,
        controls: Mapping[str, Column],
        features: Mapping[str, Column],
        adjusted: Mapping[str, float],
        complete: bool,
    ) -> Table:
        """The controls share the raw gap less the `adjusted` one. The other features share what
        they explain of the rest: all of it, where they are `complete`, as a model's own are."""
        columns, names = {**controls, **features}, self.attribute.groups
        if not (columns and self._compared):
            return {}
        assert self.people.fold is not None
        regressions = Regressions(columns, self.selected, self._weight, self._members)
        aucs = np.array(
            [
                proxy_aucs(column, self._classes, len(self.groups), self.people.fold, self._weight)
                for column in columns.values()
            ]
        )
        tables = []
        for at in sorted(self._compared, key=self.groups.item):
            group, raw = names[self.groups[at]], regressions.raw(at, 0)
            first = summing_to(
                regressions.parts(at, 0, [*controls]), raw - adjusted.get(group, raw)
            )
            rest = raw - first.sum() if complete else np.nan
            others = summing_to(regressions.parts(at, 0, [*features], [*controls]), rest)
            parts = np.append(first, others)
            order = np.argsort(-np.abs(parts).round(12), kind="stable")
            tables.append(
                cross(
                    {
                        "approach": [self.approach],
                        "attribute": [self.attribute.name],
                        "group": [group],
                        "feature": objects(columns)[order],
                    },
                    reference=names[self.reference],
                    raw=raw,
                    contribution=parts[order],
                    proxy_auc=aucs[order, at],
                    is_control=order < len(controls),
                )
            )
        return stack(tables)
