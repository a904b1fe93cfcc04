"""The rows that pockets are searched for or measured on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fairgap.data.people import Attribute, Column, People
from fairgap.measure.dependence import Units, weighted_size
from fairgap.measure.intervals import Estimate, divide, rate_limits
from fairgap.seeds import stream
from fairgap.tables import Array


class Feature(NamedTuple):
    """A column that rules can be made of. A banded group and its numbers share a name."""

    name: str
    column: Column
    is_group: bool = False
    dated: bool = False  # whether its numbers are days since 1970


def features_of(people: People) -> tuple[Feature, ...]:
    """The group columns, then the others, less any that repeats a group column or identifies
    people."""
    groups = {attribute.name: attribute.groups for attribute in people.grouping}
    return (
        *(Feature(attribute.name, attribute, True) for attribute in people.grouping),
        *(
            Feature(name, column, dated=name in people.dates)
            for name, column in people.columns.items()
            if name not in people.identifiers
            and not (isinstance(column, Attribute) and column.groups == groups.get(name))
        ),
    )


class Subsets(NamedTuple):
    """Some sets of rows: their (weighted) rows and errors, and the size that inference uses."""

    rows: Array
    errors: Array
    size: Array

    @property
    def rate(self) -> Array:
        rate: Array = np.minimum(divide(self.errors, self.rows), 1)
        return rate

    def limits(self, alpha: float) -> Estimate:
        return rate_limits(self.rate, self.size, alpha)


@dataclass(frozen=True)
class Sample:
    """Rows with their features and errors."""

    features: tuple[Feature, ...]
    error: Array  # boolean, or the chance of an error under a randomised policy
    weight: Array | None = None  # people a row, or survey weights
    survey: bool = False
    person: Array | None = None  # whose row each is, where someone has several

    def __len__(self) -> int:
        return len(self.error)

    def take(self, rows: Array, weight: Array | None = None) -> "Sample":
        """Some rows, with new weights if given."""
        if weight is None and self.weight is not None:
            weight = self.weight[rows]
        features = tuple(f._replace(column=f.column.take(rows)) for f in self.features)
        person = None if self.person is None else self.person[rows]
        return Sample(features, self.error[rows], weight, self.survey, person)

    @cached_property
    def _wrong(self) -> tuple[Array, Array | None]:
        """The rows with an error, and their weighted errors. Most rows have none to count."""
        rows = np.flatnonzero(self.error)
        if self.weight is not None:
            return rows, self.error[rows] * self.weight[rows]
        return rows, None if self.error.dtype == bool else self.error[rows]

    def count(self, index: Array, size: int) -> Array:
        """`[rows or errors, index]`, weighted."""
        rows, errors = self._wrong
        counts = np.empty((2, size))
        counts[0] = np.bincount(index, self.weight, size)
        counts[1] = np.bincount(index.take(rows), errors, size)
        return counts

    def parts(self, index: Array, members: Array) -> Subsets:
        """Sets of rows, where `members[part, index]` says which rows are in each."""
        rows, errors = self.count(index, members.shape[1]) @ members.T
        size = rows
        if self.survey and self.weight is not None:
            squares = replace(self, weight=self.weight**2).count(index, members.shape[1])
            size = weighted_size(rows, errors, *squares @ members.T)
        if self.person is not None:
            units = (
                Units.of_persons(self.person, m.astype(np.int8)[index], 2, self.weight)
                for m in members
            )
            size = np.minimum(size, [own.sizes(self.weight, self.error, True)[1] for own in units])
        return Subsets(rows, errors, size)

    @cached_property
    def overall(self) -> Subsets:
        """Everyone, as one part."""
        return self.parts(np.zeros(len(self), np.uint8), np.ones((1, 1), bool))

    @property
    def people(self) -> int:
        """How many were observed: survey weights stand for others, and counts do not."""
        return len(self) if self.survey else round(self.overall.rows[0])

    def as_counts(self) -> "Sample":
        """With its rows' weights scaled to add up to the effective size, to be scored as counts."""
        if not (len(self) and (self.survey or self.person is not None)):
            return self
        weight = np.ones(len(self)) if self.weight is None else self.weight
        return Sample(self.features, self.error, weight * (self.overall.size / self.overall.rows))


def halves(sample: Sample, seed: int) -> tuple[Sample, Sample]:
    """Send each person to the search or the confirming half by the toss of a coin."""
    random = stream(seed, "pockets")
    if sample.weight is None or sample.survey or sample.person is not None:
        if sample.person is None:
            heads = random.integers(2, size=len(sample), dtype=bool)
        else:
            tosses = random.integers(2, size=sample.person.max(initial=-1) + 1, dtype=bool)
            heads = tosses[sample.person]
        return sample.take(np.flatnonzero(heads)), sample.take(np.flatnonzero(~heads))
    searched = random.binomial(sample.weight.astype(np.int64), 0.5).astype(float)
    first, second = (
        sample.take(np.flatnonzero(count), count[count > 0])
        for count in (searched, sample.weight - searched)
    )
    return first, second
