"""The golden check and the provenance, which a run and a sweep report alike."""

from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from fairgap.config.schema import Config
from fairgap.report import remarks
from fairgap.report.blocks import Block, Callout, Code, Grid
from fairgap.report.content import Row
from fairgap.report.formats import printable, shortened

_MOST_FAILURES, _MOST_MATCHES = 50, 200


def golden_check(golden: Mapping[str, Any] | None) -> Iterator[Block]:
    """The result, then the failures; the matches too, if they are few enough to read."""
    if golden is None:
        return
    yield Callout(remarks.golden_remark(golden), "within" if golden["passed"] else "exceeds")
    failed = remarks.failures(golden)
    more = f"The first {_MOST_FAILURES} are shown; golden.json has them all."
    yield _grid(
        "Figures that differ", failed[:_MOST_FAILURES], more * bool(failed[_MOST_FAILURES:])
    )
    if len(golden["comparisons"]) <= _MOST_MATCHES:
        matched = [row for row in golden["comparisons"] if row["passed"]]
        yield _grid("Figures that match", matched, folded=True)


def _grid(caption: str, rows: list[Row], note: str = "", folded: bool = False) -> Grid:
    cells = [
        [shortened(row["figure"], 200), *(remarks.compared(row[s]) for s in ("expected", "found"))]
        for row in rows
    ]
    return Grid(
        caption, ["Figure", "Expected", "Found"], cells, 1, note, folded, printed=not folded
    )


def provenance(record: Mapping[str, Any], config: Config) -> Iterator[Block]:
    """How to get the same results again."""
    if record.get("command"):
        yield from ("This command reproduces the run:", Code(printable(record["command"])))
    else:
        yield "This report was made from Python, with the settings below."
    source = record.get("input") or {}
    versions = record.get("versions") or {}
    facts = {
        "Run": record.get("name"),
        "Input": source.get("path"),
        "Input SHA-256": source.get("sha256"),
        "Seed": config.seed,
        "Code hash": record.get("code"),
        "Versions": ", ".join(f"{name} {version}" for name, version in versions.items()) or None,
    }
    yield Grid("", [], [[name, str(fact)] for name, fact in facts.items() if fact is not None], 2)
    settings = yaml.safe_dump(
        config.model_dump(mode="json"), sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    yield Code(settings, "Every setting")
