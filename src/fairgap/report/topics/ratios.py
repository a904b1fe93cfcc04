"""Impact ratios and the four-fifths rule."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import ceil
from typing import Any

from fairgap.assess.assessment import Assessment
from fairgap.assess.content import Content, Row, flag, missing
from fairgap.config.schema import Config
from fairgap.measure.gaps import FEW_PEOPLE
from fairgap.measure.ratios import FOUR_FIFTHS
from fairgap.report import words
from fairgap.report.blocks import Block, Callout, Fold, Grid, Heading, Picture, estimate
from fairgap.report.drawing import Drawing, Forest, plain_tick, series
from fairgap.report.formats import (
    NULL,
    code,
    count,
    fixed,
    joined,
    p_is,
    p_value,
    percent,
    quoted,
    sentences,
    shortened,
    yes_no,
)
from fairgap.report.topic import (
    MOST_DRAWN,
    MOST_LISTED,
    Figure,
    Topic,
    by_attribute,
    measured,
    names,
    telling,
)

FOUR_FIFTHS_RULE = (
    "An impact ratio is a group's rate of the good outcome over the highest group's. Under the US "
    "four-fifths rule (29 CFR 1607.4(D)), a ratio under 0.8 is evidence of adverse impact, unless "
    "it rests on small numbers and the difference is not statistically significant. A higher ratio "
    "can still be adverse impact where the difference is significant. The p-value tests against "
    "equal rates. The shortfall is how many more people would reach the highest rate."
)


def readings(config: Config) -> dict[str, str]:
    """The column prefix of each reading of the ratios, and the outcome that it is of."""
    if config.audit.selected_is is None:
        return {"": "selected", "unselected_": "not selected"}
    return {"": "not selected" if config.audit.selected_is == "bad" else "selected"}


def impact(value: Any) -> str:
    """An impact ratio, never rounded onto four-fifths."""
    return fixed(value, edge=float(FOUR_FIFTHS))


def _whole(value: Any) -> str:
    return NULL if missing(value) else count(ceil(value))


def _small_benchmark(content: Content, rows: Sequence[Row], prefix: str) -> str:
    """A warning if the best-treated group among these rows is a handful of people."""
    best = {row[f"{prefix}against"] for row in rows}
    small = [row for row in rows if row["group"] in best and _seen(content, row) < FEW_PEOPLE]
    if not small:
        return ""
    who = (
        words.persons(small[0]["people"])
        if content.repeated
        else words.people(small[0]["rows"], content)
    )
    aside = f"; {code('audit.min_share=0.02')} sets it aside" if small[0]["share"] < 0.02 else ""
    return (
        f"The benchmark, {quoted(small[0]['group'])}, has only {who}, so ratios against it mean "
        f"little{aside}."
    )


def _seen(content: Content, row: Row) -> Any:
    return row["people"] if content.repeated else in_people(content, row["rows"])


def in_people(content: Content, weight: Any) -> Any:
    """Survey weight, or rows of repeated people, as the people that they stand for."""
    gap = content.audited("gaps")[0]
    total = sum(row["rows"] for row in content.audited("counts", attribute=gap["attribute"]))
    seen = gap["people"] if content.repeated else gap["rows"]
    return weight * seen / total if total else weight


def remarks(content: Content) -> Iterator[str]:
    """Who is under four-fifths in each reading, the surest first."""
    config = content.config
    for prefix, outcome in readings(config).items():
        below = [r for r in content.audited("ratios") if flag(r[f"{prefix}below_four_fifths"])]
        order = content.attributes[:-1] if len(content.attributes) > 2 else content.attributes
        below.sort(key=lambda row: (row["attribute"] not in order, row[f"{prefix}p_value"]))
        if below:
            listed = (
                f"{quoted(row['group'])} ({impact(row[f'{prefix}impact_ratio'])}, "
                f"{p_is(row[f'{prefix}p_value'])})"
                for row in below
            )
            helps = (
                ""
                if config.audit.selected_is
                else f", if selection {'harms' if prefix else 'helps'}"
            )
            beside = content.audited("ratios", attribute=below[0]["attribute"])
            yield sentences(
                f"Under four-fifths in the share {outcome}{helps}: {joined(listed, 2)}.",
                _small_benchmark(content, beside, prefix),
            )


def columns(content: Content, prefix: str) -> list[Heading]:
    """Those of one reading of the ratios."""
    return [
        Heading(words.size_title(content), "rows", count),
        Heading("Selected", "selected", count),
        Heading(f"Share {readings(content.config)[prefix]}", f"{prefix}rate", percent),
        *estimate("Impact ratio", f"{prefix}impact_ratio", impact, prefix),
        Heading("Under 0.8", f"{prefix}below_four_fifths", yes_no),
        Heading("p-value", f"{prefix}p_value", p_value),
        Heading("Shortfall", f"{prefix}shortfall", _whole),
    ]


def _shown(content: Content, attribute: str, most: int) -> tuple[list[Row], str]:
    rows = content.audited("ratios", attribute=attribute)
    below = sorted((r for r in rows if flag(r["below_four_fifths"])), key=lambda r: r["p_value"])
    groups, some = telling(
        content, attribute, most, [rows[0]["against"], *names(below[: most // 2])]
    )
    return [{**rows[group["place"]], "place": group["place"]} for group in groups], some


def _draw(content: Content, attribute: str) -> Drawing | None:
    rows, some = _shown(content, attribute, MOST_DRAWN)
    forests = [
        Forest(
            f"Of the share {outcome}",
            names(rows),
            [[row[prefix + n] for n in ("impact_ratio", "low", "high")] for row in rows],
            [series(row["place"]) for row in rows],
            plain_tick,
            ("four-fifths", float(FOUR_FIFTHS)),
            holds=(0.5, 1),
        )
        for prefix, outcome in readings(content.config).items()
    ]
    return Drawing.of_forests(
        f"Impact ratios by {attribute}", sentences(measured(content.config), some), forests
    )


def _of(content: Content, attribute: str) -> Iterator[Block]:
    config, (rows, some) = content.config, _shown(content, attribute, MOST_LISTED)
    (total,) = content.whole.audited("totals", attribute=attribute)
    aside = f"Groups under {percent(config.audit.min_share)} of everyone have no ratio."
    note = sentences(
        f"Group unknown: {words.people(total['unknown'], content)}, of {count(total['rows'])} in "
        "all.",
        words.few_unknown(config) if attribute in content.unknown_left_out else "",
        aside if any(row["excluded"] for row in rows) else "",
        some,
    )
    for prefix in readings(config):
        warning = _small_benchmark(content, rows, prefix)
        grid = Grid(rows, [Heading(shortened(attribute), "group"), *columns(content, prefix)], note)
        blocks: list[Block] = [Callout(warning, "inconclusive") if warning else "", grid]
        yield from [Fold("If selection harms a person", *blocks)] if prefix else blocks


def _blocks(content: Content, assessment: Assessment) -> Iterator[Block]:
    if content.select("ratios", approach=content.approach.name)["impact_ratio"].notna().any():
        yield FOUR_FIFTHS_RULE
        yield from by_attribute(content, assessment.finding, partial(_of, content))
        yield Fold("As a figure", Picture("ratios"))


TOPIC = Topic(
    "ratios",
    "Impact ratios",
    _blocks,
    [
        Figure(
            "ratios",
            "Each group's impact ratio against four-fifths.",
            "counts gaps ratios",
            _draw,
            of="the lead attribute",
        )
    ],
)
