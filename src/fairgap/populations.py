"""Populations to audit, each with one dial. They are generators like any user's.

Two in five people are in group B. Skill is spread alike in both groups, and the upper half are
qualified.
"""

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from fairgap.errors import InputError

_SHARE_OF_B = 0.4


def _people(n: int, rng: np.random.Generator, dial: str, value: float) -> pd.DataFrame:
    if not 0 <= value < 1:
        raise InputError(f"data.params.{dial} is from 0 to under 1, and {value} is not.")
    in_b, skill = rng.random(n) < _SHARE_OF_B, rng.normal(size=n)
    group = pd.Categorical.from_codes(in_b.astype(int), pd.Index(["A", "B"]))
    return pd.DataFrame({"group": group, "in_b": in_b, "skill": skill, "qualified": skill > 0})


def label_bias(n: int, rng: np.random.Generator, bias: float) -> pd.DataFrame:
    """The weakest share `bias` of B's qualified people are recorded as unqualified.

    A test measures skill well, and the district tells the group, so a model can learn the bias.
    """
    people = _people(n, rng, "bias", bias)
    return people.assign(
        test=people["skill"] + 0.3 * rng.normal(size=n),
        district=4 * people["in_b"] + rng.normal(size=n),
        recorded=people["skill"] > ndtri((1 + bias) / 2) * people["in_b"],
    )


def selective_labels(n: int, rng: np.random.Generator, unseen: float) -> pd.DataFrame:
    """A past rule turned down the share `unseen`, whose label was never recorded.

    It went by an interview that no model sees, and that marked B down. So those of B who have a
    label are abler than their test suggests.
    """
    people = _people(n, rng, "unseen", unseen)
    interview = people["skill"] + 0.7 * rng.normal(size=n) - 0.8 * people["in_b"]
    spread = np.sqrt(1 + 0.7**2)

    def turned_down(bar: float) -> float:
        return float(np.dot([1 - _SHARE_OF_B, _SHARE_OF_B], ndtr(np.add(bar, [0, 0.8]) / spread)))

    bar = brentq(lambda bar: turned_down(bar) - unseen, -100, 100)
    return people.assign(
        test=people["skill"] + 0.7 * rng.normal(size=n),
        district=4 * people["in_b"] + rng.normal(size=n),
        recorded=people["qualified"].astype("boolean").where(interview > bar),
    )


def proxy_feature(n: int, rng: np.random.Generator, strength: float) -> pd.DataFrame:
    """The district says nothing of anyone but their group, with a correlation of `strength`.

    B succeeds less often at the same skill, so a model that never sees the group uses the district.
    """
    people = _people(n, rng, "strength", strength)
    standard = (people["in_b"] - _SHARE_OF_B) / np.sqrt(_SHARE_OF_B * (1 - _SHARE_OF_B))
    return people.assign(
        test=people["skill"] + 0.5 * rng.normal(size=n),
        district=strength * standard + np.sqrt(1 - strength**2) * rng.normal(size=n),
        succeeded=people["skill"] - 0.6 * people["in_b"] + 0.7 * rng.normal(size=n) > 0,
    )
