"""Cost and accuracy against the gap as a policy's tolerance moves, fitted and held out."""

from functools import cached_property

import numpy as np

from fairgap.config.schema import Config
from fairgap.criteria import CRITERIA, Criterion
from fairgap.data.people import Attribute, People
from fairgap.measure.bootstrap import Resampler, draw_cells, percentiles
from fairgap.measure.counts import Tally, stack_tallies, tallies
from fairgap.measure.curves import Curve, group_curves
from fairgap.measure.degeneracy import is_degenerate
from fairgap.measure.gaps import gap_values, gaps
from fairgap.mitigate.comparison import performance
from fairgap.mitigate.describing import covered_only
from fairgap.mitigate.fitting import Problem
from fairgap.mitigate.programme import optimal_rule
from fairgap.mitigate.rules import Rule
from fairgap.seeds import counting_stream
from fairgap.tables import Array, Table, cross


class HeldOut:
    """The test rows, for judging many rules. Their curves are enough if they are independent."""

    def __init__(self, people: People, score: Array, config: Config) -> None:
        self._people, self._score = people, score
        self._attribute = people.attribute(config.mitigate.attribute)
        self._replicates, self._seed = config.bootstrap.replicates, config.bootstrap_seed

    @cached_property
    def _curves(self) -> list[Curve]:
        return group_curves(self._people, self._attribute, self._score)

    @cached_property
    def _resampler(self) -> Resampler:
        return Resampler(self._people, self._replicates, self._seed)

    def judge(self, rules: list[Rule], name: str) -> tuple[Tally, list[Array]]:
        """The rules' tallies, and each one's replicates of everyone as one group."""
        if self._people.dependent or self._people.unveiled:
            groups = self._people.decided_by(self._attribute.name)
            chances = [rule.chance(groups, self._score) for rule in rules]
            held = tallies(self._people, self._attribute, chances)
        else:
            held = stack_tallies(
                [rule.tally(self._attribute.groups, self._curves) for rule in rules]
            )
        if self._people.dependent:
            everyone = Attribute("", (), np.zeros(len(self._score), np.int8))
            draws = [self._resampler.cells(everyone, chance) for chance in chances]
            return held, draws
        random, pooled = counting_stream(self._seed, "frontier", name), held.cells.sum(axis=1)
        return held, [draw_cells(cells[None], self._replicates, random) for cells in pooled]


def frontier_table(criterion: Criterion, problem: Problem, test: HeldOut, config: Config) -> Table:
    """One policy a tolerance. `fitted_gap` is among covered groups, and `gap` among all."""
    settings, alpha = config.mitigate, config.audit.alpha
    tolerances, index = np.unique(settings.frontier), list(CRITERIA).index(criterion.name)
    rules = [optimal_rule(problem, criterion, tolerance) for tolerance in tolerances]
    fitted = stack_tallies([rule.tally(problem.groups, problem.curves) for rule in rules])
    held, draws = test.judge(rules, criterion.name)
    on_fitted, on_held, on_draws = (
        performance(cells, settings) for cells in (fitted.cells, held.cells, np.stack(draws, 1))
    )
    columns = dict(
        zip(("gap", "gap_low", "gap_high"), gaps(held, alpha).at((..., index)), strict=True)
    )
    columns["fitted_gap"] = gap_values(covered_only(fitted, problem))[:, index]
    for name in ("cost", "accuracy"):
        low, high, _ = percentiles(on_draws[name], alpha)
        columns |= {name: on_held[name], f"{name}_low": low, f"{name}_high": high}
        columns[f"fitted_{name}"] = on_fitted[name]

    return cross(
        {"criterion": [criterion.name], "tolerance": tolerances},
        **columns,
        degenerate=is_degenerate(held.known, alpha),
    )
