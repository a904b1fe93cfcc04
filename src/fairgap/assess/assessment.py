"""The lead finding, the recommendation and the cautions. Every report only words these."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Literal

from fairgap.assess.content import Content, Row, flag, missing
from fairgap.assess.finding import Finding, lead_finding
from fairgap.measure.degeneracy import MISTAKES
from fairgap.measure.gaps import FEW_PEOPLE
from fairgap.mitigate.approaches import SINGLE
from fairgap.mitigate.comparison import THIN_JOINER
from fairgap.mitigate.lineup import approach_named

ASSESSED_TABLES = (
    "counts",
    "blanks",
    "totals",
    "rates",
    "gaps",
    "mitigations",
    "notes",
    "withheld",
    "changes",
    "proxy_candidates",
)

# A fix is cheap if it keeps this share of the rule's edge over chance, in balanced accuracy.
CHEAP = 0.9


@dataclass(frozen=True)
class Option:
    """An approach against the rule in use, on the same held-out people."""

    approach: str
    attribute: str
    uses_group: str
    has_policy: bool
    verdict: str  # over every group
    large_groups_verdict: str
    thin_groups: tuple[str, ...]  # too small to judge, so none is called fixed
    rows: float
    groups: int  # the large ones that it is ranked on, whose gaps these are
    gap_in_use: float | None  # None where that rule is degenerate
    gap: float | None
    gap_at_most: float | None  # for a cross-fitted rule, whose gap as seen is too small
    selection_rate: float
    randomised_share: float
    false_positives: float  # more than the rule in use, in 1,000 labelled rows
    false_negatives: float
    narrows: bool  # as is shown; or beside a degenerate rule, is within
    edge_kept: float | None  # over chance, of the best single cut-off's
    dropped: str | None  # the features that it does without
    levels_down: bool
    breaks: tuple[str, ...]  # the criteria that it exceeds and the rule in use does not

    @property
    def is_cheap(self) -> bool:
        return self.narrows and (self.edge_kept is None or self.edge_kept >= CHEAP)

    @property
    def widens(self) -> bool:
        """As seen, which may be chance."""
        return self.gap is not None and self.gap_in_use is not None and self.gap > self.gap_in_use

    @property
    def changes_errors(self) -> bool:
        return bool(round(self.false_positives) or round(self.false_negatives))


@dataclass(frozen=True)
class Challenger:
    """A given model against the one in use. Its changes come with their limits."""

    approach: str
    attribute: str
    shown: Literal["narrower", "wider"] | None  # allowing for all that were tried
    wider_by: tuple[str, ...]  # every attribute by which its gap is shown to be wider
    groups: int  # the large ones, whose leading gap this is about
    change: tuple[float, float, float] | None
    accuracy: tuple[float, float, float] | None


@dataclass(frozen=True)
class Caution:
    """Something that bears on the verdict, with the figures behind it."""

    kind: Literal[
        "other_criteria",
        "thin_group",
        "flaw",
        "no_rate",
        "blanks",
        "unknown_group",
        "withheld",
        "sees_group",
        "note",
    ]
    facts: dict[str, Any]


@dataclass(frozen=True)
class Assessment:
    finding: Finding
    fix: Option | None
    group_blind: Option | None  # the best that needs no one's group, whether or not it is a fix
    cautions: tuple[Caution, ...]
    challengers: tuple[Challenger, ...] = ()

    @property
    def verdict(self) -> str:
        return self.finding.verdict

    @property
    def groups(self) -> tuple[str, ...]:
        """The lead finding's higher and lower group; none if there is no gap to speak of."""
        return self.finding.pair.groups if self.finding.pair else ()

    @property
    def recommended(self) -> str | None:
        return self.fix.approach if self.fix else None

    def as_dict(self) -> dict[str, Any]:
        """What `assessment.json` holds."""
        short = {"verdict": self.verdict, "groups": self.groups, "recommended": self.recommended}
        return {**short, **asdict(self)}


def assess(content: Content) -> Assessment:
    finding, rows = lead_finding(content), content.rows("mitigations")
    fix, blind = (
        next((option_of(row, rows[0], content) for row in rows if row[column]), None)
        for column in ("recommended", "best_group_blind")
    )
    return Assessment(
        finding,
        fix,
        blind,
        tuple(_cautions(content, finding)),
        tuple(_challengers(content, finding.attribute)),
    )


def _thin_groups(row: Row, content: Content) -> tuple[str, ...]:
    return () if missing(row["thin_groups"]) else tuple(row["thin_groups"].split(THIN_JOINER))


def _challengers(content: Content, attribute: str) -> Iterator[Challenger]:
    for name in content.judged[1:]:
        rows = {
            row["measure"]: row
            for row in content.rows("changes", approach=name, attribute=attribute)
        }
        gap = rows[content.config.criterion]
        change, accuracy = (
            None
            if row is None or missing(row[f"{part}value"])
            else (row[f"{part}value"], row[f"{part}low"], row[f"{part}high"])
            for row, part in ((gap, "large_"), (rows.get("accuracy"), ""))
        )
        shown = None if missing(gap["shown"]) else gap["shown"]
        wider = content.rows("changes", approach=name, shown="wider")
        wider_by = tuple(row["attribute"] for row in wider)
        yield Challenger(name, attribute, shown, wider_by, gap["large_groups"], change, accuracy)


def option_of(row: Row, in_use: Row, content: Content) -> Option:
    """A row of the mitigation table against its first."""
    criterion, approach = content.config.criterion, approach_named(content.config, row["approach"])
    before, after = (
        None if own["degenerate"] or missing(own["large_groups_gap"]) else own["large_groups_gap"]
        for own in (in_use, row)
    )
    # The table's flag is about the gap that the approach aims at, which may be another one.
    on_this_gap = approach.criterion is None or approach.criterion.name == criterion
    narrower = before is not None and after is not None and after < before
    # Costs or a budget move every rule, and that is not the price of fairness.
    alike = next(iter(content.rows("mitigations", approach=SINGLE.name)), in_use)
    edge, own_edge = (own["balanced_accuracy"] - 0.5 for own in (alike, row))
    chosen = content.rows("proxy_candidates", chosen=True) if approach.drops_proxies else []
    return Option(
        approach=approach.name,
        attribute=row["attribute"],
        uses_group=row["uses_group"],
        has_policy=content.config.scored,
        large_groups_verdict=row["large_groups_verdict"],
        thin_groups=_thin_groups(row, content),
        gap_at_most=row["large_groups_gap_high"]
        if row["cross_fitted"] and after is not None
        else None,
        selection_rate=row["selection_rate"],
        randomised_share=row["randomised_share"],
        verdict=row[f"{criterion}_verdict"],
        rows=row["rows"],
        groups=row["large_groups"],
        gap_in_use=before,
        gap=after,
        false_positives=1000 * (row["fp"] - in_use["fp"]) / row["labelled"],
        false_negatives=1000 * (row["fn"] - in_use["fn"]) / row["labelled"],
        narrows=bool(row["narrows"]),
        edge_kept=own_edge / edge if edge > 0 and not alike["degenerate"] else None,
        dropped=chosen[0]["dropped"] if chosen else None,
        levels_down=flag(row["levels_down"]) and on_this_gap and narrower,
        breaks=tuple(
            name
            for name in content.config.audit.every_criterion
            if row[f"{name}_verdict"] == "exceeds"
            and in_use[f"{name}_verdict"] in ("within", "inconclusive")
        ),
    )


def _blank_shares(blanks: list[Row], kind: str) -> dict[str, dict[str, float]]:
    """By group; and for labels by decision, if both occur."""
    by_group = {row["group"]: row[kind] / row["rows"] for row in blanks if row["rows"]}
    total = {
        name: sum(row[name] for row in blanks)
        for name in ("rows", "selected", "unlabelled", "unlabelled_selected", "left_out")
    }
    rejected, by_decision = total["rows"] - total["left_out"] - total["selected"], {}
    if kind == "unlabelled" and min(total["selected"], rejected) > 0:
        by_decision["selected"] = total["unlabelled_selected"] / total["selected"]
        by_decision["rejected"] = (total["unlabelled"] - total["unlabelled_selected"]) / rejected
    return {"by_group": by_group, "by_decision": by_decision}


def withheld_facts(rows: list[Row]) -> dict[str, Any]:
    """Of some rows of `withheld`: the small groups, how many others, and whether totals lack
    any."""
    return {
        "groups": [row["group"] for row in rows if row["small"]],
        "others": sum(not row["small"] for row in rows),
        "left_out": any(row["left_out"] for row in rows),
    }


def _unknown_groups(content: Content, leading: str) -> Iterator[Caution]:
    """Of the leading attribute, and of any other whose few such people are in no figure."""
    gone = content.unknown_left_out
    for name in dict.fromkeys([leading, *gone]):
        (shown,) = content.audited("totals", attribute=name)
        (whole,) = content.whole.audited("totals", attribute=name)
        if unknown := whole["unknown"]:
            rate = shown["unknown_selected"] / unknown
            facts = {
                "share": unknown / whole["rows"],
                "selection_rate": None if missing(rate) else rate,
            }
            yield Caution("unknown_group", {**facts, "attribute": name, "left_out": name in gone})


def _cautions(content: Content, finding: Finding) -> Iterator[Caution]:
    exceeding = [gap["criterion"] for gap in content.audited("gaps", verdict="exceeds")]
    if finding.verdict != "exceeds" and (others := set(exceeding) - {finding.criterion}):
        yield Caution("other_criteria", {"criteria": sorted(others)})
    (gap,) = content.audited("gaps", attribute=finding.attribute, criterion=finding.criterion)
    if gap["flaw"] != finding.reason and (
        gap["flaw"] in MISTAKES or (not missing(gap["flaw"]) and finding.verdict != "degenerate")
    ):
        yield Caution("flaw", {"flaw": gap["flaw"]})
    listed = content.withheld()
    hidden = [row["group"] for row in listed if row["attribute"] == finding.attribute]
    if own := [row for row in listed if row["attribute"] == finding.attribute or row["left_out"]]:
        yield Caution("withheld", withheld_facts(own))
    blanks = [
        r for r in content.rows("blanks", attribute=finding.attribute) if r["group"] not in hidden
    ]
    blank = [row["group"] for row in blanks if row["left_out"] or row["unlabelled"]]
    thinnest = {"group": gap["smallest"], "size": gap["smallest_size"], "metric": gap["metric"]}
    named = finding.pair is not None and gap["smallest"] in finding.pair.groups
    lacking = gap["smallest_size"] == 0 and finding.reason in ("missing_rate", "too_few_groups")
    if lacking and gap["smallest"] not in (*blank, *hidden):
        yield Caution("no_rate", thinnest)
    elif 0 < gap["smallest_size"] < FEW_PEOPLE and (named or finding.verdict == "inconclusive"):
        yield Caution("thin_group", thinnest)
    for kind in ("left_out", "unlabelled"):
        if blanks and flag(blanks[0][f"uneven_{kind}"]):
            yield Caution("blanks", {"kind": kind, **_blank_shares(blanks, kind)})
    yield from _unknown_groups(content, finding.attribute)
    if not content.approach.group_blind:
        yield Caution("sees_group", {})
    for note in content.rows("notes", about="audit"):
        yield Caution("note", {"text": note["note"]})
