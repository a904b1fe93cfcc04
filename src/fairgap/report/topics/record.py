"""The notes, the golden check and the provenance. A sweep reports the last two alike."""

from collections.abc import Iterator

from fairgap.assess.content import Content
from fairgap.config.checking import as_yaml
from fairgap.report.blocks import Block, Bullets, Callout, Code, Fold, Grid, Heading
from fairgap.report.differences import Differences, golden_result, shown
from fairgap.report.formats import quoted
from fairgap.report.topic import Topic
from fairgap.report.topics.published import is_reproduced

_MOST_MATCHES = 200


def golden_lead(content: Content) -> list[Block]:
    """What must come before any finding: a failed check, or that the study reproduced."""
    golden = content.golden
    if golden is None or (golden["passed"] and not is_reproduced(content)):
        return []
    if golden["passed"]:
        return [Callout(f"The study reproduced. {golden_result(golden)}", "within")]
    return [Callout(golden_result(golden), "exceeds")]


def golden_remarks(content: Content) -> Iterator[str]:
    if content.golden and not golden_lead(content):
        yield golden_result(content.golden)
    if experiment := content.provenance.get("golden_not_applied"):
        yield f"The golden file of {quoted(experiment)} was not applied, as settings were changed."


def golden_check(content: Content) -> Iterator[Block]:
    if (golden := content.golden) is None:
        return
    yield golden_result(golden)
    if not golden["passed"]:
        yield Code("\n".join(Differences.of_golden(golden).lines()))
    if len(golden["comparisons"]) <= _MOST_MATCHES and not golden.get("withheld"):
        sides = [Heading(side.capitalize(), side, shown) for side in ("expected", "found")]
        yield Fold(
            "Every figure", Grid(golden["comparisons"], [Heading("Figure", "figure"), *sides])
        )


def provenance(content: Content) -> Iterator[Block]:
    """How to get the same results again."""
    record = content.provenance
    if record.get("command"):
        yield from ("This command gives the same results:", Code(record["command"]))
    else:
        yield "This report was made from Python."
    facts = {
        **{f"SHA-256 of {file['path']}": file["sha256"] for file in record.get("inputs", ())},
        "Hash of fairgap's code": record.get("code"),
        "Hash of the estimator's and your own code": record.get("estimator_code"),
        **record.get("versions", {}),
    }
    rows = [{"name": name, "value": value} for name, value in facts.items() if value]
    yield Fold(
        "Inputs, code and versions",
        Grid(rows, [Heading("Name", "name"), Heading("Value", "value")]),
    )
    yield Fold("Every setting", Code(as_yaml(content.config.model_dump(mode="json"))))


TOPICS = [
    Topic(
        "notes",
        "Notes",
        lambda content, _: [Bullets([row["note"] for row in content.rows("notes")])],
    ),
    Topic("golden", "Golden check", lambda content, _: golden_check(content)),
    Topic("provenance", "Provenance", lambda content, _: provenance(content)),
]
