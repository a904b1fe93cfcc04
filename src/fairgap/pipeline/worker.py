"""One batch of a sweep, in a process of its own: `python -m fairgap.pipeline.worker FOLDER`."""

import gc
import json
import os
import sys
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import fairgap.models.training  # noqa: F401  (loads the libraries whose threads are limited)
from fairgap.config.request import Request
from fairgap.config.sources import UserTable
from fairgap.errors import BAD_INPUT, InputError, TooThinError, explained
from fairgap.pipeline.batches import CELL_COLUMN, FINISHED, PLAN, PROGRESS
from fairgap.pipeline.parquet import to_arrow, write_arrow
from fairgap.provenance import file_hash
from fairgap.study.columns import SWEPT_TABLES
from fairgap.study.results import Results
from fairgap.study.study import Study
from fairgap.tables import Table, length, stack
from fairgap.writing import write_text


def run_batch(folder: Path) -> None:
    """Compute the planned cells, write their tables, and last the list of them."""
    plan = json.loads((folder / PLAN).read_bytes())
    request, parent = Request(**plan["request"]), os.getppid()
    tables: dict[str, list[Table]] = {name: [] for name in SWEPT_TABLES}
    reasons: dict[str, str | None] = {}
    last: Study | None = None
    for position, (name, values, _) in enumerate(plan["cells"]):
        if os.getppid() != parent:
            sys.exit("The sweep was stopped.")
        config = request.config(values)
        study = Study(config)
        same_rows = last and (last.config.data, last.config.reading) == (
            config.data,
            config.reading,
        )
        if last and same_rows and isinstance(config.data, UserTable):
            study = Study(config, people=last.people)
        wanted = [n for n in SWEPT_TABLES if n != "frontier" or config.sweep.frontier]
        try:
            study.check()
            last, results = study, Results(study)
            found = {table: results.table(table) for table in wanted}
        except TooThinError as error:
            reasons[name] = str(error)
        else:
            reasons[name] = None
            for table, rows in found.items():
                if size := length(rows):
                    tables[table].append({CELL_COLUMN: np.full(size, position), **rows})
        (folder / PROGRESS).write_text(str(len(reasons)))
    for path, expected in plan["sources"].items():
        if file_hash(path) != expected:
            raise InputError(f"{path} changed while the sweep ran. Give the same command again.")
    written = [table for table, parts in tables.items() if parts]
    for table in written:
        write_arrow(folder / f"{table}.parquet", to_arrow(stack(tables[table])))
    write_text(folder / FINISHED, json.dumps({"tables": written, "cells": reasons}, indent=0))


if __name__ == "__main__":
    threadpool_limits(1)
    gc.freeze()  # The libraries' objects need not be walked again on every collection.
    try:
        with explained():
            run_batch(Path(sys.argv[1]))
    except InputError as problem:
        print(problem)
        sys.exit(BAD_INPUT)
