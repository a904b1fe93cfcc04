"""Each group's rates, and the bootstrap's view of them."""

from collections.abc import Iterator
from functools import partial

from fairgap.assess.assessment import Assessment, withheld_facts
from fairgap.assess.content import Content, Row
from fairgap.assess.finding import lead_finding
from fairgap.config.schema import Config
from fairgap.config.sources import UserTable
from fairgap.criteria import equalised
from fairgap.report import words
from fairgap.report.blocks import Block, Fold, Grid, Heading, Picture, estimate
from fairgap.report.drawing import MUTED, Drawing, Forest, percent_tick, series
from fairgap.report.formats import (
    capitalised,
    code,
    count,
    percent,
    quoted,
    sentences,
    shortened,
    signed_points,
)
from fairgap.report.topic import (
    MOST_DRAWN,
    MOST_LISTED,
    Figure,
    Measure,
    Topic,
    Trend,
    by_attribute,
    measured,
    names,
    numbered,
    telling,
)

_CELLS = {
    "tp": "True positives",
    "fp": "False positives",
    "fn": "False negatives",
    "tn": "True negatives",
}


def _equalised(config: Config) -> tuple[str, ...]:
    return equalised(config.audit.every_criterion.values())


def _metrics(config: Config) -> list[str]:
    """The leading criterion's rates first."""
    others = _equalised(config) if config.labelled else ()
    return list(dict.fromkeys([*config.leading.rates, *others]))[:4]


def _shown(content: Content, attribute: str, most: int) -> tuple[list[Row], str]:
    pair = lead_finding(content).pair
    return telling(content, attribute, most, pair.groups if pair else ())


def _draw(content: Content, attribute: str) -> Drawing | None:
    config, (groups, some) = content.config, _shown(content, attribute, MOST_DRAWN)
    labels = [f"{shortened(row['group'], 54)} ({count(row['people'])})" for row in groups]

    def forest(metric: str) -> Forest:
        rows = content.audited("rates", attribute=attribute, metric=metric, group=names(groups))
        marks = [(row["value"], row["low"], row["high"], row.get("truth")) for row in rows]
        title = capitalised(words.rate_title(config, metric))
        return Forest(title, labels, marks, [series(g["place"]) for g in groups], percent_tick)

    lead = _metrics(config)[0]
    meaning = f"{capitalised(words.rate_title(config, lead))}: {words.rate(content, lead)}."
    note = sentences(
        meaning,
        measured(config),
        f"{words.people_title(config)} of the whole group in brackets.",
        some,
    )
    return Drawing.of_forests(f"Rates by {attribute}", note, [*map(forest, _metrics(config))])


def _draw_bootstrap(content: Content, attribute: str) -> Drawing | None:
    config, (groups, some) = content.config, _shown(content, attribute, MOST_DRAWN // 2)
    labels = [text for name in names(groups) for text in (name, "")]
    resampled = {
        "color": MUTED,
        "marker": "|",
        "linewidth": 3,
        "alpha": 0.6,
        "label": "percentile bootstrap",
    }
    styles = [style for group in groups for style in (series(group["place"]), resampled)]

    def forest(metric: str) -> Forest:
        keys = {"attribute": attribute, "metric": metric, "group": names(groups)}
        pairs = zip(
            content.audited("rates", **keys), content.audited("bootstrap", **keys), strict=True
        )
        marks = [
            (ours["value"], r["low"], r["high"], r.get("truth"))
            for ours, drawn in pairs
            for r in (ours, drawn)
        ]
        return Forest(
            capitalised(words.rate_title(config, metric)), labels, marks, styles, percent_tick
        )

    note = f"{measured(config)} Resampling understates the doubt where cases are few. {some}"
    title = f"Our intervals and the bootstrap's, by {attribute}"
    return Drawing.of_forests(title, note, [*map(forest, _metrics(config))])


def _of(content: Content, assessment: Assessment, attribute: str) -> Iterator[Block]:
    config, (groups, some) = content.config, _shown(content, attribute, MOST_LISTED)
    listed = dict.fromkeys([*_equalised(config), "accuracy", "prevalence"])
    metrics = listed if config.labelled else ["selection_rate"]
    keys = {"attribute": attribute, "group": names(groups), "metric": list(metrics)}
    long = words.with_rates(config, content.audited("rates", **keys))
    wide = {row["group"]: dict(row) for row in groups}
    for row in long:
        wide[row["group"]][row["metric"]] = row["value"]
    group, rate = Heading(shortened(attribute), "group"), Heading("Rate", "rate")
    blanks = content.rows("blanks", attribute=attribute, group=names(groups))
    yield Picture(numbered("rates", content.attributes.index(attribute)))
    if hidden := content.withheld(attribute=attribute):
        some = sentences(words.withheld(config, **withheld_facts(hidden)), some)
    shares = (Heading(capitalised(words.rate_title(config, m)), m, percent) for m in metrics)
    yield Grid(
        wide.values(), [group, Heading(words.people_title(config), "people", count), *shares], some
    )
    counts = [Heading("Count", "numerator", count), Heading("Out of", "denominator", count)]
    limits = [*estimate("Value", "value", percent, ""), Heading("True", "truth", percent)]
    cells = [Heading(title, key, count) for key, title in _CELLS.items()]
    yield Fold(
        "Intervals and counts",
        Grid(long, [group, rate, *limits, *counts], some),
        Grid(
            groups if config.labelled else [],
            [group, *cells, Heading("No label", "unlabelled", count)],
        ),
    )
    lacking = {"rows": "In the table", "unlabelled": "No label", "left_out": "Left out for a blank"}
    yield Fold(
        "Blanks", Grid(blanks, [group, *(Heading(t, key, count) for key, t in lacking.items())])
    )
    if contrasts := content.audited("contrasts", **keys):
        rows = words.with_rates(config, contrasts)
        apart = estimate("Difference, points", "difference", signed_points, "")
        allowed = "These intervals allow for the comparisons with this one group only."
        yield Fold(
            f"Each group against {quoted(rows[0]['reference'])}",
            Grid(rows, [group, rate, *apart], allowed),
        )


def _blocks(content: Content, assessment: Assessment) -> Iterator[Block]:
    weights = " Rates are weighted, and their intervals use the effective sample size."
    data = content.config.data
    alone = isinstance(data, UserTable) and data.label_alone
    yield (
        f"{'The rate is of' if alone else 'Selected means'} {words.term(content, 'selected')}."
        + (
            f" A positive label is {words.term(content, 'positive')}."
            if content.config.labelled
            else ""
        )
        + (weights if words.weighted(content.config) else "")
    )
    yield from by_attribute(content, assessment.finding, partial(_of, content, assessment))
    yield Fold(f"The bootstrap, by {code(assessment.finding.attribute)}", Picture("bootstrap"))


def _coverage(config: Config) -> list[Measure]:
    rate = config.leading.rates[0]
    return [
        Measure(f"{rate}_coverage_smallest_group", "Our coverage", guide="confidence"),
        Measure(
            f"{rate}_bootstrap_coverage_smallest_group",
            "Percentile bootstrap's",
            guide="confidence",
        ),
        Measure(f"{rate}_width", "Our mean width, points", "points"),
    ]


_TABLES = "counts gaps rates terms"

TOPIC = Topic(
    "rates",
    "Rates",
    _blocks,
    [
        Figure(
            "rates", "Each group's rates with their intervals.", _TABLES, _draw, of="each attribute"
        ),
        Figure(
            "bootstrap",
            "Each rate's interval beside the percentile bootstrap's.",
            f"{_TABLES} bootstrap",
            _draw_bootstrap,
            of="the lead attribute",
        ),
    ],
    [
        Trend(
            "rates",
            "How often the leading rate's interval holds the truth, in the smallest group.",
            _coverage,
            applies=lambda config: config.has_truth,
        )
    ],
)
