"""What the Snakefile needs: the run that its `config` asks for, and each rule's directives."""

import gc
import json
import os
import shlex
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from snakemake.io import ancient, local, report

from fairgap.config.overrides import GROUPS
from fairgap.config.request import build_request, digest
from fairgap.config.sources import UserTable
from fairgap.errors import InputError, explained
from fairgap.limits import collect_garbage_seldom
from fairgap.pipeline import sizing
from fairgap.pipeline.execution import REQUEST, SPECIAL, Execution, for_snakemake, stored_execution
from fairgap.pipeline.folder import CONFIG, REPORT
from fairgap.pipeline.run import RESULTS
from fairgap.pipeline.sweeping import COLLECT_RULE, PLAN_RULE
from fairgap.steps import rows
from fairgap.steps.comparing import frontier
from fairgap.steps.deploying import policies
from fairgap.steps.explaining import adjusted
from fairgap.steps.graph import upstream
from fairgap.writing import write_text


def open_workflow(workflow: Any, config: Mapping[str, Any]) -> "Wiring":
    """Read Snakemake's `config`: settings, `experiment`, `set` and `out`."""
    collect_garbage_seldom()
    try:
        with explained():
            if "request" in config:
                # The run's folder in hexadecimal, which no shell or parser alters.
                folder = Path(os.fsdecode(bytes.fromhex(config["request"][1:])))
                execution = stored_execution((folder / REQUEST).read_text("utf-8"), folder)
                out = "." if folder == Path.cwd() else str(folder)
                return Wiring(workflow, execution, out, commanded=True)
            return Wiring(workflow, *_asked_for(workflow, config))
    except InputError as error:
        raise for_snakemake(error) from None


def _asked_for(workflow: Any, config: Mapping[str, Any]) -> tuple[Execution, str]:
    stated = json.loads(json.dumps(config, default=str))
    out, typed = stated.pop("out", None), str(stated.pop("set", ""))
    chosen = [f"{g}={stated.pop(g)}" for g in GROUPS if isinstance(stated.get(g), str)]
    try:
        overrides = [*chosen, *shlex.split(typed)]
    except ValueError as error:
        raise InputError(f"Cannot read set={typed!r}: {error}.") from None
    bundled = Path(workflow.current_basedir.get_path_or_uri(secret_free=True), "config")
    request = build_request(overrides, stated=stated, bundled=bundled)
    out = Path(str(out or RESULTS / request.name)).expanduser().as_posix()
    if SPECIAL.intersection(out):
        raise InputError(f"out: Snakemake cannot use a path with braces or angle brackets: {out}")
    # A module's `prefix` moves every relative path.
    directory = Path.cwd() / Path(workflow.modifier.modify_path("here")).parent
    request = replace(request, directory=str(directory))
    if stated:
        again = ["fairgap", "run", f"experiment='{out}/{CONFIG}'"]
        request = replace(request, command=shlex.join(again))
    return Execution(request, directory / out), out


class Wiring:
    """`out` is the run's folder as Snakemake sees it. It is `commanded` if the command runs it.

    Snakemake does not see a change in imported code, in a file of the same date, or in an output.
    So each rule has one more input, which is new if the rule is stale and otherwise `ancient`.
    """

    def __init__(
        self, workflow: Any, execution: Execution, out: str, commanded: bool = False
    ) -> None:
        self._commanded = commanded
        self.execution, self._out, self._main = execution, out, workflow.is_main_process
        self.rules = execution.rules
        self._cores = workflow.resource_settings.nodes or workflow.resource_settings.cores or 1
        self._alarm = f".snakemake/fairgap/{digest(out, workflow.modifier.modify_path('here'))}"
        if self._main:
            # Snakemake removes a job's outputs before it starts, so this cannot wait for the job.
            execution.folder.require_free(execution.names)
            execution.folder.remove_dangling_links(execution.names)
            if execution.stale or not Path(self._alarm).exists():
                write_text(Path(self._alarm), f"{time.time_ns()}\n")

    def path(self, name: str) -> str:
        """A file of the run."""
        return Path(self._out, name).as_posix()

    @property
    def targets(self) -> list[str]:
        return [self.path(file) for rule in self.rules.values() for file in rule.files]

    def input(self, name: str) -> dict[str, Any]:
        rule, execution = self.rules[name], self.execution
        files: dict[str, Any] = {s.name: self.path(store.file) for s, store in rule.inputs.items()}
        if not self._commanded and set(rule.needs.files) & set(execution.sources):
            typed = (execution.request.as_typed(point).data for point, _ in execution.points)
            paths = {data.path for data in typed if isinstance(data, UserTable) and data.path}
            plain = [Path(p).expanduser() for p in sorted(paths) if SPECIAL.isdisjoint(p)]
            files["table"] = plain
        if self._main:
            if name == COLLECT_RULE and execution.sweep:
                jobs = execution.sweep.jobs(min(self._cores, 64), PLAN_RULE in execution.stale)
                files["batches"] = [self.path(job) for job in jobs]
            alarm = local(self._alarm)
            files["alarm"] = alarm if name in execution.stale else ancient(alarm)
        return files

    def output(self, name: str) -> dict[str, Any]:
        files = {}
        for step, store in self.rules[name].outputs.items():
            files[step.name] = self.path(store.file)
            if store.caption is not None:
                category = "Report" if store.file == REPORT else "Figures"
                files[step.name] = report(files[step.name], "../caption.rst", category)
        return files

    def params(self, name: str) -> dict[str, Callable[[Any], str]]:
        """As functions, or Snakemake would take braces for wildcards."""
        rule = self.rules[name]
        caption = " ".join(store.caption for store in rule.outputs.values() if store.caption)
        values = {"settings": rule.needs.settings, "code": rule.needs.code, "caption": caption}
        return {key: _constant(value) for key, value in {"step": name, **values}.items() if value}

    def priority(self, name: str) -> int:
        """Adjusting for controls is the longest job. Figures, policies and the frontier are slow,
        and at the end would have nothing to run beside. Then come those that most others await."""
        own, later = self.rules[name], self.execution.later(name)
        after = {step for rule in (own, *later) for step in rule.outputs}
        slow = own.draws or not {policies, frontier}.isdisjoint(own.outputs)
        return (2000 if adjusted in after else 1000 if slow else 0) + len(later)

    def is_local(self, name: str) -> bool:
        """Only the jobs that hold the rows are worth sending to a cluster."""
        rule = self.rules[name]
        near = upstream(rule.outputs, self.execution.config, stop=rule.inputs.__contains__)
        return rows.data not in near

    @property
    def resources(self) -> dict[str, int]:
        """What a cluster should give one job, from the size of the largest data."""
        size = max(sizing.memory(config) for _, config in self.execution.points)
        return {"mem_mb": 1500 + size // 2**20, "runtime": 60 + size // 2**26}

    def run_batch(self, job: str, log: str) -> None:
        execution = self.execution
        assert execution.sweep is not None
        with execution.reported(Path(log)):
            execution.sweep.run_job(job, execution.progress)

    def end(self) -> None:
        """After the last job. The command prints the summary itself."""
        self.execution.progress.stop()
        if not self._commanded and (self.execution.folder.path / REPORT).exists():
            print(self.execution.summary())
        # Spare Python the wait for the scheduler's last timers, and a last garbage collection.
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()
        gc.freeze()


def _constant(value: str) -> Callable[[Any], str]:
    return lambda wildcards: value
