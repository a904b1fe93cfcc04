"""Keywords that hold a column's values in place of its name."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from fairgap.data.frames import columns_of
from fairgap.data.spelling import key
from fairgap.errors import InputError

# The keywords that name columns, with what a column that has no name is called.
_ONE = {n: n for n in ("label", "true_label", "count", "selected_count", "weight", "id", "within")}
_SEVERAL = {
    **{n: n for n in ("score", "decision", "control")},
    "groups": "group",
    "features": "x",
    "search": "searched",
}


def _is_names(value: Any, frame: pd.DataFrame | None) -> bool:
    if np.isscalar(value):
        return True
    several = isinstance(value, Mapping) or len(getattr(value, "shape", ())) > 1
    if frame is None or several:
        return False
    if not hasattr(value, "__len__"):
        return True
    if isinstance(value, list | tuple) and len(value) != len(frame):
        return all(map(np.isscalar, value))
    named = {key(str(name)) for name in (*frame.columns, *frame.index.names)}
    if len(value) == len(frame):
        return all(np.isscalar(each) and key(str(each)) in named for each in value)
    return len(value) <= len(named) and all(isinstance(each, str) for each in value)


def with_arrays(
    frame: pd.DataFrame | None, keywords: Mapping[str, Any]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The table with those values as columns, matched by position; and keywords that name them."""
    named, added = dict(keywords), dict[str, pd.Series]()
    taken = set() if frame is None else {key(str(name)) for name in frame.columns}
    first = None if frame is None else ("the table", frame.index)
    rows = None if frame is None else ("the table", len(frame))
    for keyword, stem in (_SEVERAL | _ONE).items():
        value = keywords.get(keyword)
        if value is None or (keyword == "id" and isinstance(value, str) and frame is None):
            continue
        if _is_names(value, frame):
            if frame is None:
                raise InputError(f"With no table, {keyword} takes values, not the name {value!r}.")
            continue
        names = []
        for name, series in columns_of(value, stem):
            rows = rows or (keyword, len(series))
            if len(series) != rows[1]:
                raise InputError(
                    f"{keyword} has {len(series):,} rows, and {rows[0]} has {rows[1]:,}."
                )
            if _has_index(value):
                first = first or (keyword, series.index)
                _check_order(keyword, series.index, *first)
            series = series.reset_index(drop=True)
            known = added.get(name, frame[name] if frame is not None and name in frame else None)
            # A group column among the features is that column, and must be seen to be.
            if keyword in _ONE or keyword in ("score", "decision") or not _alike(known, series):
                name = next(n for n in _spellings(name, stem) if key(n) not in taken)
                taken.add(key(name))
                added[name] = series
            names.append(name)
        if keyword in _ONE and len(names) != 1:
            raise InputError(f"{keyword} takes one column, not {len(names)}.")
        named[keyword] = names[0] if keyword in _ONE else names
    if frame is None:
        return pd.DataFrame(added), named
    return frame.assign(**{n: own.array for n, own in added.items()}) if added else frame, named


def _has_index(value: Any) -> bool:
    listed = [*value.values()] if isinstance(value, Mapping) else value
    parts = listed if isinstance(listed, list) else [listed]
    return all(isinstance(part, pd.Series | pd.DataFrame) for part in parts)


def _spellings(name: str, stem: str) -> Iterator[str]:
    yield from (name, stem)
    yield from (f"{stem}_{number}" for number in range(2, 10**6))


def _alike(known: Any, series: "pd.Series") -> bool:
    return isinstance(known, pd.Series) and known.reset_index(drop=True).equals(series)


def _check_order(keyword: str, index: pd.Index, other: str, theirs: pd.Index) -> None:
    """Two orders of the same rows could be meant by position or by index."""
    if not index.equals(theirs) and index.is_unique and index.isin(theirs).all():
        raise InputError(
            f"{keyword} and {other} have the same index in different orders. Sort both by it, or "
            "give .to_numpy() to match the rows by position."
        )
