"""A run while Snakemake executes it: the checks before the first job, and each job's frame."""

import gc
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

from fairgap.config.request import Request
from fairgap.errors import CheckFailedError, InputError, explained
from fairgap.pipeline.batches import (
    BATCHES,
    Cell,
    finished_cells,
    plan_batches,
    progress_counter,
    run_worker,
    write_plans,
)
from fairgap.pipeline.folder import GOLDEN, REPORT, STATE, SUMMARY, policy_file
from fairgap.pipeline.progress import Progress
from fairgap.pipeline.run import Run
from fairgap.writing import replacing, write_text

REQUEST, SNAKEMAKE_LOG = f"{STATE}/request.json", "logs/snakemake.log"

_AFTER_GOLDEN = ("compare_golden", "draw_figures", "write_report", "check_results")
_LOADING = threading.Lock()


class Execution(Run):
    # The command runs Snakemake in its own process, and hands over what it has checked and read.
    handed_over: ClassVar["Execution | None"] = None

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
        return plan_batches(
            self.folder.path / BATCHES, waiting, self.config.sweep.batch_size, self.cores
        )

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
        if self.batches:
            self.folder.remove(REPORT, SUMMARY, GOLDEN)
        request = {**asdict(self.request), "axes": {}}
        write_plans(root, self.batches, {"request": request, "sources": self.sources})
        count = progress_counter(root, self.batches)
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
            raise for_snakemake(error) from None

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
            run_worker(self.folder.path / BATCHES / name)

    def summary(self) -> str:
        """The finished run's findings, and where its report is."""
        report, start = self.folder.path / REPORT, Path(self.request.directory)
        shown = report.relative_to(start) if report.is_relative_to(start) else report
        return f"{(self.folder.path / SUMMARY).read_text('utf-8').rstrip()}\n\nReport: {shown}"

    def end(self) -> None:
        """After the last job. The command prints the summary itself."""
        self.progress.stop()
        with suppress(OSError):
            self.folder.release_unwritten()
        if self is not Execution.handed_over and (self.folder.path / REPORT).exists():
            print(self.summary())
        _hasten_exit()


def _hasten_exit() -> None:
    """Spare Python the wait for the scheduler's last timers, and a last garbage collection."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()
    gc.freeze()


def for_snakemake(error: Exception) -> Exception:
    """The error as Snakemake shows one that is the user's."""
    from snakemake.exceptions import WorkflowError

    message: Exception = WorkflowError(str(error))
    return message
