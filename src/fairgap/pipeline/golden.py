"""Golden files: figures that a run must reproduce.

A file lists rows of result tables by their keys. Under `rounds_to` a figure is published text, and
a result matches if it rounds to those digits. Under `equals` counts and text match exactly, and
other numbers within the file's tolerance.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from math import isinf
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
from pydantic import Field

from fairgap.config.checking import checked
from fairgap.config.fields import Section
from fairgap.config.request import REFERENCE, Request
from fairgap.errors import InputError
from fairgap.mitigate.approaches import CALIBRATED, MITIGATIONS
from fairgap.pipeline.finished import SPECS, Finished, agree, causes, origin
from fairgap.report.differences import ABSENT, comparison
from fairgap.steps.parquet import read_arrow
from fairgap.writing import write_text

Records = list[dict[str, Any]]

FROZEN_REFERENCE = f"{REFERENCE}.frozen.json"

# A frozen sweep keeps these figures of its cells, to name the one that moves.
_BY_CELL = {
    "counts": ("tp", "fp", "fn", "tn", "selected"),
    "gaps": ("value", "low", "high", "verdict", "truth"),
}
_MOST_COUNTS = 500_000


class Figures(Section):
    table: str
    row: dict[str, Any]
    rounds_to: dict[str, str] = Field(default_factory=dict)
    equals: dict[str, Any] = Field(default_factory=dict)


class Golden(Section):
    format_version: Literal[1, 2]
    about: str
    tolerance: float  # relative, or absolute for numbers under 1
    lengths: dict[str, int]  # tables that must have no other rows
    figures: list[Figures]
    # Version 1 says nothing of its origin, and only fairgap 0.1.0 wrote it.
    origin: dict[str, dict[str, Any]] = {"versions": {"fairgap": "0.1.0"}}  # noqa: RUF012


def golden_files(request: Request) -> list[str]:
    """An experiment's golden file. The reference study has its published one, then a frozen one."""
    if request.golden is None:
        return []
    frozen = [str(Path(request.golden).with_name(FROZEN_REFERENCE))]
    return [request.golden, *(frozen if request.name == REFERENCE else [])]


def load_golden(path: Path) -> Golden:
    """Read a golden file, which must hold something to check."""
    try:
        golden = checked(Golden, json.loads(path.read_bytes()))
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is not a golden file: {error}") from None
    if not golden.figures:
        raise InputError(f"{path} holds no figures.")
    for figures in golden.figures:
        if not (figures.rounds_to or figures.equals):
            raise InputError(f"{path} has an entry for {figures.table} with nothing to compare.")
    return golden


def _records(table: pa.Table) -> Records:
    """As plain values that JSON can hold."""
    return [
        {name: str(v) if isinstance(v, float) and isinf(v) else v for name, v in record.items()}
        for record in table.to_pylist()
    ]


def _as_version_1(name: str, records: Records) -> Records:
    """Today's rows as a version 1 file knows them, where only their form has changed since."""
    if name == "thresholds":
        return [row for row in records if row["approach"] != CALIBRATED.name]
    if name == "summary":
        added = ("working_gap_mean", "working_gap_truth", "group_blind", "recommended")
        return [row for row in records if row["measure"] not in added]
    if name == "mitigations":
        for row in records:
            if row["approach"] == CALIBRATED.name and records[0]["uses_group"] == "none":
                row["uses_group"] = "calibration"
    return records


def _read(golden: Golden, name: str, files: Mapping[str, Path]) -> Records | None:
    try:
        records = _records(read_arrow(files[name])) if name in files else None
    except (OSError, pa.ArrowException):
        return None
    if not records or golden.format_version != 1:
        return records
    # Plain policies had to be asked for, and those that use a table's features did not exist.
    known = {figures.row.get("approach") for figures in golden.figures}
    unasked = {approach.name for approach in MITIGATIONS if approach.asked != "always"} - known
    return _as_version_1(name, [row for row in records if row.get("approach") not in unasked])


def _rounds_to(found: Any, text: str) -> bool:
    expected = Decimal(text)
    half_a_digit = Decimal(5).scaleb(int(expected.as_tuple().exponent) - 1)
    return type(found) in (int, float) and abs(Decimal(repr(found)) - expected) <= half_a_digit


def _equals(found: Any, expected: Any, is_count: bool, tolerance: float) -> bool:
    if not {type(found), type(expected)} <= {int, float}:
        return bool(found == expected)
    if is_count and expected == int(expected):
        return bool(round(found, 9) == expected)
    return bool(agree(expected, found, tolerance))


def _comparisons(golden: Golden, files: Mapping[str, Path]) -> Iterator[dict[str, Any]]:
    names = dict.fromkeys([*golden.lengths, *(figures.table for figures in golden.figures)])
    tables = {name: _read(golden, name, files) for name in names}
    for name, expected in golden.lengths.items():
        records = tables[name]
        size = ABSENT if records is None else len(records)
        yield {**comparison(name, {}, "length", expected, size), "passed": size == expected}
    indexes: dict[Any, dict[Any, dict[str, Any]]] = {}
    for figures in golden.figures:
        name, where = figures.table, figures.row
        if (keys := (name, *where)) not in indexes:
            indexes[keys] = {
                tuple(row.get(key) for key in where): row for row in tables[name] or []
            }
        row = indexes[keys].get(tuple(where.values()), {})
        for column, text in figures.rounds_to.items():
            found = row.get(column, ABSENT)
            yield {
                **comparison(name, where, column, text, found),
                "passed": _rounds_to(found, text),
            }
        for column, value in figures.equals.items():
            found = row.get(column, ABSENT)
            is_count = column in row and SPECS[name].kind(column) in ("count", "whole")
            same = column in row and _equals(found, value, is_count, golden.tolerance)
            yield {**comparison(name, where, column, value, found), "passed": same}


def _cell_of(found: Mapping[str, Any]) -> str:
    """As its overrides; empty for a figure that is of no one cell."""
    if "seed" not in found["row"]:
        return ""
    keys = SPECS[found["table"]].keys
    return " ".join(f"{k}={v}" for k, v in found["row"].items() if k not in keys and v is not None)


def compare(
    paths: Sequence[Path], files: Mapping[str, Path], now: Mapping[str, Any]
) -> dict[str, Any]:
    """Every comparison of the tables in `files` with a golden file, and whether all passed.

    With two golden files the first is published, and of the frozen one only the failures are kept.
    """
    goldens = [load_golden(path) for path in paths]
    comparisons, *frozen = (list(_comparisons(golden, files)) for golden in goldens)
    outcome: dict[str, Any] = {
        "passed": all(found["passed"] for each in (comparisons, *frozen) for found in each),
        "source": paths[0].stem,
        "tolerance": goldens[-1].tolerance,
        "causes": [],
    }
    if "cells" in files:
        comparisons = [c for c in comparisons if not (c["passed"] and "seed" in c["row"])]
        outcome["moved"] = [*filter(None, dict.fromkeys(map(_cell_of, comparisons)))]
    if "withheld" in files and len(read_arrow(files["withheld"])):
        outcome["withheld"] = True
    if not outcome["passed"]:
        then = goldens[-1].origin
        outcome["causes"] = list(causes(then, now))
        outcome["outdated"] = then["versions"]["fairgap"] != now["versions"]["fairgap"]
    for each in frozen:
        comparisons = [{**found, "published": True} for found in comparisons]
        outcome["frozen"] = {
            "compared": len(each),
            "differing": [c for c in each if not c["passed"]],
        }
    return {**outcome, "comparisons": comparisons}


def frozen_text(run: Finished, names: Sequence[str], tolerance: float, about: str) -> str:
    """The golden file of some of a run's tables, a row a line."""
    lengths, figures, leading = {}, [], run.settings["audit"].get("criterion")
    for name in names:
        records = _records(run.table(name))
        lengths[name] = len(records)
        for row in records:
            row.pop("conditions", None)
            where = {key: row.pop(key) for key in (*run.swept, *SPECS[name].keys) if key in row}
            if run.swept and name in _BY_CELL:
                if where.get("criterion", leading) != leading and leading is not None:
                    continue
                row = {column: row[column] for column in _BY_CELL[name] if column in row}
            figures.append(json.dumps({"table": name, "row": where, "equals": row}))
    head = {"format_version": 2, "about": about, "tolerance": tolerance, "lengths": lengths}
    opening = json.dumps({**head, "origin": origin(run.settings, run.provenance)})
    return opening[:-1] + ', "figures": [\n' + ",\n".join(figures) + "\n]}\n"


def freeze(folder: Path, goldens: Path, tolerance: float, replace: bool) -> Path:
    """Keep a finished run's tables as the golden file of its experiment."""
    run = Finished.open(folder)
    path = goldens / f"{Path(run.provenance['name']).name}.json"
    if run.provenance["name"] == REFERENCE:
        raise InputError("The reference study's figures are published ones, and stay as they are.")
    if path.exists() and not replace:
        raise InputError(f"{path} exists. Add --replace to freeze this run in its place.")
    names = [name for name, spec in run.specs.items() if spec.compared and not spec.row_level]
    about = f"Frozen from: {run.provenance['command']}"
    if run.swept:
        names = ["summary", *(_BY_CELL if len(run.table("counts")) <= _MOST_COUNTS else ())]
    write_text(path, frozen_text(run, names, tolerance, about))
    return path
