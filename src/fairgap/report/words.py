"""The words for a run's settings, and for its rates in the user's own terms."""

from collections.abc import Iterable
from math import isinf

from fairgap.assess.content import Content, Row
from fairgap.config.schema import Config
from fairgap.config.sources import UserTable
from fairgap.criteria import RATES, title_of
from fairgap.mitigate.lineup import approach_named
from fairgap.report.formats import capitalised, code, count, joined, quoted, shortened

USES = {"none": "nowhere", "training": "in training", "decision time": "when deciding"}

LEGAL_CAUTION = (
    "Using a person's group to decide about them can be unlawful even when the aim is fairness. In "
    "US employment tests, Title VII (42 USC 2000e-2(l)) rules out cut-offs or score adjustments by "
    "race, sex, religion or origin. This report is not legal advice."
)


def criterion(name: str) -> str:
    return title_of(name)


def with_criteria(rows: Iterable[Row]) -> list[Row]:
    """Each row with its criterion in words, as `name`."""
    return [{**row, "name": capitalised(criterion(row["criterion"]))} for row in rows]


def with_approaches(config: Config, rows: Iterable[Row]) -> list[Row]:
    """The same of its approach."""
    return [{**row, "name": capitalised(approach(config, row["approach"]))} for row in rows]


def with_rates(config: Config, rows: Iterable[Row]) -> list[Row]:
    """The same of its metric, as `rate`."""
    return [{**row, "rate": capitalised(rate_title(config, row["metric"]))} for row in rows]


def approach(config: Config, name: str) -> str:
    return approach_named(config, name).title


def term(content: Content, kind: str) -> str:
    """`score >= 600` for "selected", `repaid = no` for "negative", and so on."""
    if kind == "right":
        return "a right decision"
    (row,) = content.rows("terms", kind=kind)
    if isinstance(row["column"], str):
        return f"{code(row['column'])} {row['relation']} {shortened(row['value'])}"
    cut = float(row["value"])
    return f"a model score {row['relation']} {cut if isinf(cut) else format(cut, '.6g')}"


def among(content: Content, metric: str) -> str:
    """Whom a rate is a share of, to follow "people"."""
    kind = RATES[metric].among
    return "" if kind == "everyone" else f" with {term(content, kind)}"


def rate(content: Content, metric: str) -> str:
    """`approved = yes among those with repaid = no`."""
    who = among(content, metric)
    return term(content, RATES[metric].of) + (f" among those{who}" if who else "")


def rate_title(config: Config, metric: str) -> str:
    alone = isinstance(config.data, UserTable) and config.data.label_alone
    return "rate" if alone else RATES[metric].title


def subject(config: Config) -> str:
    """What is audited, and on which rows."""
    data = config.data
    if not isinstance(data, UserTable) or data.trains:
        return "the baseline model, on the test rows"
    return f"{code(next(iter(data.outputs), data.label))}, on all rows"


def weighted(config: Config) -> bool:
    """Whether the tables' counts are sums of survey weights."""
    return isinstance(config.data, UserTable) and config.data.weight is not None


def unit(content: Content) -> str:
    """What the tables' `rows` count, where they are not weights."""
    return "rows" if content.repeated else "people"


def persons(amount: float) -> str:
    return f"{count(amount)} {'person' if amount == 1 else 'people'}"


def people(amount: float, content: Content, kind: str = "") -> str:
    """Some of the tables' `rows`: people, rows of repeated people, or survey weight."""
    if weighted(content.config):
        return f"a {kind}weight of {count(amount)}"
    one = "row" if content.repeated else "person"
    return f"{count(amount)} {kind}{one if amount == 1 else unit(content)}"


def _few(config: Config) -> str:
    return f"under {config.report.min_people} {'held-out ' if config.trains else ''}people"


def few_unknown(config: Config) -> str:
    """Of the people of unknown group, where they are in no figure."""
    return f"The figures leave them out, as totals would reveal {_few(config)}; verdicts cover all."


def withheld(config: Config, groups: list[str], others: int, left_out: bool) -> str:
    """Which groups have no figures, and what that does to the rest."""
    few = _few(config)
    named = [f"{joined(map(quoted, groups), 3)} ({few})"] if groups else []
    if others:
        named.append(
            f"{others:,} {'group' if others == 1 else 'groups'} that would reveal "
            f"{'them' if groups else 'one of ' + few}"
        )
    lacking = "Gaps, ratios and totals" if left_out else "Gaps and ratios"
    return (
        f"Figures are withheld for {', and for '.join(named)}. {lacking} are of the rest; verdicts "
        "cover all."
    )


def people_title(config: Config) -> str:
    """For a `people` column."""
    return "Weight" if weighted(config) else "People"


def size_title(content: Content) -> str:
    """For a `rows` column."""
    return "Rows" if content.repeated else people_title(content.config)


def cost(config: Config) -> str:
    """What the `cost` columns hold."""
    return "cost per person" if config.mitigate.has_costs else "balanced error"


def held_out(config: Config) -> str:
    """The rows that judge the mitigations."""
    return "the test rows" if config.trains else "every row, each under a rule fitted without it"


def level(config: Config) -> str:
    """The confidence of every interval."""
    return f"{100 * config.audit.confidence:.6g}%"


def tolerance(config: Config) -> str:
    shown = f"{100 * config.audit.tolerance:.6g}"
    return f"{shown} point" if shown == "1" else f"{shown} points"
