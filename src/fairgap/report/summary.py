"""The answer on one screen, for a terminal or a notebook; and the opening of the page."""

from collections.abc import Iterator

from fairgap.assess.assessment import ASSESSED_TABLES, Assessment
from fairgap.assess.content import Content
from fairgap.assess.finding import URGENCY
from fairgap.report import answer, gate, words
from fairgap.report.blocks import Block, Bullets, Callout, Code, Grid, Heading
from fairgap.report.formats import code, count, joined, percent, shortened
from fairgap.report.recommendation import recommendation
from fairgap.report.terminal import MOST_LINES, as_lines
from fairgap.report.topic import names, telling
from fairgap.report.topics import (
    drivers,
    labels,
    mitigations,
    models,
    pockets,
    published,
    ratios,
    record,
    strata,
)

SUMMARISED_TABLES = (
    *ASSESSED_TABLES,
    *[
        "ratios",
        "strata",
        "pooled_pairs",
        "terms",
        "pockets",
        "pocket_search",
        "adjusted",
        "drivers",
        "recorded_gaps",
    ],
)
POLICY_LINE = "Policy: "

_MOST_ATTRIBUTES = 4


def lead(content: Content, assessment: Assessment) -> list[Block]:
    """The lead finding. For the reference study, whether it reproduced comes first."""
    finding = assessment.finding
    said = Callout(answer.headline(content, finding), finding.verdict)
    return [
        *record.golden_lead(content),
        said,
        answer.evidence(content, finding),
        models.verdict(content, assessment),
    ]


def remarks(content: Content, assessment: Assessment) -> list[str]:
    """The results of the options that were asked for, then the cautions, then what else stands
    out."""
    cautions = (answer.caution(content, found) for found in assessment.cautions)
    searched, pocket = content.config.pockets.columns, pockets.remark(content)
    said = [
        *labels.remarks(content, assessment),
        *gate.remarks(content),
        *strata.remarks(content, assessment.finding),
        *drivers.remarks(content, assessment),
        *mitigations.remarks(content, assessment),
        pocket if searched else "",
        *record.golden_remarks(content),
        *cautions,
        *ratios.remarks(content),
        "" if searched else pocket,
    ]
    return list(filter(None, said))


def _rates(content: Content, assessment: Assessment, most: int) -> Grid:
    config, attribute = content.config, assessment.finding.attribute
    groups, _ = telling(content, attribute, most, assessment.groups)
    rows = {row["group"]: {**row, "name": shortened(row["group"], 28)} for row in groups}
    metrics = list(dict.fromkeys(["selection_rate", *config.leading.rates]))
    for row in content.audited("rates", attribute=attribute, group=names(groups), metric=metrics):
        rows[row["group"]][row["metric"]] = row["value"]
    for row in content.audited("ratios", attribute=attribute, group=names(groups)):
        rows[row["group"]]["ratio"] = row["impact_ratio"]
    everyone = len(content.audited("counts", attribute=attribute))
    some = f" ({len(groups)} of {everyone:,})" if len(groups) < everyone else ""
    columns = [
        Heading(shortened(attribute, 20) + some, "name"),
        Heading(words.people_title(config).lower(), "people", count),
        *(Heading(words.rate_title(config, metric), metric, percent) for metric in metrics),
    ]
    if len(metrics) < 3:
        title = "ratio, not selected" if config.audit.selected_is == "bad" else "impact ratio"
        columns.append(Heading(title, "ratio", ratios.impact))
    return Grid(rows.values(), columns)


def _verdicts(content: Content, assessment: Assessment) -> Grid:
    gaps = content.audited("gaps")
    rows: dict[str, dict[str, str]] = {}
    for gap in gaps:
        row = rows.setdefault(gap["criterion"], {"criterion": words.criterion(gap["criterion"])})
        row[f"by {gap['attribute']}"] = gap["verdict"]
    gaps.sort(key=lambda gap: URGENCY.index(gap["verdict"]))
    urgent = list(dict.fromkeys([assessment.finding.attribute, *(g["attribute"] for g in gaps)]))
    shown = [name for name in content.attributes if name in urgent[:_MOST_ATTRIBUTES]]
    some = f" ({len(shown)} of {len(urgent)} attributes)" if len(shown) < len(urgent) else ""
    columns = [Heading(f"by {shortened(name, 13)}", f"by {name}") for name in shown]
    return Grid(rows.values(), [Heading(f"verdicts{some}", "criterion"), *columns])


def _verdict_line(content: Content, assessment: Assessment) -> str:
    """The lead attribute's verdicts, for when the table does not fit."""
    found: dict[str, list[str]] = {}
    for gap in content.audited("gaps", attribute=assessment.finding.attribute):
        found.setdefault(gap["verdict"], []).append(words.criterion(gap["criterion"]))
    listed = (f"{verdict} on {joined(criteria)}" for verdict, criteria in found.items())
    return f"Verdicts by {code(assessment.finding.attribute)}: {'; '.join(listed)}."


def _fitted(content: Content, assessment: Assessment) -> list[Block]:
    """As much as fits on a screen. Groups give way first, then the verdicts' table, then
    remarks."""
    said, claims, fix = remarks(content, assessment), published.claims(content), assessment.fix
    start, end = lead(content, assessment), [*recommendation(content, assessment)]
    policy = (
        [Code(POLICY_LINE + mitigations.policy_place(content, fix))]
        if fix and fix.has_policy
        else []
    )
    verdicts: list[Block] = [""]
    if assessment.verdict != "degenerate" and len(content.audited("gaps")) > 1:
        verdicts = [_verdicts(content, assessment), _verdict_line(content, assessment)]

    def middles() -> Iterator[list[Block]]:
        if claims:
            yield [Grid(claims, published.COLUMNS), Bullets(said)]
        if compared := models.grid(content, assessment.finding.attribute):
            for groups in (8, 4, 2):
                yield [compared, _rates(content, assessment, groups), Bullets(said)]
            yield [compared, Bullets(said)]
        for shown in verdicts:
            for groups in (12, 8, 6, 4):
                yield [_rates(content, assessment, groups), shown, Bullets(said)]
        for kept in reversed(range(len(said))):
            more = f"{len(said) - kept} more in the report."
            yield [_rates(content, assessment, 2), verdicts[-1], Bullets([*said[:kept], more])]
        yield []

    screens = ([*start, *middle, *end, *policy] for middle in middles())
    return next((blocks for blocks in screens if len(as_lines(blocks)) <= MOST_LINES), start)


def summary_text(content: Content, assessment: Assessment) -> str:
    return "\n".join(as_lines(_fitted(content, assessment)))


def summary_html(content: Content, assessment: Assessment) -> str:
    """The same as an escaped fragment of HTML."""
    from fairgap.report.markup import render  # the terminal has no need of Jinja

    return render("summary.html", blocks=_fitted(content, assessment))
