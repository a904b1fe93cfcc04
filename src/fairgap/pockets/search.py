"""Nominating rules: screen every combination of features, then sharpen the best ones' edges."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from math import comb, prod

import numpy as np

from fairgap.errors import InputError
from fairgap.limits import require_memory
from fairgap.pockets.axes import Axis, Coarse, axes_of
from fairgap.pockets.conditions import Conditions
from fairgap.pockets.sample import Sample
from fairgap.pockets.screen import Box, best_box, count_cube
from fairgap.tables import Array

# By the number of conditions: the score that each must reach on the search rows. Longer rules are
# more numerous, so chance alone lifts them higher.
FLOORS = {1: 5.0, 2: 8.0, 3: 12.0, 4: 16.0}

MAX_STEPS = 10**11
# Scoring one combination's rules takes about as long as counting this many rows.
_SCORING_STEPS = {1: 100_000, 2: 100_000, 3: 200_000, 4: 400_000}

_COMBINATIONS_KEPT = 30  # of each length
_RULES_A_COMBINATION = 4
_ROUNDS = 3


def check_size(features: int, rows: int, depth: int) -> None:
    """Refuse a search that would take more than a few minutes, or not fit in memory."""
    levels = range(1, depth + 1)
    steps = np.cumsum([float(comb(features, k)) * (rows + _SCORING_STEPS[k]) for k in levels])
    if steps[-1] > MAX_STEPS:
        fits = np.count_nonzero(steps <= MAX_STEPS)
        raise InputError(
            f"A pocket search of depth {depth} over {features:,} columns has "
            f"{sum(comb(features, k) for k in levels):,} combinations of columns. On {rows:,} rows "
            f"that is {steps[-1]:.1e} steps, over the limit of {MAX_STEPS:.0e}. Search fewer "
            f"columns{f', or set the depth to {fits}' if fits else ' or rows'}."
        )
    # Both parts' copies of the columns, their bins, and the candidates' rows.
    needed = rows * (18 * features + 200)
    if needed > 1e8:
        require_memory(needed, f"A pocket search of {rows:,} rows and {features:,} columns")


def nominate(sample: Sample, depth: int) -> list[Conditions]:
    """The rules of up to `depth` conditions that stand out on these rows."""
    alone = {axis.feature: (axis, *axis.best(axis.counts)) for axis in axes_of(sample)}
    # Screening prunes on a combination's first axis, and prunes most where that says least.
    ranked = sorted(alone.values(), key=lambda found: found[2])
    axes = [axis for axis, *_ in ranked]
    rules = [rule for found in ranked[-_COMBINATIONS_KEPT:] for rule in _single_rules(*found)]
    for level in range(2, min(depth, len(axes)) + 1):
        coarse = [axis.coarse(level) for axis in axes]
        for box, members in _screen(sample, axes, coarse, level):
            rules += _sharpened(
                sample, [axes[m] for m in members], [coarse[m] for m in members], box
            )
    return list(dict.fromkeys(rules))


def _single_rules(axis: Axis, chosen: Array, strength: float) -> Iterator[Conditions]:
    """A feature's best condition, then the best among the rows that are left, and so on."""
    counts = axis.counts
    for _ in range(_RULES_A_COMBINATION):
        if strength < FLOORS[1]:
            return
        yield (axis.condition(chosen),)
        counts = counts * ~chosen
        chosen, strength = axis.best(counts)


def _screen(
    sample: Sample, axes: list[Axis], coarse: list[Coarse], level: int
) -> list[tuple[Box, tuple[int, ...]]]:
    """The combinations of `level` features that hold the best boxes, best first."""
    codes = [
        axis.codes if pool.bins == axis.bins else pool.pooled.take(axis.codes)
        for axis, pool in zip(axes, coarse, strict=True)
    ]
    kept: list[tuple[Box, tuple[int, ...]]] = []
    for members in combinations(range(len(axes)), level):
        if len({axes[m].name for m in members}) < level:
            continue
        cube = count_cube(sample, [codes[m] for m in members], [coarse[m].bins for m in members])
        full = len(kept) == _COMBINATIONS_KEPT
        floor = kept[0][0].score if full else FLOORS[level]
        if box := best_box(cube, [coarse[m].spans for m in members], floor):
            (heapq.heappushpop if full else heapq.heappush)(kept, (box, members))
    return sorted(kept, reverse=True)


def _sharpened(
    sample: Sample, axes: list[Axis], coarse: list[Coarse], first: Box
) -> Iterator[Conditions]:
    """The box with fine edges, then the best box among the rows that are left, and so on."""
    cells, codes = _cells(sample, axes)
    pooled = [pool.pooled.take(own) for pool, own in zip(coarse, codes, strict=True)]
    box: Box | None = first
    for _ in range(_RULES_A_COMBINATION):
        if box is None:
            return
        chosen = [
            pool.spans.member[span, pool.pooled] > 0
            for pool, span in zip(coarse, box.spans, strict=True)
        ]
        inside = _settle(cells, codes, axes, chosen)
        conditions = (axis.condition(bins) for axis, bins in zip(axes, chosen, strict=True))
        yield tuple(sorted(conditions, key=lambda condition: condition.feature))
        cells = replace(cells, weight=~inside * (1.0 if cells.weight is None else cells.weight))
        cube = count_cube(cells, pooled, [pool.bins for pool in coarse])
        box = best_box(cube, [pool.spans for pool in coarse], FLOORS[len(axes)])


def _cells(sample: Sample, axes: Sequence[Axis]) -> tuple[Sample, list[Array]]:
    """The occupied cells of the fine bins as weighted rows, if that makes them fewer."""
    codes, shape = [axis.codes for axis in axes], [axis.bins for axis in axes]
    if prod(shape) > len(sample):
        return sample, codes
    rows, errors = count_cube(sample, codes, shape)
    at = np.nonzero(rows)
    return Sample((), errors[at] / rows[at], rows[at]), [part.astype(np.uint8) for part in at]


def _settle(cells: Sample, codes: list[Array], axes: list[Axis], chosen: list[Array]) -> Array:
    """Move each condition in `chosen` to its best place given the others; return who is inside.

    An edge is thus where the errors change within the rest of the rule, and is not drawn outwards
    by a parent group that is worse as a whole.
    """
    met = [bins.take(own) for bins, own in zip(chosen, codes, strict=True)]
    settled = 0
    for turn in range(_ROUNDS * len(axes)):
        at = turn % len(axes)
        axis, parent = axes[at], np.logical_and.reduce(met[:at] + met[at + 1 :])
        # Bin 0 takes the rows outside the parent.
        counts = cells.count((codes[at] + 1) * parent, axis.bins + 1)[:, 1:]
        bins, strength = axis.best(counts)
        if strength > 0 and (bins != chosen[at]).any():
            chosen[at], met[at], settled = bins, bins.take(codes[at]), 0
        settled += 1
        if settled == len(axes):
            break
    inside: Array = np.logical_and.reduce(met)
    return inside
