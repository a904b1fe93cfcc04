"""Seeded inputs."""

import numpy as np
import pandas as pd


def scored(rows: int, groups: int, features: int = 0) -> pd.DataFrame:
    """Integer groups and labels, continuous scores that separate less well in later groups."""
    random = np.random.default_rng(0)
    group = random.integers(groups, size=rows)
    position = group / (groups - 1)
    columns = {f"x{number}": random.normal(size=rows) for number in range(features)}
    signal = sum(columns.values()) / np.sqrt(features) if features else random.normal(size=rows)
    risk = 1.5 * signal - 1 + 0.6 * position
    label = (random.logistic(size=rows) < risk).astype(np.int64)
    score = 1 / (1 + np.exp(-risk - (0.3 + 0.7 * position) * random.normal(size=rows)))
    return pd.DataFrame({"group": group, "label": label, "score": score, **columns})


def pocketed(rows: int, depth: int) -> pd.DataFrame:
    """Ten features of ten values, with errors seven times as common where `depth` of them are 3."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({f"x{number}": random.integers(10, size=rows) for number in range(10)})
    inside = (table.iloc[:, :depth] == 3).all(axis=1)
    return table.assign(wrong=random.random(rows) < np.where(inside, 0.7, 0.1))
