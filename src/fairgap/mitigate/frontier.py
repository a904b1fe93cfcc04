"""Cost and accuracy against the gap as a policy's tolerance moves, fitted and held out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, groupby, repeat

import numpy as np

from fairgap.config.schema import Config
from fairgap.criteria import Criterion
from fairgap.data.ordering import like_rows
from fairgap.data.people import Attribute, People
from fairgap.measure.bootstrap import Resampler, draw_cells, percentiles
from fairgap.measure.counts import Tally, stack_tallies
from fairgap.measure.degeneracy import is_degenerate
from fairgap.measure.gaps import gap_value, gaps
from fairgap.measure.tallying import Tallier
from fairgap.mitigate.comparison import performance
from fairgap.mitigate.fitting import Problem
from fairgap.mitigate.folds import by_fold, fold_curves, of_folds
from fairgap.mitigate.optimal import optimal_rules
from fairgap.mitigate.paired import among, large_groups
from fairgap.mitigate.rules import Rule, place_among, tally_rules
from fairgap.seeds import counting_stream
from fairgap.tables import Array, Table, cross

# Some rules' tallies, and each one's replicates of everyone as one group.
Judged = tuple[Tally, list[Array]]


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
    def _tallier(self) -> Tallier:
        return Tallier.by_group(self._people, self._attribute)

    @cached_property
    def _resampled(self) -> Callable[[Array], Array]:
        everyone = Attribute("", (), np.zeros(len(self._score), np.int8))
        return Resampler(self._people, self._replicates, self._seed).counter(everyone)

    def judge(self, rules: Mapping[str, list[list[Rule]]]) -> dict[str, Judged]:
        """Of each criterion's `[fold][rule]`."""
        people, groups = self._people, self._attribute.groups
        assert people.fold is not None
        if people.dependent or people.unveiled:
            deciding = people.decided_by(self._attribute.name)
            cuts = {cut for own in chain(*rules.values()) for rule in own for cut in rule.cuts}
            alike, one = like_rows([people.fold, deciding.codes, place_among(cuts, self._score)])
            few = people.fold[one], deciding[one], self._score[one]

            def chances(folds: list[list[Rule]]) -> Iterator[tuple[Array, int]]:
                for own, times in groupby(zip(*folds, strict=True)):
                    yield by_fold(own, *few)[alike], len([*times])

            return {name: self.count(chances(folds), name) for name, folds in rules.items()}
        mixtures = (rule.mixtures(groups) for own in chain(*rules.values()) for rule in own)
        grids = [
            np.unique([np.inf, -np.inf, *(cut for cut, _ in chain(*own))])[::-1]
            for own in zip(*mixtures, strict=True)
        ]
        counted = [*fold_curves(people, self._attribute, self._score, self._folds, grids)]
        curves = [[of_folds(own, np.array([at])) for own in counted] for at in range(self._folds)]
        judged = {}
        for name, folds in rules.items():
            each = zip(folds, curves, strict=True)
            cells = np.sum([tally_rules(own, groups, held).cells for own, held in each], axis=0)
            judged[name] = self._drawn(Tally(cells), name)
        return judged

    def count(self, chances: Iterable[tuple[Array, int]], name: str) -> Judged:
        """Of each rule's chances of selection, and how many tolerances in a row have that rule."""
        held, draws = list[Tally](), list[Array]()
        for chance, times in chances:
            held += repeat(self._tallier(chance), times)
            if self._people.dependent:
                draws += repeat(self._resampled(chance), times)
        return (stack_tallies(held), draws) if draws else self._drawn(stack_tallies(held), name)

    def _drawn(self, held: Tally, name: str) -> Judged:
        random, pooled = counting_stream(self._seed, "frontier", name), held.cells.sum(axis=1)
        return held, [draw_cells(cells[None], self._replicates, random) for cells in pooled]


def policy_frontiers(
    criteria: Sequence[Criterion], problems: list[Problem], test: HeldOut, config: Config
) -> Iterator[Table]:
    """One policy a tolerance. After the first, the `problems` are those of any folds."""
    tolerances, whole = np.unique(config.mitigate.frontier), problems[0]
    rules = {c.name: [optimal_rules(own, c, tolerances) for own in problems] for c in criteria}
    judged = test.judge({name: own[1:] or own for name, own in rules.items()})
    for criterion in criteria:
        fitted = tally_rules(rules[criterion.name][0], whole.groups, whole.curves)
        yield frontier_table(criterion, fitted, whole.covered, judged[criterion.name], config)


def frontier_table(
    criterion: Criterion, fitted: Tally, covered: list[int], judged: Judged, config: Config
) -> Table:
    """From the counts at each tolerance. The constraint is on the `covered` groups."""
    settings, alpha, (held, draws) = config.mitigate, config.audit.alpha, judged
    tolerances = np.unique(settings.frontier)
    large = among(held, large_groups(held.known[0], config.leading))
    on_fitted, on_held, on_draws = (
        performance(cells, settings) for cells in (fitted.cells, held.cells, np.stack(draws, 1))
    )
    gap = gaps(large, {criterion.name: criterion}, alpha, not config.trains).at((..., 0))
    columns = {"gap": gap.value, "gap_low": gap.low, "gap_high": gap.high}
    columns["fitted_gap"] = gap_value(among(fitted, np.array(covered, int)), criterion)
    for name in ("cost", "accuracy"):
        low, high, _ = percentiles(on_draws[name], alpha)
        columns |= {name: on_held[name], f"{name}_low": low, f"{name}_high": high}
        columns[f"fitted_{name}"] = on_fitted[name]

    return cross(
        {"criterion": [criterion.name], "tolerance": tolerances},
        **columns,
        degenerate=is_degenerate(held.known, alpha),
    )
