"""Write one input: `python -m benchmarks.scale.generate SHAPE ROWS FILE`."""

import sys
from pathlib import Path

import numpy as np

import fairgap
from benchmarks.inputs import scored
from benchmarks.scale.shapes import EVERY_SHAPE, Shape, policy_beside


def generate(shape: Shape, rows: int, path: Path) -> None:
    table = scored(rows, shape.groups, shape.features)
    if shape.group_type != "int64":
        table["group"] = ("Region " + table["group"].astype(str)).astype(shape.group_type)
    if shape.decimals is not None:
        table["score"] = table["score"].round(shape.decimals)
    if shape.weighted:
        table["weight"] = np.random.default_rng(1).lognormal(sigma=0.5, size=rows)
    if shape.true_label:
        table["truth"] = table["label"] | (np.random.default_rng(2).random(rows) < 0.1)
    for seed, name in enumerate(shape.other_scores, 3):
        table[name] = table["score"] ** np.random.default_rng(seed).lognormal(sigma=0.3, size=rows)
    if shape.repeated:
        place = table.groupby("group").cumcount() // 10
        table["customer_id"] = place * shape.groups + table["group"]
    write = {"parquet": table.to_parquet, "csv": table.to_csv, "xlsx": table.to_excel}
    write[shape.suffix](path, index=False)
    if shape.applied:
        fairgap.fit_policy(table, **shape.columns).save(policy_beside(path))


if __name__ == "__main__":
    generate(EVERY_SHAPE[sys.argv[1]], int(sys.argv[2]), Path(sys.argv[3]))
