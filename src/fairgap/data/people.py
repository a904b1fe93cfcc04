"""The cleaned rows of an audit, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from fairgap.criteria import Rate
from fairgap.errors import InputError, choices
from fairgap.limits import MAX_GROUPS
from fairgap.tables import Array

NEGATIVE, POSITIVE, UNLABELLED = 0, 1, 2
JOINER, UNKNOWN = " & ", "(unknown)"


def labels_among(rate: Rate) -> tuple[int, ...]:
    """The labels of the people whom a rate is a share of, where their decisions play no part."""
    labels = {"positive": (POSITIVE,), "negative": (NEGATIVE,)}
    return labels.get(rate.among, (NEGATIVE, POSITIVE, UNLABELLED))


def members_of(codes: Array, size: int) -> list[Array]:
    """The rows that have each code under `size`."""
    ends = np.cumsum(np.bincount(codes, minlength=size))
    return np.split(np.argsort(codes, kind="stable"), ends)[:size]


@dataclass(frozen=True)
class Attribute:
    """A column of categories. Code `len(groups)` marks a row whose value is unknown."""

    name: str
    groups: tuple[str, ...]
    codes: Array

    def __getitem__(self, rows: Array | slice) -> Self:
        return replace(self, codes=self.codes[rows])

    def take(self, rows: Array) -> Self:
        """As an array's own, which is quicker than indexing."""
        return replace(self, codes=self.codes.take(rows))

    def __len__(self) -> int:
        return len(self.codes)

    def members(self) -> list[Array]:
        """The rows of each group, and last those whose group is unknown."""
        return members_of(self.codes, len(self.groups) + 1)

    @property
    def names(self) -> Array:
        """Each row's group, for code that is not ours."""
        found: Array = np.array([*self.groups, UNKNOWN], object)[self.codes]
        return found


# Numbers are float64, with NaN where they are missing.
Column = Array | Attribute


def code_type(groups: int) -> type[np.integer]:
    """The smallest type for codes that leaves room to combine them with a label and a decision."""
    return np.int16 if groups <= MAX_GROUPS else np.int32


def intersect(attributes: tuple[Attribute, ...]) -> Attribute:
    """The combinations of groups that occur; unknown wherever one part is."""
    joined = attributes[0]
    for other in attributes[1:]:
        name = joined.name + JOINER + other.name
        shape = (len(joined.groups) + 1, len(other.groups) + 1)
        pairs = joined.codes.astype(np.int32) * shape[1] + other.codes
        occurs = np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape)[:-1, :-1]
        first, second = np.nonzero(occurs)
        if len(first) > MAX_GROUPS:
            raise InputError(
                f"{name!r} has {len(first):,} combinations, over the limit of {MAX_GROUPS:,} "
                "groups. Merge some values, or set audit.intersections=false."
            )
        groups = [
            joined.groups[a] + JOINER + other.groups[b] for a, b in zip(first, second, strict=True)
        ]
        if len(set(groups)) < len(groups):
            raise InputError(f"Values with {JOINER!r} make two groups of {name!r} share a name.")
        recode = np.full(shape, len(groups), code_type(len(groups)))
        recode[first, second] = np.arange(len(groups))
        joined = Attribute(name, tuple(groups), recode.reshape(-1)[pairs])
    return joined


@dataclass(frozen=True)
class People:
    """Who was audited, and what is known of them."""

    grouping: tuple[Attribute, ...]  # the group columns
    label: Array  # NEGATIVE, POSITIVE or UNLABELLED
    intersection: Attribute | None = None
    other_label: Array | None = None  # the recorded one, where `label` is the true one
    published_test: Array | None = None  # the test rows of a published split
    columns: dict[str, Column] = field(default_factory=dict)  # features and others to search
    score: Array | None = None  # given scores, turned so that higher is selected
    decision: Array | None = None  # given decisions
    challengers: dict[str, Array] = field(default_factory=dict)  # other given columns, by name
    fold: Array | None = None  # where rules are cross-fitted
    weight: Array | None = None  # people a row, or survey weights
    survey: bool = False
    person: Array | None = None  # whose row each is, where someone has several
    within: Attribute | None = None
    probability: Array | None = None  # the true chance of a positive label, where it is known
    source_row: Array | None = None  # positions in the input, where some rows were left out
    # How the table writes positive, negative, selected and rejected, where it does.
    spellings: dict[str, str | None] = field(default_factory=dict)
    # By attribute, `[group][label]`: the people who were left out for a blank.
    left_out: dict[str, list[list[float]]] = field(default_factory=dict)
    dates: Sequence[str] = ()  # the columns whose numbers are days since 1970
    identifiers: Sequence[str] = ()  # the columns that name people, and so stay out of pockets
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)  # of each banded column
    # Where small groups are withheld: the attributes as they were, and the strata to pool over.
    unveiled: tuple[Attribute, ...] = ()
    pooled_within: Attribute | None = None
    notes: Sequence[str] = ()  # what was merged, left out or assumed on the way in

    def __len__(self) -> int:
        return len(self.label)

    @property
    def dependent(self) -> bool:
        """Whether counts of rows overstate what is known."""
        return self.survey or self.person is not None

    @property
    def counts(self) -> Array | None:
        """The independent people in each row of an aggregated table."""
        return None if self.dependent else self.weight

    @property
    def attributes(self) -> tuple[Attribute, ...]:
        """The group columns, then their intersection."""
        return self.grouping if self.intersection is None else (*self.grouping, self.intersection)

    def attribute(self, name: str | None) -> Attribute:
        """The attribute of that name; by default the finest."""
        by_name = {attribute.name: attribute for attribute in self.attributes}
        if name is None:
            return self.grouping[0] if self.intersection is None else self.intersection
        if name not in by_name:
            raise InputError(f"{name!r} is not a group column. {choices(name, by_name)}")
        return by_name[name]

    def decided_by(self, name: str | None) -> Attribute:
        """The same as a policy sees it, with no group withheld."""
        attribute = self.attribute(name)
        return next((own for own in self.unveiled if own.name == attribute.name), attribute)

    def cells(self, codes: Array) -> Array:
        """Each row's place in `[code, label]`."""
        places: Array = codes * 3 + self.label
        return places

    def with_other_label(self) -> "People":
        """The recorded label in place of the true one, or the true one back in its place."""
        if self.other_label is None:
            return self
        return replace(self, label=self.other_label, other_label=self.label)

    def take(self, rows: Array | slice, weight: Array | None = None) -> "People":
        """Some rows, with new weights if given. A slice copies nothing."""
        if isinstance(rows, slice):
            source = (
                np.arange(len(self))[rows] if self.source_row is None else self.source_row[rows]
            )
        else:
            source = rows if self.source_row is None else self.source_row[rows]
            rows = rows.astype(np.intp, copy=False)  # or each column would convert them

        def part(column: Array | None) -> Array | None:
            return None if column is None else column[rows]

        return replace(
            self,
            grouping=tuple(attribute[rows] for attribute in self.grouping),
            unveiled=tuple(attribute[rows] for attribute in self.unveiled),
            label=self.label[rows],
            other_label=part(self.other_label),
            published_test=part(self.published_test),
            intersection=None if self.intersection is None else self.intersection[rows],
            columns={name: column[rows] for name, column in self.columns.items()},
            score=part(self.score),
            decision=part(self.decision),
            challengers={name: column[rows] for name, column in self.challengers.items()},
            fold=part(self.fold),
            weight=part(self.weight) if weight is None else weight,
            person=part(self.person),
            within=None if self.within is None else self.within[rows],
            pooled_within=None if self.pooled_within is None else self.pooled_within[rows],
            probability=part(self.probability),
            source_row=source,
        )
