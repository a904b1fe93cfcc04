"""What can be done: the approaches side by side, and how to deploy the recommended one."""

from collections.abc import Iterator
from dataclasses import asdict

from fairgap.assess.assessment import Assessment, Option, option_of
from fairgap.assess.content import Content, Row
from fairgap.config.schema import Config
from fairgap.deploy.policy_file import policy_file
from fairgap.mitigate.lineup import approach_named, lineup
from fairgap.report import words
from fairgap.report.blocks import Block, Callout, Code, Fold, Grid, Heading, Picture, estimate
from fairgap.report.drawing import Drawing, Forest, percent_tick, plain_tick, points_tick
from fairgap.report.formats import (
    capitalised,
    code,
    fixed,
    joined,
    number,
    percent,
    points,
    quoted,
    sentences,
    shortened,
    signed,
    signed_points,
    yes_no,
)
from fairgap.report.recommendation import effect, ranked_on
from fairgap.report.topic import MOST_LISTED, Figure, Measure, Topic, Trend, names, telling
from fairgap.report.topics.gaps import VERDICT_STYLES, tolerance_line


def compared(config: Config) -> bool:
    return config.labelled and len(lineup(config)) > 1


def policy_place(content: Content, fix: Option) -> str:
    """Its file in the run's folder; in Python, where the audit holds it."""
    if content.provenance.get("command"):
        return policy_file(fix.approach)
    return f'audit.policies["{fix.approach}"]'


def remarks(content: Content, assessment: Assessment) -> Iterator[str]:
    """What came of a budget, and of asking for the policy without a lottery."""
    config, rows = content.config, content.rows("mitigations")
    if rows and (budget := config.mitigate.budget) is not None:
        yield (
            f"The mitigations were fitted to select at most {percent(budget)}; the rule in use "
            f"selects {percent(rows[0]['selection_rate'])}."
        )
    for row in rows if config.mitigate.plain else ():
        own = approach_named(content.config, row["approach"])
        leads = own.criterion is not None and own.criterion.name == config.criterion
        if own.plain and leads and own.name != assessment.recommended:
            yield f"The {effect(content, option_of(row, rows[0], content))}."


def _rows(content: Content) -> list[Row]:
    """The table's rows with their price, and what to beware of in each."""
    rows = content.rows("mitigations")
    found: list[Row] = []
    for row in rows:
        own = option_of(row, rows[0], content)
        flaws = {
            "tuned on test": row["tuned_on_test"],
            "may be chance": not (row["degenerate"] or row["balanced_accuracy_low"] > 0.5),
            "levels down": own.levels_down,
        }
        words_for = {
            "name": capitalised(words.approach(content.config, own.approach)),
            "uses": words.USES[own.uses_group],
            "method": approach_named(content.config, own.approach).method,
            "flaw": next((flaw for flaw, holds in flaws.items() if holds), ""),
        }
        found.append({**row, **asdict(own), **words_for})
    return found


def _draw(content: Content, attribute: str) -> Drawing | None:
    config, rows = content.config, _rows(content)
    if len(rows) < 2:
        return None
    labels = [row["name"] + ("" if row["group_blind"] else " *") for row in rows]
    styles = [VERDICT_STYLES[row["large_groups_verdict"]] for row in rows]

    thin = rows[0]["thin_groups"]

    def marks(column: str) -> list[list[float | None]]:
        return [
            [row.get(column + part) for part in ("", "_low", "_high", "_truth")] for row in rows
        ]

    gap = f"{capitalised(words.criterion(config.criterion))} gap, points"
    forests = [
        Forest(
            gap,
            labels,
            marks("large_groups_gap" if thin else config.criterion),
            styles,
            points_tick,
            tolerance_line(config),
        ),
        Forest(
            capitalised(words.cost(config)), labels, marks("cost"), styles, plain_tick, holds=()
        ),
        Forest("Accuracy", labels, marks("accuracy"), styles, percent_tick, holds=()),
    ]
    note = (
        f"{'The large' if thin else 'All'} groups, on {words.held_out(config)}, with "
        f"{words.level(config)} intervals. * uses the group when deciding."
    )
    return Drawing.of_forests(f"Mitigations by {rows[0]['attribute']}", note, forests)


def _deploying(content: Content, fix: Option) -> Iterator[Block]:
    place = policy_place(content, fix)
    if not content.provenance.get("command"):
        yield from ("To decide on new rows:", Code(f'{place}.decide(new, id="ID_COLUMN")'))
        return
    yield f"Its policy is {code(place)}. To decide on new rows, from this report's folder:"
    yield Code(f"fairgap apply {place} NEW.csv --id ID_COLUMN --out decided.csv")


def _cut_offs(content: Content, attribute: str) -> Grid:
    groups, some = telling(content, attribute, MOST_LISTED // 2)
    ends = {float("inf"): "nobody", float("-inf"): "everybody"}
    rows = words.with_approaches(content.config, content.rows("cut_offs", group=names(groups)))
    cut = Heading(
        "Cut-off", "cut_off", lambda v: ends.get(v * content.config.decision.sign, number(v))
    )
    chance = Heading("Chance that it is used", "weight", percent)
    return Grid(
        rows,
        [Heading("Approach", "name"), Heading(shortened(attribute), "group"), cut, chance],
        some,
    )


def _blocks(content: Content, assessment: Assessment) -> Iterator[Block]:
    config, rows, fix = content.config, _rows(content), assessment.fix
    if len(rows) < 2:
        return
    attribute, name = rows[0]["attribute"], Heading("Approach", "name")
    in_use = content.rows("mitigations")[0]
    yield sentences(
        f"Every approach is judged by {ranked_on(content, option_of(in_use, in_use, content))}, "
        f"on the same {words.people(rows[0]['rows'], content)}: {words.held_out(config)}.",
        ""
        if config.mitigate.has_costs or config.mitigate.budget or rows[0]["degenerate"]
        else "Each fitted rule selects as many people as the rule in use.",
        f"Too small to judge, and so never called fixed: {joined(map(quoted, thin), MOST_LISTED)}."
        if (thin := rows[0]["thin_groups"])
        else "",
    )
    if fix is not None and fix.has_policy:
        yield f"The {words.approach(content.config, fix.approach)} is recommended."
        yield from _deploying(content, fix)
    if (blind := assessment.group_blind) and blind.changes_errors:
        title = words.approach(config, blind.approach)
        yield f"Of those that need no one's group, the {title} ranks first."
    yield Picture("mitigations")
    errors = [
        Heading(
            f"False {kind} in 1,000",
            f"false_{kind}",
            lambda value: fixed(round(value), 0, signed=True),
        )
        for kind in ("positives", "negatives")
    ]
    note = (
        "Errors are the change from the first row, the rule in use. To level down is to narrow the "
        "gap with some group worse off and none better. A degenerate rule has no gap to speak of. "
        "A gap that is cross-fitted looks smaller than it is, so go by its upper limit."
    )
    shown = [
        Heading("Uses the group", "uses"),
        Heading("Verdict", "large_groups_verdict"),
        Heading("Gap, points", "gap", points),
        Heading("At most", "gap_at_most", points),
    ]
    beware = Heading("Beware", "flaw")
    yield Grid(
        rows,
        [
            name,
            *shown,
            *errors,
            Heading("Share selected", "selection_rate", percent),
            Heading("Decided by lot", "randomised_share", percent),
            beware,
        ],
        note,
    )
    if not all(row["group_blind"] for row in rows):
        yield Callout(words.LEGAL_CAUTION, "inconclusive")
    if any(approach_named(content.config, row["approach"]).corrects for row in rows):
        yield (
            "The blind correction never sees a person's group, but it has learnt the group from "
            "the features, and that may count in law as using a proxy."
        )
    cost = capitalised(words.cost(config))
    changes = [
        *(
            []
            if rows[0]["degenerate"]
            else estimate("Change in gap, points", "large_groups_gap_change", signed_points)
        ),
        *estimate("Change in accuracy, points", "accuracy_change", signed_points),
        *estimate(f"Change in {words.cost(config)}", "cost_change", signed),
    ]
    yield Fold(
        "Changes from the rule in use, with paired intervals", Grid(rows[1:], [name, *changes])
    )
    own = words.with_approaches(
        config, content.rows("changes", attribute=attribute, measure=[*config.audit.metrics])
    )
    moved = [name, Heading("Metric", "measure"), *estimate("Change", "value", signed, "")]
    yield Fold("Changes in your own metrics, over everyone", Grid(own, moved))
    gaps = [
        Heading(capitalised(words.criterion(each)), each, points)
        for each in config.audit.every_criterion
    ]
    overall = [
        Heading("Verdict", "verdict"),
        Heading("Accuracy", "accuracy", percent),
        Heading(cost, "cost", fixed),
    ]
    working = [row for row in rows if not row["degenerate"]]
    yield Fold("Every gap over all groups, in points", Grid(working, [name, *gaps, *overall]))
    yield Fold(
        "What each approach does",
        Grid(rows, [name, Heading("Name in files", "approach"), Heading("Method", "method")]),
    )
    tried = [
        Heading("Dropped", "dropped"),
        Heading("Gap, points", "gap", points),
        Heading("Accuracy", "accuracy", percent),
        Heading(cost, "cost", fixed),
        Heading("Chosen", "chosen", yes_no),
    ]
    note = "Out of fold on the training rows. The choice closes most of the gap for the least loss."
    yield Fold(
        "The features that were tried as proxies",
        Grid(content.rows("proxy_candidates"), tried, note),
    )
    yield Fold("Cut-offs in each group", _cut_offs(content, attribute))


def _over_seeds(config: Config) -> list[Measure]:
    measures = []
    for kind, known in (("truth", "True"), ("mean", "Measured")):
        drawn = (kind == "truth") == config.has_truth
        measures += [
            Measure(f"working_gap_{kind}", f"{known} gap, points", "points", "tolerance", drawn),
            Measure(f"cost_{kind}", f"{known} {words.cost(config)}", "plain", drawn=drawn),
            Measure(f"accuracy_{kind}", f"{known} accuracy", "percent", drawn=drawn),
        ]
    return [
        *measures,
        Measure("degenerate", "Degenerate", drawn=False),
        Measure("recommended", "Recommended", drawn=False),
    ]


TOPIC = Topic(
    "mitigations",
    "Mitigations",
    _blocks,
    [
        Figure(
            "mitigations",
            "Each approach's gap, cost and accuracy, held out.",
            "mitigations proxy_candidates",
            _draw,
            compared,
        )
    ],
    [
        Trend(
            "mitigations",
            "What each approach achieves and costs. A degenerate rule's gap is left out.",
            _over_seeds,
            applies=compared,
        )
    ],
)
