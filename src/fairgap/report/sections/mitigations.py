"""What can be done: the approaches side by side, and the frontier."""

from collections.abc import Iterator

from fairgap.config.schema import Config
from fairgap.criteria import CRITERIA
from fairgap.mitigate.approaches import (
    GIVEN,
)
from fairgap.mitigate.lineup import lineup
from fairgap.report import words
from fairgap.report.blocks import Block, Bullets, Callout, Cell, Grid, Picture, estimate, verdict
from fairgap.report.conclusion import Conclusion, flaws, limits
from fairgap.report.content import Content, Row
from fairgap.report.formats import (
    Format,
    capitalised,
    fixed,
    flag,
    number,
    percent,
    points,
    quoted,
    sentences,
    shortened,
    signed,
    signed_points,
)
from fairgap.report.groups import shown_groups, telling_frontier

_MOST_COLUMNS = 8


def mitigations(content: Content, conclusion: Conclusion | None) -> Iterator[Block]:
    if conclusion is None:
        return
    config, rows = content.config, content.rows("mitigations")
    yield sentences(
        f"Every approach is judged by {quoted(rows[0]['attribute'])} on the same test rows "
        f"({words.people(rows[0]['rows'], config)}), and was fitted on other rows"
        f"{' unless it is marked as tuned on test' * config.mitigate.tune_on_test}.",
        "So the given rule's figures here differ from those above, which are of all rows."
        * (not config.trains),
        _objective(config),
    )
    yield Callout(conclusion.answer, "within" if conclusion.recommended else "inconclusive")
    yield from conclusion.reasons
    yield Picture("mitigations", "Each approach's gap, cost and accuracy, with intervals")
    yield _comparison(rows, config)
    yield Bullets(conclusion.cautions)
    yield Grid(
        "Where each approach uses the group",
        ["Approach", "What it does", "Uses the group", "Group-blind"],
        [
            [
                Cell(_title(row), [row["approach"]]),
                words.method(row["approach"]),
                words.USES[row["uses_group"]]
                + ", as far as is known" * (row["approach"] == GIVEN.name),
                "yes" if row["group_blind"] else "no",
            ]
            for row in rows
        ],
        labels=4,
        note="Group-blind means that no one's group is needed when a decision is made.",
    )
    yield Callout(words.LEGAL_CAUTION, "inconclusive")
    yield _every_gap(rows)
    yield from _by_group(content, rows)


def _objective(config: Config) -> str:
    settings = config.mitigate
    budget = f"At most {percent(settings.budget)} may be selected." * (settings.budget is not None)
    if words.balanced(config):
        cost = "balanced error: the mean of the false positive and false negative rates"
    else:
        cost = (
            f"a mean per person, at {settings.fp_cost or 1:g} for a false positive and "
            f"{settings.fn_cost or 1:g} for a false negative"
        )
    return sentences(f"The cost is {cost}.", budget)


def _title(row: Row) -> str:
    return capitalised(words.approach_name(row["approach"]))


def _wide(row: Row, column: str, show: Format) -> Cell:
    return estimate(*limits(row, column), show, row.get(f"{column}_truth"))


def _comparison(rows: list[Row], config: Config) -> Grid:
    criterion, audited = config.criterion, words.approach_name(lineup(config)[0].name)
    columns: dict[str, tuple[str, Format]] = {
        f"{capitalised(words.spoken(criterion))} gap, points": (criterion, points),
        "Change in gap": (f"{criterion}_change", signed_points),
        capitalised(words.cost_name(config)): ("cost", fixed),
        "Price": ("price", signed),
        "Accuracy": ("accuracy", percent),
        "Change in accuracy": ("accuracy_change", signed_points),
    }
    columns = {title: column for title, column in columns.items() if column[0] in rows[0]}
    return Grid(
        "The approaches on the test rows",
        ["Approach", "Verdict", *columns, "Selected"],
        [
            [
                Cell(_title(row), [f for f in flaws(row) if f != "degenerate"]),
                verdict(row[f"{criterion}_verdict"]),
                *(_wide(row, column, show) for column, show in columns.values()),
                percent(row["selection_rate"]),
            ]
            for row in rows
        ],
        labels=2,
        note=sentences(
            f"Changes are in points against the {audited}.",
            "The price is the cost less that of the best single threshold." * ("price" in rows[0]),
            "Their intervals are paired: both rules meet the same resampled rows.",
        ),
    )


def _every_gap(rows: list[Row]) -> Grid:
    def cell(row: Row, criterion: str) -> Cell:
        shown = _wide(row, criterion, points)
        return Cell(shown.text, [*shown.notes, row[f"{criterion}_verdict"]], shown.tone)

    return Grid(
        "Every gap of every approach, in points",
        ["Approach", *(capitalised(words.spoken(name)) for name in CRITERIA), "Balanced accuracy"],
        [
            [_title(row), *(cell(row, c) for c in CRITERIA), percent(row["balanced_accuracy"])]
            for row in rows
        ],
        folded=True,
    )


def _by_group(content: Content, rows: list[Row]) -> Iterator[Grid]:
    groups, note = shown_groups(content, rows[0]["attribute"], _MOST_COLUMNS)
    header = ["Approach", *(shortened(group.name, 40) for group in groups)]
    yield Grid(
        "True positive rate in each group",
        header,
        [[_title(row), *(percent(row[f"tpr_{g.name}"]) for g in groups)] for row in rows],
        note=note,
        folded=True,
    )
    steps: dict[tuple[str, str], list[Row]] = {}
    for step in content.rows("cut_offs", group=[group.name for group in groups]):
        steps.setdefault((step["approach"], step["group"]), []).append(step)
    yield Grid(
        "Cut-offs in each group",
        header,
        [
            [_title(row), *(_mixture(steps[row["approach"], g.name], content) for g in groups)]
            for row in rows
            if (row["approach"], groups[0].name) in steps
        ],
        note=sentences("A share beside a cut-off is the chance that it is the one applied.", note),
        folded=True,
    )


def _mixture(steps: list[Row], content: Content) -> Cell:
    def shown(step: Row) -> str:
        cut = step["cut_off"] * content.config.decision.sign
        ends = {float("inf"): "nobody", float("-inf"): "everybody"}
        share = f" ({percent(step['weight'])})" * (len(steps) > 1)
        return ends.get(cut, number(step["cut_off"])) + share

    first, *rest = map(shown, steps)
    return Cell(first, rest + ["shared"] * flag(steps[0]["thin"]))


def frontier(content: Content) -> Iterator[Block]:
    if telling_frontier(content).empty:
        return
    rows = content.rows("frontier")
    cost = words.cost_name(content.config)
    yield (
        "Each point is the cheapest policy that keeps its gap within one tolerance on the rows "
        "that it was fitted on. What to expect in use is the held-out side, where the same "
        "policies meet new rows and their gaps are usually wider. The fitted gap leaves out groups "
        "that were too thin for their own cut-off; the held-out gap does not."
    )
    yield Picture("frontier", "Cost and accuracy against the gap, fitted and held out")
    yield Grid(
        "The frontier of each criterion",
        [
            "Criterion",
            "Tolerance",
            *(f"{side} {x}" for x in ("gap", cost) for side in ("Fitted", "Held-out")),
            "Held-out accuracy",
        ],
        [
            [
                Cell(capitalised(words.spoken(r["criterion"])), ["degenerate"] * r["degenerate"]),
                points(r["tolerance"]),
                points(r["fitted_gap"]),
                _wide(r, "gap", points),
                fixed(r["fitted_cost"]),
                _wide(r, "cost", fixed),
                _wide(r, "accuracy", percent),
            ]
            for r in rows
        ],
        note="Tolerances and gaps are in points.",
        printed=False,
        folded=True,
    )
