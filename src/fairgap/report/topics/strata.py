"""Gaps and ratios inside each value of another column."""

from collections.abc import Iterator, Sequence
from functools import partial

from fairgap.assess.assessment import Assessment
from fairgap.assess.content import Content, Row, missing
from fairgap.assess.finding import Finding
from fairgap.config.sources import UserTable
from fairgap.report import words
from fairgap.report.blocks import Block, Fold, Grid, Heading, Picture, estimate
from fairgap.report.drawing import INK, Drawing, Forest, label, points_tick, series
from fairgap.report.formats import (
    capitalised,
    code,
    count,
    points,
    quoted,
    sentences,
    shortened,
    signed_points,
    span,
)
from fairgap.report.topic import (
    MOST_DRAWN,
    MOST_LISTED,
    Figure,
    Topic,
    by_attribute,
    measured,
    names,
)
from fairgap.report.topics import ratios
from fairgap.report.topics.gaps import tolerance_line


def _pooled(content: Content, attribute: str) -> list[Row]:
    """The pooled rows, with those of the leading criterion's rates first."""
    rows = content.audited("strata", attribute=attribute, kind="pooled")
    rates = content.config.leading.rates
    return sorted(
        rows,
        key=lambda row: (
            content.config.audit.every_criterion[row["criterion"]].rates[0] not in rates
        ),
    )


def _remark(content: Content, pooled: Row, groups: Sequence[str] = ()) -> str:
    """A pair's overall difference beside its pooled one; by default the ends of the gap."""
    pair: Row = {
        **pooled,
        "group": pooled["overall_highest"],
        "other": pooled["overall_lowest"],
        "low": pooled["adjusted_low"],
        "high": pooled["adjusted_high"],
    }
    if groups:
        keys = {"attribute": pooled["attribute"], "criterion": pooled["criterion"]}
        pair = next(
            iter(content.audited("pooled_pairs", **keys, group=groups[0], other=groups[1])), pair
        )
    lead = f"Comparing people of the same {code(pooled['within'])}"
    rate = words.rate_title(
        content.config, content.config.audit.every_criterion[pooled["criterion"]].rates[0]
    )
    if missing(pair["adjusted"]):
        return f"{lead}, the groups behind the gap in the {rate} cannot be compared."
    low, high = pair["low"], pair["high"]
    result = "a gap is shown to remain" if low > 0 else "no gap is shown to remain"
    if pair["adjusted"] < -1e-12 and pair["overall"] > 0:
        result = (
            "the gap is shown to reverse"
            if high < 0
            else "the gap reverses, though that may be chance"
        )
    return (
        f"{lead}, {result}: the {rate} of {quoted(pair['group'])} less that of "
        f"{quoted(pair['other'])} is {signed_points(pair['adjusted'])} points "
        f"({span(low, high, signed_points)}), against {signed_points(pair['overall'])} overall."
    )


def remarks(content: Content, finding: Finding) -> list[str]:
    """Whether the lead pair's gap outlives the adjustment."""
    every, pair = _pooled(content, finding.attribute), finding.elsewhere or finding.pair
    own = [
        row
        for row in every
        if pair and content.config.audit.every_criterion[row["criterion"]].rates == (pair.metric,)
    ]
    if pair and own:
        return [_remark(content, own[0], pair.groups)]
    return [_remark(content, row) for row in every[:1]]


def _largest(content: Content, pooled: Row, most: int) -> tuple[list[Row], str]:
    rows = content.audited(
        "strata", attribute=pooled["attribute"], criterion=pooled["criterion"], kind="stratum"
    )
    kept = {row["stratum"] for row in sorted(rows, key=lambda row: -row["people"])[:most]}
    some = f"The {most} largest of {len(rows):,} strata are shown." if len(rows) > most else ""
    return [row for row in rows if row["stratum"] in kept], some


def _draw(content: Content, attribute: str) -> Drawing | None:
    config, pooled = content.config, _pooled(content, attribute)[0]
    rows, some = _largest(content, pooled, MOST_DRAWN)
    shown = [
        *content.audited("gaps", attribute=attribute, criterion=pooled["criterion"]),
        *rows,
        pooled,
    ]
    groups = names(content.audited("counts", attribute=attribute))
    styles = {
        g: {**series(at), "label": label(f"{g} highest", 40, 1)} for at, g in enumerate(groups)
    }
    forest = Forest(
        "Highest rate less lowest",
        ["Overall", *(row["stratum"] for row in rows), "Pooled within strata"],
        [(row["value"], row["low"], row["high"]) for row in shown],
        [styles.get(row["highest"], {"color": INK}) for row in shown],
        points_tick,
        tolerance_line(config),
    )
    title = (
        f"{capitalised(words.criterion(pooled['criterion']))} by {attribute} within "
        f"{pooled['within']}, in points"
    )
    return Drawing.of_forests(title, sentences(measured(config), some), [forest])


def _of(content: Content, attribute: str) -> Iterator[Block]:
    config, every = content.config, _pooled(content, attribute)
    stratum = Heading(shortened(every[0]["within"]), "stratum")
    if content.select("withheld", attribute=attribute)["stratum"].count():
        yield (
            "Each stratum's figures leave out the people of any group that has under "
            f"{config.report.min_people} there, and enough others to hide them."
        )
    ends = [Heading("Highest", "highest"), Heading("Lowest", "lowest")]
    gap = [
        Heading(words.people_title(config), "people", count),
        *estimate("Gap, points", "value", points, ""),
    ]
    for pooled in every:
        rows, some = _largest(content, pooled, MOST_LISTED)
        blocks: list[Block] = [_remark(content, pooled), Grid(rows, [stratum, *ends, *gap], some)]
        title = capitalised(words.criterion(pooled["criterion"]))
        yield from blocks if pooled is every[0] else [Fold(title, *blocks)]
    found = [row for row in content.audited("stratum_ratios", attribute=attribute) if row["rows"]]
    some = (
        f"The first of {len(found):,} rows; stratum_ratios has them all."
        if found[4 * MOST_LISTED :]
        else ""
    )
    for prefix, outcome in ratios.readings(config).items():
        columns = [
            stratum,
            Heading(shortened(attribute), "group"),
            *ratios.columns(content, prefix),
        ]
        yield Fold(
            f"Impact ratios in each stratum, of the share {outcome}",
            Grid(found[: 4 * MOST_LISTED], columns, some),
        )


def _blocks(content: Content, assessment: Assessment) -> Iterator[Block]:
    if pooled := _pooled(content, assessment.finding.attribute):
        yield (
            f"Here people are compared only with those who share a value of "
            f"{code(pooled[0]['within'])}. That explains a gap; it excuses one only if the column "
            "is itself a fair ground for the decision."
        )
        yield Picture("strata")
        yield from by_attribute(content, assessment.finding, partial(_of, content))


TOPIC = Topic(
    "strata",
    "Within strata",
    _blocks,
    [
        Figure(
            "strata",
            "The gap overall, inside each stratum, and pooled.",
            "counts gaps strata",
            _draw,
            lambda config: isinstance(config.data, UserTable) and config.data.within,
            "the lead attribute",
        )
    ],
)
