"""Random streams named by their purpose, so that no result depends on the order of work."""

import zlib

import numpy as np


def stream(seed: int, *names: str) -> np.random.Generator:
    """The generator for one purpose under one seed."""
    return np.random.default_rng([seed, *(zlib.crc32(name.encode()) for name in names)])
