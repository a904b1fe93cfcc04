"""Small tables for the numerical tests: g is the group, y the label, d the decision, s the score
and w the weight."""

import numpy as np
import pandas as pd

import fairgap


def audit(columns, **keywords):
    """Audit whichever of g, y, d and s the table has."""
    df = pd.DataFrame(columns)
    roles = {"groups": "g", "label": "y" if "y" in df else None}
    roles |= {"decision": "d"} if "d" in df else {"score": "s"}
    if "d" not in df and "top" not in keywords:
        roles["threshold"] = 0.5
    return fairgap.audit(df, **(roles | keywords))


def confusion(**groups):
    """An audit of each group's (TP, FP, FN, TN)."""
    cells = [(1, 1), (0, 1), (1, 0), (0, 0)]
    rows = [(g, *cell, n) for g, own in groups.items() for cell, n in zip(cells, own, strict=True)]
    return audit(pd.DataFrame(rows, columns=[*"gydw"]), count="w")


def selections(groups, **keywords):
    """An audit of each group's (selected, rows)."""
    rows = [(g, d, k if d else n - k) for g, (k, n) in groups.items() for d in (0, 1)]
    return audit(pd.DataFrame(rows, columns=[*"gdw"]), count="w", **keywords)


def scored(seed, rows=300, groups=3, digits=2, skill=(0.5, 1.5)):
    """Groups that differ in base rate and in how well they are scored. Few digits make ties."""
    random = np.random.default_rng(seed)
    g = np.arange(rows) % groups
    y = (random.random(rows) < random.uniform(0.25, 0.75, groups)[g]).astype(int)
    logit = random.normal(random.normal(0, 0.5, groups)[g] + y * random.uniform(*skill, groups)[g])
    return pd.DataFrame(
        {
            "g": np.array([*"abcdefghijkl"])[g],
            "y": y,
            "s": (1 / (1 + np.exp(0.5 - logit))).round(digits),
            "w": random.integers(1, 5, rows),
        }
    )


def repeated(df):
    """One row a person."""
    return df.loc[df.index.repeat(df.w)].drop(columns="w").reset_index(drop=True)


def limits(found):
    """A row's interval."""
    return found.low, found.high
