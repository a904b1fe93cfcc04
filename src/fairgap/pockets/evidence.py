"""How strongly counts say that a pocket is worse than the rows around it."""

from math import sqrt

import numpy as np
from scipy.special import ndtr

from fairgap.pockets.sample import Parts
from fairgap.tables import Array

# Keeps an empty part, and the rounding dust of weighted sums, from dividing by zero.
TINY = 1e-6

# Above this standard deviation the hypergeometric terms are too many to add, and are normal.
_NORMAL_FROM = 3000


def excess(inside: Array, parent: Array) -> tuple[Array, Array]:
    """A pocket's errors above its parent's rate p, X = e - np, and V = n(1 - n/N) p(1 - p).

    Both arguments are `[rows or errors, ...]`, and the parent includes the pocket.
    """
    share = inside[0] / (parent[0] + TINY)
    expected = share * parent[1]
    return inside[1] - expected, expected * (1 - share) * (1 - parent[1] / (parent[0] + TINY))


def score(surplus: Array, variance: Array) -> Array:
    """X² / (V + X/3) for a positive excess X, and otherwise 0.

    This is the exponent of Bernstein's inequality, doubled. It is near z² for a large pocket,
    never above it, and does not flatter a handful of rows as z² does.
    """
    surplus = np.maximum(surplus, 0)
    value: Array = surplus * surplus / (variance + surplus / 3 + TINY)
    return value


def fisher(errors: int, rows: int, other_errors: int, other_rows: int, two_sided: bool) -> float:
    """Fisher's exact test that the first rate is higher, or that the two differ.

    Given the margins, the first part's errors are hypergeometric. One side adds the chances of as
    many errors or more; two sides add those of every outcome that is no likelier than this one.
    """
    total, wrong = rows + other_rows, errors + other_errors
    if not (rows and other_rows and 0 < wrong < total):
        return 1.0
    mean = rows * wrong / total
    spread = sqrt(mean * (1 - wrong / total) * other_rows / (total - 1))
    if spread > _NORMAL_FROM:
        beyond = abs(errors - mean) if two_sided else errors - mean
        return min(float(ndtr((0.5 - beyond) / spread)) * (1 + two_sided), 1.0)
    reach = 40 * spread + 500  # chances further out are below the smallest float
    first = max(0, wrong - other_rows, int(mean - reach))
    last = min(rows, wrong, int(mean + reach))
    if not first <= errors <= last:
        return float(errors < first and not two_sided)
    k = np.arange(first, last, dtype=float)
    logs = np.zeros(len(k) + 1)
    np.log((rows - k) * (wrong - k) / ((k + 1) * (k + (other_rows - wrong + 1)))).cumsum(
        out=logs[1:]
    )
    chances = np.exp(logs - logs.max())
    at = errors - first
    tail = chances[logs <= logs[at] + 1e-7] if two_sided else chances[at:]
    return min(float(tail.sum() / chances.sum()), 1.0)


def against_first(parts: Parts, two_sided: bool = False) -> list[float]:
    """Fisher's p for the first part against each other, on effective counts made whole."""
    sizes = [round(size) for size in parts.size.tolist()]
    errors = [
        round(min(wrong / rows, 1) * size) if size else 0
        for wrong, rows, size in zip(parts.errors.tolist(), parts.rows.tolist(), sizes, strict=True)
    ]
    others = zip(errors[1:], sizes[1:], strict=True)
    return [fisher(errors[0], sizes[0], *other, two_sided) for other in others]


def weighted_holm(p_values: Array, weights: Array) -> Array:
    """Adjusted p-values of Holm's (1979) weighted step-down test.

    In rising order of p / w, each is the running maximum of p / w x the weight not yet rejected.
    """
    order = np.argsort(p_values / weights, kind="stable")
    remaining = weights[order][::-1].cumsum()[::-1]
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate((p_values / weights)[order] * remaining)
    return np.minimum(adjusted, 1)
