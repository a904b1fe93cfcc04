"""`fairgap.find_pockets`: error pockets in any table that marks its errors."""

from numbers import Integral

import numpy as np
import pandas as pd

from fairgap.api.inputs import Names
from fairgap.data.binary import Sides
from fairgap.data.frames import Frame, as_frame
from fairgap.data.outcomes import read_weights
from fairgap.data.people import POSITIVE, UNLABELLED
from fairgap.data.persons import (
    NO_ID,
    find_persons,
    identifies,
    is_identifier,
    leave_out,
    person_note,
)
from fairgap.data.prepare import usable_rows
from fairgap.data.spelling import tidy
from fairgap.data.values import RawTable
from fairgap.errors import InputError
from fairgap.pockets.confirm import FALSE_ALARM, find
from fairgap.pockets.sample import Feature, Sample, halves
from fairgap.pockets.search import FLOORS, check_size
from fairgap.pockets.summary import summary_table
from fairgap.steps import pockets as steps


def find_pockets(
    df: Frame,
    error: str = "wrong",
    features: Names | None = None,
    depth: int = 2,
    seed: int = 0,
    *,
    positive: object = None,
    count: str | None = None,
    weight: str | None = None,
    id: str | None = None,
    categories: Names = (),
) -> pd.DataFrame:
    """Find rules on the features that select rows with more errors than the rows around them.

    Half of the rows are searched, and the other half confirm and measure what was found, so the
    chance of any false pocket is at most 5%.

    Args:
        df: a row for each case.
        error: the yes/no column that marks errors. Rows where it is blank are left out.
        features: the columns that rules can use; by default all the others.
        depth: the most conditions in a rule, 1 to 4.
        seed: decides which rows are searched.
        positive: the value of `error` that marks an error, where it is not evident (1, yes, true).
        count: the column of cases a row, for an aggregated table.
        weight: the column of survey weights.
        id: the column that names the person, where one has several rows. By default one that
            plainly does; "none" for no column.
        categories: the features whose numbers are codes.

    Returns:
        The confirmed pockets, strongest first. `attrs["note"]` says what was searched and how large
        a pocket the data could have shown, and `attrs["search"]` holds those figures.

    Raises:
        InputError: if a keyword or a column is not as it should be, or the search is too large.
    """
    raw = RawTable(as_frame(df))
    if not _whole(depth) or depth not in FLOORS:
        raise InputError(f"depth cannot be {depth!r}. Choose from {', '.join(map(str, FLOORS))}.")
    if not _whole(seed) or seed < 0:
        raise InputError(f"seed must be a whole number of 0 or more, not {seed!r}.")
    if count is not None and weight is not None:
        raise InputError("Give counts or survey weights, not both.")
    roles = [str(name) for name in (error, count, weight) if name is not None]
    if raw.frame.empty:
        raise InputError("The table has no rows.")
    raw.declare((), (), (), [categories] if isinstance(categories, str) else categories)
    id_name, person = find_persons(raw, id or (NO_ID if count else None), (), roles)
    names = _feature_names(raw, features, roles, id_name if id in (None, NO_ID) else id)
    check_size(len(names), len(raw.frame) // 2, depth)
    wrong = raw.binary(str(error), Sides([] if positive is None else [tidy(positive)]))
    weights = read_weights(raw, count, weight)
    read = {name: raw.feature(name) for name in names}
    for name in names:
        is_id = id_name is not None and raw.series(id_name).name == raw.series(name).name
        if is_id or is_identifier(read[name], person, weights if count else None):
            if features is not None:
                raise identifies(name, "in a pocket", "Search other columns.")
            leave_out(raw, name)
            del read[name]
    columns = tuple(Feature(name, read[name], dated=name in raw.dated) for name in read)
    sample = Sample(columns, wrong == POSITIVE, weights, weight is not None, person)
    unusable = {f"a blank in {error!r}": wrong == UNLABELLED}
    if weights is not None:
        unusable[f"a zero in {roles[1]!r}"] = weights == 0
    kept, notes = usable_rows(unusable, weights if count else None)
    sample = sample if kept is None else sample.take(kept)
    if not len(sample):
        raise InputError(f"No row can be searched. {' '.join(notes)}")
    if id_name is not None and sample.person is not None:
        notes.append(person_note(id_name, sample.person, id is not None))
    findings = find(*halves(sample, seed), depth, FALSE_ALARM)
    search = {name: column.item() for name, column in summary_table(findings).items()}
    table = findings.table()
    pockets = steps.pockets.spec.frame(table)[list(table)]
    note = " ".join([search.pop("note"), *notes, *raw.notes])
    # Null rather than NaN, which equals nothing and has no place in the JSON that parquet keeps.
    known = {name: None if np.isnan(value) else value for name, value in search.items()}
    pockets.attrs.update(note=note, search=known)
    return pockets


def _whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _feature_names(
    raw: RawTable, features: Names | None, roles: list[str], id: str | None
) -> list[str]:
    """The features as the table spells them, each once."""

    def header(name: object) -> str:
        return str(raw.series(str(name)).name)

    taken = [header(name) for name in roles]
    if features is None:
        others = [*taken, *([header(id)] if id else [])]
        names = [name for name in map(str, raw.frame.columns) if name not in others]
    else:
        names = [header(name) for name in ([features] if np.isscalar(features) else features)]
    for name in taken:
        if name in names:
            raise InputError(f"{name!r} marks the errors or weighs them, so it is no feature.")
    if not names:
        raise InputError("There is no feature to search. Name at least one other column.")
    return list(dict.fromkeys(names))
