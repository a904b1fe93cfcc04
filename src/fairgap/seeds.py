"""Random streams named by their purpose, so that no result depends on the order of work."""

import zlib

import numpy as np


def stream(seed: int, *names: str) -> np.random.Generator:
    """The generator for one purpose under one seed."""
    return np.random.default_rng([seed, *(zlib.crc32(name.encode()) for name in names)])


def counting_stream(seed: int, *names: str) -> np.random.RandomState:
    """The same for binomial and multinomial draws, which only the legacy methods keep the same from
    one version of numpy to the next."""
    return np.random.RandomState(stream(seed, *names).bit_generator)
