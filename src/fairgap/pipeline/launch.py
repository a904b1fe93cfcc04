"""Starting the workflow from the command, with Snakemake's chatter kept in a log."""

import io
import json
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict
from pathlib import Path

from fairgap.bundle import BUNDLE, SNAKEFILE
from fairgap.config.request import Request
from fairgap.errors import DISK_FULL, CheckFailedError, InputError, WorkflowFailedError
from fairgap.pipeline.execution import REQUEST, SPECIAL, Execution, stored_execution
from fairgap.pipeline.folder import PASSED, SNAKEMAKE_LOG
from fairgap.pipeline.run import default_folder
from fairgap.provenance import is_local
from fairgap.writing import write_text

_NEARLY_FULL = 1 << 20


@contextmanager
def _output_to(log: Path, execution: Execution) -> Iterator[None]:
    """Send all that this process and its children print to a file, except for progress."""
    log.parent.mkdir(exist_ok=True)
    sys.stdout.flush()
    saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    execution.progress.stream = io.TextIOWrapper(io.FileIO(os.dup(2), "w"), write_through=True)
    with log.open("wb") as file:
        for descriptor in saved:
            os.dup2(file.fileno(), descriptor)
        try:
            yield
        finally:
            for stream in (sys.stdout, sys.stderr):
                # What a full disk refused must not come out on the terminal later.
                with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
                    with suppress(OSError):
                        stream.flush()
                    os.dup2(nowhere.fileno(), stream.fileno())
                    stream.flush()
            for descriptor, original in saved.items():
                os.dup2(original, descriptor)


def _snakemake(arguments: list[str]) -> bool:
    from snakemake.cli import main

    try:
        main(arguments)
    except SystemExit as stopped:
        return not stopped.code
    return True


def _working_folder(execution: Execution) -> Path:
    """The run's own, unless the user's code runs, which may open a file by a relative path."""
    folder = execution.folder.path
    local = any(is_local(name) for _, config in execution.points for name in config.outside)
    return Path.cwd() if local and SPECIAL.isdisjoint(str(folder)) else folder


def launch(
    request: Request, out: Path | None, cores: int, extra: Sequence[str], verbose: bool
) -> None:
    """Run the workflow in the request's folder, and print its summary."""
    text = json.dumps(asdict(request))
    execution = stored_execution(text, (out or default_folder(request)).resolve())
    folder = execution.folder
    if cores > 1:
        execution.use_second_core()
    execution.check()
    folder.require_free(execution.names)
    folder.lock()
    folder.remove_dangling_links(execution.names)
    folder.claim([SNAKEMAKE_LOG])
    write_text(folder.path / REQUEST, text)
    arguments = [
        *("--snakefile", SNAKEFILE, "--directory", str(_working_folder(execution))),
        *("--workflow-profile", str(BUNDLE / "profiles" / "default")),
        *("--config", f"request=x{os.fsencode(folder.path).hex()}", "--cores", str(cores)),
        *extra,
    ]
    log = folder.path / SNAKEMAKE_LOG
    with nullcontext() if verbose else _output_to(log, execution):
        try:
            succeeded = _snakemake(arguments)
        finally:
            execution.progress.stop()
    failure = execution.failures[0] if execution.failures else None
    # Arguments for Snakemake may ask for a dry run or a graph, and then no summary is due.
    ran = execution.began or not (extra or execution.stale)
    done = succeeded and ran and (folder.path / PASSED).exists()
    if done or isinstance(failure, CheckFailedError):
        print(execution.summary())
    if failure is not None:
        raise failure
    if not succeeded:
        if shutil.disk_usage(folder.path).free < _NEARLY_FULL:
            raise InputError(DISK_FULL)
        where = "above" if verbose else f"in {log}"
        raise WorkflowFailedError(f"The workflow stopped. The details are {where}.")
    audit = request.first.audit
    if not done and (audit.gate or audit.alarm or not extra):
        raise InputError(
            "Snakemake ended without running the audit, so there is no verdict. Look for a dry run "
            "or a target in its arguments, and in the profile that SNAKEMAKE_PROFILE names."
        )
