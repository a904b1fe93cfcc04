"""A sweep's steps: planning its cells, collecting their tables and summarising them."""

import json
import shutil
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from fairgap.config.request import Request, digest
from fairgap.config.schema import Config
from fairgap.pipeline import batches, sizing
from fairgap.pipeline.batches import BATCHES, SweepCell
from fairgap.pipeline.collecting import Collector
from fairgap.pipeline.progress import Progress
from fairgap.pipeline.rules import Needs
from fairgap.provenance import file_hash
from fairgap.steps import comparing
from fairgap.steps.declaring import TableStep
from fairgap.steps.graph import Inputs, Step, Store, upstream
from fairgap.steps.keeping import kept_scores
from fairgap.steps.parquet import read_frame, write_arrow
from fairgap.sweeps.summary import summarise
from fairgap.sweeps.tables import CELL_TABLES, SUMMARIES
from fairgap.writing import write_text

PLAN_RULE, COLLECT_RULE = "plan_cells", "collect_cells"

_JOBS = f"{BATCHES}/jobs"
_PLAN = f"{BATCHES}/plan.json"


def cell_tables(config: Config) -> list[TableStep]:
    """What each cell computes. The frontier would double the time, so it has to be asked for."""
    sweep = config.sweep
    asked = {
        comparing.frontier: sweep.frontier,
        comparing.blind_frontier: sweep.frontier,
        kept_scores: sweep.scores,
    }
    return [table for table in CELL_TABLES.values() if asked.get(table, True)]


class Sweep:
    """`shared` says that the batches of the folders beside this one may be used too."""

    def __init__(
        self,
        request: Request,
        points: list[tuple[dict[str, Any], Config]],
        sources: list[str],
        folder: Path,
        shared: bool,
    ) -> None:
        self.request, self._points, self._sources = request, points, sources
        self._folder, self._shared = folder, shared
        self._following = False

    @cached_property
    def _needs(self) -> list[tuple[str, list[str]]]:
        """For each setting: a hash of all that its cells depend on but the seed, and its files."""
        found = []
        for _, config in self._points:
            needs = Needs(
                upstream(cell_tables(config), config), config.model_copy(update={"seed": 0})
            )
            found.append((digest(needs.settings, needs.code), needs.files))
        return found

    def cells(self) -> list[SweepCell]:
        """In the order of the tables. A file that is yet to be made counts as empty."""
        hashes = {path: Path(path).exists() and file_hash(path) for path in self._sources}
        cells = []
        for (point, config), (needs, files) in zip(self._points, self._needs, strict=True):
            name = digest(needs, [hashes[path] for path in files])
            work = sizing.work(config)
            for seed in self.request.axes.get("seed", [config.seed]):
                cells.append(SweepCell(f"{name}-{seed}", {**point, "seed": seed}, work))
        return cells

    def waiting(self) -> list[SweepCell]:
        """The cells that are not done."""
        cells = self.cells()
        finished = batches.finished_cells(self._folder, self._shared, cells)
        return [cell for cell in cells if cell.name not in finished]

    def jobs(self, cores: int, replan: bool) -> list[str]:
        """The files that say that each share of the plan is done.

        Their number is fixed before any job, when a table may be yet to make. Their cells are not.
        """
        done = None if replan else next((self._folder / _JOBS).glob("*-of-*.done"), None)
        if done is None:
            count = batches.job_count(self.waiting(), self._points[0][1].sweep.batch_size, cores)
        else:
            count = int(done.stem.rpartition("-")[2])
        return [f"{_JOBS}/{index + 1}-of-{count}.done" for index in range(count)]

    def run_job(self, job: str, progress: Progress) -> None:
        """Compute one share of the plan, such as `2-of-8`, in a process of its own."""
        plan, (index, count) = json.loads((self._folder / _PLAN).read_bytes()), job.split("-of-")
        waiting = [SweepCell(*cell) for cell in plan["cells"]]
        size = self._points[0][1].sweep.batch_size
        if not self._following:
            self._following = True
            counter = batches.progress_counter(self._folder / _JOBS)
            progress.follow(counter, plan["total"] - len(waiting), plan["total"])
        if cells := batches.share(waiting, int(index) - 1, int(count), size):
            file = self._folder / _JOBS / f"{job}.json"
            batches.run_worker(self._folder, file, {**plan, "cells": cells})
        write_text(self._folder / _JOBS / f"{job}.done", "")

    def _plan(self, config: Config, inputs: Inputs) -> dict[str, Any]:
        shutil.rmtree(self._folder / _JOBS, ignore_errors=True)
        batches.clear_unfinished(self._folder)
        return {
            "request": {**asdict(self.request), "axes": {}, "grids": []},
            "sources": {path: file_hash(path) for path in self._sources},
            "total": len(self.cells()),
            "cells": self.waiting(),
        }

    @cached_property
    def tables(self) -> dict[str, Step[Any]]:
        """The steps that store the sweep's tables."""
        plan = Step(
            "plan",
            self._plan,
            store=Store(
                PLAN_RULE, _PLAN, lambda p, value, _: write_text(p, json.dumps(value)), Path
            ),
            facts=digest(
                self.request.axes, self.request.grids, [needs for needs, _ in self._needs]
            ),
            files=lambda config: self._sources,
        )

        def collect(config: Config, inputs: Inputs) -> Collector:
            cells = self.cells()
            return Collector(
                cells, self.request.keys, batches.finished_cells(self._folder, self._shared, cells)
            )

        collector = Step("collector", collect, [plan])
        keeps = any(config.sweep.scores for _, config in self._points)
        swept = [name for name, own in CELL_TABLES.items() if keeps or own is not kept_scores]
        tables = {
            name: _stored(name, COLLECT_RULE, collector, Collector.write)
            for name in ("cells", *swept)
        }
        by_cell = dict(tables)

        def summarised(config: Config, inputs: Inputs) -> dict[str, pd.DataFrame]:
            def read(name: str, columns: list[str] | None) -> pd.DataFrame:
                return read_frame(inputs.file(by_cell[name]), columns)

            return summarise(read, self.request.keys, [config for _, config in self._points])

        def write(frames: dict[str, pd.DataFrame], name: str, path: Path) -> None:
            columns = {str(key): column.to_numpy() for key, column in frames[name].items()}
            write_arrow(path, SUMMARIES[name].arrow(columns))

        summaries = Step("summaries", summarised, [*by_cell.values()])
        for name in SUMMARIES:
            tables[name] = _stored(name, "summarise_sweep", summaries, write)
        return tables


def _stored(
    name: str, rule: str, source: Step[Any], write: Callable[[Any, str, Path], None]
) -> Step[Any]:
    store: Store[Any] = Store(
        rule, f"{name}.parquet", lambda path, value, _: write(value, name, path), Path
    )
    return Step(name, lambda config, inputs: inputs[source], [source], store=store)
