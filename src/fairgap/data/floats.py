"""Widening short floats to the decimals that they print as.

The float32 nearest 0.7 is 0.699999988, so a plain cast leaves it under a threshold of 0.7.
"""

import numpy as np

from fairgap.tables import Array

_BLOCK = 1 << 14  # small enough for the temporaries to stay in the cache

# For each float32 exponent, the most decimal places whose step is wider than the floats' own. At
# most one such decimal rounds to a given float; if none does, one more place always gives one.
_PLACES = np.ceil(-np.log10(2.0 ** (np.arange(256) - 150))) - 1
# Outside this range a power of ten is not an exact float64.
_SCALES = np.where((_PLACES >= 0) & (_PLACES <= 21), 10 ** _PLACES.clip(0, 21), np.nan)
_SCALES[0] = 1  # zeros


def as_printed(numbers: Array) -> Array:
    """Each number as the float64 of its shortest decimal. A float64 array is not copied."""
    if numbers.dtype == np.float16:
        values, codes = np.unique(numbers, return_inverse=True)
        return values.astype(str).astype(float)[codes]
    if numbers.dtype != np.float32:
        return numbers.astype(float, copy=False)
    wide = np.empty(len(numbers))
    for start in range(0, len(numbers), _BLOCK):
        wide[start : start + _BLOCK] = _widened(numbers[start : start + _BLOCK])
    return wide


def _widened(short: Array) -> Array:
    scale = _SCALES.take((short.view(np.uint32) >> 23) & 255)
    scaled = short * scale
    coarse = np.rint(scaled) / scale
    wide: Array = np.where(
        coarse.astype(np.float32) == short, coarse, np.rint(scaled * 10) / (scale * 10)
    )
    extreme = (wide.astype(np.float32) != short) & ~np.isnan(short)
    if extreme.any():
        wide[extreme] = short[extreme].astype(str).astype(float)
    return wide
