"""Sentences about the ratios, the strata, calibration, the pockets and the golden check."""

from collections.abc import Mapping
from typing import Any

from fairgap.config.schema import Config
from fairgap.report import words
from fairgap.report.content import Content, Row
from fairgap.report.formats import (
    capitalised,
    fixed,
    flag,
    joined,
    missing,
    p_value,
    percent,
    points,
    printable,
    quoted,
    sentences,
    shortened,
    signed_points,
    span,
    with_span,
)

FOUR_FIFTHS = 0.8


def readings(config: Config) -> dict[str, str]:
    """The column prefix of each reading of the ratios, and the outcome that it is of."""
    if config.audit.selected_is is None:
        return {"": "selected", "unselected_": "not selected"}
    return {"": "not selected" if config.audit.selected_is == "bad" else "selected"}


def impact(value: Any) -> str:
    """An impact ratio, never rounded onto four-fifths."""
    return fixed(value, edge=FOUR_FIFTHS)


def ratio_remarks(content: Content, attribute: str) -> list[str]:
    """Who is under four-fifths in each reading, and for whom that is proven."""
    rows, said = content.audited("ratios", attribute=attribute), []
    for prefix, outcome in readings(content.config).items():
        rated = [row for row in rows if not missing(row[f"{prefix}impact_ratio"])]
        if not rated:
            continue
        rated.sort(key=lambda row: row[f"{prefix}impact_ratio"])
        below: dict[bool, list[str]] = {True: [], False: []}
        for row in rated:
            if flag(row[f"{prefix}below_four_fifths"]):
                shown = f"{quoted(row['group'])} ({impact(row[f'{prefix}impact_ratio'])})"
                below[flag(row[f"{prefix}proven_below"])].append(shown)
        parts = [
            f"{how} for {joined(below[proven], 3)}"
            for proven, how in ((True, "proven"), (False, "observed but not proven"))
            if below[proven]
        ]
        lowest = impact(rated[0][f"{prefix}impact_ratio"])
        result = (
            f"a ratio under four-fifths is {'; it is '.join(parts)}"
            if parts
            else f"no observed ratio is under four-fifths (the lowest is {lowest})"
        )
        lead = f"By {quoted(attribute)}, in the share {outcome}"
        if content.config.audit.selected_is is None:
            lead += f" (which counts if selection {'harms' if prefix else 'helps'} a person)"
        said.append(f"{lead}: {result}.")
    return said


def strata_remark(pooled: Row, config: Config) -> str:
    """The overall gap beside the same pair's difference within strata."""
    within, metric = quoted(pooled["within"]), words.spoken(pooled["criterion"])
    lead = f"{capitalised(metric)} by {quoted(pooled['attribute'])}"
    if missing(pooled["adjusted"]):
        return f"{lead}: the groups behind the gap share no value of {within} to compare within."
    first, second = quoted(pooled["overall_highest"]), quoted(pooled["overall_lowest"])
    low, high = pooled["adjusted_low"], pooled["adjusted_high"]
    figures = (
        f"{lead}: overall, the rate for {first} is {points(pooled['overall'])} points above that "
        f"for {second}. Adjusted for {within}, the difference is "
        f"{signed_points(pooled['adjusted'])} points ({words.level(config)} interval "
        f"{span(low, high, signed_points)})."
    )
    if flag(pooled["reverses"]):
        proof = "proven" if high < 0 else "not proven, as the interval includes zero"
        return f"{figures} The gap reverses, putting {second} higher; the reversal is {proof}."
    if low > 0:
        return f"{figures} A difference in the same direction is proven to remain."
    return f"{figures} No difference is proven to remain."


def calibration_remark(content: Content, attribute: str) -> str:
    """The groups in which the audited scores do not mean what they say."""
    rows = content.audited("calibration_tests", attribute=attribute)
    tested = [row for row in rows if not missing(row["p_value"])]
    if not tested:
        return ""
    wrong = sorted((r for r in tested if flag(r["miscalibrated"])), key=lambda r: r["p_value"])
    if not wrong:
        return (
            f"By {quoted(attribute)}, no group's scores are shown to be miscalibrated, which does "
            "not prove that they are calibrated."
        )
    named = (
        f"{quoted(row['group'])} (mean score {percent(row['predicted'])}, observed "
        f"{percent(row['observed'])}, {p_value(row['p_value'])})"
        for row in wrong
    )
    return f"By {quoted(attribute)}, the scores are miscalibrated for {joined(named, 3)}."


def _rate(row: Row) -> str:
    return with_span(row["error_rate"], row["low"], row["high"], percent)


def search_remark(content: Content) -> str:
    """The strongest confirmed pocket, or how large a one the search could have shown."""
    search, pockets = content.first("pocket_search"), content.rows("pockets")
    if search is None or not content.config.labelled:
        return ""
    if not pockets:
        return printable(search["note"])
    first, several = pockets[0], len(pockets) > 1
    return (
        f"{f'{len(pockets)} pockets are' if several else 'One pocket is'} confirmed in the "
        f"{words.spoken(search['target'])} of {words.the(search['approach'])}, on rows that the "
        f"search never saw. {'The strongest' if several else 'It'} is "
        f"{shortened(first['rule'], 200)}: a rate of {_rate(first)} among "
        f"{words.people(first['rows'], content.config)}, against {percent(search['error_rate'])} "
        "overall."
    )


def declared_remark(pocket: Row, config: Config) -> str:
    """A declared pocket against everyone else, and against the rest of its parent group."""
    lead = f"the declared pocket {quoted(pocket['name'])} ({shortened(pocket['rule'], 200)})"
    if missing(pocket["error_rate"]):
        return f"{capitalised(lead)} holds none of the rows that were judged."
    others = ""
    if not missing(pocket["error_outside"]):
        others = (
            f", against {percent(pocket['error_outside'])} for everyone else "
            f"({p_value(pocket['p_value'])})"
        )
    size = words.people(pocket["rows"], config)
    rate = words.POCKET_RATES[config.pockets.target]
    said = f"In {lead}, the {rate} is {_rate(pocket)} among {size}{others}."
    return sentences(said, parent_remark(pocket, config))


def parent_remark(pocket: Row, config: Config) -> str:
    """Whether a declared pocket is more than its parent group."""
    if missing(pocket["parent"]) or missing(pocket["p_value_parent"]):
        return ""
    worse = pocket["error_rate"] > pocket["error_parent"]
    proven = worse and pocket["p_value_parent"] < config.audit.alpha
    return (
        f"Against the rest of {shortened(pocket['parent'], 200)}, at "
        f"{percent(pocket['error_parent'])}, it is {'proven' if proven else 'not proven'} worse "
        f"({p_value(pocket['p_value_parent'])})."
    )


def failures(golden: Mapping[str, Any]) -> list[Row]:
    """The golden comparisons that failed."""
    return [row for row in golden["comparisons"] if not row["passed"]]


def golden_remark(golden: Mapping[str, Any]) -> str:
    """The golden check's result."""
    total, failed = len(golden["comparisons"]), len(failures(golden))
    parts = [(failed, total, "published" if golden.get("source") == "reference" else "frozen")]
    if frozen := golden.get("frozen"):
        parts.append((len(frozen["differing"]), frozen["compared"], "frozen"))
    if golden["passed"]:
        matched = joined(f"{total:,} {kind}" for _, total, kind in parts)
        return f"Golden check passed: all {matched} figures match."
    differing = joined(f"{failed:,} of {total:,} {kind}" for failed, total, kind in parts)
    return f"Golden check FAILED: {differing} figures differ."


def compared(value: object) -> str:
    """One side of a golden comparison."""
    if missing(value):
        return "nothing"
    return f"{value:.10g}" if isinstance(value, float) else shortened(value, 120)
