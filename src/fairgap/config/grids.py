"""The settings of a sweep: its axes, crossed with each of any further grids."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, product
from math import prod
from typing import Any

from fairgap.errors import InputError

SIZE = "data.n"  # the axis along which a sweep plans its rows

SweepGrid = Mapping[str, Sequence[Any]]


def is_benchmark_key(key: str) -> bool:
    """Whether sweeping it sets data sets or models side by side."""
    return key in ("data", "data.path") or key.partition(".")[0] == "model"


def _each(grid: SweepGrid) -> Iterator[dict[str, Any]]:
    return (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))


def points_of(axes: SweepGrid, grids: Sequence[SweepGrid]) -> Iterator[dict[str, Any]]:
    """A point lacks the keys that only another grid has."""
    return (outer | inner for outer in _each(axes) for g in grids or [{}] for inner in _each(g))


def _identity(value: Any) -> Any:
    return value if isinstance(value, int | float) else repr(value)


def check_grids(
    axes: SweepGrid, grids: Sequence[SweepGrid], fixed: Collection[str], most: int
) -> None:
    """`fixed` are the keys that were typed with one value."""
    sizes = [prod(map(len, grid.values())) for grid in (axes, *grids)]
    if (cells := sizes[0] * sum(sizes[1:] or [1])) > most:
        raise InputError(
            f"This sweep has {cells:,} cells, over the limit of {most:,}. "
            f"To run it anyway, add sweep.max_cells={cells}"
        )
    for key, values in chain.from_iterable(grid.items() for grid in (axes, *grids)):
        if key in ("audit.gate", "audit.alarm"):
            raise InputError(f"{key} cannot be swept. For several criteria write {key}=[a,b].")
        if not values:
            raise InputError(f"{key} is swept over no values.")
        if len(set(map(_identity, values))) < len(values):
            raise InputError(f"{key} is swept over the same value twice.")
    for key in chain(*grids):
        if key == "seed":
            raise InputError("All of sweep.grids share their seeds: put seed in sweep.over.")
        if key in axes or key in fixed:
            raise InputError(f"{key} is set by sweep.grids. Edit those, or add sweep.grids=[].")
    # The tables label a key that a grid lacks with a null.
    labels = [
        frozenset((key, _identity(value)) for key, value in point.items() if value is not None)
        for grid in grids
        for point in _each(grid)
    ]
    if len(set(labels)) < len(labels):
        raise InputError("Two of sweep.grids hold the same setting.")
