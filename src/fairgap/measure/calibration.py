"""Reliability bins, the expected calibration error, and a test of calibration in each group."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from fairgap.config.schema import CalibrationSettings
from fairgap.data.people import NEGATIVE, POSITIVE
from fairgap.measure.curves import Curve
from fairgap.measure.intervals import ROUNDING, Estimate, divide, rate_limits
from fairgap.tables import Array, Table, cross, flags


@dataclass(frozen=True)
class Bins:
    """Sums over the labelled rows of each `[group, bin]`."""

    weight: Array
    positives: Array
    scores: Array
    squares: Array  # of the weights

    @property
    def predicted(self) -> Array:
        return divide(self.scores, self.weight)

    @property
    def observed(self) -> Array:
        return np.minimum(divide(self.positives, self.weight), 1)

    @property
    def size(self) -> Array:
        """The effective number of rows."""
        return np.nan_to_num(divide(self.weight**2, self.squares))

    @property
    def merged(self) -> "Bins":
        """Each group as one bin."""
        return Bins(*(part.sum(axis=1, keepdims=True) for part in vars(self).values()))


def reliability(curves: list[Curve], settings: CalibrationSettings) -> Bins:
    """Bin each group's scores, lowest first. Tied scores share a bin."""
    count = settings.bins
    sums = []
    for curve in curves:
        running = curve.selected[NEGATIVE] + curve.selected[POSITIVE]
        weight, score = np.diff(running), curve.cuts[1:]
        if settings.strategy == "uniform":
            place = np.searchsorted(np.arange(1, count) / count, score, side="right")
        else:
            rank = 1 - (running[1:] - weight / 2) / (running[-1] or 1)
            place = np.minimum(((rank + ROUNDING) * count).astype(int), count - 1)
        squares = weight if curve.squares is None else np.diff(curve.squares[:2].sum(axis=0))
        parts = (weight, np.diff(curve.selected[POSITIVE]), weight * score, squares)
        sums.append([np.bincount(place, part, count) for part in parts])
    return Bins(*np.array(sums, float).swapaxes(0, 1))


def calibration_error(bins: Bins, alpha: float) -> Estimate:
    """ECE = sum of share x |observed - predicted| over bins.

    Its limits are the least and most that simultaneous limits on the bins' rates allow. Unlike a
    bootstrap of this never-negative sum, they reach zero for calibrated scores.
    """
    filled = np.maximum((bins.weight > 0).sum(axis=1, keepdims=True), 1)
    observed, low, high = rate_limits(bins.observed, bins.size, alpha / filled)
    under, over = low - bins.predicted, bins.predicted - high
    errors = (
        np.abs(observed - bins.predicted),
        np.maximum(np.maximum(under, over), 0),
        np.maximum(np.abs(under), np.abs(over)),
    )
    total = bins.weight.sum(axis=1)
    return Estimate(*(divide(np.nansum(bins.weight * e, axis=1), total) for e in errors))


def _binomial_p(bins: Bins) -> Array:
    """Twice the smaller exact tail of each bin's positives under its mean score."""
    events = np.round(bins.observed * bins.size, 9)
    others, chance = np.round(bins.size - events, 9), np.clip(bins.predicted, 0, 1)
    at_least = np.where(events == 0, 1, betainc(events, others + 1, chance))
    at_most = np.where(others == 0, 1, betainc(others, events + 1, 1 - chance))
    p_value: Array = 2 * np.minimum(at_least, at_most)
    return p_value


def calibration_table(
    approach: str, attribute: str, groups: tuple[str, ...], bins: Bins, alpha: float
) -> Table:
    """The mean score and the observed rate in each bin."""
    observed, low, high = rate_limits(bins.observed, bins.size, alpha)
    numbers = np.arange(1, bins.weight.shape[1] + 1)
    return cross(
        {"approach": [approach], "attribute": [attribute], "group": groups, "bin": numbers},
        rows=bins.weight,
        predicted=bins.predicted,
        observed=observed,
        low=low,
        high=high,
    )


def calibration_tests_table(
    approach: str, attribute: str, groups: tuple[str, ...], bins: Bins, alpha: float
) -> Table:
    """Test each group as a whole and bin by bin, with half of alpha for each.

    `miscalibrated` also corrects for the number of groups.
    """
    whole = bins.merged
    by_bin = np.fmin.reduce(_binomial_p(bins), axis=1) * (bins.weight > 0).sum(axis=1)
    p_value = np.minimum(2 * np.minimum(_binomial_p(whole)[:, 0], by_bin), 1)
    tested = ~np.isnan(p_value)
    return cross(
        {"approach": [approach], "attribute": [attribute], "group": groups},
        rows=whole.weight[:, 0],
        predicted=whole.predicted[:, 0],
        observed=whole.observed[:, 0],
        p_value=p_value,
        miscalibrated=flags(p_value * tested.sum() < alpha, tested),
    )
