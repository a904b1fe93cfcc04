"""Choosing cut-offs, and sweeping accuracy and the gaps across them."""

from decimal import Decimal
from math import ceil, floor, log10

import numpy as np

from fairgap.config.schema import AuditSettings, DecisionSettings, ThresholdSettings
from fairgap.data.people import Attribute, People
from fairgap.errors import InputError
from fairgap.measure.counts import Tally
from fairgap.measure.curves import pooled_curve
from fairgap.measure.degeneracy import is_degenerate
from fairgap.measure.gaps import gap_columns, gaps
from fairgap.measure.intervals import ROUNDING
from fairgap.measure.rates import rates
from fairgap.tables import Array, Table, cross

_POINTS = 50
_MOST_POINTS = 1001


def cut_off(settings: DecisionSettings, people: People, score: Array, place: int = 0) -> float:
    """The lowest selected score, on the scale where higher is selected. `place` says which score.

    A top share takes in everyone tied at its edge. "Above the median" leaves out everyone at it.
    """
    threshold = settings.thresholds[min(place, len(settings.thresholds) - 1)]
    if settings.top is None and threshold != "median":
        return threshold * settings.sign
    curve = pooled_curve(people, score)
    selected = curve.selected.sum(axis=0)
    if settings.top is not None:
        point = np.searchsorted(selected, settings.top * selected[-1] * (1 - ROUNDING))
    else:
        point = np.searchsorted(selected, selected[-1] / 2 * (1 + ROUNDING), side="right") - 1
    return float(curve.cuts[point])


def sweep_grid(settings: ThresholdSettings, score: Array, used: float | None) -> Array:
    """The thresholds to sweep, for scores in the user's own direction."""
    if settings.grid is not None and settings.step is None:
        return np.unique(settings.grid)
    if settings.step is not None:
        grid = _multiples(Decimal(repr(settings.step)), score.min(), score.max())
    elif len(np.unique(score[:10_000])) <= 2 * _POINTS >= len(distinct := np.unique(score)):
        grid = distinct
    else:
        low, high = np.quantile(score, [0.002, 0.998])
        low, high = (low, high) if low < high else (score.min(), score.max())
        rough = (high - low) / _POINTS
        unit = Decimal(10) ** floor(log10(rough))
        grid = _multiples(next(unit * k for k in (1, 2, 5, 10) if unit * k * 2 >= rough), low, high)
    return grid if used is None or np.isinf(used) else np.union1d(grid, [used])


def _multiples(step: Decimal, low: float, high: float) -> Array:
    """In decimal arithmetic, so that the third multiple of 0.1 is the 0.3 that users type."""
    first, last = floor(Decimal(str(low)) / step), ceil(Decimal(str(high)) / step)
    if last - first >= _MOST_POINTS:
        raise InputError(f"thresholds.step={step} makes over {_MOST_POINTS:,} thresholds.")
    return np.array([float(step * k) for k in range(first, last + 1)])


def thresholds_table(
    approach: str,
    attribute: Attribute,
    tally: Tally,
    grid: Array,
    audit: AuditSettings,
) -> Table:
    """Accuracy, the share selected and every gap at each threshold."""
    alpha, criteria = audit.alpha, audit.every_criterion
    overall = rates(tally, ["accuracy", "selection_rate"]).pooled.limits(alpha)
    return cross(
        {"approach": [approach], "attribute": [attribute.name], "threshold": grid},
        accuracy=overall.value[:, 0],
        accuracy_low=overall.low[:, 0],
        accuracy_high=overall.high[:, 0],
        selection_rate=overall.value[:, 1],
        **gap_columns(gaps(tally, criteria, alpha), criteria),
        rows=tally.cells.sum(axis=(1, 2, 3)),
        degenerate=is_degenerate(tally.known, alpha),
    )
