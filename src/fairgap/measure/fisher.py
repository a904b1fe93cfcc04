"""Fisher's exact test of two rates."""

from math import sqrt

import numpy as np
from scipy.special import ndtr

# Above this standard deviation the hypergeometric terms are too many to add, and are normal.
_NORMAL_FROM = 3000


def fisher(events: int, rows: int, other_events: int, other_rows: int, two_sided: bool) -> float:
    """Fisher's exact test that the first rate is higher, or that the two differ.

    Given the margins, the first part's events are hypergeometric. One side adds the chances of as
    many events or more; two sides add those of every outcome that is no likelier than this one.
    """
    total, both = rows + other_rows, events + other_events
    if not (rows and other_rows and 0 < both < total):
        return 1.0
    mean = rows * both / total
    spread = sqrt(mean * (1 - both / total) * other_rows / (total - 1))
    if spread > _NORMAL_FROM:
        beyond = abs(events - mean) if two_sided else events - mean
        return min(float(ndtr((0.5 - beyond) / spread)) * (1 + two_sided), 1.0)
    reach = 40 * spread + 500  # chances further out are below the smallest float
    first = max(0, both - other_rows, int(mean - reach))
    last = min(rows, both, int(mean + reach))
    if not first <= events <= last:
        return float(events < first and not two_sided)
    k = np.arange(first, last, dtype=float)
    logs = np.zeros(len(k) + 1)
    np.log((rows - k) * (both - k) / ((k + 1) * (k + (other_rows - both + 1)))).cumsum(out=logs[1:])
    chances = np.exp(logs - logs.max())
    at = events - first
    tail = chances[logs <= logs[at] + 1e-7] if two_sided else chances[at:]
    return min(float(tail.sum() / chances.sum()), 1.0)
