"""The rows that pockets are searched for or measured on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fairgap.data.people import Attribute, Column, People
from fairgap.measure.intervals import Estimate, divide, rate_limits
from fairgap.seeds import stream
from fairgap.tables import Array


class Feature(NamedTuple):
    """A column that rules can be made of. A banded group and its numbers share a name."""

    name: str
    column: Column
    is_group: bool = False


def features_of(people: People) -> tuple[Feature, ...]:
    """The group columns, then the others, less any that repeats a group column."""
    groups = {attribute.name: attribute.groups for attribute in people.grouping}
    return (
        *(Feature(attribute.name, attribute, True) for attribute in people.grouping),
        *(
            Feature(name, column)
            for name, column in people.columns.items()
            if not (isinstance(column, Attribute) and column.groups == groups.get(name))
        ),
    )


class Parts(NamedTuple):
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


def parts_of(sums: Array) -> Parts:
    """Parts from `Sample.sums`.

    With survey weights the size is Kish's (sum w)² / sum w², or where the heavy rows make the rate
    p less sure than that, p(1 - p) / Var(p) with Var(p) = sum w²(error - p)² / (sum w)² (Korn and
    Graubard 1998).
    """
    rows, errors = sums[:2]
    if len(sums) == 2:
        return Parts(rows, errors, rows)
    squares, wrong_squares = sums[2:]
    rate = divide(errors, rows)
    spread = wrong_squares * (1 - rate) ** 2 + (squares - wrong_squares) * rate**2
    squares = np.fmax(squares, divide(spread, rate * (1 - rate)))
    return Parts(rows, errors, np.nan_to_num(divide(rows**2, squares)))


@dataclass(frozen=True)
class Sample:
    """Rows with their features and errors."""

    features: tuple[Feature, ...]
    error: Array  # boolean, or the chance of an error under a randomised policy
    weight: Array | None = None  # people a row, or survey weights
    survey: bool = False

    def __len__(self) -> int:
        return len(self.error)

    def take(self, rows: Array, weight: Array | None = None) -> "Sample":
        """Some rows, with new weights if given."""
        if weight is None and self.weight is not None:
            weight = self.weight[rows]
        features = tuple(f._replace(column=f.column[rows]) for f in self.features)
        return Sample(features, self.error[rows], weight, self.survey)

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

    def sums(self, index: Array, size: int) -> Array:
        """The counts, and under survey weights the same with squared weights. They add up."""
        counts = self.count(index, size)
        if not self.survey or self.weight is None:
            return counts
        return np.concatenate([counts, replace(self, weight=self.weight**2).count(index, size)])

    @cached_property
    def overall(self) -> Parts:
        """Everyone, as one part."""
        return parts_of(self.sums(np.zeros(len(self), np.uint8), 1))

    @property
    def people(self) -> int:
        """How many were observed: survey weights stand for others, and counts do not."""
        return len(self) if self.survey else round(self.overall.rows[0])

    def as_counts(self) -> "Sample":
        """With survey weights scaled to add up to the effective size, to be scored as counts."""
        if not self.survey or self.weight is None or not len(self):
            return self
        scale = self.overall.size[0] / self.overall.rows[0]
        return Sample(self.features, self.error, self.weight * scale)


def halves(sample: Sample, seed: int) -> tuple[Sample, Sample]:
    """Send each person to the search or the confirming half by the toss of a coin."""
    random = stream(seed, "pockets")
    if sample.weight is None or sample.survey:
        heads = random.integers(2, size=len(sample), dtype=bool)
        return sample.take(np.flatnonzero(heads)), sample.take(np.flatnonzero(~heads))
    searched = random.binomial(sample.weight.astype(np.int64), 0.5).astype(float)
    first, second = (
        sample.take(np.flatnonzero(count), count[count > 0])
        for count in (searched, sample.weight - searched)
    )
    return first, second
