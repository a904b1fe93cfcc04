"""Several given scores or decisions, side by side."""

from collections.abc import Iterator
from functools import partial

from fairgap.assess.assessment import Assessment, Challenger
from fairgap.assess.content import Content, Row
from fairgap.config.schema import Config
from fairgap.config.sources import UserTable
from fairgap.report import words
from fairgap.report.blocks import Block, Fold, Grid, Heading, Picture, estimate
from fairgap.report.drawing import INK, Drawing, Forest, points_tick
from fairgap.report.formats import (
    capitalised,
    code,
    joined,
    percent,
    points,
    sentences,
    shortened,
    signed_points,
    with_span,
)
from fairgap.report.topic import Figure, Topic, by_attribute
from fairgap.report.topics.gaps import VERDICT_STYLES, tolerance_line

_MOST_SUMMARISED = 6


def _several(config: Config) -> bool:
    return isinstance(config.data, UserTable) and len(config.data.outputs) > 1


def _rows(content: Content, attribute: str) -> list[Row]:
    """Each model's leading gap, its share selected, and its changes from the first."""
    keys = {"approach": content.judged, "attribute": attribute}
    rows = {
        gap["approach"]: dict(gap)
        for gap in content.rows("gaps", **keys, criterion=content.config.criterion)
    }
    for total in content.rows("totals", **keys):
        rows[total["approach"]]["share"] = total["selected"] / total["rows"]
    for change in content.rows("changes", **keys):
        name = "gap" if change["measure"] == content.config.criterion else change["measure"]
        rows[change["approach"]] |= {
            name: change["value"],
            f"{name}_low": change["low"],
            f"{name}_high": change["high"],
        }
    return list(rows.values())


def grid(content: Content, attribute: str) -> Grid:
    """Small enough for a terminal."""
    rows = (
        [{**row, "name": shortened(row["approach"], 18)} for row in _rows(content, attribute)]
        if _several(content.config)
        else []
    )
    columns = [
        Heading("model", "name"),
        Heading("selected", "share", percent),
        Heading("gap", "value", points),
        Heading("verdict", "verdict"),
        Heading("change in gap", "gap", signed_points),
        Heading("in accuracy", "accuracy", signed_points),
    ]
    more = len(rows) - _MOST_SUMMARISED
    return Grid(rows[:_MOST_SUMMARISED], columns, f"{more} more in the report." if more > 0 else "")


def _how(content: Content, own: Challenger) -> str:
    groups = len(content.audited("counts", attribute=own.attribute))
    among = f" in the {own.groups} large groups" if own.groups < groups else ""
    if own.change is None:
        return ""
    accuracy = (
        ""
        if own.accuracy is None
        else f", and accuracy by {with_span(*own.accuracy, signed_points)}"
    )
    return f"The gap{among} changes by {with_span(*own.change, signed_points)} points{accuracy}."


def verdict(content: Content, assessment: Assessment) -> str:
    """Whether a challenger is shown to be fairer."""
    tried = assessment.challengers
    if not tried:
        return ""
    fairer = [own for own in tried if own.shown == "narrower"]
    worse = [
        f"{code(own.approach)} by {joined(map(code, own.wider_by), 2)}"
        for own in tried
        if own.wider_by
    ]
    first, by = code(content.approach.name), code(tried[0].attribute)
    on = f"on {words.criterion(content.config.criterion)} by {by}"
    on += f", allowing for the {len(tried)} tried" if len(tried) > 1 else ""
    less = f"Shown to be less fair: {joined(worse, 3)}." if worse else ""
    if not fairer:
        return sentences(f"No challenger is shown to be fairer than {first} {on}.", less)
    best, *others = sorted(
        fairer, key=lambda own: (bool(own.wider_by), -(own.accuracy or [0])[0], own.change or ())
    )
    also = (
        f"So {'are' if others[1:] else 'is'} {joined((code(own.approach) for own in others), 3)}."
        if others
        else ""
    )
    return sentences(
        f"{code(best.approach)} is shown to be fairer than {first} {on}.",
        _how(content, best),
        also,
        less,
    )


def _draw(content: Content, attribute: str) -> Drawing | None:
    config, rows = content.config, _rows(content, attribute)
    names = [row["approach"] for row in rows]

    plain = {"color": INK, "marker": "o"}

    def change(title: str, name: str) -> Forest:
        marks = [
            [row.get(name + end, 0.0 if row is rows[0] else None) for end in ("", "_low", "_high")]
            for row in rows
        ]
        return Forest(
            title,
            names,
            marks,
            [VERDICT_STYLES["degenerate"] if row["degenerate"] else plain for row in rows],
            points_tick,
            ("no change", 0),
        )

    marks = [(row["value"], row["low"], row["high"]) for row in rows]
    styles = [VERDICT_STYLES[row["verdict"]] for row in rows]
    forests = [
        Forest("Gap", names, marks, styles, points_tick, tolerance_line(config)),
        change("Change in the gap", "gap"),
        change("Change in accuracy", "accuracy")
        if config.labelled
        else change("Change in share selected", "selection_rate"),
    ]
    note = f"On the same people, with {words.level(config)} intervals. Changes are from the first."
    return Drawing.of_forests(
        f"{capitalised(words.criterion(config.criterion))} by {attribute}, in points", note, forests
    )


def _of(content: Content, attribute: str) -> Iterator[Block]:
    model = Heading("Model", "approach")
    columns = [
        Heading("Share selected", "share", percent),
        Heading("Verdict", "verdict"),
        *estimate("Gap, points", "value", points, ""),
        *estimate("Change in gap", "gap", signed_points),
    ]
    yield Grid(_rows(content, attribute), [model, *columns])
    keys = {"approach": content.judged, "attribute": attribute}
    gaps = words.with_criteria(content.rows("gaps", **keys))
    sizes = [Heading("Verdict", "verdict"), *estimate("Gap, points", "value", points, "")]
    yield Fold("Every gap of each model", Grid(gaps, [model, Heading("Criterion", "name"), *sizes]))
    changes = [
        {
            **row,
            "name": capitalised(row["measure"].replace("_", " "))
            + (" gap" if row["measure"] in content.config.audit.every_criterion else ""),
        }
        for row in content.rows("changes", **keys)
        if row["measure"] != "cost"
    ]
    apart = estimate("Change, points", "value", signed_points, "")
    yield Fold("Every change from the first", Grid(changes, [model, Heading("In", "name"), *apart]))


def _blocks(content: Content, assessment: Assessment) -> Iterator[Block]:
    if assessment.challengers:
        yield (
            f"Later sections are about {code(content.approach.name)}, the model in use; the others "
            "also stand among its mitigations. Each interval here is for one challenger alone; to "
            "be called fairer, one must also allow for the others and for the attributes."
        )
        yield Picture("models")
        yield from by_attribute(content, assessment.finding, partial(_of, content))


TOPIC = Topic(
    "models",
    "Models side by side",
    _blocks,
    [
        Figure(
            "models",
            "Each given model's leading gap, and its changes from the first.",
            "gaps totals changes",
            _draw,
            _several,
            "the lead attribute",
        )
    ],
)
