"""A run while Snakemake executes it: the checks before the first job, and each job's frame."""

import json
import shlex
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

from fairgap.config.request import Request, build_request
from fairgap.errors import BAD_INPUT, CheckFailedError, InputError, explained
from fairgap.pipeline.batches import (
    BATCHES,
    FINISHED,
    PLAN,
    PROGRESS,
    Cell,
    finished_cells,
    plan_batches,
)
from fairgap.pipeline.folder import GOLDEN, REPORT, STATE, SUMMARY, policy_file
from fairgap.pipeline.progress import Progress
from fairgap.pipeline.run import Run
from fairgap.writing import replacing, write_text

REQUEST, SNAKEMAKE_LOG = f"{STATE}/request.json", "logs/snakemake.log"

_AFTER_GOLDEN = ("compare_golden", "draw_figures", "write_report", "check_results")
_LOADING = threading.Lock()


class Session(Run):
    # The command runs Snakemake in its own process, and hands over what it has checked and read.
    handed_over: ClassVar["Session | None"] = None

    def __init__(self, request: Request, out: Path | None = None, inside: bool = False) -> None:
        super().__init__(request, out, inside)
        self.progress = Progress(sys.stderr)
        self.failures: list[Exception] = []
        self.cores, self.began = 1, False
        self._read: dict[str, Any] | None = None

    @cached_property
    def batches(self) -> dict[str, list[Cell]]:
        """The batches of a sweep that are still to run."""
        finished = finished_cells(self.folder.path, self.shares_batches)
        waiting = (cell for cell in self.cells if cell.name not in finished)
        return plan_batches(waiting, self.config.sweep.batch_size, self.cores)

    def check(self) -> None:
        """Refuse bad settings and bad data while earlier results are still whole."""
        if self._read is None and self.points and not self.finished:
            from fairgap.pipeline.preflight import preflight  # slow, and a dry run has no need

            self._read = preflight(self)

    def begin(self) -> None:
        """Before the first job: take the folder, and clear what this run will not remake."""
        with self._reported():
            self.began = True
            self.check()
            names = [*self.planned, *self.logs]
            config = self.config
            rules = [config.audited, *config.mitigations] * (config.scored and not self.is_sweep)
            self.folder.require_free([*names, *map(policy_file, rules)])
            self.folder.lock()
            self.folder.claim(names)
            self.folder.keep_only([*names, SNAKEMAKE_LOG])
            if self.is_sweep:
                self._plan()

    def _plan(self) -> None:
        root = self.folder.path / BATCHES
        for plan in root.glob(f"*/{PLAN}"):
            if not plan.with_name(FINISHED).exists() and b'"request"' in plan.read_bytes()[:20]:
                shutil.rmtree(plan.parent)
        if self.batches:
            self.folder.remove(REPORT, SUMMARY, GOLDEN)
        request = {**asdict(self.request), "axes": {}}
        for name, cells in self.batches.items():
            write_text(root / name / PLAN, json.dumps({"request": request, "cells": cells}))
        counts = dict.fromkeys(self.batches, 0)

        def count() -> int:
            for name in counts:
                with suppress(OSError, ValueError):  # not started, or being written
                    counts[name] = int((root / name / PROGRESS).read_text())
            return sum(counts.values())

        waiting = sum(map(len, self.batches.values()))
        self.progress.follow(count, len(self.cells) - waiting, len(self.cells))

    @contextmanager
    def _reported(self, log: Any = None) -> Iterator[None]:
        """Keep an error that the user can mend, and give it to Snakemake without a traceback."""
        started = time.monotonic()
        try:
            with explained():
                yield
                if log:
                    write_text(self.locate(log[0]), f"Done in {time.monotonic() - started:.2f} s\n")
        except (InputError, CheckFailedError) as error:
            self.failures.append(error)
            if log:
                with suppress(OSError):
                    write_text(self.locate(log[0]), f"{error}\n")
            raise _for_snakemake(error) from None

    def execute(self, step: str, inputs: Any, outputs: Any, log: Any) -> None:
        """Run one rule's job."""
        with self._reported(log):
            self.progress.show(f"{step.replace('_', ' ').capitalize()} ...")
            if step not in _AFTER_GOLDEN:
                self.folder.remove(GOLDEN)
            if step != "check_results":
                self.folder.remove(REPORT, SUMMARY)
            steps, files = self._steps(), self._located(outputs)
            stamp, _ = files.pop("done"), files.pop("made", None)
            if step in steps.OTHER_STEPS:
                extras = steps.OTHER_STEPS[step](self, self._located(inputs), files) or {}
            else:
                read = self._read if step == "prepare_data" and self._read else {}
                extras = steps.compute(self, self._located(inputs), files, **read)
                read.clear()
            self.folder.claim(extras)
            for name, content in extras.items():
                with replacing(self.folder.path / name) as temporary:
                    temporary.write_bytes(content)
            write_text(stamp, "".join(f"{name}\n" for name in extras))

    def _steps(self) -> Any:
        """Import the steps in one thread only, and keep the numerical libraries to one each."""
        with _LOADING:
            if "fairgap.pipeline.steps" not in sys.modules:
                if not self.is_sweep and self.config.labelled:
                    import_module("fairgap.models.training")
                import_module("fairgap.pipeline.steps")
            # OpenMP's limit is per thread. Sums in parallel would vary with the number of cores.
            import_module("threadpoolctl").threadpool_limits(1)
            return sys.modules["fairgap.pipeline.steps"]

    def _located(self, files: Any) -> dict[str, Any]:
        return {
            name: self.locate(paths) if isinstance(paths, str) else [*map(self.locate, paths)]
            for name, paths in files.items()
        }

    def execute_batch(self, name: str, log: Any) -> None:
        """Run one batch in a process of its own."""
        with self._reported(log):
            folder = self.folder.path / BATCHES / name
            command = [sys.executable, "-P", "-m", "fairgap.pipeline.worker", str(folder)]
            done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
            if done.returncode == BAD_INPUT:
                raise InputError(done.stdout.strip())
            done.check_returncode()

    def summary(self) -> str:
        """The finished run's findings, and where its report is."""
        report, start = self.folder.path / REPORT, Path(self.request.directory)
        shown = report.relative_to(start) if report.is_relative_to(start) else report
        return f"{(self.folder.path / SUMMARY).read_text('utf-8').rstrip()}\n\nReport: {shown}"

    def end(self) -> None:
        """After the last job. The command prints the summary itself."""
        self.progress.stop()
        if self is not Session.handed_over and (self.folder.path / REPORT).exists():
            print(self.summary())


def _for_snakemake(error: Exception) -> Exception:
    from snakemake.exceptions import WorkflowError

    message: Exception = WorkflowError(str(error))
    return message


def open_session(workflow: Any, config: Mapping[str, Any]) -> Session:
    """The session that Snakemake's `--config` asks for."""
    try:
        session = Session.handed_over or _from_config(Path(workflow.basedir), config)
    except InputError as error:
        raise _for_snakemake(error) from None
    cores = workflow.resource_settings.nodes or workflow.resource_settings.cores
    session.cores = min(cores or 1, 64)
    return session


def _from_config(base: Path, config: Mapping[str, Any]) -> Session:
    if "request" in config:
        return Session(Request(**json.loads(Path(REQUEST).read_bytes())), Path.cwd(), inside=True)
    if unknown := set(config) - {"experiment", "set"}:
        raise InputError(
            f"Unknown --config key {min(unknown)!r}. The keys are experiment=NAME and "
            'set="KEY=VALUE ...", as in: --config set="seed=7 data.n=20000"'
        )
    try:
        overrides = shlex.split(str(config.get("set", "")))
    except ValueError as error:
        raise InputError(f"Cannot read set={config['set']!r}: {error}.") from None
    if "experiment" in config:
        overrides.insert(0, f"experiment={config['experiment']}")
    session = Session(build_request(overrides, base / "config"))
    session.depends_on("record_run")  # Checks every cell, and that the input can be read.
    return session
