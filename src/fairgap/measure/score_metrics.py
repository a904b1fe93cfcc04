"""AUC, Brier score and calibration error in each group, with intervals."""

import numpy as np

from fairgap.data.people import NEGATIVE, POSITIVE
from fairgap.measure.calibration import Bins, calibration_error, noise_floor
from fairgap.measure.curves import Curve
from fairgap.measure.intervals import rate_limits
from fairgap.measure.scored_rows import ScoredRows
from fairgap.tables import Array, Table, cross


def effective_rows(curve: Curve, labels: list[int]) -> float:
    """The effective number of rows with these labels."""
    weight = curve.total[labels].sum()
    return float(weight if curve.squares is None else weight**2 / curve.squares[labels, -1].sum())


def _mean(values: Array, weight: Array, size: float) -> tuple[float, float]:
    """The mean of values in [0, 1], and its variance.

    The variance counts a 0 and a 1 besides, so a sample without its rare large values does not
    look certain.
    """
    total = weight.sum()
    mean = min(float(np.vdot(weight, values) / total), 1.0)
    return mean, (_scatter(values, weight, mean) + (mean**2 + (1 - mean) ** 2) / size) / size


def _scatter(values: Array, weight: Array, mean: float) -> float:
    apart = values - mean
    return float(np.vdot(weight, np.square(apart, out=apart)) / weight.sum())


def auc(curve: Curve, rows: ScoredRows | None = None) -> tuple[float, float]:
    """P(a positive outscores a negative), ties counting half, and the size of a binomial sample
    with the same variance (DeLong, DeLong and Clarke-Pearson 1988)."""
    negatives, positives = curve.selected[NEGATIVE], curve.selected[POSITIVE]
    if not (negatives[-1] and positives[-1]):
        return np.nan, 0.0
    sizes = np.array([effective_rows(curve, [POSITIVE]), effective_rows(curve, [NEGATIVE])])
    beaten = 1 - (negatives[1:] + negatives[:-1]) / (2 * negatives[-1])
    beating = (positives[1:] + positives[:-1]) / (2 * positives[-1])
    if rows is not None:
        mean = float(np.average(beaten, weights=np.diff(positives)))
        scatters = (
            _scatter(beaten, np.diff(positives), mean),
            _scatter(beating, np.diff(negatives), mean),
        )
        placed = np.where(rows.label == POSITIVE, beaten[rows.point], beating[rows.point])
        sizes /= rows.inflation((placed - mean) / curve.total[rows.label], (scatters / sizes).sum())
    value, first = _mean(beaten, np.diff(positives), sizes[0])
    _, second = _mean(beating, np.diff(negatives), sizes[1])
    return value, max(value * (1 - value) / (first + second), min(sizes))


def brier(curve: Curve, rows: ScoredRows | None = None) -> tuple[float, float]:
    """The mean of (score - label)², and the size of a binomial sample with the same variance."""
    if not curve.total[:2].any():
        return np.nan, 0.0
    size = effective_rows(curve, [NEGATIVE, POSITIVE])
    losses = (curve.cuts[1:] - np.array([[NEGATIVE], [POSITIVE]])) ** 2
    weight = np.diff(curve.selected[:2])
    if rows is not None:
        mean = float(np.average(losses, weights=weight))
        residuals = (losses[rows.label, rows.point] - mean) / weight.sum()
        size /= rows.inflation(residuals, _scatter(losses, weight, mean) / size)
    value, variance = _mean(losses, weight, size)
    return value, max(value * (1 - value) / variance, size)


def score_metrics_table(
    approach: str,
    attribute: str,
    groups: tuple[str, ...],
    curves: list[Curve],
    rows: list[ScoredRows | None],
    bins: Bins | None,
    alpha: float,
) -> Table:
    """AUC for any scores; the Brier score and ECE where `bins` says that they are probabilities."""
    measures = {"auc": auc} if bins is None else {"auc": auc, "brier": brier}
    estimates = {}
    for name, measure in measures.items():
        value, size = np.array([measure(*own) for own in zip(curves, rows, strict=True)]).T
        estimates[name] = rate_limits(value, size, alpha)
    floor = np.full((len(groups), len(estimates) + (bins is not None)), np.nan)
    if bins is not None:
        estimates["ece"], floor[:, -1] = calibration_error(bins, alpha), noise_floor(bins)
    value, low, high = np.array(list(estimates.values())).transpose(1, 2, 0)
    return cross(
        {"approach": [approach], "attribute": [attribute], "group": groups, "metric": [*estimates]},
        value=value,
        low=low,
        high=high,
        noise_floor=floor,
    )
