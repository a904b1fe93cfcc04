"""One job of a sweep, in a process of its own: `python -m fairgap.pipeline.worker FOLDER JOB`."""

import gc
import json
import os
import sys
import time
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import fairgap.models.training  # noqa: F401  (loads the libraries whose threads are limited)
from fairgap.config.request import Request
from fairgap.config.schema import Config
from fairgap.errors import BAD_INPUT, InputError, TooThinError, explained
from fairgap.outside import search_in
from fairgap.pipeline.batches import CELL_COLUMN, FINISHED, PROGRESS, begin_batch
from fairgap.pipeline.rules import Needs
from fairgap.pipeline.sweeping import cell_tables
from fairgap.provenance import file_hash
from fairgap.steps import rows, truth
from fairgap.steps.checking import check_rows
from fairgap.steps.graph import Computation, Step
from fairgap.steps.parquet import write_arrow
from fairgap.sweeps.tables import CELL_TABLES
from fairgap.tables import Table, length, stack
from fairgap.writing import write_text

# Finished cells are written as a batch once they have taken this long, or hold this many rows.
_SECONDS_A_BATCH, _ROWS_A_BATCH = 20, 2_000_000

# The next cell takes their values from the last, unless their settings change.
_REUSED: list[Step[Any]] = [rows.data, truth.large_draw]

Reused = dict[tuple[str, str], Any]  # by a step's name and its settings


class Batch:
    """Finished cells that are yet to be written."""

    def __init__(self) -> None:
        self._tables: dict[str, dict[int, Table]] = {}
        self._reasons: dict[str, str | None] = {}
        self._started, self._rows = time.monotonic(), 0

    def add(self, name: str, found: Mapping[str, Table], reason: str | None) -> None:
        for table, own in found.items():
            if length(own):
                self._tables.setdefault(table, {})[len(self._reasons)] = own
                self._rows += length(own)
        self._reasons[name] = reason

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._started > _SECONDS_A_BATCH or self._rows > _ROWS_A_BATCH

    def write(self, run: Path) -> None:
        """Their tables, and last the list of them."""
        folder, written = begin_batch(run, [*self._reasons]), {}
        for table, parts in self._tables.items():
            cells = np.repeat([*parts], [*map(length, parts.values())])
            stored = CELL_TABLES[table].spec.arrow(stack(parts.values()))
            write_arrow(folder / f"{table}.parquet", stored.add_column(0, CELL_COLUMN, [cells]))
            written[table] = file_hash(folder / f"{table}.parquet")
        listed = {"tables": written, "cells": self._reasons}
        write_text(folder / FINISHED, json.dumps(listed, indent=0))


def _computed(config: Config, last: Reused) -> tuple[dict[str, Table], str | None]:
    """A cell's tables, or why it is too thin."""
    keys = {step: (step.name, Needs([step], config).settings) for step in _REUSED}
    cell = Computation(config, **{key[0]: last[key] for key in keys.values() if key in last})
    last.clear()
    try:
        last |= {key: cell[step] for step, key in keys.items()}
        check_rows(config, cell[rows.data])
        return {table.spec.name: cell[table] for table in cell_tables(config)}, None
    except TooThinError as error:
        return {}, str(error)
    finally:
        cell.close()


def run_job(folder: Path, job: Path) -> None:
    plan = json.loads(job.read_bytes())
    request, parent, batch = Request(**plan["request"]), os.getppid(), Batch()
    last: Reused = {}
    for done, (name, values, _) in enumerate(plan["cells"], 1):
        if os.getppid() != parent:
            sys.exit("The sweep was stopped.")
        config = request.config(values)
        search_in(config.outside, request.directory)
        batch.add(name, *_computed(config, last))
        if batch.is_due or done == len(plan["cells"]):
            for path, expected in plan["sources"].items():
                if file_hash(path) != expected:
                    raise InputError(
                        f"{path} changed while the sweep ran. Give the same command again."
                    )
            batch.write(folder)
            batch = Batch()
        write_text(job.with_suffix(f".{PROGRESS}"), str(done))


if __name__ == "__main__":
    # A library that is loaded later, such as a user's LightGBM, takes its limit from here.
    os.environ["OMP_NUM_THREADS"] = "1"
    threadpool_limits(1)
    gc.freeze()  # The libraries' objects need not be walked again on every collection.
    try:
        with explained(), redirect_stdout(sys.stderr):  # A user's code may print.
            run_job(*map(Path, sys.argv[1:]))
    except InputError as problem:
        print(problem)
        sys.exit(BAD_INPUT)
