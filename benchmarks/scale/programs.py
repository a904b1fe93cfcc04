"""Whole programs, each timed as a user would start it."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import ROOT
from benchmarks.printing import duration, size
from benchmarks.scale.measuring import CORES, FAIRGAP, Command, Measurement, best, measure, module
from benchmarks.scale.shapes import SHAPES, input_file

HEADER = ("program", "time", "memory")

Rows = Iterator[list[str]]

_IMPORTS = "snakemake.cli, hydra, pandas, pyarrow.parquet, sklearn.linear_model, matplotlib.figure"
_MANY_ROWS = 10_000_000


def _row(title: str, found: Measurement) -> list[str]:
    return [title, duration(found.seconds), size(found.memory)]


def _run(*overrides: str) -> Command:
    return [*FAIRGAP, "run", *overrides, *CORES]


def _seeds(cells: int) -> Command:
    return _run(f"seed=range(0,{cells})")


def _default(_: Path) -> Rows:
    yield _row("Importing the libraries alone", best([sys.executable, "-c", f"import {_IMPORTS}"]))
    yield _row("The default run", best(_run()))
    roles = ("--group=sex", "--label=repaid", "--score=score", "--threshold=600")
    loans = [*FAIRGAP, "audit", ROOT / "examples" / "loans.csv", *roles, *CORES]
    yield _row("An audit of the example loans", best(loans))


def _help(_: Path) -> Rows:
    yield _row("`fairgap --help`", best([*FAIRGAP, "--help"]))


def _audit(folder: Path, name: str, rows: int) -> Command:
    return SHAPES[name].audit_command(input_file(folder, name, rows))


def _mistyped(folder: Path) -> Rows:
    yield _row("A mistyped setting", best(_run("audit.tolerence=0.1"), refusing="tolerence"))
    audit = _audit(folder, "csv", 100_000)
    yield _row("A mistyped column", best([*audit, "--group=gruop"], refusing="gruop"))


def _large_audit(folder: Path) -> Rows:
    found = measure(_audit(folder, "integers", _MANY_ROWS))
    yield _row(f"An audit of {_MANY_ROWS:,} scored rows of parquet, 8 groups", found)
    script = module("yardsticks", "roc", input_file(folder, "integers", _MANY_ROWS))
    yield _row("A script that only reads them and calls `roc_curve` by group", measure(script))
    for name in ("three-scores", "repeated"):
        yield _row(
            f"The audit with {SHAPES[name].title}", measure(_audit(folder, name, _MANY_ROWS))
        )


def _controls(folder: Path) -> Rows:
    yield _row("10 controls on 1,000,000 rows", measure(_audit(folder, "controls", 10**6)))
    script = module("yardsticks", "logit", input_file(folder, "controls", 10**6))
    yield _row("statsmodels' logit with marginal effects on those", measure(script))


def _many_groups(folder: Path) -> Rows:
    for name in ("100-groups", "999-groups"):
        found = measure(module("library", name, input_file(folder, name, 100_000)))
        yield _row(f"Every table in Python, 100,000 rows in {name.replace('-', ' ')}", found)


def _large_run(_: Path) -> Rows:
    setting = f"data.n={_MANY_ROWS}"
    yield _row(f"`fairgap run {setting}`", measure(_run(setting)))


def _generated(_: Path) -> Rows:
    for settings in (["data.n=20000"], ["data.n=200000"], ["data.n=20000", "seed=range(0,100)"]):
        words = ["data=label_bias", *settings]
        yield _row(f"`fairgap run {' '.join(words)}`", measure(_run(*words)))


def _sweep(cells: int, _: Path) -> Rows:
    yield _row(f"A sweep of {cells:,} cells", measure(_seeds(cells)))


def _plan(_: Path) -> Rows:
    yield _row("Planning 10,000 cells", best([*_seeds(10_000), "--", "--dry-run"]))


PROGRAMS: dict[str, Callable[[Path], Rows]] = {
    "default": _default,
    "help": _help,
    "mistyped": _mistyped,
    "large-audit": _large_audit,
    "controls": _controls,
    "many-groups": _many_groups,
    "generated": _generated,
    "large-run": _large_run,
    "sweep-1000": partial(_sweep, 1000),
    "sweep-10000": partial(_sweep, 10_000),
    "plan": _plan,
}
LONG = ("sweep-10000", "large-audit", "large-run")
