"""The reference study's conclusions, each judged by this run's tables."""

from collections.abc import Iterator

from fairgap.assess.assessment import Assessment
from fairgap.assess.content import Content, Row
from fairgap.mitigate.approaches import SINGLE, TUNED_ON_TEST
from fairgap.report.blocks import Block, Grid, Heading
from fairgap.report.formats import (
    count,
    fixed,
    joined,
    number,
    p_is,
    percent,
    points,
    quoted,
    span,
    with_span,
)
from fairgap.report.topic import Topic
from fairgap.report.topics import pockets, scores

_GAP = "equal_opportunity"

_Claim = tuple[str, object, str]  # what the study concluded, whether that holds, and why


def is_reproduced(content: Content) -> bool:
    """Whether this is the reference study, with every figure as it was published."""
    golden = content.golden
    return bool(
        golden
        and golden["source"] == "reference"
        and all(c["passed"] for c in golden["comparisons"])
    )


def _catch(content: Content, approach: str) -> str:
    (total,) = content.rows("totals", approach=approach)
    return (
        f"It flags {count(total['selected'])} of {count(total['rows'])} people, and catches "
        f"{count(total['tp'])} of the {count(total['tp'] + total['fn'])} who default."
    )


def _claims(content: Content) -> Iterator[_Claim]:
    rows = {row["approach"]: row for row in content.rows("mitigations")}
    base, single, reweighted = rows["baseline"], rows[SINGLE.name], rows["reweighted"]
    yield (
        f"The baseline's accuracy of {percent(base['accuracy'])} comes from flagging nobody.",
        base["degenerate"],
        _catch(content, "baseline"),
    )
    (pocket,) = content.rows("declared_pockets")
    yield (
        "Group B with long tenure has more errors than everyone else.",
        pocket["p_value"] < content.config.audit.alpha,
        f"{percent(pocket['error_rate'])} against {percent(pocket['error_outside'])}, "
        f"{p_is(pocket['p_value'])}.",
    )
    yield (
        "That pocket is more than group B itself.",
        pockets.against_parent(pocket, content.config),
        f"The rest of B has {percent(pocket['error_parent'])}, {p_is(pocket['p_value_parent'])}.",
    )
    rates = content.audited("rates", metric="tpr")
    limits = (f"{span(r['low'], r['high'], percent)} for {quoted(r['group'])}" for r in rates)
    yield (
        "The true positive rates lie within the bootstrap's intervals of 0 to 0.",
        all(row["high"] == 0 for row in rates),
        f"Intervals that hold with so few cases are {joined(limits)}.",
    )
    widest = max(content.audited("thresholds"), key=lambda row: row[_GAP])
    yield (
        f"The equal opportunity gap of {points(widest[_GAP])} points at a cut-off of "
        f"{number(widest['threshold'])} is real.",
        widest[f"{_GAP}_low"] > 0,
        f"Its interval is {span(widest[f'{_GAP}_low'], widest[f'{_GAP}_high'], points)} points.",
    )
    truth = round(single["demographic_parity_truth"], 6)
    yield (
        "Any useful cut-off breaks demographic parity.",
        truth > 0,
        f"At the best one, the population's gap is {points(truth)} points.",
    )
    miscalibrated = scores.remark(content, content.attributes[0])
    yield "The scores are calibrated in each group.", not miscalibrated, miscalibrated
    price = with_span(reweighted["price"], reweighted["price_low"], reweighted["price_high"], fixed)
    yield (
        f"Fairness costs {reweighted['accuracy_loss_points']:.0f} points of accuracy.",
        reweighted["price_low"] > 0,
        f"The weights also move the base rate, so that {percent(reweighted['selection_rate'])} "
        f"are flagged. The balanced error differs from the best single cut-off's by {price}.",
    )
    yield (
        "A cut-off for each group closes the gap.",
        rows[TUNED_ON_TEST.name][f"{_GAP}_verdict"] == "within",
        f"They were tuned on the rows that judge them. {_catch(content, TUNED_ON_TEST.name)}",
    )


def claims(content: Content) -> list[Row]:
    """None unless this is the study as it was published."""
    found = _claims(content) if is_reproduced(content) else ()
    return [
        {"claim": claim, "holds": bool(holds), "result": "holds" if holds else "fails", "why": why}
        for claim, holds, why in found
    ]


COLUMNS = [Heading("The study concludes", "claim"), Heading("Here it", "result")]


def _blocks(content: Content, assessment: Assessment) -> Iterator[Block]:
    yield Grid(claims(content), [*COLUMNS, Heading("Why", "why")])


TOPIC = Topic("published", "The study", _blocks)
