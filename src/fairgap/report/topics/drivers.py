"""What drives the gap in selection rates, and how much of it the controls explain."""

from collections.abc import Iterator
from functools import partial

from fairgap.assess.assessment import Assessment
from fairgap.assess.content import Content, Row, flag, missing
from fairgap.assess.finding import lead_finding
from fairgap.config.schema import Config
from fairgap.config.sources import UserTable
from fairgap.report import words
from fairgap.report.blocks import Block, Fold, Grid, Heading, Picture, estimate
from fairgap.report.drawing import INK, MUTED, Drawing, Forest, plain_tick, points_tick
from fairgap.report.formats import (
    capitalised,
    code,
    fixed,
    joined,
    percent,
    quoted,
    sentences,
    shortened,
    signed_points,
    span,
)
from fairgap.report.topic import MOST_DRAWN, MOST_LISTED, Figure, Topic, by_attribute, measured

_MOST_FOLDED = 12
_STRONG_PROXY = 0.7

_ADJUSTED = {"color": INK, "marker": "D", "label": "adjusted"}
_RAW = {"color": MUTED, "marker": "o", "markerfacecolor": "white", "label": "raw"}
_KINDS = {
    True: {"color": INK, "marker": "D", "label": "control"},
    False: {"color": "#0072B2", "marker": "o", "label": "feature"},
}


def _controls(config: Config) -> list[str]:
    return config.data.control if isinstance(config.data, UserTable) else []


def _leading(rows: list[Row], groups: tuple[str, ...]) -> Row | None:
    """That of the lead finding's group which is furthest from the reference; or of any group."""
    rows = [row for row in rows if not missing(row["raw"])]
    return max(rows, key=lambda row: (row["group"] in groups, abs(row["raw"])), default=None)


def _pair(content: Content, row: Row) -> str:
    rate = words.rate_title(content.config, "selection_rate")
    return f"the {rate} of {quoted(row['group'])} less that of {quoted(row['reference'])}"


def _adjusted(content: Content, row: Row) -> str:
    alike = joined(map(code, _controls(content.config)), 3)
    if missing(row["value"]):
        why = "hardly overlap" if flag(row["hardly_overlap"]) else "have too few people"
        pair = joined(map(quoted, (row["group"], row["reference"])))
        return f"The gap cannot be adjusted for {alike}: {pair} {why}."
    shown = row["low"] > 0 or row["high"] < 0
    result = "a gap is shown to remain" if shown else "no gap is shown to remain"
    if shown and row["value"] * row["raw"] < 0:
        result = "the gap is shown to reverse"
    return sentences(
        f"Among people alike in {alike}, {result}: {_pair(content, row)} is "
        f"{signed_points(row['value'])} points ({span(row['low'], row['high'], signed_points)}), "
        f"against {signed_points(row['raw'])} raw.",
        f"The groups hardly overlap ({percent(row['overlap'])}), so that is of few of them."
        if flag(row["hardly_overlap"])
        else "",
    )


def _driven(content: Content, rows: list[Row]) -> str:
    """One group's strongest drivers, of those that widen its gap."""
    raw = rows[0]["raw"]
    widening = [row for row in rows if row["contribution"] * raw >= 0.1 * raw**2 > 0][:2]
    parts = (
        f"{signed_points(row['contribution'])} to {code(row['feature'])}"
        + (f", a proxy (AUC {row['proxy_auc']:.2f})" if row["proxy_auc"] >= _STRONG_PROXY else "")
        for row in widening
    )
    lead = f"{capitalised(_pair(content, rows[0]))}, {signed_points(raw)} points,"
    return f"{lead} owes {joined(parts) or 'under a tenth to any one column'}."


def _drivers_of(content: Content, attribute: str, groups: tuple[str, ...]) -> list[Row]:
    lead = _leading(content.audited("drivers", attribute=attribute), groups)
    return content.audited("drivers", attribute=attribute, group=lead["group"]) if lead else []


def remarks(content: Content, assessment: Assessment) -> Iterator[str]:
    """The adjusted gap if it was asked for, and its drivers unless the rule is fair."""
    attribute, groups = assessment.finding.attribute, assessment.groups
    if row := _leading(content.audited("adjusted", attribute=attribute), groups):
        yield _adjusted(content, row)
    wanted = _controls(content.config) or assessment.verdict in ("exceeds", "inconclusive")
    if wanted and (rows := _drivers_of(content, attribute, groups)):
        yield _driven(content, rows)


def _draw_adjusted(content: Content, attribute: str) -> Drawing | None:
    rows = [r for r in content.audited("adjusted", attribute=attribute) if not missing(r["raw"])]
    if not rows:
        return None
    shown = sorted(rows, key=lambda row: missing(row["value"]))[: MOST_DRAWN // 2]
    forest = Forest(
        "Selection rate, points",
        [f"{shortened(row['group'], 40)}, {kind}" for row in shown for kind in ("raw", "adjusted")],
        [m for r in shown for m in ([r["raw"]] * 3, [r["value"], r["low"], r["high"]])],
        [_RAW, _ADJUSTED] * len(shown),
        points_tick,
        ("no gap", 0.0),
    )
    some = f"{len(shown)} of {len(rows):,} groups are shown." if len(rows) > len(shown) else ""
    alike = f"Adjusted for {joined(_controls(content.config), 6)}."
    title = f"By {attribute}: each group less {rows[0]['reference']}"
    return Drawing.of_forests(title, sentences(measured(content.config), alike, some), [forest])


def _draw_drivers(content: Content, attribute: str) -> Drawing | None:
    pair = _lead_pair(content, attribute)
    every = _drivers_of(content, attribute, pair)
    if not (rows := every[:MOST_DRAWN]):
        return None
    names, styles = [row["feature"] for row in rows], [_KINDS[row["is_control"]] for row in rows]
    parts, aucs = ([[row[name]] * 3 for row in rows] for name in ("contribution", "proxy_auc"))
    forests = [
        Forest("Contribution, points", names, parts, styles, points_tick, ("none", 0.0)),
        Forest("Tells the group, AUC", names, aucs, styles, plain_tick, ("none", 0.5), (0.5, 1.0)),
    ]
    explained = signed_points(sum(row["contribution"] for row in every))
    note = (
        f"Of {words.subject(content.config)}. The raw gap in selection rates is "
        f"{signed_points(rows[0]['raw'])} points, and these columns account for {explained}."
    )
    title = f"What drives the gap of {rows[0]['group']} less {rows[0]['reference']}"
    return Drawing.of_forests(title, note, forests)


def _lead_pair(content: Content, attribute: str) -> tuple[str, ...]:
    finding = lead_finding(content)
    return finding.pair.groups if finding.pair and finding.attribute == attribute else ()


def _tables(content: Content, attribute: str) -> Iterator[Block]:
    rows = content.audited("adjusted", attribute=attribute)
    yield Grid(
        [
            {**row, "beware": "hardly overlap" if flag(row["hardly_overlap"]) else ""}
            for row in rows[:MOST_LISTED]
        ],
        [
            Heading(shortened(attribute), "group"),
            Heading("Raw, points", "raw", signed_points),
            *estimate("Adjusted", "value", signed_points, ""),
            *estimate("Odds ratio", "odds_ratio", partial(fixed, digits=2)),
            Heading("Overlap", "overlap", percent),
            Heading("Beware", "beware"),
        ],
        f"Each group less {quoted(rows[0]['reference'])}. The adjusted gap counts people most "
        "where both groups are found. Overlap is the share that their controls have in common."
        if rows
        else "",
    )
    columns = [
        Heading("Column", "feature"),
        Heading("Contribution, points", "contribution", signed_points),
        Heading("Tells the group, AUC", "proxy_auc", partial(fixed, digits=2)),
    ]
    every = content.audited("drivers", attribute=attribute)
    for group in [*dict.fromkeys(row["group"] for row in every)][:_MOST_FOLDED]:
        own = [row for row in every if row["group"] == group]
        yield Fold(
            f"Drivers for {quoted(group)}", _driven(content, own), Grid(own[:MOST_LISTED], columns)
        )


def _blocks(content: Content, assessment: Assessment) -> Iterator[Block]:
    if not (content.audited("drivers") or content.audited("adjusted")):
        return
    yield (
        "These columns explain a gap and do not excuse it: a column may itself be unfair, or stand "
        "in for the group. No verdict or gate takes account of them."
    )
    yield from map(Picture, ("adjusted", "drivers"))
    yield from by_attribute(content, assessment.finding, partial(_tables, content))


TOPIC = Topic(
    "drivers",
    "What drives the gap",
    _blocks,
    [
        Figure(
            "adjusted",
            "Each group's selection rate less the reference's, raw and adjusted for the controls.",
            "adjusted",
            _draw_adjusted,
            _controls,
            "the lead attribute",
        ),
        Figure(
            "drivers",
            "Each column's part in the gap, and how well it tells the group.",
            "drivers gaps rates",
            _draw_drivers,
            lambda c: isinstance(c.data, UserTable) and (c.data.control or c.data.features),
            "the lead attribute",
        ),
    ],
)
