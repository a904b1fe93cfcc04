"""Dividing the labelled rows into training folds and a test part, stratified on group x label."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd

from fairgap.config.schema import SplitSettings
from fairgap.data.people import UNLABELLED, Attribute, People
from fairgap.seeds import stream
from fairgap.tables import Array

TEST = -1
# Aggregated rows that stand for more people than this are divided at random, without strata.
_MOST_LISTED = 2_000_000


@dataclass(frozen=True)
class Split:
    """Training rows, then test rows. An aggregated row can stand in several parts."""

    rows: Array
    fold: Array  # TEST, or the training fold
    count: Array | None = None  # for aggregated rows, the people in this part
    lone: Sequence[Sequence[int]] = ()  # the group's code and the label of each stratum of one

    @property
    def boundary(self) -> int:
        """Where the test rows begin."""
        return int(np.count_nonzero(self.fold != TEST))

    def train(self, people: People) -> People:
        return self._part(people, slice(None, self.boundary))

    def test(self, people: People) -> People:
        return self._part(people, slice(self.boundary, None))

    def _part(self, people: People, part: slice) -> People:
        return people.take(self.rows[part], None if self.count is None else self.count[part])


def split_rows(people: People, attribute: Attribute, settings: SplitSettings, seed: int) -> Split:
    """Split, keeping the order in which scikit-learn returns the rows."""
    rows = np.flatnonzero(people.label != UNLABELLED).astype(np.int32)
    strata = (attribute.codes * 2 + people.label)[rows]
    counts, person = None if people.counts is None else people.counts[rows], None
    if people.person is not None:
        # People are split, each in the stratum of their first row, and their rows follow them.
        person = pd.factorize(people.person[rows])[0]
        strata = strata[np.unique(person, return_index=True)[1]]
    sizes = np.bincount(strata, counts, minlength=2 * len(attribute.groups))
    lone = [
        divmod(int(cell), 2) for cell in np.flatnonzero(sizes[: 2 * len(attribute.groups)] == 1)
    ]
    if counts is None:
        order, fold = _stratified(strata, sizes, settings, seed)
        if person is not None:
            place = np.argsort(order)[person]
            order = np.argsort(place, kind="stable")
            fold = fold[place[order]]
        return Split(rows[order], fold, lone=lone)
    parts = _divide_people(counts.astype(np.int64), strata, sizes, settings, seed)
    part, row = np.nonzero(parts)
    fold = np.where(part == settings.folds, TEST, part).astype(np.int8)
    return Split(rows[row], fold, parts[part, row].astype(float), lone)


def _stratified(
    strata: Array, sizes: Array, settings: SplitSettings, seed: int
) -> tuple[Array, Array]:
    """The positions of the training rows and then the test rows, and the fold of each."""
    rows = len(strata)
    test_size = min(ceil(settings.test_share * rows), rows - 1)
    if test_size < 1:
        return np.arange(rows), np.zeros(rows, np.int8)
    from sklearn.model_selection import StratifiedShuffleSplit  # slow to import

    pooled = _pool_thin(sizes, min(test_size, rows - test_size))[strata]
    splitter = StratifiedShuffleSplit(1, test_size=test_size, random_state=seed)
    train, test = next(splitter.split(strata, pooled))
    fold = np.full(rows, TEST, np.int8)
    # Dealing by label, then group, spreads each label and each stratum evenly over the folds.
    dealt = np.lexsort((strata[train], strata[train] % 2))
    fold[dealt] = np.arange(len(train)) % settings.folds
    return np.concatenate([train, test]), fold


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
    counts: Array, strata: Array, sizes: Array, settings: SplitSettings, seed: int
) -> Array:
    """`[part, row]`: each aggregated row's people in each fold, and last in the test part.

    They go where they would if the table listed them one by one.
    """
    folds, share = settings.folds, settings.test_share
    if counts.sum() > _MOST_LISTED:
        return stream(seed, "split").multinomial(counts, [(1 - share) / folds] * folds + [share]).T
    row = np.repeat(np.arange(len(counts)), counts)
    order, fold = _stratified(strata[row], sizes, settings, seed)
    part = np.where(fold == TEST, folds, fold).astype(np.intp)
    people = np.bincount(part * len(counts) + row[order], minlength=(folds + 1) * len(counts))
    return people.reshape(folds + 1, len(counts))
