"""Running a program in an empty folder, for its wall time and peak memory.

A child's peak is never under its parent's memory at the fork. So this process imports no numerical
library, and leaves the writing of inputs to children too.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from time import perf_counter
from typing import NamedTuple

from benchmarks import ROOT

Command = Sequence[str | Path]

FAIRGAP = (Path(sys.executable).with_name("fairgap"),)
CORES = ("--cores", "2")

_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class RunFailedError(Exception):
    """A program did not end as expected, so its time means nothing."""


class Measurement(NamedTuple):
    seconds: float
    memory: int  # the peak of the largest process, in bytes
    report: int  # the size of report.html, if there is one


def module(name: str, *arguments: str | Path) -> Command:
    """The command that runs a module of this package."""
    return [sys.executable, "-m", f"benchmarks.scale.{name}", *arguments]


def measure(command: Command, refusing: str | None = None) -> Measurement:
    """One run, which must succeed, or else refuse its input and name the word `refusing`."""
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PYTHONPATH": path}
    with TemporaryDirectory() as folder, TemporaryFile("w+") as log:
        started = perf_counter()
        child = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        said = log.read()
        if child.returncode != (2 if refusing else 0) or (refusing or "") not in said:
            said += "".join(file.read_text() for file in Path(folder).rglob("logs/snakemake.log"))
            typed = shlex.join(map(str, command))
            raise RunFailedError(f"{typed} exited with {child.returncode}:\n{said[-3000:]}")
        report = sum(file.stat().st_size for file in Path(folder).rglob("report.html"))
    return Measurement(seconds, usage.ru_maxrss * _RSS_UNIT, report)


def best(command: Command, refusing: str | None = None) -> Measurement:
    """The quickest of three runs, for short programs."""
    return min(measure(command, refusing) for _ in range(3))
