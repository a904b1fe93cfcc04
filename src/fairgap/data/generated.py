"""Rows from a user's own generator."""

from copy import deepcopy

import numpy as np
import pandas as pd

from fairgap.config.schema import Config
from fairgap.config.sources import Generated
from fairgap.data.frames import as_frame
from fairgap.data.people import People
from fairgap.data.prepare import prepare
from fairgap.data.values import RawTable
from fairgap.errors import InputError
from fairgap.outside import blamed, imported


def _made(spec: Generated, size: int, random: np.random.Generator) -> pd.DataFrame:
    make = imported(spec.generator, "data.generator")
    with blamed(f"data.generator: {spec.generator}"):
        made = make(size, random, **deepcopy(spec.params))
    try:
        return as_frame(made)
    except InputError as error:
        raise InputError(f"data.generator: {spec.generator} returned no table. {error}") from None


def draw(config: Config, size: int, random: np.random.Generator) -> People:
    """They are read as a table's are."""
    assert isinstance(config.data, Generated)
    return prepare(RawTable(_made(config.data, size, random)), config)


def check_generator(spec: Generated) -> None:
    """Refuse one that has a seed of its own, or none: every seed, and the truth, would be the same
    people, or no run could be repeated."""
    size = min(spec.n, 1000)
    first, again, other = (_made(spec, size, np.random.default_rng(seed)) for seed in (0, 0, 1))
    if not first.equals(again) or (first.equals(other) and spec.n > 100):
        raise InputError(
            f"data.generator: {spec.generator} must draw all its random numbers from the rng that "
            "it is given."
        )
    if len(_made(spec, 2 * size + 100, np.random.default_rng(0))) <= len(first):
        raise InputError(f"data.generator: {spec.generator} must return more rows for a larger n.")
