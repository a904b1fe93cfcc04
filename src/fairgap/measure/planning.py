"""How much larger a sample must be for an 80% chance of a decided verdict.

Each limit of a verdict bounds a x rate(i) - rate(j) over the pairs of groups. With normal errors, a
sample G times as large has errors and margins that are 1 / sqrt(G) of today's. So each of a fixed
set of draws has its own least G that decides, and the answer is their 80th percentile.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from fairgap.config.schema import AuditSettings
from fairgap.measure.gaps import terms_of
from fairgap.measure.intervals import divide
from fairgap.measure.spreads import Critical
from fairgap.tables import Array

POWER, MOST_GROWTH = 0.8, 4096.0
RARE = 0.1

_DRAWS, _FEWEST_DRAWS, _ENDS = 256, 32, 4
_EVERY_PAIR = np.indices((2 * _ENDS, 2 * _ENDS)).reshape(2, -1)
# A cross-fitted policy's rates are drawn together, so they show about this share of their errors.
_FITTED_NOISE = 0.3


@cache
def _errors(terms: int, groups: int) -> Array:
    """`[draw, term, group]`, each column a shuffle of the same evenly spread normal quantiles."""
    draws = int(np.clip(8 * _DRAWS // groups, _FEWEST_DRAWS, _DRAWS))
    if groups == 2:  # their difference is all that matters
        half = _errors(terms, 1) / np.sqrt(2)
        return np.concatenate([half, -half], -1)
    order = np.random.RandomState(0).random_sample((draws, terms, groups)).argsort(axis=0)
    errors: Array = ndtri((order + 0.5) / draws)
    return errors


class _Bound(NamedTuple):
    """`factor` x the first's rate less the second's is at most `most`.

    Arrays are `[case, term, group]`.
    """

    first: Array
    second: Array
    factor: float
    most: float


def _top(key: Array) -> Array:
    return np.argpartition(-np.nan_to_num(key, nan=-9), _ENDS)[..., :_ENDS]


def _growths(
    bound: _Bound, error: Array, deviation: Array, lower: Array, upper: Array
) -> tuple[Array, Array]:
    """`[draw, case, term]`: the least growth at which every pair is shown to keep the bound, and at
    which some pair is shown to break it."""
    first, second, groups = bound.factor * bound.first[None], bound.second[None], error.shape[-1]
    deviation, lower, upper = deviation[None], lower[..., 0], upper[..., 0]
    ends = [np.arange(groups)[None, None, None]] * 2
    one, other = np.nonzero(~np.eye(groups, dtype=bool)) if groups <= 2 * _ENDS else _EVERY_PAIR
    if groups > 2 * _ENDS:
        # The pair that decides is among the ends of the rates, or of the errors and their margins.
        margins = deviation * upper[..., None]
        ends = [
            np.concatenate(np.broadcast_arrays(_top(way * rate), _top(way * error + margins)), -1)
            for way, rate in ((1, first), (-1, second))
        ]

    def paired(*sides: Array) -> list[Array]:
        """`[pair, draw, case, term]`, since reducing over a short last axis is slow."""
        if groups > 2 * _ENDS:
            sides = tuple(np.take_along_axis(s, at, -1) for s, at in zip(sides, ends, strict=True))
        return [np.moveaxis(s, -1, 0)[at] for s, at in zip(sides, (one, other), strict=True)]

    room = bound.most - np.subtract(*paired(first, second))
    if groups > 2 * _ENDS:
        room[np.moveaxis(ends[0][..., one] == ends[1][..., other], -1, 0)] = np.nan
    noise = np.subtract(*paired(bound.factor * error, error))
    margin = np.hypot(*paired(bound.factor * deviation, deviation))
    with np.errstate(divide="ignore", invalid="ignore"):
        keeps = np.where(room > 0, np.maximum(upper * margin + noise, 0) / room, np.inf + room)
        breaks = np.where(room < 0, np.maximum(lower * margin - noise, 0) / -room, np.inf)
    return np.fmax.reduce(keeps, initial=np.nan) ** 2, breaks.min(axis=0, initial=np.inf) ** 2


def growth(
    rate: Array,
    size: Array,
    doubt: tuple[Array, Array],
    critical: Critical,
    fitted: Array,
    settings: AuditSettings,
) -> Array:
    """`[case, criterion]` from `[case, term, group]` true rates and today's sizes; NaN if none
    would do.

    `doubt` is how far blanks could take each rate down, and up.
    """
    shrunk = np.clip(rate, 0.5 / (size + 1), 1 - 0.5 / (size + 1))  # so that none is certain
    deviation = np.sqrt(divide(shrunk * (1 - shrunk), size))
    error = _errors(*rate.shape[1:])[:, None] * (
        deviation * np.where(fitted, _FITTED_NOISE, 1)[:, None, None]
    )
    low, high = rate - doubt[0], rate + doubt[1]

    def both(
        first: Array, second: Array, factor: float, most: float, sign: int, at: slice
    ) -> tuple[Array, Array]:
        bound = _Bound(first[:, at], second[:, at], factor, most)
        return _growths(
            bound,
            sign * error[:, :, at],
            deviation[:, at],
            critical.lower[:, at],
            critical.upper[:, at],
        )

    every, parity = slice(None), slice(1)
    keeps, breaks = both(high, low, 1, settings.tolerance, 1, every)
    good = (1 - low, 1 - high, -1) if settings.selected_is == "bad" else (high, low, 1)
    keeps_ratio, breaks_ratio = both(good[0], good[1], settings.min_ratio, 0, good[2], parity)
    keeps[..., parity] = np.fmax(keeps[..., parity], keeps_ratio)
    breaks[..., parity] = np.fmin(breaks[..., parity], breaks_ratio)
    for side, sign in ((rate, 1), (1 - rate, -1)):
        rare = np.where(side < RARE, side, np.nan)
        apart = np.fmax.reduce(rare, -1) > settings.rare_ratio * np.fmin.reduce(rare, -1)
        if apart.any():
            breaks = np.fmin(breaks, both(rare, rare, 1 / settings.rare_ratio, 0, sign, every)[1])
            keeps = np.where(apart, np.inf, keeps)
    # With no event at all, a rate's upper limit is still about z² over its size.
    fewest = divide(critical.upper[..., 0] ** 2, settings.tolerance * size.min(axis=-1))
    keeps = np.maximum(
        np.nan_to_num(keeps, nan=np.inf, posinf=np.inf), np.nan_to_num(fewest, nan=np.inf)
    )
    terms = terms_of(settings.every_criterion)
    decides = np.minimum(terms.by_criterion(keeps), -terms.by_criterion(-breaks))
    needed = np.sort(decides, axis=0)[round(POWER * len(decides))]
    return np.where(needed < MOST_GROWTH, needed, np.nan)
