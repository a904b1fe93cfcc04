"""Impact ratios against the best-treated group, and the four-fifths test."""

from fractions import Fraction

import numpy as np

from fairgap.config.schema import AuditSettings
from fairgap.measure.counts import Counts, Tally
from fairgap.measure.fisher import fisher
from fairgap.measure.gaps import extremes
from fairgap.measure.intervals import ROUNDING, divide, per_pair, rate_limits
from fairgap.measure.pairs import ratio_to_best
from fairgap.measure.rates import rates
from fairgap.tables import Array, Table, cross, flags, objects

FOUR_FIFTHS = Fraction(4, 5)


def _p_values(rate: Array, size: Array, best: Array, known: Array) -> Array:
    """Fisher's two-sided test against the best group's rate, on effective counts made whole."""
    rows = np.rint(size)
    counts = np.stack([np.rint(np.nan_to_num(rate) * rows), rows], axis=-1).tolist()
    p_values = np.where(known, 1.0, np.nan)
    for row, group in np.argwhere(known).tolist():
        if group != best[row]:
            (events, people), (top, others) = counts[row][group], counts[row][best[row]]
            p_values[row, group] = fisher(int(events), int(people), int(top), int(others), True)
    return p_values


def _reading(
    tally: Tally, groups: tuple[str, ...], included: Array, alpha: float
) -> dict[str, Array]:
    """Ratios of the selection rate in `tally`, as `[approach, group]`."""
    value, events, people, size, _ = (part[:, 0] for part in rates(tally, ["selection_rate"]))
    rate = np.where(included, value, np.nan)
    defined = ~np.isnan(rate)
    best = np.arange(len(rate))[:, None], extremes(rate)[0][:, None]
    comparable = defined & (best[1] >= 0)
    ratio = np.where(comparable, divide(events * people[best], people * events[best]), np.nan)
    on_edge = np.abs(ratio - float(FOUR_FIFTHS)) < ROUNDING
    below = (ratio < float(FOUR_FIFTHS)) & ~on_edge
    # Only whole counts are exact enough to fall on one side of the edge.
    whole = (events % 1 == 0) & (people % 1 == 0)
    for row, group in np.argwhere(on_edge & whole & whole[best]):
        own, top = (
            Fraction(events[row, g]) / Fraction(people[row, g]) for g in (group, best[1][row, 0])
        )
        below[row, group] = own < FOUR_FIFTHS * top
    low, high = ratio_to_best(rate_limits(rate, size, per_pair(alpha, defined)))
    known = ~np.isnan(ratio)
    return {
        "impact_ratio": ratio,
        "low": low + ratio * 0,
        "high": high + ratio * 0,
        "below_four_fifths": flags(below, known),
        "proven_below": flags(high < float(FOUR_FIFTHS), known),
        "p_value": _p_values(rate, size, best[1][:, 0], known),
        "shortfall": np.maximum(value[best] * people - events, 0).round(9) + ratio * 0,
        "rate": value,
        "against": objects([*groups, None])[np.where(known, best[1], -1)],
    }


def ratios_table(counts: Counts, settings: AuditSettings) -> Table:
    """Ratios of the good outcome; where that is not stated, of selection and of its opposite."""
    known = counts.tally.known
    people = known.cells.sum(axis=(-2, -1))
    share = divide(people, people.sum(axis=1, keepdims=True))
    selected = known.cells[..., 1].sum(axis=-1)
    # A rule that selects nobody or everybody has no ratios, whichever outcome is the good one.
    varies = (selected.sum(axis=1) > 0) & (known.cells[..., 0].sum(axis=(1, 2)) > 0)
    excluded = share < settings.min_share
    included = ~excluded & varies[:, None]

    def reading(tally: Tally) -> dict[str, Array]:
        return _reading(tally, counts.groups, included, settings.alpha)

    opposite = known.opposite
    harmful = settings.selected_is == "bad"
    columns = reading(opposite if harmful else known)
    heads = rates(known, ["selection_rate"]).people[:, 0]
    columns |= {
        "rows": people,
        "people": heads,
        "selected": selected,
        "share": share,
        "excluded": excluded,
    }
    if settings.selected_is is None:
        columns |= {f"unselected_{name}": values for name, values in reading(opposite).items()}
    return cross(
        counts.axes(group=counts.groups),
        **{name: values[:, None] for name, values in columns.items()},
        outcome="not selected" if harmful else "selected",
    )
