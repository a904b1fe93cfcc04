"""Where the errors gather."""

from collections.abc import Iterator

from fairgap.assess.assessment import Assessment
from fairgap.assess.content import Content, Row, flag, missing
from fairgap.config.schema import Config
from fairgap.config.sources import Synthetic
from fairgap.report import words
from fairgap.report.blocks import Block, Grid, Heading, Picture, estimate
from fairgap.report.drawing import INK, MUTED, Drawing, Forest, percent_tick
from fairgap.report.formats import (
    capitalised,
    code,
    count,
    joined,
    p_is,
    p_value,
    percent,
    quoted,
    sentences,
    shortened,
)
from fairgap.report.topic import MOST_LISTED, Figure, Measure, Topic, Trend
from fairgap.report.topics.maps import RATE_NAMES, draw_map, draw_scatter

_MOST_DRAWN = 15
_CONFIRMED = {"color": INK, "marker": "D", "label": "confirmed"}
_EXPECTED = {"color": MUTED, "marker": "D", "markerfacecolor": "white", "label": "as predicted"}
_DECLARED = {"color": MUTED, "marker": "o", "markerfacecolor": "white", "label": "declared"}


def remark(content: Content) -> str:
    """The strongest pocket. An empty search is spoken of only if columns were named for it."""
    config = content.config
    found = [row for row in content.rows("pockets") if not missing(row["error_rate"])]
    if not found:
        asked = config.labelled and joined(map(code, config.pockets.columns), 4)
        return f"No error pocket was found in {asked}." if asked else ""
    (search,) = content.rows("pocket_search")
    if not (found := [row for row in found if not flag(row["as_predicted"])]):
        return (
            "No error pocket goes beyond what the scores predict." if config.pockets.columns else ""
        )
    predicted = found[0]["predicted_error_rate"]
    return (
        f"Errors gather where {shortened(found[0]['rule'], 200)}: the "
        f"{RATE_NAMES[search['target']]} "
        f"is {percent(found[0]['error_rate'])} among "
        f"{words.people(found[0]['rows'], content, 'held-out ')}, "
        f"against {percent(search['error_rate'])} overall"
        + ("." if missing(predicted) else f" and {percent(predicted)} by the scores.")
    )


def _failures_first(content: Content) -> list[Row]:
    return sorted(content.rows("pockets"), key=lambda row: flag(row["as_predicted"]))


def against_parent(pocket: Row, config: Config) -> bool | None:
    """Whether a declared pocket is shown to be worse than the rest of its parent group."""
    if missing(pocket["parent"]) or missing(pocket["p_value_parent"]):
        return None
    return bool(
        pocket["error_rate"] > pocket["error_parent"]
        and pocket["p_value_parent"] < config.audit.alpha
    )


def _declared(pocket: Row, content: Content) -> str:
    lead = f"The declared pocket {quoted(pocket['name'])} ({shortened(pocket['rule'], 200)})"
    if missing(pocket["errors"]):
        return f"{lead} has, or leaves out, too few people for its figures to be shown."
    if missing(pocket["error_rate"]) or missing(pocket["error_outside"]):
        return (
            f"{lead} holds {'none' if missing(pocket['error_rate']) else 'all'} of the rows that "
            "were judged."
        )
    said = (
        f"{lead} has {percent(pocket['error_rate'])} among "
        f"{words.people(pocket['rows'], content)}, "
        f"against {percent(pocket['error_outside'])} for everyone else ({p_is(pocket['p_value'])})."
    )
    if (worse := against_parent(pocket, content.config)) is None:
        return said
    return (
        f"{said} It is {'shown' if worse else 'not shown'} to be worse than the rest of "
        f"{shortened(pocket['parent'], 200)}, at {percent(pocket['error_parent'])} "
        f"({p_is(pocket['p_value_parent'])})."
    )


def _draw(content: Content, attribute: str) -> Drawing | None:
    (search,) = content.rows("pocket_search")
    rows = [
        (r["rule"], r, _EXPECTED if flag(r["as_predicted"]) else _CONFIRMED)
        for r in _failures_first(content)[:_MOST_DRAWN]
    ]
    rows += [
        (row["name"], row, _DECLARED) for row in content.rows("declared_pockets")[:_MOST_DRAWN]
    ]
    forest = Forest(
        capitalised(RATE_NAMES[search["target"]]),
        [
            f"{shortened(name, 50)} ({count(row['errors'])} of {count(row['rows'])})"
            for name, row, _ in rows
        ],
        [
            [row.get(n) for n in ("error_rate", "low", "high", "predicted_error_rate")]
            for _, row, _ in rows
        ],
        [style for *_, style in rows],
        percent_tick,
        (f"overall, {percent(search['error_rate'])}", search["error_rate"]),
        beside="predicted by the scores",
    )
    note = (
        f"The {words.approach(content.config, search['approach'])} on the confirming rows, with "
        f"{words.level(content.config)} intervals."
    )
    return Drawing.of_forests("Error pockets against the overall rate", note, [forest])


def _blocks(content: Content, assessment: Assessment) -> Iterator[Block]:
    config, (search,) = content.config, content.rows("pocket_search")
    if not config.labelled:
        return
    yield sentences(
        "A pocket is a set of people on whom the decisions are wrong unusually often.",
        search["note"],
    )
    yield Picture("pockets")
    columns = [
        Heading("Rule", "rule"),
        Heading(words.size_title(content), "rows", count),
        Heading("Errors", "errors", count),
        *estimate(capitalised(RATE_NAMES[search["target"]]), "error_rate", percent, ""),
        Heading("p-value", "p_value", p_value),
        Heading("Predicted by the scores", "predicted_error_rate", percent),
        Heading("Over that", "as_predicted", lambda expected: "not shown" if expected else "yes"),
    ]
    rows = _failures_first(content)[:MOST_LISTED]
    note = (
        "A pocket that is not shown to be a tenth over its predicted rate is no failure: it marks "
        "people near the cut-off, of whom the scores themselves are unsure."
    )
    yield Grid(rows, columns, note if any(flag(row["as_predicted"]) for row in rows) else "")
    yield from (_declared(row, content) for row in content.rows("declared_pockets"))
    yield from map(Picture, ("errors", "error_map", "declared_map"))


def _is_study(config: Config) -> bool:
    return isinstance(config.data, Synthetic)


TOPIC = Topic(
    "pockets",
    "Error pockets",
    _blocks,
    [
        Figure(
            "pockets",
            "Each pocket's error rate against the overall rate.",
            "pockets pocket_search declared_pockets",
            _draw,
            lambda config: config.labelled,
        ),
        Figure(
            "errors",
            "Income against tenure in each group, with the errors and the planted pocket's edge.",
            "error_scatter",
            draw_scatter,
            _is_study,
        ),
        Figure(
            "error_map",
            "The error rate in and around the leading pocket.",
            "error_map counts gaps",
            lambda content, _: draw_map(content, "error_map"),
            lambda config: config.labelled,
        ),
        Figure(
            "declared_map",
            "The error rate in and around the first declared pocket.",
            "declared_map counts gaps",
            lambda content, _: draw_map(content, "declared_map"),
            lambda config: config.labelled and config.pockets.declared and not _is_study(config),
        ),
    ],
    [
        Trend(
            "pockets",
            "How often a pocket is confirmed, and how often a cell is too thin to fit.",
            lambda config: [
                Measure("pocket_found", "Any pocket found"),
                Measure("planted_pocket_found", "Planted pocket found"),
                Measure("thin", "Too thin to fit"),
            ],
            by_approach=False,
            applies=lambda config: config.labelled,
        )
    ],
)
