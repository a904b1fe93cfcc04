"""Cut-offs that select as near to some number of people as ties allow."""

import numpy as np

from fairgap.measure.curves import Curve
from fairgap.tables import Array


def misses(selected: Array, quota: float) -> Array:
    """How far each is from the quota, with no tie left for rounding to decide."""
    found: Array = (np.abs(selected - quota) / (selected.max() or 1)).round(10)
    return found


def to_quota(
    curves: list[Curve], points: list[int], distances: list[Array], quota: float
) -> list[int]:
    """Move the cut-offs until they select the nearest to a quota, those that stray the least
    first."""
    reached = [curve.selected.sum(axis=0) for curve in curves]
    lacking = quota - sum(own[point] for own, point in zip(reached, points, strict=True))
    way, strays, steps, owners = 1 if lacking > 0 else -1, [], [], []
    for group, (own, point, distance) in enumerate(zip(reached, points, distances, strict=True)):
        moved = np.abs(own[point::way] - own[point])
        useful = np.searchsorted(moved, abs(lacking)) + 2
        steps.append(np.diff(moved[:useful]))
        strays.append(np.maximum.accumulate(distance[point::way][1:useful]))
        owners.append(np.full(len(steps[-1]), group))
    order = np.argsort(np.concatenate(strays).round(10), kind="stable")
    taken = misses(np.append(0, np.cumsum(np.concatenate(steps)[order])), abs(lacking)).argmin()
    moves = np.bincount(np.concatenate(owners)[order[:taken]], minlength=len(points))
    return [point + way * int(move) for point, move in zip(points, moves, strict=True)]
