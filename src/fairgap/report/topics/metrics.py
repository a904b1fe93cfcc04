"""The user's own metrics in each group."""

from collections.abc import Iterator
from functools import partial

from fairgap.assess.assessment import Assessment
from fairgap.assess.content import Content
from fairgap.report import words
from fairgap.report.blocks import Block, Fold, Grid, Heading, Picture, estimate
from fairgap.report.drawing import Drawing, Forest, plain_tick, series
from fairgap.report.formats import capitalised, fixed, sentences, shortened
from fairgap.report.topic import (
    MOST_DRAWN,
    MOST_LISTED,
    Figure,
    Topic,
    by_attribute,
    measured,
    names,
    telling,
)


def _draw(content: Content, attribute: str) -> Drawing | None:
    groups, some = telling(content, attribute, MOST_DRAWN)

    def forest(metric: str) -> Forest:
        rows = content.audited("rates", attribute=attribute, metric=metric, group=names(groups))
        marks = [(row["value"], row["low"], row["high"], row.get("truth")) for row in rows]
        styles = [series(group["place"]) for group in groups]
        return Forest(metric, names(groups), marks, styles, plain_tick, holds=())

    forests = [*map(forest, content.config.audit.metrics)][:4]
    note = sentences(measured(content.config), some)
    return Drawing.of_forests(f"Your metrics by {attribute}", note, forests)


def _of(content: Content, attribute: str) -> Iterator[Block]:
    config, (groups, some) = content.config, telling(content, attribute, MOST_LISTED)
    keys = {"attribute": attribute, "group": names(groups), "metric": [*config.audit.metrics]}
    columns = [
        Heading("Metric", "metric"),
        Heading(shortened(attribute), "group"),
        *estimate("Value", "value", fixed, ""),
        Heading("True", "truth", fixed),
    ]
    yield Grid(content.audited("rates", **keys), columns, some)
    others = [
        {**row, "name": capitalised(words.approach(config, row["approach"]))}
        for row in content.rows("rates", **keys)
        if row["approach"] != content.approach.name
    ]
    yield Fold("Under the other approaches", Grid(others, [Heading("Approach", "name"), *columns]))


def _blocks(content: Content, assessment: Assessment) -> Iterator[Block]:
    if content.config.audit.metrics:
        yield Picture("metrics")
        yield from by_attribute(content, assessment.finding, partial(_of, content))


TOPIC = Topic(
    "metrics",
    "Your metrics",
    _blocks,
    [
        Figure(
            "metrics",
            "Your own metrics in each group, with their intervals.",
            "counts gaps rates",
            _draw,
            lambda config: config.audit.metrics,
            "the lead attribute",
        )
    ],
)
