"""A run while Snakemake executes it: the checks before the first job, and each job."""

import json
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

import pyarrow as pa
from threadpoolctl import ThreadpoolController

from fairgap.config.request import Request
from fairgap.config.schema import Config
from fairgap.config.sources import UserTable
from fairgap.errors import CheckFailedError, InputError, explained, listing
from fairgap.outside import top_package
from fairgap.pipeline import sizing
from fairgap.pipeline.folder import REPORT, STATE, SUMMARY
from fairgap.pipeline.helper import Helper
from fairgap.pipeline.policy_files import edit_notes, refit_file, write_policies
from fairgap.pipeline.preflight import preflight
from fairgap.pipeline.progress import Progress
from fairgap.pipeline.rules import WorkflowRule
from fairgap.pipeline.run import Run
from fairgap.pipeline.sweeping import PLAN_RULE
from fairgap.report.summary import POLICY_LINE
from fairgap.steps import deploying, rows, training
from fairgap.steps.graph import Inputs, Job, Shared
from fairgap.writing import write_text

REQUEST = f"{STATE}/request.json"
SPECIAL = set("{}<>")  # Snakemake reads these in a path as wildcards and variables.

_LOADING = threading.Lock()
_LITTLE_MEMORY = 2**29  # bytes


class Execution(Run):
    def __init__(self, request: Request, out: Path | None = None) -> None:
        super().__init__(request, out)
        self.progress = Progress(sys.stderr)
        self.failures: list[Exception] = []
        self.began = self._tidied = False
        self._read: dict[str, Any] | None = None
        self._refits = [*map(refit_file, self.policy_files)]
        self._set_aside: list[Path] = []
        self._shared, self._ended = Shared(), set[str]()
        self._helper: Helper | None = None
        self._aside: set[str] = set()  # the rules that it is offered

    def use_second_core(self) -> None:
        """For the jobs that hold Python's lock: drawing, and fitting and storing models. Their
        libraries load while this process loads Snakemake."""
        config, modules = self.config, ["matplotlib.figure", "matplotlib.backends.backend_agg"]
        self._aside = {name for name in self.stale if self.rules[name].draws}
        # Many rows are not worth reading twice, and a user's own code stays in this process.
        plain = all(top_package(name) == "sklearn" for name in config.outside)
        if _fits_models(config) and plain and sizing.memory(config) < _LITTLE_MEMORY:
            steps = {deploying.policies, *training.model_steps(config).values()}
            if own := {name for name in self.stale if steps.intersection(self.rules[name].outputs)}:
                self._aside |= own
                modules += ["fairgap.models.training", "fairgap.deploy.archive"]
        if self._aside:
            self._helper = Helper(self._outputs, modules)

    def check(self) -> None:
        """Refuse bad settings and bad data while earlier results are still whole."""
        if self._read is None and self.stale:
            self._read = preflight(self)

    def begin(self) -> None:
        """Before the first job, where this workflow is the main one."""
        with self.reported():
            self.began = True
            self.check()
            self.folder.lock()

    @contextmanager
    def reported(self, log: Path | None = None) -> Iterator[None]:
        """Keep an error that the user can mend, and give it to Snakemake without a traceback."""
        started = time.monotonic()
        try:
            with explained():
                yield
                if log:
                    write_text(log, f"Done in {time.monotonic() - started:.2f} s\n")
        except (InputError, CheckFailedError) as error:
            self.failures.append(error)
            if log:
                with suppress(OSError):
                    write_text(log, f"{error}\n")
            raise for_snakemake(error) from None

    def execute(self, name: str, inputs: Mapping[str, str]) -> None:
        """Run one rule's job on the files that Snakemake hands it."""
        rule = self.rules[name]
        with self.reported(self.folder.path / rule.log):
            self.progress.show(f"{name.replace('_', ' ').capitalize()} ...")
            self._limit_threads()
            self._clear_for(rule)
            before = map(self.folder.record, rule.after)
            key = self.key(rule, [record and record.key for record in before])
            files = {
                n: Path(path).absolute() for n, path in inputs.items() if isinstance(path, str)
            }
            done = (
                self._helper.attempt(name, files) if self._helper and name in self._aside else None
            )
            job = Job(self.config, name, files, self._shared, **(done or self._checked(rule)))
            try:
                self.folder.finish(name, key, self._write(rule, job))
            except BaseException:
                self.folder.remove(rule.files)
                raise
            finally:
                job.close()
                self._release(rule)

    def _outputs(self, name: str, files: Mapping[str, Path]) -> dict[str, Any]:
        self._limit_threads()
        job = Job(self.config, name, files, Shared())
        return {step.name: job[step] for step in self.rules[name].outputs}

    def _release(self, ended: WorkflowRule) -> None:
        """Free what no job that is still to end will ask for."""
        self._ended.add(ended.name)
        left = (rule for name, rule in self.rules.items() if name not in self._ended)
        self._shared.keep_only({step.name for rule in left for step in rule.reached})
        pa.default_memory_pool().release_unused()

    def _limit_threads(self) -> None:
        """Sums in parallel would vary with the number of cores."""
        with _LOADING:
            if _fits_models(self.config) and not self.sweep:
                # A library gets its limit only once it is loaded, and threads must load in turn.
                import_module("fairgap.models.training")
            _thread_pools(len(sys.modules)).limit(limits=1)  # OpenMP's limit is per thread.

    def _clear_for(self, rule: WorkflowRule) -> None:
        """Remove what this job outdates, and take the names that it will write."""
        with self.folder.editing:
            if not self._tidied:
                self.folder.keep_only([*self.names, *self._refits], self.rules)
                self._tidied = True
            later = self.outdated_by(rule)
            self.folder.remove([name for outdated in later for name in outdated.files])
            self.folder.claim(self.written_by(rule))
            for outdated in (rule, *later):
                self.folder.forget(outdated.name)
        for name in self.written_by(rule):
            self.folder.remove_partial(self.folder.path / name)

    def _checked(self, rule: WorkflowRule) -> dict[str, Any]:
        """The rows that the checks have read. In a module, the first rule makes those checks."""
        if self._read is None and (rows.data in rule.outputs or rule.name == PLAN_RULE):
            self._read = preflight(self, stored=False)
        if rows.data in rule.outputs and self._read:
            return {rows.data.name: self._read.pop(rows.data.name)}
        return {}

    def _write(self, rule: WorkflowRule, job: Job) -> list[str]:
        for step, store in rule.outputs.items():
            value = job[step] if store.by_value else None
            store.write(self.folder.path / store.file, value, Inputs(step, job))
        if deploying.policies not in rule.outputs:
            return rule.files
        copies, self._set_aside = write_policies(self.folder, job[deploying.policies])
        self.folder.remove({*self.policy_files, *self._refits}.difference(copies))
        return [*rule.files, *copies]

    def summary(self) -> str:
        """The finished run's findings, and where its report is."""
        folder, start = self.folder.path, Path(self.request.directory)
        folder = folder.relative_to(start) if folder.is_relative_to(start) else folder
        *lines, last = (self.folder.path / SUMMARY).read_text("utf-8").splitlines()
        if last.startswith(POLICY_LINE):
            last = f"{POLICY_LINE}{folder / last.removeprefix(POLICY_LINE)}"
        lines += [last, *edit_notes(self.folder, self.policy_files, folder)]
        if self._set_aside:
            names = listing((path.name for path in self._set_aside), 2)
            lines.append(f"Policies that were not as written are set aside as {names}.")
        return "\n".join([*lines, "", f"Report: {folder / REPORT}"])


@cache
def stored_execution(request: str, folder: Path) -> Execution:
    """The execution of a request in JSON. The command and its workflow get the same one."""
    return Execution(Request(**json.loads(request)), folder)


def for_snakemake(error: Exception) -> Exception:
    """The error as Snakemake shows one that is the user's."""
    from snakemake.exceptions import WorkflowError

    message: Exception = WorkflowError(str(error))
    return message


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> Any:
    """Finding them is slow, and only an import can add one."""
    return ThreadpoolController()


def _fits_models(config: Config) -> bool:
    data = config.data
    return config.trains or (isinstance(data, UserTable) and bool(data.features or data.control))
