"""One batch of a sweep, in a process of its own: `python -m fairgap.pipeline.worker FOLDER`."""

import gc
import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import fairgap.models.training  # noqa: F401  (loads the libraries whose threads are limited)
from fairgap.config.request import Request
from fairgap.errors import BAD_INPUT, InputError, TooThinError, explained
from fairgap.pipeline.batches import CELL_COLUMN, FINISHED, PLAN
from fairgap.pipeline.rules import Needs
from fairgap.pipeline.sweeping import cell_tables
from fairgap.provenance import file_hash
from fairgap.steps import TABLES, rows
from fairgap.steps.checking import check_rows
from fairgap.steps.graph import Computation
from fairgap.steps.parquet import write_arrow
from fairgap.tables import Table, length, stack
from fairgap.writing import write_text


def run_batch(folder: Path) -> None:
    """Compute the planned cells, write their tables, and last the list of them."""
    plan = json.loads((folder / PLAN).read_bytes())
    request, parent = Request(**plan["request"]), os.getppid()
    tables: dict[str, dict[int, Table]] = {}
    reasons: dict[str, str | None] = {}
    last: dict[str, dict[str, Any]] = {}  # The rows are read again only if their settings change.
    for position, (name, values, _) in enumerate(plan["cells"]):
        if os.getppid() != parent:
            sys.exit("The sweep was stopped.")
        config = request.config(values)
        reading = Needs([rows.data], config).settings
        cell = Computation(config, **last.get(reading, {}))
        try:
            last = {reading: {rows.data.name: cell[rows.data]}}
            check_rows(config, cell[rows.data])
            found = {table.name: cell[table] for table in cell_tables(config)}
        except TooThinError as error:
            reasons[name] = str(error)
        else:
            reasons[name] = None
            for table, own in found.items():
                if length(own):
                    tables.setdefault(table, {})[position] = own
        cell.close()
        write_text(Path(plan["progress"]), str(len(reasons)))
    for path, expected in plan["sources"].items():
        if file_hash(path) != expected:
            raise InputError(f"{path} changed while the sweep ran. Give the same command again.")
    written = {}
    for table, parts in tables.items():
        cells = np.repeat([*parts], [*map(length, parts.values())])
        stored, path = TABLES[table].spec.arrow(stack(parts.values())), folder / f"{table}.parquet"
        write_arrow(path, stored.add_column(0, CELL_COLUMN, [cells]))
        written[table] = file_hash(path)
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
