"""Numbers such as 8888 or -1 that stand among real ones for "not known"."""

import re

import numpy as np

from fairgap.data.dates import as_number
from fairgap.data.spelling import written
from fairgap.tables import Array

_CODE = re.compile(r"99|([16-9])\1{2,}|9{2,}\d|-[1-9]|-9+\d?")
_MOST_CODES = 5  # at one end
_COMMON, _MANY_VALUES = 0.01, 20


def is_far(value: float, low: float, high: float, common: bool = True) -> bool:
    """Whether a value is far from a range. One that looks like a code need not be as far.

    Any other is in doubt only if it is `common`, as a real outlier is not.
    """
    width, distance = high - low, max(value - high, low - value)
    if _CODE.fullmatch(written(value)):
        negative = value < 0 <= low and (distance > 2 or (common and width >= 10))
        return negative or distance > max(width, min(abs(low), abs(high)) / 2) / (
            5 if common else 2
        )
    scale = max(width, abs(high) if value > high else 4 * abs(value))
    return common and distance > 3 * scale > 0


def is_code_date(days: Array) -> Array:
    """Databases write 1900-01-01 or 9999-12-31 for a date that is not known."""
    return (days <= as_number("1900-01-01")) | (days >= as_number("9000-01-01"))


def far_values(numbers: Array) -> list[float]:
    """The values at either end that are far from all the rest."""
    values, rows = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    common = (rows > 1) & (rows >= _COMMON * rows.sum())
    ends = [(a, b) for a in range(_MOST_CODES + 1) for b in range(_MOST_CODES + 1)]
    for under, over in sorted(ends, key=sum, reverse=True):
        rest = values[under : max(len(values) - over, 0)]
        outer = [*range(under), *range(len(values) - over, len(values))]
        if len(rest) < 2 and not (len(rest) and under == 0 and values[-1] >= 999):
            continue

        def far(at: int, rest: Array = rest) -> bool:
            if values[at] == 0:  # which is a real value of most things
                apart = rest[0] > (rest[-1] - rest[0]) / (5 if common[at] else 2)
                return len(rest) >= _MANY_VALUES and bool(apart)
            return is_far(values[at], rest[0], rest[-1], common[at])

        # The tail of a skewed column is far from its body too, but is not made of a few values.
        kept = rows[under : len(values) - over].sum()
        plausible = all(_CODE.fullmatch(written(values[at])) for at in outer) or (
            len(outer) <= len(rest) and 2 * kept >= rows.sum()
        )
        if plausible and all(map(far, outer)):
            return [float(values[at]) for at in outer]
    return []
