"""Confidence limits for a rate, and for the difference and ratio of two. All broadcast."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, ndtri

from fairgap.tables import Array

SPARSE = 5
# Sums of fractional weights are off by about this share, which must not decide a tie.
ROUNDING = 1e-10


class Estimate(NamedTuple):
    """Values with their limits; NaN where undefined."""

    value: Array
    low: Array
    high: Array

    @property
    def opposite(self) -> "Estimate":
        """Of the rest: 1 less each rate."""
        return Estimate(1 - self.value, 1 - self.high, 1 - self.low)

    def widened(self, other: "Estimate") -> "Estimate":
        """With limits that hold the other's too."""
        blank = self.value * 0
        return Estimate(
            self.value, np.fmin(self.low, other.low) + blank, np.fmax(self.high, other.high) + blank
        )

    def at(self, index: Any) -> "Estimate":
        return Estimate(self.value[index], self.low[index], self.high[index])


def divide(numerator: ArrayLike, denominator: ArrayLike) -> Array:
    """The quotient, or NaN where the denominator is zero."""
    if (zero := np.equal(denominator, 0)).any():
        denominator = np.where(zero, np.nan, denominator)
    quotient: Array = np.divide(numerator, denominator)
    return quotient


def wilson(rate: Array, size: Array, alpha: ArrayLike) -> Estimate:
    """Wilson's (1927) limits: (p + z²/2n ± z sqrt(p(1 - p)/n + z²/4n²)) / (1 + z²/n)."""
    k = divide(ndtri(np.divide(alpha, 2)) ** 2, size)
    centre, half = rate + k / 2, np.sqrt(k * rate * (1 - rate) + k * k / 4)
    return Estimate(rate, (centre - half) / (1 + k), (centre + half) / (1 + k))


def rate_limits(rate: Array, size: Array, alpha: ArrayLike) -> Estimate:
    """Wilson's limits, or Clopper and Pearson's (1934) with under 5 events or non-events."""
    _, low, high = wilson(rate, size, alpha)
    events = np.round(rate * size, 9)
    others = np.round(size - events, 9)
    sparse = np.minimum(events, others) < SPARSE
    if sparse.any():
        x, y = events[sparse], others[sparse]
        tail = np.broadcast_to(alpha, sparse.shape)[sparse] / 2
        low[sparse] = np.where(x > 0, betaincinv(x, y + 1, tail), 0)
        high[sparse] = np.where(y > 0, betaincinv(x + 1, y, 1 - tail), 1)
    return Estimate(rate, low, high)


def difference_low(first: Estimate, second: Estimate) -> Array:
    """The lower limit of first - second by Newcombe's (1998) square-and-add."""
    below, above = first.value - first.low, second.high - second.value
    low: Array = first.value - second.value - np.sqrt(below * below + above * above)
    return low


def difference(first: Estimate, second: Estimate) -> Estimate:
    """first - second, with Newcombe's limits."""
    return Estimate(
        first.value - second.value, difference_low(first, second), -difference_low(second, first)
    )


def ratio_low(first: Estimate, second: Estimate) -> Array:
    """The lower limit of first / second: the ratio r at which first - r x second has lower limit 0.

    This is the square-and-add limit of Donner and Zou (2012), with the root rationalised so that
    it holds at a rate of zero.
    """
    product = first.value * second.value
    top = first.low * (2 * first.value - first.low)
    bottom = second.high * (2 * second.value - second.high)
    root = np.sqrt(np.maximum(product * product - top * bottom, 0))
    return np.where((top == 0) & (product >= 0), 0.0, divide(top, product + root))


def reciprocal(values: Array) -> Array:
    """1 / values, infinite at zero: an upper limit from the inverse ratio's lower one."""
    with np.errstate(divide="ignore"):
        return 1 / values


def ratio(first: Estimate, second: Estimate) -> Estimate:
    """first / second with its limits; undefined where the second is zero."""
    value = divide(first.value, second.value)
    blank = value * 0
    return Estimate(
        value, ratio_low(first, second) + blank, reciprocal(ratio_low(second, first)) + blank
    )


def per_pair(alpha: float, defined: Array) -> Array:
    """Bonferroni's share of alpha for each pair of the groups (last axis) that have a rate."""
    groups = defined.sum(axis=-1, keepdims=True)
    share: Array = alpha / np.maximum(groups * (groups - 1) / 2, 1)
    return share
