"""Cost and accuracy against the gap as a policy's tolerance moves, fitted and held out."""

import numpy as np

from fairgap.config.schema import Config
from fairgap.criteria import CRITERIA, Criterion
from fairgap.measure.bootstrap import percentiles, resample_cells
from fairgap.measure.counts import stack_tallies
from fairgap.measure.curves import Curve
from fairgap.measure.gaps import gap_values, gaps
from fairgap.mitigate.comparison import performance
from fairgap.mitigate.describing import covered_only
from fairgap.mitigate.fitting import Problem
from fairgap.mitigate.programme import optimal_rule
from fairgap.seeds import counting_stream
from fairgap.tables import Table, cross


def frontier_table(
    criterion: Criterion, problem: Problem, test: list[Curve], config: Config
) -> Table:
    """One policy a tolerance. `fitted_gap` is among covered groups, and `gap` among all."""
    settings, alpha = config.mitigate, config.audit.alpha
    tolerances, index = np.unique(settings.frontier), list(CRITERIA).index(criterion.name)
    rules = [optimal_rule(problem, criterion, tolerance) for tolerance in tolerances]
    fitted, held = (
        stack_tallies([rule.tally(problem.groups, curves) for rule in rules])
        for curves in (problem.curves, test)
    )
    found = gaps(held, alpha)
    random = counting_stream(config.bootstrap_seed, "frontier", criterion.name)
    pooled = held.pooled
    draws = [
        resample_cells(pooled[i], config.bootstrap.replicates, random) for i in range(len(rules))
    ]
    on_fitted, on_held, on_draws = (
        performance(cells, settings) for cells in (fitted.cells, held.cells, np.stack(draws, 1))
    )
    columns = dict(zip(("gap", "gap_low", "gap_high"), found.gap.at((..., index)), strict=True))
    columns["fitted_gap"] = gap_values(covered_only(fitted, problem))[:, index]
    for name in ("cost", "accuracy"):
        low, high, _ = percentiles(on_draws[name], alpha)
        columns |= {name: on_held[name], f"{name}_low": low, f"{name}_high": high}
        columns[f"fitted_{name}"] = on_fitted[name]

    return cross(
        {"criterion": [criterion.name], "tolerance": tolerances},
        **columns,
        degenerate=found.degenerate,
    )
