"""How two sets of results differ, in words: the likely causes, flipped verdicts, then figures."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any

from fairgap.assess.content import missing
from fairgap.report.formats import code, joined, printable, shortened

ABSENT = "missing"
FLIPPED, PUBLISHED = "verdicts", "published figures"

_MOST = {FLIPPED: 10, PUBLISHED: 10}
_MOST_CAUSES, _MOST_A_TABLE = 15, 3


def comparison(
    table: str, row: Mapping[str, Any], column: str, old: Any, new: Any
) -> dict[str, Any]:
    """One cell in both sets of results."""
    keys = ", ".join(str(value) for value in row.values() if not missing(value))
    figure = f"{table}[{keys}].{column}" if keys else f"{table}.{column}"
    where = {"table": table, "row": dict(row), "column": column}
    return {"figure": figure, "expected": old, "found": new, **where}


def heading(table: str, column: str) -> str:
    """What a cell's change is listed under."""
    return FLIPPED if (table, column) == ("gaps", "verdict") else table


def size(change: Mapping[str, Any]) -> float:
    """A number's change: relative, or absolute under 1. Any other change is larger."""
    old, new = change["expected"], change["found"]
    if all(type(value) in (int, float) and isfinite(value) for value in (old, new)):
        return float(abs(new - old) / max(1, abs(old), abs(new)))
    return 3.0


def shown(value: object) -> str:
    """One side of a comparison."""
    if missing(value):
        return "null"
    return f"{value:.8g}" if isinstance(value, float) else shortened(value, 80)


@dataclass(frozen=True)
class Differences:
    """`changes` has at least the largest under each heading, and `counts` has how many."""

    causes: Sequence[str]
    changes: Mapping[str, Sequence[Mapping[str, Any]]]
    counts: Mapping[str, int]
    form: str  # of a change, with places for the old and the new value
    withheld: bool = False  # whether the numbers may be a small group's

    @classmethod
    def of_golden(cls, outcome: Mapping[str, Any]) -> "Differences":
        changes: dict[str, list[Mapping[str, Any]]] = {}
        for found in [*outcome["comparisons"], *outcome.get("frozen", {}).get("differing", ())]:
            if not found["passed"]:
                under = PUBLISHED if found.get("published") else None
                changes.setdefault(under or heading(found["table"], found["column"]), []).append(
                    found
                )
        counts = Counter({name: len(listed) for name, listed in changes.items()})
        return cls(
            outcome["causes"],
            changes,
            counts,
            "expected {}, found {}",
            outcome.get("withheld", False),
        )

    def lines(self) -> Iterator[str]:
        if self.causes:
            yield "What changed:"
            yield from (f"  {printable(cause)}" for cause in self.causes[:_MOST_CAUSES])
            if more := self.causes[_MOST_CAUSES:]:
                yield f"  and {len(more):,} more"
        largest = {name: max(map(size, listed)) for name, listed in self.changes.items()}
        for name in sorted(largest, key=lambda n: (n != FLIPPED, n != PUBLISHED, -largest[n])):
            count, most = self.counts[name], _MOST.get(name, _MOST_A_TABLE)
            title = "Verdicts that flipped" if name == FLIPPED else f"Changes in {name}"
            part = "first" if name in _MOST else "largest"
            yield f"{title}: {count:,}" + (f", the {part} being" if count > most else "")
            for change in sorted(self.changes[name], key=size, reverse=True)[:most]:
                values = self.form.format(shown(change["expected"]), shown(change["found"]))
                hide = self.withheld and name != FLIPPED
                yield f"  {shortened(change['figure'], 140)}: {'withheld' if hide else values}"


def golden_result(golden: Mapping[str, Any]) -> str:
    """The golden check in a sentence."""
    listed = golden["comparisons"]
    kind = "published" if golden["source"] == "reference" else "frozen"
    parts = [(sum(not found["passed"] for found in listed), len(listed), kind)]
    if frozen := golden.get("frozen"):
        parts.append((len(frozen["differing"]), frozen["compared"], "frozen"))
    if golden["passed"]:
        matched = joined(f"{total:,} {kind}" for _, total, kind in parts)
        return f"Golden check passed: all {matched} figures match."
    differing = joined(f"{failed:,} of {total:,} {kind}" for failed, total, kind in parts)
    said = f"Golden check FAILED: {differing} figures differ."
    if moved := [shortened(cell, 120) for cell in golden.get("moved", ())]:
        cells = "One cell" if len(moved) == 1 else f"{len(moved):,} cells"
        said += f" {cells} moved: {joined(map(code, moved), 5)}."
    return said
