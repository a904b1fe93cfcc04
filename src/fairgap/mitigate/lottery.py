"""The draws of a randomised policy: repeatable, yet independent from one person to the next."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairgap.data.headers import person_columns
from fairgap.data.people import Attribute
from fairgap.data.persons import mixed_share
from fairgap.data.spelling import row_count
from fairgap.data.values import Cells
from fairgap.errors import InputError
from fairgap.tables import Array

# These rows tell one batch from another. More may be added to it without moving a draw.
_LEADING_ROWS = 32
_FEWEST_DRAWS, _FEWEST_IDS = 10_000, 20


def uniform(identity: Array, seed: int) -> Array:
    salt = pd.util.hash_array(np.array([seed + 1], np.uint64))
    draws: Array = (pd.util.hash_array(identity ^ salt) >> 11) / 2.0**53
    return draws


def by_id(cells: Cells, name: str) -> Array:
    identity: Array = pd.util.hash_array(cells.identifiers(name), categorize=False)
    return identity


def check_id(name: str, identity: Array, grouping: Sequence[Attribute]) -> None:
    """Refuse an id whose values are plainly not people. All who share one share a draw."""
    person = pd.factorize(identity)[0]
    rows = np.bincount(person)
    few = len(rows) < _FEWEST_IDS and len(person) >= max(50, 10 * len(rows))
    shared = (rows > 1).sum() > 2 or rows.max(initial=0) >= 10
    if few or (shared and grouping and all(mixed_share(person, a) > 0.5 for a in grouping)):
        raise InputError(
            f"Column {name!r} is no id: its {len(person):,} rows have "
            f"{row_count(len(rows), 'value')}"
            f"{'' if few else ', which span groups'}. All who share a value would share a draw, "
            "and "
            "the policy would lose its gap. Give --id a column that names the person."
        )


def _by_place(score: Array) -> Array:
    rounded = np.nan_to_num(np.clip(score, -1e38, 1e38)).astype(np.float32)
    identity: Array = np.arange(len(score), dtype=np.uint64) << 32 | rounded.view(np.uint32)
    return identity


def by_batch(cells: Cells, score: Array, ties: float) -> Array:
    """From each row's position and score, and the scores that lead its batch.

    Batches that are alike get like draws. Where they would often be alike, the table's own id
    must tell them apart.
    """
    places = pd.util.hash_array(_by_place(score))
    identity: Array = places ^ np.bitwise_xor.reduce(pd.util.hash_array(places[:_LEADING_ROWS]))
    if (
        len(score) >= _FEWEST_DRAWS * ties ** len(np.unique(score[:_LEADING_ROWS]))
        or len(score) >= 1000
    ):
        return identity
    for name in (str(cells.labels[at]) for at in person_columns(cells.labels)):
        if len(np.unique(own := by_id(cells, name))) == len(score):
            mixed: Array = identity ^ own
            return mixed
    raise InputError(
        f"The policy decides some people by lot, and a batch of {row_count(len(score))} with "
        "scores "
        "this coarse would repeat the draws of other batches, and so lose its gap. Give --id, a "
        "column that names the person, or decide more rows at once."
    )


def as_version_1(cells: Cells, score: Array) -> Array:
    """From each row's position and score; for a lone row, from all that is known of it."""
    if len(score) != 1:
        return _by_place(score)
    known = [*cells.frame.index, *cells.whole_rows.get(0, cells.frame.iloc[0])]
    identity: Array = pd.util.hash_array(np.array(["\t".join(map(str, known))], object))
    return identity
