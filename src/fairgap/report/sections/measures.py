"""The evidence about the audited rule: its gaps, rates, impact ratios and strata."""

from collections.abc import Iterator, Sequence

from fairgap.report import remarks, words
from fairgap.report.answers import ordered_gaps
from fairgap.report.blocks import (
    Block,
    Callout,
    Cell,
    Grid,
    Heading,
    Picture,
    estimate,
    stem,
)
from fairgap.report.content import Content, Row
from fairgap.report.findings import describe
from fairgap.report.formats import (
    NULL,
    Format,
    capitalised,
    count,
    fixed,
    flag,
    missing,
    percent,
    points,
    quoted,
    sentences,
    shortened,
    signed_points,
    with_span,
)
from fairgap.report.groups import MOST_LISTED, Group, shown_groups, telling_strata

_RATES = ("selection_rate", "tpr", "fpr", "fnr", "ppv", "accuracy", "prevalence")
_CONTRASTS = ("selection_rate", "tpr", "fpr", "ppv")


def group_cell(group: Group) -> Cell:
    """A group's name beside the colour that it has in the figures."""
    return Cell(shortened(group.name, 120), colour=group.colour)


def attribute_heading(content: Content, attribute: str) -> list[Block]:
    """A heading, where there are several attributes to tell apart."""
    return [Heading(f"By {shortened(attribute, 120)}")] * (len(content.attributes) > 1)


def by_group_and_metric(
    content: Content, table: str, attribute: str, groups: list[Group], metrics: Sequence[str]
) -> tuple[dict[tuple[str, str], Row], list[str]]:
    """A long table's audited rows by group and metric, and which of the metrics it has."""
    names = [group.name for group in groups]
    rows = content.audited(table, attribute=attribute, group=names, metric=list(metrics))
    present = {row["metric"] for row in rows}
    return {(r["group"], r["metric"]): r for r in rows}, [m for m in metrics if m in present]


def estimate_of(row: Row, show: Format) -> Cell:
    """The cell of a row that has `value`, `low`, `high` and perhaps `truth`."""
    return estimate(row["value"], row["low"], row["high"], show, row.get("truth"))


def gaps(content: Content) -> Iterator[Block]:
    config = content.config
    yield (
        "A gap is the highest group's rate less the lowest's, in percentage points. It is within "
        f"the tolerance, or exceeds it, only when its whole {words.level(config)} interval is on "
        "that side; otherwise it is inconclusive. The intervals allow for comparing every pair of "
        f"groups. These are the gaps of {words.subject(config)}, on {words.measured_on(config)}."
    )
    yield Picture("gaps", "Each gap and its interval against the tolerance")
    for attribute in content.attributes:
        yield from attribute_heading(content, attribute)
        lead, *others = (gap for gap in ordered_gaps(content) if gap["attribute"] == attribute)
        yield describe(lead, config)
        if {gap["verdict"] for gap in (lead, *others)} not in ({"degenerate"}, {"undefined"}):
            yield from (describe(gap, config) for gap in others)
        elif others:
            yield "The same goes for every other criterion."


def rates(content: Content) -> Iterator[Block]:
    config = content.config
    yield sentences(
        f"Each rate is shown with its {words.level(config)} interval; {NULL} marks a rate that has "
        "nobody to be measured on.",
        "Rates are weighted, and their intervals use the effective sample size."
        * words.weighted(config),
    )
    for index, attribute in enumerate(content.attributes):
        groups, note = shown_groups(content, attribute, MOST_LISTED)
        yield from attribute_heading(content, attribute)
        yield Picture(stem("rates", index), f"Rates in each group of {shortened(attribute)}")
        found, metrics = by_group_and_metric(content, "rates", attribute, groups, _RATES)
        yield Grid(
            "Each group's rates",
            ["Group", words.size_heading(config), *_titles(metrics)],
            [
                [
                    group_cell(g),
                    count(g.size),
                    *(estimate_of(found[g.name, metric], percent) for metric in metrics),
                ]
                for g in groups
            ],
            note=note,
        )
        yield from _contrasts(content, attribute, groups, note)
        if config.labelled:
            yield _confusion(content, attribute, groups, note)


def _titles(metrics: Sequence[str]) -> list[str]:
    return [capitalised(words.METRICS[metric]) for metric in metrics]


def _contrasts(content: Content, attribute: str, groups: list[Group], note: str) -> Iterator[Grid]:
    found, metrics = by_group_and_metric(content, "contrasts", attribute, groups, _CONTRASTS)
    if not found:
        return

    def cell(row: Row) -> Cell:
        shown = estimate(row["difference"], row["low"], row["high"], signed_points)
        ratio = with_span(row["ratio"], row["ratio_low"], row["ratio_high"], lambda v: fixed(v, 2))
        notes = [*shown.notes, *[f"ratio {ratio}"] * (not missing(row["ratio"]))]
        return Cell(
            shown.text, notes, "strong" if row["low"] > 0 or row["high"] < 0 else shown.tone
        )

    yield Grid(
        f"Each group against {quoted(next(iter(found.values()))['reference'])}",
        ["Group", *_titles(metrics)],
        [
            [group_cell(g), *(cell(found[g.name, metric]) for metric in metrics)]
            for g in groups
            if (g.name, metrics[0]) in found
        ],
        note=sentences("Differences are in points; those in bold are proven not to be zero.", note),
        folded=True,
    )


def _confusion(content: Content, attribute: str, groups: list[Group], note: str) -> Grid:
    rows = content.audited("counts", attribute=attribute, group=[g.name for g in groups])
    cells = {
        "tp": "True positives",
        "fp": "False positives",
        "fn": "False negatives",
        "tn": "True negatives",
    }
    if any(row["unlabelled"] for row in rows):
        cells["unlabelled"] = "No label"
    return Grid(
        f"The {'weights' if words.weighted(content.config) else 'counts'} behind the rates",
        ["Group", *cells.values()],
        [
            [group_cell(group), *(count(row[cell]) for cell in cells)]
            for group, row in zip(groups, rows, strict=True)
        ],
        note=note,
        folded=True,
    )


def ratios(content: Content) -> Iterator[Block]:
    config = content.config
    said = {name: remarks.ratio_remarks(content, name) for name in content.attributes}
    if not any(said.values()):
        return
    reading = {
        "good": "Selection helps a person, so the ratios are of the share selected.",
        "bad": "Selection harms a person, so the ratios are of the share not selected.",
        None: "The run does not say whether selection helps or harms a person (selected_is), so "
        "both readings are shown and no group is taken to be the worse off.",
    }
    yield (
        "An impact ratio is a group's rate of the good outcome over the highest group's. US "
        "employment guidelines treat a ratio under four-fifths as evidence of adverse impact, "
        "unless it rests on small numbers. The tables follow New York City's Local Law 144, with "
        f"the number whose group is unknown. {reading[config.audit.selected_is]}"
    )
    for index, attribute in enumerate(content.attributes):
        yield from attribute_heading(content, attribute)
        yield from said[attribute]
        yield Picture(stem("ratios", index), f"Impact ratios by {shortened(attribute)}")
        yield _ratio_grid(content, attribute)


def _ratio_grid(content: Content, attribute: str) -> Grid:
    config, readings = content.config, remarks.readings(content.config)
    groups, note = shown_groups(content, attribute, MOST_LISTED)
    rows = content.audited("ratios", attribute=attribute, group=[g.name for g in groups])
    header = ["Group", words.size_heading(config), "Selected"]
    for outcome in readings.values():
        header += [f"Share {outcome}", f"Impact ratio ({outcome})", "Under four-fifths"]

    def cells(row: Row, prefix: str) -> list[Cell | str]:
        value, low, high = (row[prefix + column] for column in ("impact_ratio", "low", "high"))
        below: Cell | str = "no"
        if flag(row["excluded"]) or missing(value):
            below = Cell("left out" if flag(row["excluded"]) else NULL, tone="null")
        elif flag(row[f"{prefix}proven_below"]):
            below = Cell("yes, proven", tone="exceeds")
        elif flag(row[f"{prefix}below_four_fifths"]):
            below = Cell("yes, not proven", tone="inconclusive")
        return [percent(row[f"{prefix}rate"]), estimate(value, low, high, remarks.impact), below]

    total = content.audited("totals", attribute=attribute)[0]
    unknown = f"Group unknown: {words.people(total['unknown'], config)}"
    if total["unknown"]:
        unknown += f" ({count(total['unknown_selected'])} selected), outside the ratios"
    left_out = f"Groups under {percent(config.audit.min_share)} of the total are left out."
    return Grid(
        "Each group's share and impact ratio",
        header,
        [
            [
                group_cell(group),
                count(row["rows"]),
                count(row["selected"]),
                *(cell for prefix in readings for cell in cells(row, prefix)),
            ]
            for group, row in zip(groups, rows, strict=True)
        ],
        note=sentences(
            f"{unknown}. In all: {words.people(total['rows'], config)} "
            f"({count(total['selected'])} selected).",
            left_out * any(flag(row["excluded"]) for row in rows),
            note,
        ),
    )


def strata(content: Content) -> Iterator[Block]:
    config = content.config
    for index, attribute in enumerate(content.attributes):
        pooled = content.audited("strata", attribute=attribute, kind="pooled")
        if not pooled:
            continue
        within = pooled[0]["within"]
        if not index:
            yield (
                f"Here groups are compared only with people who share a value of {quoted(within)}, "
                "and those comparisons are pooled (Mantel-Haenszel). Adjusting explains a gap; it "
                "excuses one only if that column is itself a fair ground for the decision."
            )
        yield from attribute_heading(content, attribute)
        for row in pooled:
            remark = remarks.strata_remark(row, config)
            yield Callout(remark, "inconclusive") if flag(row["reverses"]) else remark
        yield Picture(stem("strata", index), f"The gap within each value of {shortened(within)}")
        for row in pooled:
            rows, note = telling_strata(content, row, MOST_LISTED)
            yield Grid(
                f"{capitalised(words.spoken(row['criterion']))} within {shortened(within)}",
                [shortened(within), "Highest", "Lowest", words.size_heading(config), "Gap, points"],
                [
                    [
                        Cell("Pooled", tone="strong") if r is row else shortened(r["stratum"]),
                        *(
                            NULL if missing(r[s]) else shortened(r[s])
                            for s in ("highest", "lowest")
                        ),
                        count(r["people"]),
                        estimate_of(r, points),
                    ]
                    for r in (*rows, row)
                ],
                labels=3,
                note=note,
                folded=len(pooled) > 1,
            )
