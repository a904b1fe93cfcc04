"""Dividing the labelled rows into folds and a test part, stratified on group x label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import pandas as pd

from fairgap.config.schema import SplitSettings
from fairgap.data.ordering import canonical_order
from fairgap.data.people import NEGATIVE, UNLABELLED, Attribute, People
from fairgap.seeds import counting_stream, stream
from fairgap.tables import Array

# Aggregated rows that stand for more people than this are divided at random, without strata.
_MOST_STRATIFIED = 2_000_000


@dataclass(frozen=True)
class Split:
    """Training rows, then test rows. An aggregated row can stand in several parts and folds.

    A model is scored out of fold on the training rows. Given scores are cross-fitted on all rows.
    """

    rows: Array
    fold: Array
    boundary: int  # where the test rows begin
    count: Array | None = None  # for aggregated rows, the people in this part and fold
    lone: Sequence[Sequence[int]] = ()  # the group's code and the label of each stratum of one

    def train(self, people: People) -> People:
        return self._part(people, slice(None, self.boundary))

    def test(self, people: People) -> People:
        return self._part(people, slice(self.boundary, None))

    def everyone(self, people: People) -> People:
        return self._part(people, slice(None))

    def _part(self, people: People, part: slice) -> People:
        taken = people.take(self.rows[part], None if self.count is None else self.count[part])
        return replace(taken, fold=self.fold[part])


def split_rows(
    people: People, attribute: Attribute, settings: SplitSettings, seed: int, as_given: bool = False
) -> Split:
    """Split the rows in an order of their own, or `as_given`. The parts keep scikit-learn's
    order."""
    rows = (np.arange(len(people)) if as_given else canonical_order(people)).astype(np.int32)
    rows = rows[people.label[rows] != UNLABELLED]
    strata = (attribute.codes * 2 + people.label)[rows]
    held = None if people.published_test is None else people.published_test[rows]
    counts, person = None if people.counts is None else people.counts[rows], None
    if people.person is not None:
        # People are split, each in the stratum of their first row, and their rows follow them.
        person = pd.factorize(people.person[rows])[0]
        first = np.unique(person, return_index=True)[1]
        strata, held = strata[first], None if held is None else held[first]
    sizes = np.bincount(strata, counts, minlength=2 * len(attribute.groups))
    lone = [
        divmod(int(cell), 2) for cell in np.flatnonzero(sizes[: 2 * len(attribute.groups)] == 1)
    ]
    if counts is None:
        order, fold, boundary = _stratified(strata, sizes, held, settings, seed)
        if person is not None:
            place = np.argsort(order)[person]
            order, boundary = (
                np.argsort(place, kind="stable"),
                int(np.count_nonzero(place < boundary)),
            )
            fold = fold[place[order]]
        return Split(rows[order], fold, boundary, lone=lone)
    parts = _divide_people(counts.astype(np.int64), strata, sizes, held, settings, seed)
    part, row = np.nonzero(parts)
    fold, boundary = (
        (part % settings.folds).astype(np.int8),
        int(np.count_nonzero(part < settings.folds)),
    )
    return Split(rows[row], fold, boundary, parts[part, row].astype(float), lone)


def _unlabelled(people: People, attribute: Attribute, settings: SplitSettings, seed: int) -> Split:
    """Those with no label, dealt as the others were."""
    others = replace(people, label=np.where(people.label == UNLABELLED, NEGATIVE, UNLABELLED))
    return split_rows(others, attribute, settings, seed)


def with_unlabelled_tests(
    people: People, labelled: Split, attribute: Attribute, settings: SplitSettings, seed: int
) -> Split:
    """People with no label train nothing, but their share of them joins the test rows."""
    if not (people.label == UNLABELLED).any():
        return labelled
    rest = _unlabelled(people, attribute, settings, seed)
    tested = np.arange(len(rest.rows)) >= rest.boundary
    if people.person is not None:
        trained, judged = np.split(people.person[labelled.rows], [labelled.boundary])
        own = people.person[rest.rows]
        tested = np.isin(own, judged) | (tested & ~np.isin(own, trained))
    rows, fold = (
        np.append(labelled.rows, rest.rows[tested]),
        np.append(labelled.fold, rest.fold[tested]),
    )
    count = None
    if labelled.count is not None and rest.count is not None:
        count = np.append(labelled.count, rest.count[tested])
    return replace(labelled, rows=rows, fold=fold, count=count)


def in_folds(
    people: People, labelled: Split, attribute: Attribute, settings: SplitSettings, seed: int
) -> People:
    """Everyone, each in a fold."""
    rows, fold, count = labelled.rows, labelled.fold, labelled.count
    if (people.label == UNLABELLED).any():
        rest = _unlabelled(people, attribute, settings, seed)
        rows, fold = np.append(rows, rest.rows), np.append(fold, rest.fold)
        count = None if count is None or rest.count is None else np.append(count, rest.count)
        if people.person is not None:
            person = pd.factorize(people.person[rows])[0]
            fold = fold[np.unique(person, return_index=True)[1]][person]
    return replace(people.take(rows, count), fold=fold)


def _stratified(
    strata: Array, sizes: Array, held: Array | None, settings: SplitSettings, seed: int
) -> tuple[Array, Array, int]:
    """The positions of the training rows and then the test rows, their folds, and the boundary."""
    rows = len(strata)
    test_size = min(ceil(settings.test_share * rows), rows - 1)
    if held is not None:
        shuffled = stream(seed, "published split").permutation(rows)
        train, test = shuffled[~held[shuffled]], shuffled[held[shuffled]]
    elif test_size < 1:
        return np.arange(rows), np.zeros(rows, np.int8), rows
    else:
        from sklearn.model_selection import StratifiedShuffleSplit  # slow to import

        pooled = _pool_thin(sizes, min(test_size, rows - test_size))[strata]
        splitter = StratifiedShuffleSplit(1, test_size=test_size, random_state=seed)
        train, test = next(splitter.split(strata, pooled))

    def dealt(part: Array) -> Array:
        """By label, then group, which spreads each label and each stratum evenly over the folds."""
        fold = np.empty(len(part), np.int8)
        fold[np.lexsort((strata[part], strata[part] % 2))] = np.arange(len(part)) % settings.folds
        return fold

    return (
        np.append(train, test),
        np.append(dealt(train), settings.folds - 1 - dealt(test)),
        len(train),
    )


def _pool_thin(sizes: Array, most: int) -> Array:
    """Renumber strata so that there are at most `most`, each of two rows or more."""
    by_size = np.argsort(-sizes, kind="stable")
    occurring, kept = np.count_nonzero(sizes), min(int((sizes > 1).sum()), most)
    renumbered = np.arange(len(sizes), dtype=np.int16)
    if kept < occurring:
        last = max(kept - 1, 0)
        renumbered[by_size[last:]] = by_size[last]
    return renumbered


def _divide_people(
    counts: Array,
    strata: Array,
    sizes: Array,
    held: Array | None,
    settings: SplitSettings,
    seed: int,
) -> Array:
    """`[part and fold, row]`: each aggregated row's people in the training folds, then the test
    ones.

    They go where they would if the table listed them one by one.
    """
    folds = settings.folds
    if counts.sum() > _MOST_STRATIFIED:
        random = counting_stream(seed, "split")
        shares = np.full(len(counts), settings.test_share) if held is None else held.astype(float)
        chances = np.column_stack([1 - shares, shares]).repeat(folds, axis=1) / folds
        return np.array([*map(random.multinomial, counts, chances)]).T
    row = np.repeat(np.arange(len(counts)), counts)
    each = None if held is None else held[row]
    order, fold, boundary = _stratified(strata[row], sizes, each, settings, seed)
    part = fold + folds * (np.arange(len(fold)) >= boundary)
    people = np.bincount(part * len(counts) + row[order], minlength=2 * folds * len(counts))
    return people.reshape(2 * folds, len(counts))
