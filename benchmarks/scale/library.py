"""A user's script, from file to report: `python -m benchmarks.scale.library SHAPE FILE`."""

import sys
from functools import partial
from pathlib import Path

import pandas as pd

import fairgap
from benchmarks.scale.shapes import EVERY_SHAPE, Shape, policy_beside
from fairgap.steps import TABLES

_READ = {
    "parquet": pd.read_parquet,
    "csv": pd.read_csv,
    "xlsx": partial(pd.read_excel, engine="calamine"),
}


def use(shape: Shape, path: Path) -> None:
    table = _READ[shape.suffix](path)
    if shape.applied:
        policy = fairgap.Policy.load(policy_beside(path))
        table.assign(decision=policy.decide(table)).to_parquet("decided.parquet")
    else:
        audit = fairgap.audit(table, **shape.columns, model=shape.model, settings=shape.settings)
        if shape.tables_only:
            audit.summary()
            for name in TABLES:
                audit.table(name)
        else:
            audit.report("report.html")


if __name__ == "__main__":
    use(EVERY_SHAPE[sys.argv[1]], Path(sys.argv[2]))
