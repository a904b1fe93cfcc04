"""The whole programs that have a target for their time or memory."""

import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from benchmarks.printing import duration, size, verdict
from benchmarks.scale.measuring import CORES, FAIRGAP, Command, Measurement, best, measure
from benchmarks.scale.shapes import SHAPES, input_file

HEADER = ("program", "time", "memory", "report", "target", "result")

Rows = Iterator[list[str]]

_BARE = "snakemake, hydra, pandas, pyarrow, sklearn, matplotlib"
# Several of those load next to nothing until a submodule is asked for.
_NEEDED = "snakemake.cli, hydra, pandas, pyarrow.parquet, sklearn.linear_model, matplotlib.figure"
_MANY_ROWS = 10_000_000


def _row(
    title: str,
    found: Measurement,
    seconds: float | None = None,
    memory: float | None = None,
    basis: str = "",
) -> list[str]:
    cells = [title, duration(found.seconds), size(found.memory)]
    cells.append(size(found.report) if found.report else "")
    if seconds is None:
        return [*cells, "", ""]
    target = duration(seconds) + basis + (f", {size(memory)}" if memory else "")
    met = found.seconds <= seconds and (memory is None or found.memory <= memory)
    return [*cells, target, verdict(met)]


def _run(*overrides: str) -> Command:
    return [*FAIRGAP, "run", *overrides, *CORES]


def _seeds(cells: int) -> Command:
    return _run(f"seed=range(0,{cells})")


@cache
def _sweep(cells: int) -> Measurement:
    return measure(_seeds(cells))


def _default(_: Path) -> Rows:
    bare, needed = (best([sys.executable, "-c", f"import {names}"]) for names in (_BARE, _NEEDED))
    yield _row(f"`import {_BARE}`", bare)
    yield _row(f"`import {_NEEDED}`", needed)
    found = best(_run())
    title = (
        f"`fairgap run`: {found.seconds / needed.seconds:.1f}x the imports with submodules, "
        f"{found.seconds / bare.seconds:.1f}x the bare ones"
    )
    yield _row(title, found, 4 * needed.seconds, basis=" (4x the imports with submodules)")


def _help(_: Path) -> Rows:
    yield _row("`fairgap --help`", best([*FAIRGAP, "--help"]), 0.3)


def _mistyped_column(folder: Path) -> Rows:
    for name in ("integers", "csv"):
        shape = SHAPES[name]
        audit = shape.audit_command(input_file(folder, name, shape.rows))
        found = best([*audit, "--group=gruop"], refusing="gruop")
        yield _row(f"a mistyped column, {shape.rows:,} rows of {shape.suffix}", found, 2)


def _mistyped_setting(_: Path) -> Rows:
    yield _row("a mistyped setting", best(_run("audit.tolerence=0.1"), refusing="tolerence"), 2)


def _large_audit(folder: Path) -> Rows:
    shape = SHAPES["integers"]
    found = measure(shape.audit_command(input_file(folder, "integers", _MANY_ROWS)))
    title = f"`fairgap audit`, {_MANY_ROWS:,} scored rows of parquet, {shape.groups} groups"
    yield _row(title, found, 40, 3e9)


def _large_run(_: Path) -> Rows:
    setting = f"data.n={_MANY_ROWS}"
    yield _row(f"`fairgap run {setting}`", measure(_run(setting)), 120, 4e9)


def _generated(_: Path) -> Rows:
    for settings in (["data.n=20000"], ["data.n=200000"], ["data.n=20000", "seed=range(0,100)"]):
        words = ["data=label_bias", *settings]
        yield _row(f"`fairgap run {' '.join(words)}`", measure(_run(*words)))


def _small_sweep(_: Path) -> Rows:
    yield _row("a sweep of 1,000 cells", _sweep(1000), 60)


def _large_sweep(_: Path) -> Rows:
    limit = 11 * _sweep(1000).seconds
    yield _row("a sweep of 10,000 cells", _sweep(10_000), limit, 2e9, " (11x 1,000 cells)")


def _plan(_: Path) -> Rows:
    yield _row("planning 10,000 cells", best([*_seeds(10_000), "--", "--dry-run"]), 5)


TARGETS: dict[str, Callable[[Path], Rows]] = {
    "default": _default,
    "help": _help,
    "mistyped-column": _mistyped_column,
    "mistyped-setting": _mistyped_setting,
    "plan": _plan,
    "generated": _generated,
    "sweep-1000": _small_sweep,
    "sweep-10000": _large_sweep,
    "large-audit": _large_audit,
    "large-run": _large_run,
}
LONG = ("sweep-10000", "large-audit", "large-run")
