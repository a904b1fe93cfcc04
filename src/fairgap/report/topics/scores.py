"""How well the scores rank, and whether they mean what they say."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from fairgap.assess.assessment import Assessment
from fairgap.assess.content import Content, Row, flag
from fairgap.mitigate.approaches import CALIBRATED
from fairgap.report import words
from fairgap.report.blocks import Block, Grid, Heading, Picture, estimate
from fairgap.report.drawing import LIMIT, Drawing, label, percent_tick, series, ticks
from fairgap.report.formats import (
    fixed,
    joined,
    p_is,
    p_value,
    percent,
    quoted,
    sentences,
    shortened,
    yes_no,
)
from fairgap.report.topic import MOST_LISTED, Figure, Topic, by_attribute, measured, names, telling
from fairgap.report.topics.ratios import in_people

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FEWEST_IN_BIN, _MOST_OVERLAID, _MOST_PANELS = 5, 3, 12


def _miscalibrated(content: Content, attribute: str) -> list[Row]:
    rows = content.audited("calibration_tests", attribute=attribute)
    return sorted(
        (row for row in rows if flag(row["miscalibrated"])), key=lambda row: row["p_value"]
    )


def remark(content: Content, attribute: str) -> str:
    """The groups in which the audited scores do not mean what they say."""
    named = [
        f"{quoted(row['group'])} (mean score {percent(row['predicted'])}, observed "
        f"{percent(row['observed'])}, {p_is(row['p_value'])})"
        for row in _miscalibrated(content, attribute)
    ]
    return f"The scores are miscalibrated for {joined(named, 3)}." if named else ""


def _reliability(
    title: str, bins: pd.DataFrame, groups: Sequence[Row], end: float, ax: "Axes"
) -> None:
    ax.plot([0, end], [0, end], label="perfect calibration", **LIMIT)
    for group in groups:
        own, style = bins[bins["group"] == group["group"]], series(group["place"])
        ax.vlines(own["predicted"], own["low"], own["high"], style["color"], linewidth=0.7)
        name = label(group["group"], 40, 1) if len(groups) > 1 else None
        ax.plot(own["predicted"], own["observed"], markersize=3.5, label=name, **style)
    ax.set(title=label(title, 44 if len(groups) > 1 else 20), xlabel="Mean score")
    ticks(ax.xaxis, percent_tick, 6 if len(groups) > 1 else 4)
    ticks(ax.yaxis, percent_tick)


def _draw(content: Content, attribute: str) -> Drawing | None:
    """A few groups share a panel, beside their recalibrated scores; more get a panel each."""
    bins = content.select("calibration", attribute=attribute)
    fewest = max(_FEWEST_IN_BIN, content.config.report.min_people)
    bins = bins[in_people(content, bins["rows"]) >= fewest]
    own, after = (bins[bins["approach"] == a.name] for a in (content.approach, CALIBRATED))
    first = names(_miscalibrated(content, attribute))[:_MOST_PANELS]
    groups, some = telling(content, attribute, _MOST_PANELS, first)
    if not (groups := [group for group in groups if group["group"] in set(own["group"])]):
        return None
    overlaid = len(groups) <= _MOST_OVERLAID
    parts = [(group["group"], own, [group]) for group in groups]
    if overlaid:
        parts = [
            ("As audited", own, groups),
            ("After group calibration, on the test rows", after, groups),
        ]
    end = max(part["predicted"].max() for _, part, _ in parts if len(part))
    panels = [partial(_reliability, *part, end) for part in parts if len(part[1])]
    note = (
        f"The share with {words.term(content, 'positive')} in each bin of {fewest} people or more."
    )
    note = sentences(note, measured(content.config), some)
    return Drawing(
        f"Calibration by {attribute}", note, panels, 2.4 if overlaid else 1.7, sharey=True
    )


def _of(content: Content, attribute: str) -> Iterator[Block]:
    groups, some = telling(
        content, attribute, MOST_LISTED, names(_miscalibrated(content, attribute))[:10]
    )
    rows = {name: {"group": name} for name in names(groups)}
    keys = {"attribute": attribute, "group": names(groups)}
    for row in content.audited("score_metrics", **keys):
        metric = row["metric"]
        rows[row["group"]] |= {
            metric: row["value"],
            f"{metric}_low": row["low"],
            f"{metric}_high": row["high"],
            f"{metric}_floor": row["noise_floor"],
        }
    for row in content.audited("calibration_tests", **keys):
        rows[row["group"]] |= row
    yield remark(content, attribute)
    columns = [
        Heading(shortened(attribute), "group"),
        *estimate("AUC", "auc", fixed),
        Heading("Brier score", "brier", fixed),
        Heading("Calibration error", "ece", fixed),
        Heading("Of perfect scores", "ece_floor", fixed),
        Heading("Mean score", "predicted", percent),
        Heading("Observed", "observed", percent),
        Heading("Shown to be miscalibrated", "miscalibrated", yes_no),
        Heading("p-value", "p_value", p_value),
    ]
    yield Grid(rows.values(), columns, some)


def _blocks(content: Content, assessment: Assessment) -> Iterator[Block]:
    if not content.audited("score_metrics"):
        return
    yield sentences(
        f"AUC is the chance that a person with {words.term(content, 'positive')} is ranked ahead "
        "of one without; 0.5 is guessing.",
        "Scores are calibrated in a group when, among its people who score 20%, about 20% have "
        "that label, and so on. The test looks at the slope and at each bin, so it can fail "
        "though the means agree. Even perfect scores show some calibration error."
        if content.audited("calibration_tests")
        else "These scores are not probabilities, so their calibration is not tested.",
    )
    yield Picture("calibration")
    yield from by_attribute(content, assessment.finding, partial(_of, content))


TOPIC = Topic(
    "calibration",
    "Scores",
    _blocks,
    [
        Figure(
            "calibration",
            "Observed rates against mean scores in each group, for scores that are probabilities.",
            "counts gaps terms calibration calibration_tests",
            _draw,
            lambda config: config.scored and config.labelled,
            "the lead attribute",
        )
    ],
)
