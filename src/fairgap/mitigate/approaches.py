"""Fitting each approach's rule, and describing it as a policy."""

import numpy as np

from fairgap.config.schema import Config
from fairgap.config.sources import UserTable
from fairgap.data.people import POSITIVE, Attribute, People
from fairgap.measure.counts import Tally
from fairgap.measure.gaps import gap_values, is_degenerate
from fairgap.measure.rates import rates
from fairgap.mitigate.calibrators import calibrated_rule
from fairgap.mitigate.fitting import Problem
from fairgap.mitigate.policy import FORMAT_VERSION, Fitted, Policy, stored_rule
from fairgap.mitigate.programme import optimal_rule, plain_rule
from fairgap.mitigate.rules import Rule
from fairgap.names import CALIBRATED, CRITERIA, PLAIN, POLICY_CRITERIA, RETRAINED
from fairgap.tables import Array

_STUDY_GRID = np.arange(5, 96) / 100


def score_source(approach: str, config: Config) -> str:
    """Whose scores the approach decides on."""
    return approach if approach in RETRAINED else config.audited


def fit_rule(approach: str, problem: Problem) -> Rule:
    """The rule of an approach that is fitted to the objective."""
    criterion = approach.removesuffix(PLAIN)
    if criterion in POLICY_CRITERIA:
        solve = optimal_rule if approach == criterion else plain_rule
        return solve(problem, criterion, problem.settings.tolerance)
    return calibrated_rule(problem) if approach == CALIBRATED else Rule(problem.shared)


def tuned_on_test(test: People, attribute: Attribute, score: Array, threshold: float) -> Rule:
    """The published study's unsound recipe: on the test rows, give each group the lowest cut-off
    whose TPR is nearest the mean of the baseline's TPRs."""
    positives = {
        group: own
        for code, group in enumerate(attribute.groups)
        if len(own := score[(attribute.codes == code) & (test.label == POSITIVE)])
    }
    if not positives:
        return Rule(threshold)
    target = np.mean([(own >= threshold).mean() for own in positives.values()])
    mixtures = {}
    for group, own in positives.items():
        tpr = 1 - np.searchsorted(np.sort(own), _STUDY_GRID) / len(own)
        mixtures[group] = ((float(_STUDY_GRID[np.abs(tpr - target).argmin()]), 1.0),)
    return Rule(threshold, mixtures, tuple(g for g in attribute.groups if g not in positives))


def covered_only(tally: Tally, problem: Problem) -> Tally:
    """A tally of the groups that the constraint covers."""
    return tally[..., [*problem.covered, -1], :, :]


def describe_fit(approach: str, rule: Rule, problem: Problem) -> Fitted:
    """What the rule achieves on its fitting rows."""
    settings = problem.settings
    tally = rule.tally(problem.groups, problem.curves)
    cells = tally.cells.sum(axis=0)
    criterion = approach.removesuffix(PLAIN)
    constrained = criterion in POLICY_CRITERIA
    gap = np.nan
    if constrained:
        gap = gap_values(covered_only(tally, problem))[list(CRITERIA).index(criterion)]
    return Fitted(
        people=round(cells.sum(), 6),
        cost=round(problem.fp_cost * cells[0, 1] + problem.fn_cost * cells[1, 0], 12),
        selection_rate=round(rates(tally.pooled, ["selection_rate"]).value.item(), 12),
        degenerate=bool(is_degenerate(tally)),
        gap=None if np.isnan(gap) else round(gap, 12),
        tolerance=settings.tolerance if constrained else None,
        fp_cost=settings.fp_cost,
        fn_cost=settings.fn_cost,
        budget=settings.budget,
    )


def as_policy(
    approach: str, rule: Rule, people: People, config: Config, fitted: Fitted | None = None
) -> Policy:
    """The rule with all that it takes to apply it to a new table."""
    attribute, table = people.attribute(config.mitigate.attribute), config.data
    parts = people.grouping if attribute is people.intersection else (attribute,)
    columns = [part.name for part in parts] if rule.own or rule.thin else []
    score, bands, merge = score_source(approach, config), {}, {}
    if isinstance(table, UserTable):
        score = table.score or score
        bands = {name: edges for name, edges in table.bands.items() if name in columns}
        merge = {name: values for name, values in table.merge.items() if name in columns}
    return Policy(
        format_version=FORMAT_VERSION,
        approach=approach,
        score=score,
        direction=config.decision.direction,
        groups=columns,
        bands=bands,
        merge=merge,
        **stored_rule(rule, config.decision.sign),
        seed=config.seed,
        fitted=fitted,
        notes=[f"It decides on the scores of the run's {score} model, and on no others."]
        * config.trains,
    )
