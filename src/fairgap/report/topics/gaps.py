"""Every gap with its verdict."""

from collections.abc import Iterator

from fairgap.assess.assessment import Assessment
from fairgap.assess.content import Content, missing
from fairgap.config.schema import Config
from fairgap.measure.planning import POWER
from fairgap.report import words
from fairgap.report.blocks import Block, Bullets, Fold, Grid, Heading, Picture, estimate
from fairgap.report.drawing import INK, MUTED, Drawing, Forest, Style, points_tick
from fairgap.report.formats import capitalised, code, count, joined, points, sentences, shortened
from fairgap.report.reasons import reason
from fairgap.report.topic import Figure, Measure, Topic, Trend, measured

_HOLLOW = {"color": MUTED, "markerfacecolor": "white"}
# Shape tells the verdicts apart, so colour is left to mean a group.
_STYLES: dict[str, Style] = {
    "within": {"color": INK, "marker": "o"},
    "exceeds": {"color": INK, "marker": "D", "linewidth": 2.0},
    "inconclusive": {**_HOLLOW, "marker": "o"},
    "degenerate": {**_HOLLOW, "color": "#9aa1a9", "marker": "s"},
    "undefined": {**_HOLLOW, "marker": "v"},
}
VERDICT_STYLES = {verdict: {**style, "label": verdict} for verdict, style in _STYLES.items()}


def tolerance_line(config: Config) -> tuple[str, float]:
    return f"tolerance, {words.tolerance(config)}", config.audit.tolerance


def _draw(content: Content, attribute: str) -> Drawing | None:
    rows, config = content.audited("gaps"), content.config
    forest = Forest(
        "Highest rate less lowest",
        [f"{shortened(row['attribute'], 14)}: {words.criterion(row['criterion'])}" for row in rows],
        [(row["value"], row["low"], row["high"], row.get("truth")) for row in rows],
        [VERDICT_STYLES[row["verdict"]] for row in rows],
        points_tick,
        tolerance_line(config),
    )
    return Drawing.of_forests("Gaps against the tolerance, in points", measured(config), [forest])


def _blocks(content: Content, assessment: Assessment) -> Iterator[Block]:
    config, gaps = content.config, content.audited("gaps")
    yield (
        "A gap is the highest group's rate less the lowest's, whatever their size. It is within "
        f"the tolerance, or exceeds it, only when its whole {words.level(config)} interval is on "
        "that side. Rare outcomes are also judged by their ratio, and demographic parity needs "
        f"the lowest rate of the good outcome to be {config.audit.min_ratio:g} of the highest."
    )
    yield Picture("gaps")
    lacking = joined(map(code, dict.fromkeys(row["attribute"] for row in content.withheld())))
    partial = lacking and f"By {lacking} the figures leave out the withheld groups."
    if gone := joined(map(code, content.unknown_left_out)):
        partial = sentences(partial, f"All figures leave out the few people of unknown {gone}.")
    partial = partial and f"{partial} The verdicts cover them, and so may differ."
    rows = words.with_criteria(gaps)
    named = [Heading("Criterion", "name"), Heading("By", "attribute")]
    sizes = [Heading("Verdict", "verdict"), *estimate("Gap, points", "value", points, "")]
    yield Grid(rows, [*named, *sizes, Heading("True gap", "truth", points)], partial)
    if errors := [gap["truth_error"] for gap in gaps if not missing(gap.get("truth_error"))]:
        yield (
            f"The true figures are from an independent draw of "
            f"{count(content.rows('truth')[0]['drawn'])} people. A true gap's standard error is at "
            f"most {100 * max(errors):.2f} points."
        )
    behind = [Heading("Highest", "highest"), Heading("Lowest", "lowest")]
    needed = [
        Heading(f"Rows for an {POWER:.0%} chance of a verdict", "rows_needed", count),
        Heading("Assuming", "planned_for"),
    ]
    meanings = [
        f"{capitalised(found.title)}: {found.meaning} "
        f"({joined(words.rate(content, rate) for rate in found.rates)})."
        for found in (
            config.audit.every_criterion[name]
            for name in dict.fromkeys(gap["criterion"] for gap in gaps)
        )
    ]
    told = {gap["reason"]: gap["verdict"] for gap in gaps if not missing(gap["reason"])}
    explained = [
        f"{code(name)}: {'the rule ' if verdict == 'degenerate' else ''}"
        + ". ".join(reason(content, name))
        for name, verdict in told.items()
    ]
    yield Fold(
        "Why a gap is not within, and what to do",
        Grid(
            [row for row in rows if row["reason"] in told],
            [*named, Heading("Reason", "reason"), *needed],
        ),
        Bullets(explained),
    )
    yield Fold("What each criterion asks", Bullets(meanings))
    yield Fold("The groups at the ends of each gap", Grid(rows, [*named, *behind]))


TOPIC = Topic(
    "gaps",
    "Gaps",
    _blocks,
    [Figure("gaps", "Each gap and its interval against the tolerance.", "gaps", _draw)],
    [
        Trend(
            "gaps",
            "The gap as measured, where the rule is not degenerate. Noise biases it upwards.",
            lambda config: [
                Measure("working_gap_mean", "Mean gap, points", "points", "tolerance"),
                Measure("working_gap_truth", "True gap, points", "points", "tolerance"),
                Measure("gap_spread", "Spread, points", "points"),
                Measure("gap_bias", "Bias, points", "signed", drawn=False),
            ],
        ),
        Trend(
            "verdicts",
            "The verdicts, as shares of the fitted cells.",
            lambda config: [
                *(
                    Measure(f"verdict_{v}", v.capitalize(), drawn=v != "undefined")
                    for v in VERDICT_STYLES
                ),
                Measure("wrong", "Wrong", guide="alpha", drawn=False),
            ],
        ),
        Trend(
            "intervals",
            "How often the gap's interval holds the fitted rule's true gap.",
            lambda config: [
                Measure("coverage", "Our coverage", guide="confidence"),
                Measure("bootstrap_coverage", "Percentile bootstrap's", guide="confidence"),
                Measure("width", "Our width, points", "points"),
                Measure("bootstrap_width", "Bootstrap's width, points", "points", drawn=False),
            ],
            applies=lambda config: config.has_truth,
        ),
    ],
)
