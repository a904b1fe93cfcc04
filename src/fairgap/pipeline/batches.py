"""Dividing a sweep's unfinished cells into batches.

A cell is named by all that it depends on, and a finished batch lists its cells. So a grown or
interrupted sweep finds what is done wherever it was done, however it was batched then.
"""

import json
from collections.abc import Iterable
from itertools import accumulate
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

from fairgap.config.request import digest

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
    return {
        name: Outcome(path.parent, reason)
        for path in [*others, *sorted(folder.glob(pattern))]
        for name, reason in json.loads(path.read_bytes()).items()
    }


def plan_batches(cells: Iterable[Cell], size: int | None, cores: int) -> dict[str, list[Cell]]:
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
    return {digest([cell.name for cell in batch]): batch for batch in batches.values()}
