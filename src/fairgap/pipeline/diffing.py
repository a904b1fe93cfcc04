"""`fairgap diff`: two runs, or two sweeps, cell by cell."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fairgap.config.checking import dotted
from fairgap.errors import InputError
from fairgap.pipeline.finished import Finished, agree, causes, origin
from fairgap.report.differences import ABSENT, Differences, comparison, heading
from fairgap.steps.declaring import TableSpec

_KEPT = 10  # of a column's changes

_Found = tuple[str, int, list[dict[str, Any]]]  # a column, how many of its cells differ, and some


def diff(old: Finished, new: Finished, tolerance: float) -> Differences:
    """What differs. Counts and text must be equal, and other numbers within the tolerance."""
    if bool(old.swept) != bool(new.swept):
        raise InputError("One is a sweep and the other a single run. Compare two of a kind.")
    swept = list(dict.fromkeys([*old.swept, *new.swept]))
    changes: dict[str, list[dict[str, Any]]] = {}
    counts: Counter[str] = Counter()
    for name, spec in old.specs.items():
        if spec.compared and not spec.row_level:
            first, second = (_frame(run, name, swept) for run in (old, new))
            keys = [key for key in (*swept, *spec.keys) if key in first and key in second]
            for column, count, some in _columns(spec, first, second, keys, tolerance):
                counts[heading(name, column)] += count
                changes.setdefault(heading(name, column), []).extend(some)
    origins = (origin(run.settings, run.provenance) for run in (old, new))
    return Differences(
        list(causes(*origins)), changes, counts, "{} -> {}", old.withholds or new.withholds
    )


def _frame(run: Finished, name: str, swept: list[str]) -> pd.DataFrame:
    """A table, with the one value that it has of each key that only the other sweep varies."""
    table: pd.DataFrame = run.table(name).to_pandas()
    settings = dotted(run.settings)
    for key in swept:
        if key not in run.swept:
            if isinstance(settings.get(key, []), list):
                raise InputError(
                    f"Only one of the sweeps varies {key}, so their cells do not pair."
                )
            table[key] = settings[key]
    return table.drop(columns="conditions", errors="ignore")


def _columns(
    spec: TableSpec, first: pd.DataFrame, second: pd.DataFrame, keys: list[str], tolerance: float
) -> Iterator[_Found]:
    if first.empty and second.empty:
        return

    def places(table: pd.DataFrame) -> pd.DataFrame:
        mixed = [key for key in keys if first[key].dtype != second[key].dtype]
        own = table[keys].astype(dict.fromkeys(mixed, object))
        # Another version's table may lack a key, and then rows that share the rest pair in order.
        return own.assign(_turn=own.groupby(keys, dropna=False).cumcount(), _at=range(len(own)))

    pairs = places(first).merge(places(second), on=[*keys, "_turn"], how="outer", sort=False)

    def listed(rows: pd.DataFrame, column: str, old: Any, new: Any) -> list[dict[str, Any]]:
        named = zip(rows[keys][:_KEPT].to_dict("records"), old, new, strict=False)
        return [
            comparison(spec.name, {str(k): v for k, v in row.items()}, column, a, b)
            for row, a, b in named
        ]

    for absent, sides in (("_at_y", ("there", ABSENT)), ("_at_x", (ABSENT, "there"))):
        if len(alone := pairs[pairs[absent].isna()]):
            yield "row", len(alone), listed(alone, "row", *([side] * _KEPT for side in sides))
    pairs = pairs.dropna(subset=["_at_x", "_at_y"]).sort_values("_at_x")
    for column in dict.fromkeys([*first, *second]) if len(pairs) else ():
        name = str(column)
        if name not in first or name not in second:
            sides = ("there", ABSENT) if name in first else (ABSENT, "there")
            yield name, 1, [comparison(spec.name, {}, name, *sides)]
        elif name not in keys:
            old, new = (
                table[name].iloc[pairs[at].to_numpy(int)].reset_index(drop=True)
                for table, at in ((first, "_at_x"), (second, "_at_y"))
            )
            if len(rows := _differing(old, new, tolerance)):
                values = (side.iloc[rows[:_KEPT]].tolist() for side in (old, new))
                yield name, len(rows), listed(pairs.iloc[rows[:_KEPT]], name, *values)


def _differing(old: "pd.Series[Any]", new: "pd.Series[Any]", tolerance: float) -> Any:
    """The positions that differ, from the largest change down."""
    same = (old.isna() & new.isna()) | (old.astype(object) == new.astype(object))
    kinds = {old.dtype.kind, new.dtype.kind}
    if not kinds <= {"i", "f"}:
        return np.flatnonzero(~same)
    rows = np.flatnonzero(~(same | agree(old, new, tolerance if "f" in kinds else 0)))
    change = ((new - old).abs() / np.maximum(np.maximum(old.abs(), new.abs()), 1)).fillna(np.inf)
    return rows[np.argsort(-change.to_numpy()[rows], kind="stable")]
