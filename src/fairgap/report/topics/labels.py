"""The audit on the true label, beside the one on the label that was recorded."""

from collections.abc import Iterator
from functools import partial

from fairgap.assess.assessment import Assessment
from fairgap.assess.content import Content, Row, missing
from fairgap.config.schema import Config
from fairgap.config.sources import UserTable
from fairgap.report import words
from fairgap.report.blocks import Block, Fold, Grid, Heading, Picture, estimate
from fairgap.report.drawing import Drawing, Forest, points_tick
from fairgap.report.formats import capitalised, code, percent, points, shortened
from fairgap.report.topic import (
    MOST_LISTED,
    Figure,
    Measure,
    Topic,
    Trend,
    by_attribute,
    measured,
    names,
    telling,
)
from fairgap.report.topics.gaps import VERDICT_STYLES, tolerance_line

_TABLES = ("recorded_gaps", "gaps")


def _columns(config: Config) -> tuple[str, str]:
    """The recorded label's, then the true one's."""
    data = config.data
    assert isinstance(data, UserTable) and data.label and data.true_label
    return data.label, data.true_label


def _beside(content: Content, name: str, **keys: object) -> list[Row]:
    """A table's rows, each with the recorded audit's under `recorded_`."""
    pairs = zip(content.rows(name, **keys), content.rows(f"recorded_{name}", **keys), strict=True)
    return [{**own, **{f"recorded_{k}": v for k, v in other.items()}} for own, other in pairs]


def remarks(content: Content, assessment: Assessment) -> Iterator[str]:
    if not content.config.has_true_label:
        return
    finding, (recorded, true) = assessment.finding, map(code, _columns(content.config))
    (gap,) = content.audited(
        "recorded_gaps", attribute=finding.attribute, criterion=finding.criterion
    )
    unsized = missing(gap["value"]) or gap["verdict"] == "degenerate" or finding.withheld
    size = "" if unsized else f", with a gap of {points(gap['value'])} points"
    yield (
        f"That is by the true label, {true}. By the recorded one, {recorded}, the verdict would be "
        f'"{gap["verdict"]}"{size}.'
    )


def _draw(content: Content, attribute: str) -> Drawing | None:
    config, audits = content.config, [content.audited(t, attribute=attribute) for t in _TABLES]
    widest = max((r["high"] for rows in audits for r in rows if not missing(r["high"])), default=0)

    def forest(rows: list[Row], title: str) -> Forest:
        return Forest(
            title,
            [words.criterion(row["criterion"]) for row in rows],
            [(row["value"], row["low"], row["high"], row.get("truth")) for row in rows],
            [VERDICT_STYLES[row["verdict"]] for row in rows],
            points_tick,
            tolerance_line(config),
            (0.0, widest),
            beside="population value, by the true label",
        )

    titles = map("{}: {}".format, ("Recorded", "True"), _columns(config))
    forests = [*map(forest, audits, titles)]
    return Drawing.of_forests(
        f"Gaps by {attribute} on each label, in points", measured(config), forests
    )


def _of(content: Content, attribute: str) -> Iterator[Block]:
    config, audited = content.config, content.approach.name
    both = [
        Heading("Recorded: verdict", "recorded_verdict"),
        *estimate("Gap, points", "recorded_value", points, "recorded_"),
        Heading("True: verdict", "verdict"),
        *estimate("Gap, points", "value", points, ""),
    ]
    gaps = [
        {
            **row,
            "name": capitalised(words.criterion(row["criterion"])),
            "title": capitalised(words.approach(config, row["approach"])),
        }
        for row in _beside(content, "gaps", attribute=attribute)
    ]
    yield Grid((g for g in gaps if g["approach"] == audited), [Heading("Criterion", "name"), *both])
    leading = [gap for gap in gaps if gap["criterion"] == config.criterion]
    yield Fold(
        f"Each approach, on {words.criterion(config.criterion)}",
        Grid(leading, [Heading("Approach", "title"), *both]),
    )
    groups, some = telling(content, attribute, MOST_LISTED)
    metrics = ["prevalence", *config.leading.rates]
    keys = {"approach": audited, "attribute": attribute, "group": names(groups), "metric": metrics}
    rates = words.with_rates(config, _beside(content, "rates", **keys))
    sides = [Heading("Recorded", "recorded_value", percent), Heading("True", "value", percent)]
    named = [Heading(shortened(attribute), "group"), Heading("Rate", "rate")]
    yield Fold("Each group's rates", Grid(rates, [*named, *sides], some))


def _blocks(content: Content, assessment: Assessment) -> Iterator[Block]:
    if content.config.has_true_label:
        recorded, true = map(code, _columns(content.config))
        yield (
            f"Models and rules learn from {recorded}, and the rest of this report judges them by "
            f"{true}. Here the same decisions about the same people are judged by each."
        )
        yield Picture("labels")
        yield from by_attribute(content, assessment.finding, partial(_of, content))


def over_seeds(config: Config) -> list[Measure]:
    true = "working_gap_truth" if config.has_truth else "working_gap_mean"
    return [
        Measure(true, "True gap, points", "points", "tolerance"),
        Measure("recorded_gap_mean", "Recorded gap, points", "points", "tolerance"),
        Measure("recorded_within", "Recorded passes"),
        Measure("recorded_passes_unfair", "Wrongly"),
    ]


TOPIC = Topic(
    "labels",
    "Recorded and true labels",
    _blocks,
    [
        Figure(
            "labels",
            "Each gap on the recorded label, and on the true one.",
            " ".join(_TABLES),
            _draw,
            lambda config: config.has_true_label,
            "the lead attribute",
        )
    ],
    [
        Trend(
            "labels",
            "An audit on the recorded label passes a rule wrongly if it is unfair by the true one.",
            over_seeds,
            applies=lambda config: config.has_true_label,
        )
    ],
)
