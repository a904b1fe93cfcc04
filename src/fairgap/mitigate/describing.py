"""A fitted rule as a policy, with what it achieved on its fitting rows."""

from typing import Any

import numpy as np

from fairgap.config.schema import Config
from fairgap.config.sources import UserTable, by_column
from fairgap.criteria import CRITERIA
from fairgap.data.people import People
from fairgap.data.spelling import key
from fairgap.measure.counts import Tally
from fairgap.measure.degeneracy import is_degenerate
from fairgap.measure.gaps import gap_values
from fairgap.measure.rates import rates
from fairgap.mitigate.approaches import Approach
from fairgap.mitigate.fitting import Problem
from fairgap.mitigate.policy import FORMAT_VERSION, Fitted, Policy, stored_rule
from fairgap.mitigate.rules import Rule
from fairgap.mitigate.scale import Scale


def covered_only(tally: Tally, problem: Problem) -> Tally:
    """A tally of the groups that the constraint covers."""
    return tally[..., [*problem.covered, -1], :, :]


def describe_fit(approach: Approach, rule: Rule, problem: Problem, alpha: float) -> Fitted:
    """What the rule achieves on its fitting rows."""
    settings = problem.settings
    tally = rule.tally(problem.groups, problem.curves)
    cells = tally.cells.sum(axis=0)
    criterion, gap = approach.criterion, np.nan
    if criterion is not None:
        gap = gap_values(covered_only(tally, problem))[list(CRITERIA).index(criterion.name)]
    return Fitted(
        people=round(cells.sum(), 6),
        cost=round(problem.fp_cost * cells[0, 1] + problem.fn_cost * cells[1, 0], 12),
        selection_rate=round(rates(tally, ["selection_rate"]).pooled.value.item(), 12),
        degenerate=bool(is_degenerate(tally, alpha)),
        gap=None if np.isnan(gap) else round(gap, 12),
        tolerance=None if criterion is None else settings.tolerance,
        fp_cost=settings.fp_cost,
        fn_cost=settings.fn_cost,
        budget=settings.budget,
    )


def as_policy(
    approach: Approach,
    rule: Rule,
    people: People,
    config: Config,
    scale: Scale,
    fitted: Fitted | None,
) -> Policy:
    """The rule with all that it takes to apply it to a new table."""
    attribute, table = people.attribute(config.mitigate.attribute), config.data
    parts = people.grouping if attribute is people.intersection else (attribute,)
    columns = [part.name for part in parts] if rule.own or rule.thin else []
    score, bands, merge = approach.scores, {}, {}
    values: dict[str, Any] = {}
    if isinstance(table, UserTable):
        score = table.score[approach.place] if table.score else score
        bands = {name: edges for name, edges in table.bands.items() if name in columns}
        merge = {name: values for name, values in table.merge.items() if name in columns}
        for kind, stated in (("unknown", table.unknown), ("known", table.known)):
            named = {key(name): own for name, own in by_column(stated, table.grouping).items()}
            values[kind] = {n: named[key(n)] for n in (score, *columns) if key(n) in named}
    note = f"It decides on the scores of the run's {score} model, and on no others."
    return Policy(
        format_version=FORMAT_VERSION,
        approach=approach.name,
        score=score,
        direction=config.decision.direction,
        groups=columns,
        bands=bands,
        merge=merge,
        **stored_rule(rule, config.decision.sign),
        seed=config.seed,
        fitted=fitted,
        **values,
        ranges={name: ends for name, ends in people.ranges.items() if name in columns},
        scale=scale,
        notes=[note] if config.trains else [],
    )
