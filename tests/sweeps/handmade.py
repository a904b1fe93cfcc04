"""Sweeps whose cell tables are written by hand."""

from functools import cache

import pandas as pd

from fairgap.config.checking import updated
from fairgap.config.composing import compose_groups, resolved
from fairgap.config.overrides import GROUPS, parse_overrides
from fairgap.steps import TABLES
from fairgap.sweeps.summary import summarise

RULE = {"approach": "baseline", "attribute": "group"}
TABLE = ("data=table", "data.groups=[g]", "data.label=y", "data.score=s")
THIN = "Too few positives."


@cache
def _composed(*chosen):
    return compose_groups(dict(chosen))


def config(*overrides):
    """Composing takes longer than summarising, so each choice of groups is composed once."""
    fixed = {
        key: value for text in overrides for key, value in parse_overrides([text]).fixed.items()
    }
    chosen = [(group, fixed.pop(group)) for group in GROUPS if group in fixed]
    return resolved(updated(_composed(*chosen), fixed))


def gap(seed, verdict="inconclusive", **columns):
    """A row of `gaps`."""
    usual = {"value": 0.1, "low": 0.0, "high": 0.3, "truth": 0.0, "rows": 300.0}
    unfair = columns.get("truth", 0) > 0.05 or columns.get("ratio_truth", 1) < 0.8
    usual |= {"verdict_truth": "exceeds" if unfair else "within"}
    usual |= {"degenerate": verdict == "degenerate"}
    return {"seed": seed, **RULE, "criterion": "equal_opportunity", "verdict": verdict} | (
        usual | columns
    )


def sized(n, rows):
    """The rows, as those of the setting with this size."""
    return [{"data.n": n, **row} for row in rows]


def summarised(seeds, settings=({},), *, thin=(), base=(), **tables):
    """`summary`, `planning` and `cells`. `thin` lists cells as (place of the setting, seed)."""
    keys = list(settings[0])
    cells = pd.DataFrame(
        {"seed": seed, **setting, "fitted": (place, seed) not in thin}
        for place, setting in enumerate(settings)
        for seed in range(seeds)
    )
    cells["reason"] = [None if fitted else THIN for fitted in cells["fitted"]]
    frames = {"cells": cells} | {name: pd.DataFrame(rows) for name, rows in tables.items()}

    def read(name, columns):
        if name not in frames:
            frames[name] = cells[["seed", *keys]][:0].join(TABLES[name].spec.frame({}))
        return frames[name][[column for column in columns if column in frames[name]]]

    return summarise(read, keys, configs(settings, base)) | {"cells": cells}


def configs(settings, base):
    return [config(*base, *map(_override, setting.items())) for setting in settings]


def _override(item):
    key, value = item
    return f"{key}={'null' if value is None else repr(value)}"
