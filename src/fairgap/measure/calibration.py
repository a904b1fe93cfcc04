"""Reliability bins, the expected calibration error, and a test of calibration in each group."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, chdtrc, gammaln, xlogy

from fairgap.config.schema import CalibrationSettings
from fairgap.data.people import NEGATIVE, POSITIVE
from fairgap.measure.curves import Curve
from fairgap.measure.intervals import ROUNDING, Estimate, divide, rate_limits
from fairgap.measure.scored_rows import ScoredRows
from fairgap.tables import Array, Table, cross, flags

_COX_SHARE = 0.8  # of alpha; the bins have the rest
_FEWEST_EXPECTED = 10


@dataclass(frozen=True)
class Bins:
    """Sums over the labelled rows of each `[group, bin]`."""

    weight: Array
    positives: Array
    scores: Array
    squares: Array  # of the weights, or what gives the same effective size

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
        return Bins(*(sums.sum(axis=1, keepdims=True) for sums in vars(self).values()))


def _squares(curve: Curve, weight: Array) -> Array:
    return weight if curve.squares is None else np.diff(curve.squares[:2].sum(axis=0))


def reliability(
    curves: list[Curve], rows: list[ScoredRows | None], settings: CalibrationSettings
) -> Bins:
    """Bin each group's scores, lowest first. Tied scores share a bin."""
    count = settings.bins
    sums = []
    for curve, own in zip(curves, rows, strict=True):
        running = curve.selected[NEGATIVE] + curve.selected[POSITIVE]
        weight, score = np.diff(running), curve.cuts[1:]
        if settings.strategy == "uniform":
            place = np.searchsorted(np.arange(1, count) / count, score, side="right")
        else:
            rank = 1 - (running[1:] - weight / 2) / (running[-1] or 1)
            place = np.minimum(((rank + ROUNDING) * count).astype(int), count - 1)
        parts = (weight, np.diff(curve.selected[POSITIVE]), weight * score, _squares(curve, weight))
        # The scores fall, so a bin's are side by side.
        starts, found = np.flatnonzero(np.diff(place, prepend=-1)), np.zeros((len(parts), count))
        found[:, place[starts]] = [np.add.reduceat(part, starts) for part in parts]
        total, positives, scores, squares = found
        if own is not None:
            # The test looks far into each bin's tails, where an estimated variance does not hold.
            units = own.units(place[own.point], count)
            size = units.sizes(own.weight, own.label == POSITIVE, trusted=False)
            squares = np.fmax(squares, divide(total**2, size))
        sums.append([total, positives, scores, squares])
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


def noise_floor(bins: Bins) -> Array:
    """The ECE that perfect scores would show on average, by de Moivre's mean binomial deviation."""
    size, chance = bins.size, np.clip(bins.predicted, 0, 1 - 1e-12)
    over = np.floor(size * chance) + 1
    ways = gammaln(size + 1) - gammaln(over) - gammaln(size - over + 1)
    deviation = divide(
        2 * np.exp(ways + xlogy(over, chance) + xlogy(size - over + 1, 1 - chance)), size
    )
    return divide(np.nansum(bins.weight * deviation, axis=1), bins.weight.sum(axis=1))


def _cox_p(curve: Curve, rows: ScoredRows | None) -> float:
    """Cox's (1958) score test that the label's logit is the score's: intercept 0 and slope 1.

    Under weights or repeated people it must also pass with the linearised variance.
    """
    weight = np.diff(curve.selected[:2].sum(axis=0))
    chance = np.clip(curve.cuts[1:], 1e-6, 1 - 1e-6)
    terms = np.ones((2, len(chance)))
    np.log(chance / (1 - chance), out=terms[1])
    excess = terms @ (np.diff(curve.selected[POSITIVE]) - weight * chance)
    variances = [terms * (_squares(curve, weight) * chance * (1 - chance)) @ terms.T]
    if rows is not None:
        own, apart = chance[rows.point], variances[0]
        seen = rows.products(terms[:, rows.point] * (rows.label - own))
        # The slope's residuals are too skewed to go by alone. So the variance of perfect scores
        # moves towards that of people with one label each, as far as the intercept's says.
        alike = rows.products(terms[:, rows.point] * np.sqrt(own * (1 - own)))
        share = np.nan_to_num(divide(seen[0, 0] - apart[0, 0], alike[0, 0] - apart[0, 0]))
        variances = [seen, apart + np.clip(share, 0, 1) * (alike - apart)]
    solved = [np.linalg.lstsq(variance, excess, rcond=1e-10) for variance in variances]
    return max(float(chdtrc(max(rank, 1), max(excess @ x, 0))) for x, _, rank, _ in solved)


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
    approach: str,
    attribute: str,
    groups: tuple[str, ...],
    curves: list[Curve],
    rows: list[ScoredRows | None],
    bins: Bins,
    alpha: float,
) -> Table:
    """Test each group by Cox's test and bin by bin. `miscalibrated` corrects for the groups too.

    Where too few of either label are expected for Cox's test, the group's exact tail stands in.
    """
    whole = bins.merged
    if any(rows):  # A person's rows in several bins are not independent.
        whole = reliability(curves, rows, CalibrationSettings(bins=1, strategy="uniform"))
    overall = _binomial_p(whole)[:, 0]
    expected = whole.size * np.minimum(whole.predicted, 1 - whole.predicted)
    for group in np.flatnonzero(expected[:, 0] >= _FEWEST_EXPECTED):
        overall[group] = _cox_p(curves[group], rows[group])
    by_bin = np.fmin.reduce(_binomial_p(bins), axis=1) * (bins.weight > 0).sum(axis=1)
    p_value = np.minimum(np.minimum(overall / _COX_SHARE, by_bin / (1 - _COX_SHARE)), 1)
    tested = ~np.isnan(p_value)
    return cross(
        {"approach": [approach], "attribute": [attribute], "group": groups},
        rows=whole.weight[:, 0],
        predicted=whole.predicted[:, 0],
        observed=whole.observed[:, 0],
        p_value=p_value,
        miscalibrated=flags(p_value * tested.sum() < alpha, tested),
    )
