"""Dividing the labelled rows into folds and a test part, stratified on group x label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from fairgap.config.schema import SplitSettings
from fairgap.data.ordering import canonical_order, in_order_of_appearance, stable_order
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

    def everyone(self, people: People) -> People:
        """The people are numbered anew, since sums by person are far quicker in order."""
        taken = people.take(self.rows, self.count)
        person = None if taken.person is None else in_order_of_appearance(taken.person)[0]
        return replace(taken, fold=self.fold, person=person)


@dataclass(frozen=True)
class Dealing:
    """How rows are split. Those that train no model need no shuffling, and keep their order."""

    attribute: Attribute
    settings: SplitSettings
    seed: int
    trains: bool = True


def split_rows(people: People, how: Dealing, as_given: bool = False) -> Split:
    """Split the rows in an order of their own, or `as_given`."""
    attribute, folds = how.attribute, how.settings.folds
    rows = (np.arange(len(people)) if as_given else canonical_order(people)).astype(np.int32)
    if (people.label == UNLABELLED).any():
        rows = rows[people.label.take(rows) != UNLABELLED]
    strata = (attribute.codes * 2 + people.label).take(rows)
    held = None if people.published_test is None else people.published_test[rows]
    counts, person = None if people.counts is None else people.counts[rows], None
    if people.person is not None:
        # People are split, each in the stratum of their first row, and their rows follow them.
        person, first = in_order_of_appearance(people.person.take(rows))
        strata, held = strata[first], None if held is None else held[first]
    sizes = np.bincount(strata, counts, minlength=2 * len(attribute.groups))
    lone = [
        divmod(int(cell), 2) for cell in np.flatnonzero(sizes[: 2 * len(attribute.groups)] == 1)
    ]
    if counts is None:
        order, fold, boundary = _stratified(strata, sizes, held, how)
        if person is not None:
            place = np.argsort(order)[person]
            order = stable_order(place)
            boundary = int(np.count_nonzero(place < boundary))
            fold = fold[place[order]]
        return Split(rows.take(order), fold, boundary, lone=lone)
    parts = _divide_people(counts.astype(np.int64), strata, sizes, held, how)
    part, row = np.nonzero(parts)
    fold, boundary = (part % folds).astype(np.int8), int(np.count_nonzero(part < folds))
    return Split(rows[row], fold, boundary, parts[part, row].astype(float), lone)


def _unlabelled(people: People, how: Dealing) -> Split:
    """Those with no label, dealt as the others were."""
    others = replace(people, label=np.where(people.label == UNLABELLED, NEGATIVE, UNLABELLED))
    return split_rows(others, how)


def with_unlabelled_tests(people: People, labelled: Split, how: Dealing) -> Split:
    """People with no label train nothing, but their share of them joins the test rows."""
    if not (people.label == UNLABELLED).any():
        return labelled
    rest = _unlabelled(people, how)
    tested = np.arange(len(rest.rows)) >= rest.boundary
    if people.person is not None:
        trained, judged = np.split(people.person[labelled.rows], [labelled.boundary])
        own = people.person[rest.rows]
        tested = np.isin(own, judged) | (tested & ~np.isin(own, trained))
    rows = np.append(labelled.rows, rest.rows[tested])
    fold = np.append(labelled.fold, rest.fold[tested])
    count = None
    if labelled.count is not None and rest.count is not None:
        count = np.append(labelled.count, rest.count[tested])
    return replace(labelled, rows=rows, fold=fold, count=count)


def in_folds(people: People, labelled: Split, how: Dealing) -> People:
    """Everyone, each in a fold, where some have no label."""
    rest, count = _unlabelled(people, how), None
    rows, fold = np.append(labelled.rows, rest.rows), np.append(labelled.fold, rest.fold)
    if labelled.count is not None and rest.count is not None:
        count = np.append(labelled.count, rest.count)
    if people.person is not None:
        person, first = in_order_of_appearance(people.person[rows])
        fold = fold[first][person]
    return Split(rows, fold, len(rows), count).everyone(people)


def _dealt(strata: Array, sizes: Array, tests: int, how: Dealing) -> tuple[Array, Array, int]:
    """Test places and folds are laid evenly along the strata, and shuffled inside each."""
    random, rows, folds = stream(how.seed, "split"), len(strata), how.settings.folds
    tested = np.zeros(rows, bool)
    start = random.integers(rows)
    tested[np.arange(start, start + tests * rows, rows) // tests] = True
    turns = np.tile(np.arange(folds, dtype=np.int16), rows // folds + 1)
    places = np.empty(rows, np.int16)  # a test row's is its fold less the number of folds
    places[~tested], places[tested] = turns[: rows - tests], -1 - turns[:tests]
    by_label = np.argsort(np.arange(len(sizes)) % 2, kind="stable")
    for stratum in np.split(places, np.cumsum(sizes[by_label]).astype(int)[:-1]):
        random.shuffle(stratum)
    place = np.empty_like(places)
    place[np.argsort(np.argsort(by_label).astype(np.int16)[strata], kind="stable")] = places
    order = np.argsort(place < 0, kind="stable")
    return order, (place.take(order) % folds).astype(np.int8), rows - tests


def _stratified(
    strata: Array, sizes: Array, held: Array | None, how: Dealing
) -> tuple[Array, Array, int]:
    """The positions of the training rows and then the test rows, their folds, and the boundary."""
    settings, seed = how.settings, how.seed
    rows = len(strata)
    test_size = min(ceil(settings.test_share * rows), rows - 1)
    if held is not None:
        shuffled = stream(seed, "published split").permutation(rows)
        train, test = shuffled[~held[shuffled]], shuffled[held[shuffled]]
    elif test_size < 1:
        return np.arange(rows), np.zeros(rows, np.int8), rows
    elif not how.trains:
        return _dealt(strata, sizes, test_size, how)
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

    fold = np.append(dealt(train), settings.folds - 1 - dealt(test))
    return np.append(train, test), fold, len(train)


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
    counts: Array, strata: Array, sizes: Array, held: Array | None, how: Dealing
) -> Array:
    """`[part and fold, row]`: each aggregated row's people in the training folds, then the test
    ones.

    They go where they would if the table listed them one by one.
    """
    settings, folds = how.settings, how.settings.folds
    if counts.sum() > _MOST_STRATIFIED:
        random = counting_stream(how.seed, "split")
        shares = np.full(len(counts), settings.test_share) if held is None else held.astype(float)
        chances = np.column_stack([1 - shares, shares]).repeat(folds, axis=1) / folds
        return np.array([*map(random.multinomial, counts, chances)]).T
    row = np.repeat(np.arange(len(counts)), counts)
    each = None if held is None else held[row]
    order, fold, boundary = _stratified(strata[row], sizes, each, how)
    part = fold + folds * (np.arange(len(fold)) >= boundary)
    people = np.bincount(part * len(counts) + row[order], minlength=2 * folds * len(counts))
    return people.reshape(2 * folds, len(counts))
