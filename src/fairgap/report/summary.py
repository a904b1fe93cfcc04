"""The short summary of a run, for a terminal or a notebook."""

from collections.abc import Iterator

from fairgap.mitigate.lineup import lineup
from fairgap.report import remarks, words
from fairgap.report.answers import firmest_contrast, headline, ordered_gaps, reversals
from fairgap.report.blocks import Block, Bullets, Callout, Grid, Heading, verdict
from fairgap.report.conclusion import conclude, flaws, limits
from fairgap.report.content import Content
from fairgap.report.findings import finding
from fairgap.report.formats import (
    capitalised,
    fixed,
    flag,
    percent,
    points,
    quoted,
    shortened,
    with_span,
)
from fairgap.report.terminal import as_text

_MOST_FAILURES = 5


def summary_text(content: Content) -> str:
    """The findings, the mitigation table with its verdict, the pockets and the notes."""
    return as_text(_blocks(content))


def summary_html(content: Content) -> str:
    """The same as an escaped fragment of HTML, for a notebook."""
    from fairgap.report.markup import render  # the terminal has no need of Jinja

    return render("summary.html", blocks=list(_blocks(content)))


def _blocks(content: Content) -> Iterator[Block]:
    yield from _findings(content)
    yield from _mitigations(content)
    declared = content.rows("declared_pockets")
    pockets = [
        remarks.search_remark(content),
        *(remarks.declared_remark(row, content.config) for row in declared),
    ]
    for title, items in (("Pockets", list(filter(None, pockets))), ("Notes", content.notes)):
        if items:
            yield from (Heading(title), Bullets(items))
    if experiment := content.provenance.get("golden_not_applied"):
        yield f"The golden file of {quoted(experiment)} was not applied, as settings were changed."
    if content.golden is not None:
        passed = content.golden["passed"]
        yield Callout(remarks.golden_remark(content.golden), "within" if passed else "exceeds")
        yield Bullets(
            [
                f"{row['figure']}: expected {remarks.compared(row['expected'])}, "
                f"found {remarks.compared(row['found'])}"
                for row in remarks.failures(content.golden)[:_MOST_FAILURES]
            ]
        )


def _findings(content: Content) -> Iterator[Block]:
    config, gaps = content.config, ordered_gaps(content)
    tone, line = headline(content)
    yield Callout(line, tone)
    yield Heading(f"Findings for {words.subject(config)}, on {words.measured_on(config)}")
    yield finding(gaps[0], config)
    yield firmest_contrast(content, gaps[0])
    if len(gaps) > 1 and any(gap["verdict"] not in ("degenerate", "undefined") for gap in gaps):
        yield Grid(
            "",
            ["attribute", "criterion", "verdict", f"gap, points ({words.level(config)} interval)"],
            [
                [
                    shortened(gap["attribute"], 30),
                    words.spoken(gap["criterion"]),
                    verdict(gap["verdict"]),
                    with_span(gap["value"], gap["low"], gap["high"], points),
                ]
                for gap in content.audited("gaps")
            ],
            labels=3,
            note=f"The tolerance is {points(config.audit.tolerance)} points. Demographic parity "
            f"also needs the lowest rate to be {config.audit.min_ratio:g} of the highest.",
        )
    said = reversals(content)
    for attribute in content.attributes:
        ratios = content.select("ratios", approach=lineup(config)[0].name, attribute=attribute)
        if any(flag(v) for p in remarks.readings(config) for v in ratios[f"{p}below_four_fifths"]):
            said += remarks.ratio_remarks(content, attribute)
        tests = content.audited("calibration_tests", attribute=attribute)
        if any(flag(row["miscalibrated"]) for row in tests):
            said.append(remarks.calibration_remark(content, attribute))
    yield Bullets(said)


def _mitigations(content: Content) -> Iterator[Block]:
    conclusion = conclude(content)
    if conclusion is None:
        return
    config, rows = content.config, content.rows("mitigations")
    criterion = config.criterion
    parity = criterion != "demographic_parity"
    yield Heading(f"Mitigations, on the test rows ({words.people(rows[0]['rows'], config)})")
    yield Grid(
        "",
        [
            "approach",
            "uses group",
            "verdict",
            "accuracy",
            "cost",
            *["parity"] * parity,
            "gap, points",
        ],
        [
            [
                row["approach"] + " *" * bool(flaws(row)),
                row["uses_group"],
                verdict(row[f"{criterion}_verdict"]),
                percent(row["accuracy"]),
                fixed(row["cost"]),
                *[points(row["demographic_parity"])] * parity,
                with_span(*limits(row, criterion), points).replace(" to ", "-"),
            ]
            for row in rows
        ],
        labels=3,
        note=f"{capitalised(words.spoken(criterion))} gaps by "
        f"{quoted(rows[0]['attribute'])}; the cost is {words.cost_name(config)}."
        + " Parity is the demographic parity gap." * parity
        + " * See the warnings below." * any(flaws(row) for row in rows),
    )
    yield f"Verdict: {conclusion.answer}"
    legal = "Using the group at decision time can be unlawful: see the caution in the report."
    aware = [legal] * any(not row["group_blind"] for row in rows)
    yield Bullets([*conclusion.reasons, *conclusion.cautions, *aware])
