"""The row-level files that pass between steps: data, split and scores.

Each is an ordinary table in the user's own names and units. Its metadata says which column plays
which role.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairgap.config.schema import Config
from fairgap.config.sources import Synthetic
from fairgap.data.people import UNLABELLED, Attribute, Column, People, code_type, intersect
from fairgap.data.split import Split
from fairgap.data.synthetic import LABEL
from fairgap.steps.graph import Inputs
from fairgap.steps.parquet import as_arrow, read_arrow, write_arrow
from fairgap.tables import Array

_ROLES = b"fairgap"
_FACTS = ("survey", "spellings", "left_out", "dates", "identifiers", "ranges", "notes")


class _Writer:
    """Collects columns under names that differ."""

    def __init__(self) -> None:
        self.columns: dict[str, pa.Array] = {}

    def add(
        self, name: str | None, column: Column | None, blank: int | None = None, dated: bool = False
    ) -> Any:
        """Add a column, and return what it takes to read it back."""
        if name is None or column is None:
            return None
        stored = name
        while stored in self.columns:
            stored += "_"
        if isinstance(column, Attribute):
            codes = pa.array(column.codes, mask=column.codes == len(column.groups))
            groups = pa.array(column.groups, pa.string())
            self.columns[stored] = pa.DictionaryArray.from_arrays(codes, groups)
            return {"column": stored, "name": name, "groups": column.groups}
        mask = None if blank is None else column == blank
        self.columns[stored] = as_arrow(column, mask=mask)
        if dated:
            self.columns[stored] = self.columns[stored].cast(pa.int32()).cast(pa.date32())
        return {"column": stored, "blank": blank}

    def write(self, path: Path, roles: dict[str, Any]) -> None:
        write_arrow(path, pa.table(self.columns, metadata={_ROLES: json.dumps(roles)}))


class _Reader:
    def __init__(self, path: Path) -> None:
        self.table = read_arrow(path)
        self.roles: dict[str, Any] = json.loads(self.table.schema.metadata[_ROLES])

    def get(self, role: dict[str, Any] | None) -> Any:
        """The column that `_Writer.add` described."""
        if role is None:
            return None
        column = self.table[role["column"]]
        if column.type == pa.date32():
            column = column.cast(pa.int32()).cast(pa.float64())
        if "groups" not in role:
            return (column if role["blank"] is None else column.fill_null(role["blank"])).to_numpy()
        groups = pa.array(role["groups"], pa.string())
        codes = [np.empty(0, code_type(len(groups)))]
        for chunk in column.chunks:
            known = pc.index_in(chunk.dictionary, groups).take(chunk.indices)
            codes.append(known.fill_null(len(groups)).to_numpy().astype(codes[0].dtype))
        return Attribute(role["name"], tuple(role["groups"]), np.concatenate(codes))


def _names(config: Config) -> dict[str, str | None]:
    data = config.data
    if isinstance(data, Synthetic):
        return {"label": LABEL, "score": None, "decision": None, "weight": None}
    weight = data.count or data.weight
    given = next(iter(data.outputs), data.label if data.label_alone else None)
    score, decision = (given, None) if data.score else (None, given)
    return {
        "label": data.true_label or data.label,
        "recorded": data.label,
        "score": score,
        "decision": decision,
        "weight": weight,
    }


def _turned(score: Any, sign: int) -> Any:
    """Between the user's direction and ours, either way."""
    return score if score is None or score.dtype == bool or sign > 0 else -score


def write_people(path: Path, people: People, inputs: Inputs) -> None:
    names, sign, out = _names(inputs.config), inputs.config.decision.sign, _Writer()
    roles = {
        "grouping": [out.add(attribute.name, attribute) for attribute in people.grouping],
        "columns": {
            name: out.add(name, column, dated=name in people.dates)
            for name, column in people.columns.items()
        },
        "label": out.add(names["label"], people.label, UNLABELLED),
        "other_label": out.add(names.get("recorded"), people.other_label, UNLABELLED),
        "published_test": out.add("published_test", people.published_test),
        "score": out.add(names["score"], _turned(people.score, sign)),
        "decision": out.add(names["decision"], people.decision),
        "challengers": {
            name: out.add(name, _turned(own, sign)) for name, own in people.challengers.items()
        },
        "weight": out.add(names["weight"], people.weight),
        "person": out.add("person", people.person),
        "within": None if people.within is None else out.add(people.within.name, people.within),
        "probability": out.add("true_probability", people.probability),
        "source_row": out.add("source_row", people.source_row),
    }
    facts = {"crossed": people.intersection is not None, "sign": sign}
    out.write(path, {**roles, **facts, **{name: vars(people)[name] for name in _FACTS}})


def read_people(path: Path) -> People:
    file = _Reader(path)
    roles = file.roles
    grouping, label = tuple(map(file.get, roles["grouping"])), file.get(roles["label"])
    plain = (
        "decision",
        "weight",
        "person",
        "within",
        "probability",
        "source_row",
        "other_label",
        "published_test",
    )
    return People(
        grouping=grouping,
        label=np.full(len(file.table), UNLABELLED, np.int8) if label is None else label,
        intersection=intersect(grouping) if roles["crossed"] else None,
        columns={name: file.get(role) for name, role in roles["columns"].items()},
        score=_turned(file.get(roles["score"]), roles["sign"]),
        challengers={
            name: _turned(file.get(role), roles["sign"])
            for name, role in roles["challengers"].items()
        },
        **{name: roles[name] for name in _FACTS},
        **{name: file.get(roles[name]) for name in plain},
    )


def _positions(split: Split) -> tuple[_Writer, Any]:
    out = _Writer()
    rows = out.add("row", split.rows)
    part = np.arange(2, dtype=np.int8).repeat([split.boundary, len(split.rows) - split.boundary])
    out.add("part", Attribute("part", ("train", "test"), part))
    return out, rows


def write_split(path: Path, split: Split, inputs: Inputs) -> None:
    out, rows = _positions(split)
    fold, count = out.add("fold", split.fold), out.add("count", split.count)
    roles = {"rows": rows, "fold": fold, "count": count}
    out.write(path, {**roles, "lone": split.lone, "boundary": split.boundary})


def read_split(path: Path) -> Split:
    file = _Reader(path)
    rows, fold, count = (file.get(file.roles[name]) for name in ("rows", "fold", "count"))
    return Split(rows, fold, file.roles["boundary"], count, file.roles["lone"])


def write_scores(
    path: Path, scores: dict[str, Array], people: People, split: Split, config: Config
) -> None:
    out, names, sign = _positions(split)[0], _names(config), config.decision.sign
    for attribute in people.grouping:
        out.add(attribute.name, attribute)
    out.add(names["label"], people.label, UNLABELLED)
    given = None if people.challengers else names["score"] or names["decision"]
    roles = {name: out.add(given or name, _turned(score, sign)) for name, score in scores.items()}
    out.write(path, {"scores": roles, "sign": sign})


def read_scores(path: Path) -> dict[str, Any]:
    file = _Reader(path)
    roles, sign = file.roles["scores"], file.roles["sign"]
    return {name: _turned(file.get(role), sign) for name, role in roles.items()}
