"""A sweep's batches: which cells are done, and dividing the rest among workers.

A cell is named by all that it depends on, and a finished batch lists its cells. So a grown or
interrupted sweep finds what is done wherever it was done, however it was batched then.
"""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import accumulate
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

from fairgap.config.request import digest
from fairgap.errors import BAD_INPUT, InputError
from fairgap.writing import write_text

BATCHES, PLAN, PROGRESS, FINISHED = "batches", "plan.json", "progress", "cells.json"
CELL_COLUMN = "cell"  # in a batch's tables: the position in its list of cells

# A process takes as long to start as twenty small cells take to run.
_LEAST_WORK, _MOST_WORK = 20, 500
_ROWS_A_UNIT = 10_000


class Cell(NamedTuple):
    name: str
    values: dict[str, Any]  # of the swept keys and the seed
    rows: int  # if known


class Outcome(NamedTuple):
    batch: Path
    reason: str | None  # why the cell was too thin to fit


def finished_cells(folder: Path, shared: bool) -> dict[str, Outcome]:
    """The cells that are done in this folder, or if `shared` in any folder beside it."""
    pattern = f"{BATCHES}/*/{FINISHED}"
    others = sorted(folder.parent.glob(f"*/{pattern}")) if shared else []
    finished: dict[str, Outcome] = {}
    for path in [*others, *sorted(folder.glob(pattern))]:
        record = json.loads(path.read_bytes())
        if all(path.with_name(f"{table}.parquet").exists() for table in record["tables"]):
            finished |= {name: Outcome(path.parent, why) for name, why in record["cells"].items()}
    return finished


def plan_batches(
    root: Path, cells: Iterable[Cell], size: int | None, cores: int
) -> dict[str, list[Cell]]:
    """Runs of cells of about equal work, in a number that keeps every core busy."""
    waiting = list(cells)
    if size is None:
        done = [0.0, *accumulate(1 + cell.rows // _ROWS_A_UNIT for cell in waiting)]
        count = min(ceil(done[-1] / _MOST_WORK / cores) * cores, ceil(done[-1] / _LEAST_WORK))
        numbers = [int(before * count / done[-1]) for before in done[:-1]]
    else:
        numbers = [position // size for position in range(len(waiting))]
    batches: dict[int, list[Cell]] = {}
    for number, cell in zip(numbers, waiting, strict=True):
        batches.setdefault(number, []).append(cell)

    def unused(name: str) -> str:
        """A finished batch of this name has lost a table, or its cells would not be waiting."""
        return unused(digest(name)) if (root / name / FINISHED).exists() else name

    return {unused(digest([cell.name for cell in batch])): batch for batch in batches.values()}


def write_plans(root: Path, batches: Mapping[str, list[Cell]], shared: Mapping[str, Any]) -> None:
    """Tell each batch's worker what to do, and clear away batches that were left unfinished."""
    for plan in root.glob(f"*/{PLAN}"):
        ours = re.fullmatch("[0-9a-f]{16}", plan.parent.name)
        if ours and not plan.with_name(FINISHED).exists():
            shutil.rmtree(plan.parent)
    for name, cells in batches.items():
        write_text(root / name / PLAN, json.dumps({**shared, "cells": cells}))


def progress_counter(root: Path, names: Iterable[str]) -> Callable[[], int]:
    """A function that counts the cells which these batches have done so far."""
    counts = dict.fromkeys(names, 0)

    def count() -> int:
        for name in counts:
            with suppress(OSError, ValueError):  # not started, or being written
                counts[name] = int((root / name / PROGRESS).read_text())
        return sum(counts.values())

    return count


def run_worker(batch: Path) -> None:
    """Run one batch in a process of its own."""
    command = [sys.executable, "-P", "-m", "fairgap.pipeline.worker", str(batch)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode == BAD_INPUT:
        raise InputError(done.stdout.strip())
    done.check_returncode()
