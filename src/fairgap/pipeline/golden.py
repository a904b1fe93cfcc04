"""Golden files: figures that a run must reproduce.

A file lists rows of result tables by their keys. Under `rounds_to` a figure is published text, and
a result matches if it rounds to those digits. Under `equals` counts and text match exactly, and
other numbers within the file's tolerance.
"""

import json
from collections.abc import Iterator, Mapping
from decimal import Decimal
from math import isclose, isinf
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa

from fairgap.config.checking import checked
from fairgap.config.fields import Section
from fairgap.config.request import REFERENCE
from fairgap.errors import InputError
from fairgap.pipeline.folder import REPORT
from fairgap.pipeline.parquet import read_arrow
from fairgap.study.columns import SWEPT_TABLES
from fairgap.tables import COUNT_COLUMNS
from fairgap.writing import write_text

# The columns that say what a row is about, wherever they occur.
_KEYS = (
    "part approach attribute criterion kind stratum group metric term name rule threshold bin step"
)
_SHOWN = 20
MISSING = "missing"


class Figures(Section):
    table: str
    row: dict[str, Any]
    rounds_to: dict[str, str] = {}  # noqa: RUF012  (pydantic copies defaults)
    equals: dict[str, Any] = {}  # noqa: RUF012


class Golden(Section):
    format_version: Literal[1]
    about: str
    tolerance: float  # relative, or absolute for numbers under 1
    lengths: dict[str, int]  # tables that must have no other rows
    figures: list[Figures]


def _records(folder: Path, table: str) -> list[dict[str, Any]] | None:
    """A table's rows as plain values; None if it cannot be read."""
    try:
        records = read_arrow(folder / f"{table}.parquet").to_pylist()
    except (OSError, pa.ArrowInvalid):
        return None
    return [
        {name: str(v) if isinstance(v, float) and isinf(v) else v for name, v in record.items()}
        for record in records
    ]


def _rounds_to(found: Any, text: str) -> bool:
    expected = Decimal(text)
    half_a_digit = Decimal(5).scaleb(int(expected.as_tuple().exponent) - 1)
    return type(found) in (int, float) and abs(Decimal(repr(found)) - expected) <= half_a_digit


def _equals(found: Any, expected: Any, column: str, tolerance: float) -> bool:
    if not {type(found), type(expected)} <= {int, float}:
        return bool(found == expected)
    if column in COUNT_COLUMNS and expected == int(expected):
        return bool(round(found, 9) == expected)
    return isclose(found, expected, rel_tol=tolerance, abs_tol=tolerance)


def _comparisons(golden: Golden, folder: Path) -> Iterator[dict[str, Any]]:
    names = dict.fromkeys([*golden.lengths, *(figures.table for figures in golden.figures)])
    tables = {name: _records(folder, name) for name in names}

    def comparison(figures: Figures, column: str, expected: Any, found: Any, passed: bool) -> Any:
        keys = ", ".join(str(value) for value in figures.row.values() if value is not None)
        label = f"{figures.table}[{keys}].{column}" if keys else f"{figures.table}.{column}"
        where = {"table": figures.table, "row": figures.row, "column": column}
        return {"figure": label, "expected": expected, "found": found, "passed": passed, **where}

    for name, expected in golden.lengths.items():
        records = tables[name]
        size = MISSING if records is None else len(records)
        yield comparison(Figures(table=name, row={}), "length", expected, size, size == expected)
    indexes: dict[Any, dict[Any, dict[str, Any]]] = {}
    for figures in golden.figures:
        keys = (figures.table, *figures.row)
        if keys not in indexes:
            rows = tables[figures.table] or []
            indexes[keys] = {tuple(row.get(key) for key in figures.row): row for row in rows}
        row = indexes[keys].get(tuple(figures.row.values()), {})
        for column, text in figures.rounds_to.items():
            found = row.get(column, MISSING)
            yield comparison(figures, column, text, found, _rounds_to(found, text))
        for column, value in figures.equals.items():
            found = row.get(column, MISSING)
            same = column in row and _equals(found, value, column, golden.tolerance)
            yield comparison(figures, column, value, found, same)


def load_golden(path: Path) -> Golden:
    """Read a golden file, which must hold something to check."""
    try:
        golden = checked(Golden, json.loads(path.read_bytes()))
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is not a golden file: {error}") from None
    if not golden.figures:
        raise InputError(f"{path} holds no figures.")
    return golden


def compare(path: Path, folder: Path) -> dict[str, Any]:
    """Every comparison of a folder's tables with a golden file, and whether all passed."""
    golden = load_golden(path)
    comparisons = list(_comparisons(golden, folder))
    passed = all(comparison["passed"] for comparison in comparisons)
    about = {"source": path.stem, "tolerance": golden.tolerance}
    return {"passed": passed, **about, "comparisons": comparisons}


def mismatches(outcome: Mapping[str, Any]) -> str:
    """The failed comparisons as text."""
    failed = [c for c in outcome["comparisons"] if not c["passed"]]
    lines = [f"The golden check failed: {len(failed):,} of {len(outcome['comparisons']):,} differ."]
    lines += [
        f"  {c['figure']}: expected {c['expected']}, found {c['found']}" for c in failed[:_SHOWN]
    ]
    return "\n".join([*lines, "  ... and the rest in golden.json"][: len(failed) + 1])


def freeze(folder: Path, goldens: Path, tolerance: float, replace: bool) -> Path:
    """Keep a finished run's tables as the golden file of its experiment."""
    if not (folder / REPORT).exists() or not (folder / "provenance.json").exists():
        raise InputError(f"{folder} does not hold a finished run.")
    if not 0 <= tolerance < 1:
        raise InputError("The tolerance must be at least 0 and under 1.")
    record = json.loads((folder / "provenance.json").read_bytes())
    path = goldens / f"{Path(record['name']).name}.json"
    if record["name"] == REFERENCE:
        raise InputError("The reference study's figures are published ones, and stay as they are.")
    if path.exists() and not replace:
        raise InputError(f"{path} exists. Add --replace to freeze this run in its place.")
    lengths, figures = {}, []
    for name in ["summary"] if record["swept"] else SWEPT_TABLES:
        records = _records(folder, name)
        if records is None:
            raise InputError(f"{folder / name}.parquet is missing or damaged. Run it again first.")
        keys = [*record["swept"], *_KEYS.split(), "measure", *["tolerance"] * (name == "frontier")]
        lengths[name] = len(records)
        for row in records:
            row.pop("conditions", None)
            where = {key: row.pop(key) for key in keys if key in row}
            figures.append(json.dumps({"table": name, "row": where, "equals": row}))
    about = f"Frozen from: {record['command']}"
    head = json.dumps(
        {"format_version": 1, "about": about, "tolerance": tolerance, "lengths": lengths}
    )
    write_text(path, head[:-1] + ', "figures": [\n' + ",\n".join(figures) + "\n]}\n")
    return path
