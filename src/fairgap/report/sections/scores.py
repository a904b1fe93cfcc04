"""The evidence about the scores: how well they rank, their calibration, and other cut-offs."""

from collections.abc import Iterator

from fairgap.report import remarks, words
from fairgap.report.blocks import Block, Cell, Grid, Picture, stem
from fairgap.report.content import Content, Row
from fairgap.report.formats import (
    NULL,
    capitalised,
    fixed,
    flag,
    missing,
    p_value,
    percent,
    sentences,
    shortened,
)
from fairgap.report.groups import MOST_LISTED, shown_groups
from fairgap.report.sections.measures import (
    attribute_heading,
    by_group_and_metric,
    estimate_of,
    group_cell,
)


def calibration(content: Content) -> Iterator[Block]:
    if content.select("score_metrics").empty:
        return
    probabilities = not content.select("calibration_tests").empty
    yield sentences(
        "AUC is the chance that a person with a positive label is ranked ahead of one with a "
        "negative label; 0.5 is guessing.",
        "Scores are calibrated in a group when, among its people who score 20%, about 20% have a "
        "positive label, and so on. The test checks each group as a whole and bin by bin, so it "
        "can fail though the means agree. For the Brier score and the calibration error, lower is "
        "better."
        if probabilities
        else "These scores are not probabilities, so their calibration is not tested.",
    )
    for index, attribute in enumerate(content.attributes):
        groups, note = shown_groups(content, attribute, MOST_LISTED)
        found, metrics = by_group_and_metric(
            content, "score_metrics", attribute, groups, ("auc", "brier", "ece")
        )
        names = [group.name for group in groups]
        tests = content.audited("calibration_tests", attribute=attribute, group=names)
        tested = {row["group"]: _test(row) for row in tests}
        yield from attribute_heading(content, attribute)
        yield remarks.calibration_remark(content, attribute)
        yield Picture(stem("calibration", index), "Observed rates against mean scores, by group")
        yield Grid(
            "Each group's scores",
            ["Group", *(capitalised(words.METRICS[metric]) for metric in metrics)]
            + ["Mean score", "Observed", "Miscalibrated"] * probabilities,
            [
                [
                    group_cell(g),
                    *(estimate_of(found[g.name, metric], fixed) for metric in metrics),
                    *tested.get(g.name, ()),
                ]
                for g in groups
            ],
            note=note,
        )


def _test(row: Row) -> list[Cell | str]:
    result = Cell(NULL, tone="null")
    if not missing(row["p_value"]):
        text, tone = ("yes", "exceeds") if flag(row["miscalibrated"]) else ("not shown", "")
        result = Cell(text, [p_value(row["p_value"])], tone)
    return [percent(row["predicted"]), percent(row["observed"]), result]


def thresholds(content: Content) -> Iterator[Block]:
    table = content.select("thresholds")
    if table.empty or table["demographic_parity"].isna().all():
        return
    config = content.config
    yield (
        f"What one cut-off for everyone would do, on {words.measured_on(config)}. Where the rule "
        "is degenerate, gaps vanish because it has stopped telling people apart. A cut-off picked "
        "from this figure is tuned on the rows that judge it, and will look better here than in "
        "use."
    )
    for index, attribute in enumerate(content.attributes):
        yield Picture(stem("thresholds", index), f"Gaps by {shortened(attribute)} at each cut-off")
