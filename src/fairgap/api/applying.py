"""Adding a policy's decisions to a file."""

import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from fairgap.data.compression import format_of
from fairgap.data.files import Layout, read_stored
from fairgap.data.headers import SPACES, columns_to_read
from fairgap.data.saving import header_of, require_format, require_own, save, unused_name
from fairgap.data.spelling import row_count
from fairgap.data.stored import Stored
from fairgap.data.values import RawTable
from fairgap.deploy.policy import Policy
from fairgap.errors import InputError

_ADDED = re.compile(r"selection_probability(_\d+)? decision(_\d+)?")


def apply_to_file(
    policy: Policy,
    source: Path,
    out: Path,
    *,
    id: str | None = None,
    layout: Layout = Layout(),
    force: bool = False,
) -> list[str]:
    """Write `source`'s table to `out` with two more columns, and return sentences to print."""
    require_format(out)
    if _same_file(source, out):
        raise InputError(f"{out} is the input, which is never overwritten. Give another --out.")
    if source.is_dir() and out.resolve().is_relative_to(source.resolve()):
        raise InputError(
            f"{out} would be in the input's folder, and be read as data. Give another --out."
        )
    require_own(out, force, lambda: bool(_ADDED.fullmatch(" ".join(header_of(out)[-2:]))), "apply")
    try:
        table, raw = _read(policy, source, id, layout)
    except InputError as first:
        if policy.scorer is None:
            raise
        try:  # Rows that lack the features may have the model's scores.
            table, raw = _read(policy := policy.on_scores(), source, id, layout)
        except InputError:
            raise first from None
    if not len(table.rows):
        raise InputError(f"{source}: The table has no rows.")
    chance, decision = policy.outcomes(raw, id)
    added = {
        "selection_probability": pa.array(chance, from_pandas=True),
        "decision": pa.array(decision, from_pandas=True).cast(pa.int8()),
    }
    free = {name: unused_name(name, table.names) for name in added}
    table = replace(
        table,
        names=[*table.names, *free.values()],
        columns=[*table.columns, *(pa.chunked_array([column]) for column in added.values())],
    )
    if table.dialect.separator == SPACES or (format_of(source), out.suffix.lower()) == (
        ".tsv",
        ".csv",
    ):
        table = replace(table, dialect=replace(table.dialect, separator=","))
    notes = [*raw.notes, *save(table, out)]
    for name, new in free.items():
        if new != name:
            notes.append(f"The input has a column {name!r} already, so the new one is {new!r}.")
    if id is None and ((chance > 0) & (chance < 1)).any():
        notes.append(
            "Some decisions were drawn by chance, from the batch and each row's place in it. Give "
            "--id for a person to get the same decision in any order or batch."
        )
    selected = np.count_nonzero(decision == 1)
    summary = f"Wrote {row_count(len(chance))} to {out}: {selected:,} selected"
    return [f"{summary} ({selected / len(chance):.1%}).", *notes]


def _read(policy: Policy, source: Path, id: str | None, layout: Layout) -> tuple[Stored, RawTable]:
    names = [*policy.columns, *filter(None, [id])]
    table = read_stored(source, names, layout, whole=True)
    return table, table.raw(columns_to_read(names, table.names))


def _same_file(source: Path, out: Path) -> bool:
    # Resolved first, since `new/../input.csv` names the input once the folder `new` is made.
    target = os.path.realpath(out)
    try:
        return source.samefile(target)
    except OSError:
        return False
