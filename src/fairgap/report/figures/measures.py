"""Figures of the audited rule: its gaps, rates, impact ratios and strata."""

from math import nan

from fairgap.report import remarks, words
from fairgap.report.content import Content, Row
from fairgap.report.figures.forest import Column, Mark, forest
from fairgap.report.figures.panel import percent_tick, plain_tick, points_tick
from fairgap.report.figures.sheet import INK, LIMIT, MUTED, Pen, Sheet
from fairgap.report.findings import on_ratio
from fairgap.report.formats import capitalised, count, flag, missing, sentences, shortened
from fairgap.report.groups import MOST_DRAWN, Group, all_groups, shown_groups, telling_strata

_RATES = ("selection_rate", "tpr", "fpr", "ppv")

# Shape tells the verdicts apart, so colour is left to mean a group.
VERDICT_PENS = {
    "within": Pen(INK, "o"),
    "exceeds": Pen(INK, "D", width=2.0),
    "inconclusive": Pen(MUTED, "o", hollow=True),
    "degenerate": Pen("#9aa1a9", "s", hollow=True),
    "undefined": Pen(MUTED, "v", hollow=True),
}


def group_pen(group: Group) -> Pen:
    """The same in every figure."""
    return Pen(group.colour, group.marker)


def judged_on(content: Content) -> str:
    """The subtitle of a figure of the audited rule."""
    config = content.config
    return (
        f"{capitalised(words.subject(config))} on {words.measured_on(config)}, with "
        f"{words.level(config)} intervals."
    )


def tolerance_key(content: Content) -> tuple[str, Pen]:
    return f"tolerance, {words.tolerance(content.config.audit.tolerance)}", LIMIT


def _mark(row: Row, pen: Pen) -> Mark:
    return Mark(row["value"], row["low"], row["high"], pen, row.get("truth", nan))


def gaps(content: Content) -> Sheet | None:
    rows, config = content.audited("gaps"), content.config
    if all(missing(row["value"]) for row in rows):
        return None
    sheet = Sheet("Gaps against the tolerance", judged_on(content))
    marks = [_mark(row, VERDICT_PENS[row["verdict"]]) for row in rows]
    forest(
        sheet,
        [f"{shortened(row['attribute'], 30)}: {words.spoken(row['criterion'])}" for row in rows],
        [Column("Highest rate less lowest, points", marks, points_tick, config.audit.tolerance)],
        asides=[row["verdict"] + ", by the ratio" * on_ratio(row, config) for row in rows],
        key=[tolerance_key(content)],
        label_width=2.8,
    )
    return sheet


def rates(content: Content, attribute: str) -> Sheet:
    groups, note = shown_groups(content, attribute, MOST_DRAWN)
    names, columns = [group.name for group in groups], []
    for metric in _RATES:
        rows = content.audited("rates", attribute=attribute, metric=metric, group=names)
        if any(not missing(row["value"]) for row in rows):
            marks = [_mark(row, group_pen(g)) for row, g in zip(rows, groups, strict=True)]
            columns.append(Column(capitalised(words.METRICS[metric]), marks, percent_tick))
    sheet = Sheet(f"Rates by {shortened(attribute)}", sentences(judged_on(content), note))
    size = "weight" if words.weighted(content.config) else "n ="
    if columns:
        forest(
            sheet,
            names,
            columns,
            asides=[f"{size} {count(g.size)}" for g in groups],
            label_width=1.7,
        )
    return sheet


def ratios(content: Content, attribute: str) -> Sheet | None:
    groups, note = shown_groups(content, attribute, MOST_DRAWN)
    names = [group.name for group in groups]
    rows = content.audited("ratios", attribute=attribute, group=names)
    if all(missing(row["impact_ratio"]) for row in rows):
        return None
    columns = [
        Column(
            f"Ratio of the share {outcome}",
            [
                Mark(row[f"{p}impact_ratio"], row[f"{p}low"], row[f"{p}high"], group_pen(group))
                for row, group in zip(rows, groups, strict=True)
            ],
            plain_tick,
            remarks.FOUR_FIFTHS,
            holds=(0.5, 1),
        )
        for p, outcome in remarks.readings(content.config).items()
    ]
    sheet = Sheet(f"Impact ratios by {shortened(attribute)}", sentences(judged_on(content), note))
    forest(sheet, names, columns, key=[("four-fifths", LIMIT)])
    return sheet


def strata(content: Content, attribute: str) -> Sheet | None:
    """One criterion's gap overall, in each stratum, and pooled."""
    every = content.audited("strata", attribute=attribute, kind="pooled")
    every = [row for row in every if not missing(row["adjusted"])]
    if not every:
        return None
    pooled = next((r for r in every if r["criterion"] == content.config.criterion), every[0])
    rows, note = telling_strata(content, pooled, MOST_DRAWN)
    overall = content.audited("gaps", attribute=attribute, criterion=pooled["criterion"])[0]
    groups = {group.name: group for group in all_groups(content, attribute)}
    sheet = Sheet(
        f"{capitalised(words.spoken(pooled['criterion']))} by {shortened(attribute)}, within "
        f"{shortened(pooled['within'])}",
        sentences(judged_on(content), "Each gap has the colour of its highest group.", note),
    )
    gaps_shown = [overall, *rows, pooled]
    marks = [
        _mark(row, Pen() if missing(row["highest"]) else group_pen(groups[row["highest"]]))
        for row in gaps_shown
    ]
    asides = [
        "" if missing(row["highest"]) else f"{shortened(row['highest'], 36)} highest"
        for row in gaps_shown
    ]
    if flag(pooled["reverses"]):
        asides[-1] = "reversal " + ("proven" if pooled["adjusted_high"] < 0 else "not proven")
    limit = content.config.audit.tolerance
    forest(
        sheet,
        ["Overall, not adjusted", *(row["stratum"] for row in rows), "Pooled within strata"],
        [Column("Highest rate less lowest, points", marks, points_tick, limit)],
        asides=asides,
        key=[tolerance_key(content)],
    )
    return sheet
