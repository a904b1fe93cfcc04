"""Each table as people may read it, with no figure that gives or reveals a small group's rate.

A table is counted again without those groups, by the same step. So its gaps, ratios and totals are
of the groups that are shown, and a new table is safe unless it says that it is `open`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from fairgap.config.schema import Config
from fairgap.data.people import Attribute, People
from fairgap.data.persons import head_counts
from fairgap.data.small_groups import Veil, among_unknown, are_small, heads, veil_for
from fairgap.data.split import Split
from fairgap.steps import correcting, explaining, fitting, pockets, rows, training
from fairgap.steps.declaring import TABLES, TableSpec, TableStep, table
from fairgap.steps.graph import Computation, Inputs, Step, Store, Variant, step
from fairgap.steps.parquet import write_arrow
from fairgap.tables import Array, Table, cross, length, objects, stack, where
from fairgap.writing import write_bytes

SHOWN_FOLDER = ".fairgap/shown"

_FIGURES = ("count", "number", "flag")
_SIZES = ("people", "rows")


def _judged(config: Config) -> list[Step[People]]:
    return [rows.test if config.trains else rows.data]


def _cells(people: People, within: Attribute, attribute: Attribute, veil: Veil) -> Table:
    """A group's strata whose figures lack some of its people. A `small` one has none at all."""
    cell = within.codes.astype(np.intp) * (len(attribute.groups) + 1) + attribute.codes
    hide, kept = veil.in_no_stratum(people), veil.kept(people)
    cells = np.unique(cell[hide])
    stratum, group = np.divmod(cells, len(attribute.groups) + 1)
    return cross(
        {"attribute": [attribute.name], "group": objects([*attribute.groups, None])[group]},
        small=~np.isin(cells, cell[kept][~hide[kept]]),
        left_out=False,
        stratum=objects(within.groups)[stratum],
    )


@table(
    "count_people",
    keys="attribute group stratum",
    columns={"text": "attribute group stratum", "flag": "small left_out"},
    reads=_judged,
    settings="data report.min_people",
    compared=False,
    open=True,
)
def withheld(config: Config, inputs: Inputs) -> Table:
    """The groups, overall or in a stratum, whose figures the report withholds: the `small` ones,
    and any that would reveal them. One that is `left_out` is in no total either. A null group is
    the unknown one."""
    if not config.withholds:
        return {}
    people, least = inputs[_judged(config)[0]], config.report.min_people
    veil, found = veil_for(people, least), []
    revealing = among_unknown(veil, people, least)
    for attribute, unknown in zip(people.attributes, revealing, strict=True):
        name, sizes = attribute.name, heads(people, attribute)
        names, small = objects([*attribute.groups, None]), are_small(sizes, least)
        at = np.flatnonzero(np.append(veil.hidden[name], unknown))
        left_out = name in veil.left_out and veil.left_out[name][at]
        own = {"small": small[at], "left_out": left_out, "stratum": objects([None])}
        found.append(cross({"attribute": [name], "group": names[at]}, **own))
        if people.within is not None:
            found.append(_cells(people, people.within, attribute, veil))
    return stack(found)


@step(
    reads=lambda config: [rows.data, withheld, *_judged(config)],
    settings="data report.min_people",
    shared=False,
)
def recounting(config: Config, inputs: Inputs) -> Variant | None:
    """The same steps on the people who may be shown. Every rule and pocket stays as it was
    found."""
    listed, everyone = inputs[withheld], inputs[rows.data]
    if not (length(listed) and any([*listed["group"], *listed["stratum"], *listed["left_out"]])):
        return None
    veil = veil_for(inputs[_judged(config)[0]], config.report.min_people)
    place = np.full(len(everyone), -1)
    kept = veil.kept(everyone)
    place[kept] = np.arange(len(kept))

    def inside(whole: Computation) -> Array:
        return np.flatnonzero(place[whole[rows.split].rows] >= 0)

    def split(whole: Computation) -> Split:
        parts, at = whole[rows.split], inside(whole)
        count = None if parts.count is None else parts.count[at]
        return replace(
            parts,
            rows=place[parts.rows[at]],
            fold=parts.fold[at],
            count=count,
            boundary=int(np.count_nonzero(at < parts.boundary)),
        )

    def corrected(whole: Computation) -> Any:
        found = whole[correcting.corrected]
        return found and found.take(veil.kept(whole[rows.folded]))

    def predicted(whole: Computation) -> Any:
        kept = veil.kept(whole[explaining.audited_decisions][0])
        return {name: own.take(kept) for name, own in whole[explaining.predicted].items()}

    changed: dict[Step[Any], Callable[[Computation], Any]] = {
        rows.data: lambda whole: veil.over(everyone),
        rows.split: split,
        rows.folded: lambda whole: veil.over(whole[rows.folded]),
        training.scores: lambda whole: {
            n: s[inside(whole)] for n, s in whole[training.scores].items()
        },
        correcting.corrected: corrected,
        explaining.predicted: predicted,
        fitting.problems: lambda whole: whole[fitting.problems],
        pockets.findings: lambda whole: whole[pockets.findings].on(
            variant[pockets.errors].samples[1]
        ),
    }
    variant = inputs.variant(changed)
    return variant


def nulled(spec: TableSpec, found: Table, hide: Array, kept: Sequence[str] = ()) -> Table:
    """With every figure of some rows null, but for those in `kept` columns."""
    result = dict(found)
    for name, column in found.items() if hide.any() else ():
        if name not in (*kept, *spec.keys) and (kind := spec.kind(name)) in _FIGURES:
            result[name] = column.astype(object if kind == "flag" else float)
            result[name][hide] = None if kind == "flag" else np.nan
    return result


def _of_withheld(found: Table, listed: Table) -> Array:
    """The rows that are of a withheld group, or of one in a stratum."""
    blank = [None] * length(found)
    listed = where(listed, listed["small"] | np.equal(listed["stratum"], objects([None])))
    cells = set(zip(listed["attribute"], listed["group"], listed["stratum"], strict=True))
    cells |= {(None, group, stratum) for _, group, stratum in cells}
    keys = zip(*(found.get(n, blank) for n in ("attribute", "group", "stratum")), strict=True)
    return np.array(
        [g is not None and not cells.isdisjoint({(a, g, s), (a, g, None)}) for a, g, s in keys]
    )


def _without_groups(spec: TableSpec, found: Table, whole: Table, listed: Table) -> Table:
    found = found | {name: whole[name] for name in whole if spec.speaks_for_all(name)}
    hide = _of_withheld(found, listed)
    found = nulled(spec, found, hide)
    # How many people a group has is no secret, but how many have some label is.
    if {"metric", "bin"}.isdisjoint(spec.keys) and spec.name != "calibration_tests" and hide.any():
        found |= {n: np.where(hide, whole[n], found[n]) for n in _SIZES if n in found}
    overall = where(listed, np.equal(listed["stratum"], objects([None])))
    unknown = np.equal(overall["group"], objects([None]))
    if "rows_needed" in found:
        # A plan for the groups that are shown is none for the verdict, and one for all reveals
        # them.
        unplanned = np.isin(found["attribute"], overall["attribute"][~unknown])
        unplanned |= found["verdict"] != "inconclusive"
        found |= {
            n: np.where(unplanned, np.nan, found[n]) for n in ("rows_needed", "rows_needed_as_seen")
        }
        found["planned_for"] = np.where(unplanned, objects([None]), found["planned_for"])
    if "unknown_selected" in found:
        few = np.isin(found["attribute"], overall["attribute"][unknown])
        found["unknown_selected"] = np.where(few, np.nan, found["unknown_selected"])
    return found


def without_few(spec: TableSpec, found: Table, least: float) -> Table:
    """Any other set of people is withheld by its `rows`, of which it must have `least`."""
    if "attribute" in found or "rows" not in found:
        return found
    sizes = [found[name] for name in ("rows", "parent_rows") if name in found]
    few = np.logical_or.reduce([are_small(size, least) for size in sizes])
    places = [name for name in found if name.startswith(("x_", "y_", "inside"))]
    return nulled(spec, found, few, ("rows", "parent_rows", "search_rows", *places))


def _rows_a_person(people: People) -> float:
    everyone = head_counts(np.zeros(len(people), np.int8), 1, people.person, people.counts)
    return float((len(people) if people.weight is None else people.weight.sum()) / everyone[0])


@cache
def _shown(whole: TableStep) -> Step[Table | None]:
    spec = whole.spec

    def run(config: Config, inputs: Inputs) -> Table | None:
        found, listed, variant = inputs[whole], inputs[withheld], inputs[recounting]
        if length(found) and length(listed):
            counted = found if variant is None else variant.recomputed(whole)
            found = _without_groups(spec, counted, found, listed) if length(counted) else counted
        if "rows" in found and "attribute" not in found:
            found = without_few(
                spec, found, config.report.min_people * _rows_a_person(inputs[rows.data])
            )
        if "term" in found:
            named = tuple(f"{name} = " for name in inputs[rows.data].identifiers)
            found = where(
                found, np.array([not term.startswith(named) for term in found["term"]], bool)
            )
        return None if found is inputs[whole] else found

    def write(path: Path, found: Table | None, inputs: Inputs) -> None:
        write_bytes(path, b"") if found is None else write_arrow(path, spec.arrow(found))

    assert whole.store is not None
    store = Store(whole.store.rule, f"{SHOWN_FOLDER}/{spec.name}.parquet", write, Path)
    reads: list[Step[Any]] = [whole, withheld, recounting, rows.data]
    return Step(f"shown_{spec.name}", run, reads, "report.min_people", store)


def shown_steps(config: Config) -> dict[str, Step[Table | None]]:
    """By table. A value of None, which is stored as an empty file, says that all of it is shown."""
    tables = TABLES.items() if config.withholds else ()
    return {name: _shown(t) for name, t in tables if not (t.spec.open or t.spec.row_level)}
