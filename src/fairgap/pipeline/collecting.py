"""Gathering batches into a sweep's tables, in the same order however the cells were batched."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fairgap.pipeline.batches import CELL_COLUMN, FINISHED, Outcome, SweepCell
from fairgap.steps.parquet import read_arrow, write_arrow
from fairgap.sweeps.tables import CELL_TABLES
from fairgap.writing import replacing

_CELLS_AT_ONCE = 1000


def _column(values: list[Any]) -> pa.Array:
    """Numbers, flags or text as they are; anything mixed or nested as JSON text."""
    kinds = {type(value) for value in values} - {type(None)}
    if kinds <= {int, float} or kinds in ({str}, {bool}):
        return pa.array(values)
    return pa.array([v if isinstance(v, str) else json.dumps(v) for v in values])


class Collector:
    """Reads the cells' rows from wherever they were computed."""

    def __init__(
        self, cells: Sequence[SweepCell], keys: Sequence[str], finished: Mapping[str, Outcome]
    ) -> None:
        self.cells, self.outcomes = cells, [finished[cell.name] for cell in cells]
        labels = {key: [cell.values.get(key) for cell in cells] for key in ("seed", *keys)}
        self.labels = pa.table({key: _column(values) for key, values in labels.items()})
        self._listed = cache(
            lambda batch: list(json.loads((batch / FINISHED).read_bytes())["cells"])
        )

    def _cells_table(self) -> pa.Table:
        """Every cell, with the reason for each that was too thin to fit."""
        reasons = [outcome.reason for outcome in self.outcomes]
        fitted = pa.array([reason is None for reason in reasons])
        return self.labels.append_column("fitted", fitted).append_column(
            "reason", pa.array(reasons, pa.string())
        )

    def write(self, name: str, path: Path) -> None:
        """Write one table a block of cells at a time, so memory does not grow with the sweep."""
        if name == "cells":
            write_arrow(path, self._cells_table())
            return
        batches = dict.fromkeys(outcome.batch for outcome in self.outcomes)
        files = [file for batch in batches if (file := batch / f"{name}.parquet").exists()]
        schemas = [pq.read_schema(file).remove(0) for file in files]
        own = pa.unify_schemas(
            schemas or [CELL_TABLES[name].spec.arrow({}).schema], promote_options="permissive"
        )
        schema = pa.schema([*self.labels.schema, *own])
        with replacing(path) as temporary, pq.ParquetWriter(temporary, schema) as writer:
            for block in self._blocks(name):
                if parts := list(self._parts(name, block, own)):
                    rows = pa.concat_tables(part for part, _ in parts)
                    cell = np.concatenate([cell for _, cell in parts])
                    order = np.argsort(cell, kind="stable")
                    columns = [*self.labels.take(cell[order]).columns, *rows.take(order).columns]
                    writer.write_table(pa.table(columns, schema=schema).combine_chunks())

    def _blocks(self, name: str) -> Iterator[Sequence[int]]:
        """Of single people's rows, no more than one batch holds."""
        cells = range(len(self.cells))
        if CELL_TABLES[name].spec.row_level:
            return ([*run] for _, run in groupby(cells, lambda at: self.outcomes[at].batch))
        return (cells[start : start + _CELLS_AT_ONCE] for start in cells[::_CELLS_AT_ONCE])

    def _parts(
        self, name: str, block: Sequence[int], schema: pa.Schema
    ) -> Iterator[tuple[pa.Table, Any]]:
        """For each batch, the rows of a block of cells, and each row's cell."""
        wanted: dict[Path, dict[str, int]] = {}
        for index in block:
            wanted.setdefault(self.outcomes[index].batch, {})[self.cells[index].name] = index
        for batch, indices in wanted.items():
            if (file := batch / f"{name}.parquet").exists():
                rows = read_arrow(file)
                index_of = np.array([indices.get(cell, -1) for cell in self._listed(batch)])
                cell = index_of[rows[CELL_COLUMN].to_numpy()]
                whole = pa.concat_tables(
                    [schema.empty_table(), rows.drop_columns(CELL_COLUMN)],
                    promote_options="permissive",
                )
                yield whole.filter(cell >= 0), cell[cell >= 0]
