"""How strongly counts say that a pocket is worse than the rows around it."""

import numpy as np

from fairgap.measure.fisher import fisher
from fairgap.pockets.sample import Subsets
from fairgap.tables import Array

# Keeps an empty part, and the rounding dust of weighted sums, from dividing by zero.
EPSILON = 1e-6


def excess(inside: Array, parent: Array) -> tuple[Array, Array]:
    """A pocket's errors above its parent's rate p, X = e - np, and V = n(1 - n/N) p(1 - p).

    Both arguments are `[rows or errors, ...]`, and the parent includes the pocket.
    """
    share = inside[0] / (parent[0] + EPSILON)
    expected = share * parent[1]
    return inside[1] - expected, expected * (1 - share) * (1 - parent[1] / (parent[0] + EPSILON))


def score(surplus: Array, variance: Array) -> Array:
    """X² / (V + X/3) for a positive excess X, and otherwise 0.

    This is the exponent of Bernstein's inequality, doubled. It is near z² for a large pocket,
    never above it, and does not flatter a handful of rows as z² does.
    """
    surplus = np.maximum(surplus, 0)
    value: Array = surplus * surplus / (variance + surplus / 3 + EPSILON)
    return value


def against_first(parts: Subsets, two_sided: bool = False) -> list[float]:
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
