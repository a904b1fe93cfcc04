"""What a fitted rule achieved on its fitting rows."""

from collections.abc import Sequence

import numpy as np

from fairgap.config.fields import Number, Section
from fairgap.config.schema import Config
from fairgap.criteria import Criterion
from fairgap.data.people import UNLABELLED
from fairgap.measure.counts import Tally
from fairgap.measure.degeneracy import is_degenerate
from fairgap.measure.gaps import gap_value
from fairgap.measure.rates import rates


class Fitted(Section):
    """The objective, and the result on the fitting rows. New rows will show a larger gap."""

    people: Number
    cost: Number
    selection_rate: Number
    degenerate: bool
    gap: Number | None  # among the groups that the constraint covers
    tolerance: Number | None
    fp_cost: Number | None
    fn_cost: Number | None
    budget: Number | None


def describe_fit(
    tally: Tally, covered: Sequence[int], criterion: Criterion | None, config: Config
) -> Fitted:
    settings, cells, gap = config.mitigate, tally.cells.sum(axis=0), np.nan
    if criterion is not None:
        gap = float(gap_value(tally[[*covered, -1]], criterion))
    fp_cost, fn_cost = settings.unit_costs(*cells[:UNLABELLED].sum(axis=1))
    return Fitted(
        people=round(cells.sum(), 6),
        cost=round(fp_cost * cells[0, 1] + fn_cost * cells[1, 0], 12),
        selection_rate=round(rates(tally, ["selection_rate"]).pooled.value.item(), 12),
        degenerate=bool(is_degenerate(tally, config.audit.alpha)),
        gap=None if np.isnan(gap) else round(gap, 12),
        tolerance=None if criterion is None else settings.tolerance,
        fp_cost=settings.fp_cost,
        fn_cost=settings.fn_cost,
        budget=settings.budget,
    )
