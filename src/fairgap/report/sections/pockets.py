"""Where the errors gather."""

from collections.abc import Iterator

from fairgap.report import remarks, words
from fairgap.report.blocks import Block, Grid, Picture, estimate
from fairgap.report.content import Content
from fairgap.report.formats import capitalised, count, fixed, p_value, percent, shortened
from fairgap.report.groups import MOST_LISTED


def pockets(content: Content) -> Iterator[Block]:
    config, search = content.config, content.first("pocket_search")
    found, declared = content.rows("pockets"), content.rows("declared_pockets")
    if search is None or not config.labelled:
        return
    yield (
        "A pocket is a set of people, described by a short rule, on whom the decisions are wrong "
        "unusually often. Pockets are searched for on some rows and confirmed on others, so that "
        "noise is rarely reported as one. A declared pocket was named in the settings beforehand."
    )
    yield remarks.search_remark(content)
    yield from (remarks.declared_remark(row, config) for row in declared)
    yield Picture("pockets", "Each pocket's error rate against the overall rate")
    rate = capitalised(words.POCKET_RATES[search["target"]])
    yield Grid(
        "Confirmed pockets, strongest first",
        ["Rule", words.size_heading(config), "Share", "Errors", rate, "Lift", "Test"],
        [
            [
                shortened(row["rule"], 300),
                count(row["rows"]),
                percent(row["share"]),
                count(row["errors"]),
                estimate(row["error_rate"], row["low"], row["high"], percent),
                fixed(row["lift"], 1),
                p_value(row["p_value"]),
            ]
            for row in found[:MOST_LISTED]
        ],
        note=f"{search['note']} The figures are of the confirming rows, and the lift is a "
        "pocket's rate over the overall rate.",
    )
    yield Picture("error_map", "The error rate in and around the leading pocket")
    yield Picture("declared_map", "The error rate in and around the first declared pocket")
