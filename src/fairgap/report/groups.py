"""Which groups, strata, cells and frontiers are shown, and how each group looks."""

from dataclasses import dataclass

import pandas as pd

from fairgap.mitigate.lineup import lineup
from fairgap.report.content import Content, Row
from fairgap.report.formats import flag

# Okabe and Ito's colours for colour-blind readers, without the yellow that fades on white, then
# three of Paul Tol's. The cycles' lengths share no factor, so 70 groups all look different.
COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000"),
    *("#332288", "#999933", "#882255"),
)
MARKERS = "os^DvP<"

MOST_DRAWN, MOST_LISTED = 24, 50
_MOST_PANELS = 12

# A rate among fewer people is mostly noise, and says too much about each of them.
FEWEST_IN_BIN, FEWEST_IN_CELL = 5, 10


@dataclass(frozen=True)
class Group:
    """A group, and its place among all its attribute's groups, which fixes how it looks."""

    name: str
    place: int
    size: float

    @property
    def colour(self) -> str:
        return COLOURS[self.place % len(COLOURS)]

    @property
    def marker(self) -> str:
        return MARKERS[self.place % len(MARKERS)]


def all_groups(content: Content, attribute: str) -> list[Group]:
    """An attribute's groups in the tables' order."""
    table = content.select("counts", approach=lineup(content.config)[0].name, attribute=attribute)
    sizes = zip(table["group"], table["rows"], strict=True)
    return [Group(name, place, size) for place, (name, size) in enumerate(sizes)]


def shown_groups(content: Content, attribute: str, most: int) -> tuple[list[Group], str]:
    """Up to `most` of them, and a sentence if any were left out."""
    groups = all_groups(content, attribute)
    if len(groups) <= most:
        return groups, ""
    gaps = content.audited("gaps", attribute=attribute)
    gaps.sort(key=lambda gap: gap["criterion"] != content.config.criterion)
    ends = [gap[side] for gap in gaps for side in ("highest", "lowest")]
    below = [r for r in content.audited("ratios", attribute=attribute) if flag(r["proven_below"])]
    below.sort(key=lambda row: row["high"])
    telling = [name for name in ends if isinstance(name, str)][: most // 2]
    telling += [row["group"] for row in below[: most // 4]]
    telling += [group.name for group in sorted(groups, key=lambda group: -group.size)]
    kept = set(list(dict.fromkeys(telling))[:most])
    return [group for group in groups if group.name in kept], (
        f"{most} of {len(groups):,} groups are shown: those at the ends of the gaps, those most "
        "clearly under four-fifths, and the largest. The result tables hold them all."
    )


def telling_strata(content: Content, pooled: Row, most: int) -> tuple[list[Row], str]:
    """The largest strata behind a pooled row, and a sentence if any were left out."""
    keys = {name: pooled[name] for name in ("approach", "attribute", "criterion")}
    table = content.select("strata", **keys, kind="stratum")
    largest = list(table.nlargest(most, "people")["stratum"])
    note = f"The {most} largest of {len(table):,} strata are shown." * (len(table) > most)
    return content.rows("strata", **keys, stratum=largest), note


def enough_people(content: Content, rows: "pd.Series[float]", fewest: int) -> "pd.Series[bool]":
    """Whether each count is of at least `fewest` people; survey weights are scaled to people."""
    gap = content.audited("gaps", criterion="demographic_parity")[0]
    return rows * float(gap["rows"]) >= fewest * float(gap["people"])


def telling_frontier(content: Content) -> pd.DataFrame:
    """The frontiers that have a gap to show, with some policy that is not degenerate."""
    table = content.select("frontier")
    if table.empty:
        return table
    usable = table["gap"].notna() & ~table["degenerate"].astype(bool)
    return table[table["criterion"].isin(table["criterion"][usable])]


def calibration_groups(content: Content, attribute: str) -> list[Group]:
    """A few groups with a bin large enough to draw: the miscalibrated, then the largest."""
    bins = content.select(
        "calibration", approach=lineup(content.config)[0].name, attribute=attribute
    )
    if bins.empty:
        return []
    filled = bins["group"][enough_people(content, bins["rows"], FEWEST_IN_BIN)]
    tests = content.audited("calibration_tests", attribute=attribute, group=list(filled.unique()))
    tests.sort(key=lambda row: (not flag(row["miscalibrated"]), -row["rows"]))
    kept = {row["group"] for row in tests[:_MOST_PANELS]}
    return [group for group in all_groups(content, attribute) if group.name in kept]
