"""Cost and accuracy against the gap as a policy's tolerance moves, fitted and held out."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from fairgap.config.schema import Config
from fairgap.criteria import CRITERIA, Criterion
from fairgap.data.people import Attribute, People
from fairgap.measure.bootstrap import Resampler, draw_cells, percentiles
from fairgap.measure.counts import Tally, stack_tallies, tallies
from fairgap.measure.curves import Curve
from fairgap.measure.degeneracy import is_degenerate
from fairgap.measure.gaps import gap_values, gaps
from fairgap.mitigate.comparison import performance
from fairgap.mitigate.describing import covered_only
from fairgap.mitigate.fitting import Problem
from fairgap.mitigate.folds import by_fold, fold_curves
from fairgap.mitigate.paired import among, large_groups
from fairgap.mitigate.programme import optimal_rules
from fairgap.mitigate.rules import Rule
from fairgap.seeds import counting_stream
from fairgap.tables import Array, Table, cross


class HeldOut:
    """The rows that judge many rules. Their curves are enough if they are independent."""

    def __init__(self, people: People, score: Array, config: Config) -> None:
        self._folds = 1 if config.trains else config.split.folds
        self._people = (
            replace(people, fold=np.zeros(len(people), np.int8)) if config.trains else people
        )
        self._score, self._attribute = score, people.attribute(config.mitigate.attribute)
        self._replicates, self._seed = config.bootstrap.replicates, config.bootstrap_seed

    @cached_property
    def _curves(self) -> list[list[Curve]]:
        return list(fold_curves(self._people, self._attribute, self._score, self._folds))

    @cached_property
    def _resampler(self) -> Resampler:
        return Resampler(self._people, self._replicates, self._seed)

    def judge(self, rules: list[list[Rule]], name: str) -> tuple[Tally, list[Array]]:
        """The tallies of `[rule][fold]`, and each one's replicates of everyone as one group."""
        people, groups = self._people, self._attribute.groups
        assert people.fold is not None
        if people.dependent or people.unveiled:
            deciding = people.decided_by(self._attribute.name)
            chances = [by_fold(folds, people.fold, deciding, self._score) for folds in rules]
            held = tallies(people, self._attribute, chances)
        else:
            held = Tally(
                np.array(
                    [
                        sum(
                            r.tally(groups, c).cells
                            for r, c in zip(folds, self._curves, strict=True)
                        )
                        for folds in rules
                    ]
                )
            )
        if people.dependent:
            everyone = Attribute("", (), np.zeros(len(self._score), np.int8))
            return held, [self._resampler.cells(everyone, chance) for chance in chances]
        random, pooled = counting_stream(self._seed, "frontier", name), held.cells.sum(axis=1)
        return held, [draw_cells(cells[None], self._replicates, random) for cells in pooled]


def frontier_table(
    criterion: Criterion, problems: list[Problem], test: HeldOut, config: Config
) -> Table:
    """One policy a tolerance. After the first, the `problems` are those of any folds."""
    settings, alpha, problem = config.mitigate, config.audit.alpha, problems[0]
    tolerances, index = np.unique(settings.frontier), list(CRITERIA).index(criterion.name)
    rules, *folds = (optimal_rules(each, criterion, tolerances) for each in problems)
    fitted = stack_tallies([rule.tally(problem.groups, problem.curves) for rule in rules])
    held, draws = test.judge([*map(list, zip(*(folds or [rules]), strict=True))], criterion.name)
    large = among(held, large_groups(held.known[0], CRITERIA[config.criterion]))
    on_fitted, on_held, on_draws = (
        performance(cells, settings) for cells in (fitted.cells, held.cells, np.stack(draws, 1))
    )
    columns = dict(
        zip(
            ("gap", "gap_low", "gap_high"),
            gaps(large, alpha, bool(folds)).at((..., index)),
            strict=True,
        )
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
