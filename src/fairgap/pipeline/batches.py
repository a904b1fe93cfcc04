"""A sweep's batches: which cells are done, and dividing the rest among workers.

A cell is named by all that it depends on, and a finished batch lists its cells. So a grown or
interrupted sweep finds what is done wherever it was done, however it was batched then.
"""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

from fairgap.config.request import digest
from fairgap.errors import BAD_INPUT, InputError
from fairgap.pipeline.folder import read_json
from fairgap.provenance import file_hash
from fairgap.writing import write_text

BATCHES, PROGRESS, FINISHED = "batches", "progress", "cells.json"
_BEGUN = "begun"  # marks a folder as ours to remove
CELL_COLUMN = "cell"  # in a batch's tables: the position in its list of cells

# A process takes as long to start as twenty small cells take to run.
_LEAST_WORK, _MOST_WORK = 20, 500


class SweepCell(NamedTuple):
    name: str
    values: dict[str, Any]  # of the swept keys and the seed
    work: int  # roughly, in small cells


class Outcome(NamedTuple):
    batch: Path
    reason: str | None  # why the cell was too thin to fit


def finished_cells(folder: Path, shared: bool, cells: Sequence[SweepCell]) -> dict[str, Outcome]:
    """Those of the cells that are done in this folder, or if `shared` in any folder beside it."""
    pattern, wanted = f"{BATCHES}/*/{FINISHED}", {cell.name for cell in cells}
    others = sorted(folder.parent.glob(f"*/{pattern}")) if shared else []
    finished: dict[str, Outcome] = {}
    for path in [*others, *sorted(folder.glob(pattern))]:
        match read_json(path):
            case {"cells": dict(done), "tables": dict(tables)} if not wanted.isdisjoint(done):
                files = {
                    path.with_name(f"{name}.parquet"): hashed for name, hashed in tables.items()
                }
                if all(file.is_file() and file_hash(file) == h for file, h in files.items()):
                    finished |= {name: Outcome(path.parent, why) for name, why in done.items()}
    return finished


def job_count(cells: Sequence[SweepCell], size: int | None, cores: int) -> int:
    """As many jobs as keep every core busy, or as hold `size` cells each."""
    work = sum(cell.work for cell in cells)
    count = min(ceil(work / _MOST_WORK / cores) * cores, ceil(work / _LEAST_WORK), len(cells))
    return max(count if size is None else ceil(len(cells) / size), 1)


def share(cells: Sequence[SweepCell], index: int, count: int, size: int | None) -> list[SweepCell]:
    """One of `count` runs of cells, of about equal work or, given a size, equal length."""
    done = [0, *accumulate(1 if size else cell.work for cell in cells)]
    return [
        c for c, before in zip(cells, done, strict=False) if before * count // done[-1] == index
    ]


def clear_unfinished(folder: Path) -> None:
    """Remove the batches that were left unfinished."""
    for mark in folder.glob(f"{BATCHES}/*/{_BEGUN}"):
        if re.fullmatch("[0-9a-f]{16}", mark.parent.name) and not mark.with_name(FINISHED).exists():
            shutil.rmtree(mark.parent)


def begin_batch(folder: Path, names: Sequence[str]) -> Path:
    """The folder for some cells' tables."""
    batch = folder / BATCHES / digest(names)
    (batch / FINISHED).unlink(missing_ok=True)
    write_text(batch / _BEGUN, "")
    return batch


def progress_counter(jobs: Path) -> Callable[[], int]:
    """A function that counts the cells which the jobs have done so far."""
    counts: dict[Path, int] = {}

    def count() -> int:
        for path in jobs.glob(f"*.{PROGRESS}"):
            with suppress(OSError, ValueError):  # being written
                counts[path] = int(path.read_text())
        return sum(counts.values())

    return count


def run_worker(folder: Path, job: Path, plan: Mapping[str, Any]) -> None:
    """Run some cells in a process of its own, which reads its plan from the file `job`."""
    write_text(job, json.dumps(plan))
    command = [sys.executable, "-P", "-m", "fairgap.pipeline.worker", str(folder), str(job)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode == BAD_INPUT:
        raise InputError(done.stdout.strip())
    done.check_returncode()
