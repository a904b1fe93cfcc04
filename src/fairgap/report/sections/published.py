"""What the reference study reported, beside what this run's tables show."""

from collections.abc import Callable, Iterator

from fairgap.mitigate.approaches import (
    BASELINE,
    SINGLE,
    TUNED_ON_TEST,
)
from fairgap.report import remarks, words
from fairgap.report.blocks import Block, Cell, Grid
from fairgap.report.conclusion import limits
from fairgap.report.content import Content, Row
from fairgap.report.formats import (
    count,
    fixed,
    joined,
    missing,
    number,
    percent,
    quoted,
    sentences,
    signed,
    span,
    with_span,
)

_CRITERION = "equal_opportunity"

# What the study reported, and what holds.
_Claim = tuple[str, str]


def published(content: Content) -> Iterator[Block]:
    golden = content.golden
    if not (content.config.mitigate.tune_on_test and golden and golden["source"] == "reference"):
        return
    topics: dict[str, Callable[[Content], Iterator[_Claim]]] = {
        "The baseline": _baseline,
        "Its intervals": _bootstrap,
        "Other thresholds": _sweep,
        "Demographic parity": _parity,
        "Calibration": _calibration,
        "Reweighting": _reweighted,
        "Thresholds tuned on test": _tuned,
        "The pocket": _pocket,
    }
    yield (
        "This run repeats a published teaching study, whose figures can be reproduced but do not "
        "all mean what it took them to. Gaps in this table are shares, as it printed them: 0.05 is "
        "5 points."
    )
    yield Grid(
        "",
        ["Topic", "The study reported", "What holds"],
        [
            [Cell(topic, tone="strong"), *claim]
            for topic, claims in topics.items()
            for claim in claims(content)
        ],
        labels=3,
    )


def _reported(content: Content, table: str, column: str, **keys: object) -> list[Row]:
    """The golden comparisons of a column, in the rows that have these keys."""
    assert content.golden is not None
    return [
        found
        for found in content.golden["comparisons"]
        if (found["table"], found["column"]) == (table, column)
        and keys.items() <= found["row"].items()
    ]


def _approach(content: Content, name: str, *columns: str) -> Iterator[tuple[Row, list[str]]]:
    """An approach's row and its published figures, if both are there."""
    figures = [_reported(content, "mitigations", column, approach=name) for column in columns]
    for row in content.rows("mitigations", approach=name) if all(figures) else ():
        yield row, [found[0]["expected"] for found in figures]


def _gap(row: Row) -> str:
    """The gap's interval and, where it is known, its population value."""
    _, low, high = limits(row, _CRITERION)
    truth = row.get(f"{_CRITERION}_truth")
    known = "" if missing(truth) else f", and its population value is {fixed(truth)}"
    return f"The gap's interval is {span(low, high, fixed)}{known}."


def _catch(content: Content, row: Row) -> str:
    total = content.rows("totals", approach=row["approach"], attribute=row["attribute"])[0]
    return (
        f"It selects {count(total['selected'])} of {count(total['rows'])} people and catches "
        f"{count(total['tp'])} of the {count(total['tp'] + total['fn'])} who default"
        f"{', so it is degenerate' * row['degenerate']}."
    )


def _baseline(content: Content) -> Iterator[_Claim]:
    for row, (accuracy, gap) in _approach(content, BASELINE.name, "accuracy", _CRITERION):
        yield f"Accuracy {accuracy}, with an equal opportunity gap of {gap}.", _catch(content, row)


def _bootstrap(content: Content) -> Iterator[_Claim]:
    keys = {"approach": BASELINE.name, "metric": "tpr"}
    lows, highs = (_reported(content, "bootstrap", side, **keys) for side in ("low", "high"))
    theirs = [
        f"{low['expected']} to {high['expected']} for {quoted(low['row']['group'])}"
        for low, high in zip(lows, highs, strict=True)
    ]
    ours = [
        f"{span(row['low'], row['high'], fixed)} for {quoted(row['group'])} "
        f"({count(row['denominator'])} positives)"
        for row in content.rows("rates", **keys)
    ]
    if theirs:
        yield (
            f"Bootstrap intervals on the true positive rate of {joined(theirs)}.",
            f"Resampling understates the doubt in so few cases. Intervals that hold are "
            f"{joined(ours)}.",
        )


def _sweep(content: Content) -> Iterator[_Claim]:
    figures = _reported(content, "thresholds", _CRITERION, approach=BASELINE.name)
    for widest in sorted(figures, key=lambda found: float(found["expected"]))[-1:]:
        for row in content.rows("thresholds", **widest["row"]):
            proven = "is proven" if row[f"{_CRITERION}_low"] > 0 else "could be chance alone"
            yield (
                f"An equal opportunity gap of {widest['expected']} at the threshold "
                f"{number(row['threshold'])}.",
                f"{_gap(row)} The difference {proven}.",
            )


def _parity(content: Content) -> Iterator[_Claim]:
    figures = _reported(content, "thresholds", "demographic_parity", approach=BASELINE.name)
    for row in content.rows("mitigations", approach=SINGLE.name) if figures else ():
        yield (
            f"Gaps of up to {max((f['expected'] for f in figures), key=float)} as the threshold "
            "moves, taken as the price of a useful threshold.",
            f"At the best single threshold the gap is "
            f"{with_span(*limits(row, 'demographic_parity'), fixed)}, and its population value is "
            f"{fixed(row.get('demographic_parity_truth'))}.",
        )


def _calibration(content: Content) -> Iterator[_Claim]:
    means = [
        f"{found['expected']} for {quoted(found['row']['group'])}"
        for found in _reported(content, "calibration_tests", "predicted", approach=BASELINE.name)
    ]
    if means:
        yield (
            f"Mean scores of {joined(means)}, taken as calibrated in each group.",
            remarks.calibration_remark(content, content.attributes[0]),
        )


def _reweighted(content: Content) -> Iterator[_Claim]:
    for row, (loss, gap) in _approach(content, "reweighted", "accuracy_loss_points", _CRITERION):
        price = ""
        if "price" in row:
            price = (
                f"Against the best single threshold, its {words.cost_name(content.config)} differs "
                f"by {with_span(*limits(row, 'price'), signed)}."
            )
        yield (
            f"A loss of {loss} points of accuracy, taken as the cost of fairness, and an equal "
            f"opportunity gap of {gap}.",
            sentences(
                "Its weights also move the base rate, so the same threshold means something else: "
                f"it selects {percent(row['selection_rate'])} of people.",
                price,
                _gap(row),
            ),
        )


def _tuned(content: Content) -> Iterator[_Claim]:
    for row, (gap, loss) in _approach(
        content, TUNED_ON_TEST.name, _CRITERION, "accuracy_loss_points"
    ):
        yield (
            f"An equal opportunity gap of {gap} for {loss} points of accuracy.",
            sentences(
                "The rule was fitted on the rows that judge it.",
                _catch(content, row),
                _gap(row),
            ),
        )


def _pocket(content: Content) -> Iterator[_Claim]:
    inside, outside = (
        _reported(content, "declared_pockets", column) for column in ("error_rate", "error_outside")
    )
    for row in content.rows("declared_pockets")[:1] if inside and outside else ():
        yield (
            f"An error rate of {inside[0]['expected']} where {row['rule']}, against "
            f"{outside[0]['expected']} for everyone else.",
            sentences(
                remarks.parent_remark(row, content.config),
                remarks.search_remark(content),
            ),
        )
