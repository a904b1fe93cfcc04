"""The draws of a randomised policy: repeatable, yet independent from one person to the next."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairgap.data.headers import person_columns
from fairgap.data.people import Attribute
from fairgap.data.persons import in_several_groups
from fairgap.data.spelling import key, row_count
from fairgap.data.values import RawTable
from fairgap.errors import InputError
from fairgap.tables import Array

# These rows tell one batch from another. More may be added to it without moving a draw.
_LEADING_ROWS = 32
_FEWEST_DRAWS, _LARGE_BATCH = 10_000, 400
_MOST_ROWS = 150  # of one person


def uniform(identity: Array, seed: int) -> Array:
    salt = pd.util.hash_array(np.array([seed + 1], np.uint64))
    draws: Array = (pd.util.hash_array(identity ^ salt) >> 11) / 2.0**53
    return draws


def by_id(raw: RawTable, name: str) -> Array:
    identity: Array = pd.util.hash_array(raw.identifiers(name), categorize=False)
    return identity


def check_id(name: str, identity: Array, lasting: Sequence[Attribute]) -> None:
    """Refuse an id whose values are plainly not people. A person keeps their `lasting` groups."""
    person = pd.factorize(identity)[0]
    rows = np.bincount(person)
    crowded = rows[rows > _MOST_ROWS].sum() > len(person) / 2 or key(name) in (
        key(a.name) for a in lasting
    )
    spanning = (
        min((rows[in_several_groups(person, a)].sum() for a in lasting), default=0)
        > len(person) / 4
    )
    if crowded or spanning:
        raise InputError(
            f"Column {name!r} is no id: its {len(person):,} rows have "
            f"{row_count(len(rows), 'value')}{', which span groups' if spanning else ''}. All who "
            "share a value would share a draw, and the policy would lose its gap. Give --id a "
            "column that names the person."
        )


def _by_place(score: Array) -> Array:
    rounded = np.nan_to_num(np.clip(score, -1e38, 1e38)).astype(np.float32)
    identity: Array = np.arange(len(score), dtype=np.uint64) << 32 | rounded.view(np.uint32)
    return identity


def by_batch(raw: RawTable, score: Array, ties: float) -> Array:
    """From each row's position and score, and the scores that lead its batch.

    Batches that are alike get like draws. Where they would often be alike, the table's own id
    must tell them apart.
    """
    places = pd.util.hash_array(_by_place(score))
    identity: Array = places ^ np.bitwise_xor.reduce(pd.util.hash_array(places[:_LEADING_ROWS]))
    if (
        len(score) >= _FEWEST_DRAWS * ties ** len(np.unique(score[:_LEADING_ROWS]))
        or len(score) >= _LARGE_BATCH
    ):
        return identity
    for name in (str(raw.labels[at]) for at in person_columns(raw.labels)):
        ids = set(raw.identifiers(name))
        row_numbers = ids <= {*map(str, range(len(score) + 1))}
        if len(ids) == len(score) and not row_numbers:
            mixed: Array = identity ^ by_id(raw, name)
            return mixed
    raise InputError(
        f"The policy decides some people by lot, and a batch of {row_count(len(score))} with "
        "scores this coarse would repeat the draws of other batches, and so lose its gap. Give "
        "--id, a column that names the person, or decide more rows at once."
    )


def as_version_1(raw: RawTable, score: Array) -> Array:
    """From each row's position and score; for a lone row, from all that is known of it."""
    if len(score) != 1:
        return _by_place(score)
    known = [*raw.frame.index, *raw.whole_rows.get(0, raw.frame.iloc[0])]
    identity: Array = pd.util.hash_array(np.array(["\t".join(map(str, known))], object))
    return identity
