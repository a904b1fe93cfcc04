"""Each shape of table by each route, at its usual size and at ten times that."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import ROOT
from benchmarks.printing import duration, size
from benchmarks.scale.measuring import CORES, FAIRGAP, Command, measure, module
from benchmarks.scale.shapes import SHAPES, input_file, policy_beside

HEADER = ("table", "rows", "through", "time", "growth", "memory", "growth", "report")


def _command(name: str, path: Path) -> Command:
    if SHAPES[name].applied:
        return [*FAIRGAP, "apply", policy_beside(path), path, "--out", "decided.parquet"]
    return SHAPES[name].audit_command(path)


def _library(name: str, path: Path) -> Command:
    return module("library", name, path)


def _snakemake(name: str, path: Path) -> Command:
    shape = SHAPES[name]
    settings = ["data=table", *shape.overrides]
    for key, value in {**shape.columns, "path": str(path)}.items():
        text = value if isinstance(value, str) else f"[{','.join(value)}]"
        settings.append(f"data.{key}={text}")
    return [
        *(sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", *CORES),
        *("--workflow-profile", ROOT / "profiles" / "default"),
        *("--config", f"set={shlex.join(settings)}"),
    ]


ROUTES = {"command": _command, "library": _library, "snakemake": _snakemake}


def wide_rows(name: str, routes: Sequence[str], folder: Path) -> Iterator[list[str]]:
    """A row of results for each route."""
    shape = SHAPES[name]
    sizes = (shape.rows, 10 * shape.rows)
    for route in routes:
        if shape.applied and route == "snakemake":
            continue  # Applying a policy is no step of the workflow.
        usual, large = (measure(ROUTES[route](name, input_file(folder, name, n))) for n in sizes)
        yield [
            shape.title,
            " / ".join(f"{rows:,}" for rows in sizes),
            route,
            f"{duration(usual.seconds)} / {duration(large.seconds)}",
            f"{large.seconds / usual.seconds:.1f}x",
            f"{size(usual.memory)} / {size(large.memory)}",
            f"{large.memory / usual.memory:.1f}x",
            "" if shape.applied else f"{size(usual.report)} / {size(large.report)}",
        ]
