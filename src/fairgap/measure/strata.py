"""Gaps inside each stratum of another column, and the gap adjusted for that column."""

import numpy as np
from scipy.special import ndtri

from fairgap.config.schema import AuditSettings
from fairgap.criteria import CRITERIA
from fairgap.data.people import Attribute, People
from fairgap.errors import InputError
from fairgap.measure.counts import Counts, Tally, tally_index
from fairgap.measure.gaps import criteria_for, extremes, spread, spread_limits
from fairgap.measure.intervals import Estimate, divide, per_pair
from fairgap.measure.rates import Rates, rates
from fairgap.measure.ratios import ratios_table
from fairgap.tables import Array, Table, cross, flags, objects, stack

MAX_STRATA_CELLS = 50_000


def check_strata(attribute: Attribute, within: Attribute) -> None:
    """Refuse strata that are too many, or that are the groups themselves."""
    if within.name == attribute.name:
        raise InputError(f"{within.name!r} cannot be both a group column and the within column.")
    if len(attribute.groups) * len(within.groups) > MAX_STRATA_CELLS:
        raise InputError(
            f"{attribute.name!r} within {within.name!r} makes over {MAX_STRATA_CELLS:,} cells. "
            "Merge values, or cut a numeric column into bands."
        )


def adjusted_differences(rate: Array, size: Array, alpha: float) -> Estimate:
    """Mantel-Haenszel differences `[i, j]` from `[stratum, group]` rates and sizes.

    Strata are weighted by n_i n_j / (n_i + n_j). The variance is Greenland and Robins' (1985),
    with one event and one non-event added so that it is not zero at a rate of 0 or 1, and
    Bessel's correction so that many small strata do not understate it.
    """
    rate = np.nan_to_num(rate)
    shrunk = (rate * size + 1) / (size + 2)
    variance = np.nan_to_num(divide(shrunk * (1 - shrunk) * (size + 2), size * (size + 1)))
    groups = rate.shape[1]
    value, error = np.empty((groups, groups)), np.empty((groups, groups))
    for i in range(groups):
        weight = np.nan_to_num(divide(size[:, [i]] * size, size[:, [i]] + size))
        weight = divide(weight, weight.sum(axis=0))
        value[i] = (weight * (rate[:, [i]] - rate)).sum(axis=0)
        error[i] = np.sqrt((weight**2 * (variance[:, [i]] + variance)).sum(axis=0))
    np.fill_diagonal(value, np.nan)
    half = -ndtri(per_pair(alpha, size.sum(axis=0) > 0) / 2) * error
    return Estimate(value, np.maximum(value - half, -1), np.minimum(value + half, 1))


def _pooled(found: Rates, overall: Array, names: Array, alpha: float) -> dict[str, Array]:
    pairs = adjusted_differences(found.value, found.size, alpha)
    value, low, high = (np.fmax.reduce(part, axis=None) for part in pairs)
    top = np.unravel_index(np.nan_to_num(pairs.value, nan=-2).argmax(), pairs.value.shape)
    first, second = extremes(overall)
    same_pair = pairs.at((first, second))
    overall_gap = spread(overall)
    reverses = np.array([same_pair.value < -1e-12 and overall_gap > 0])
    return {
        "value": value,
        "low": np.maximum(low, 0),
        "high": high,
        "highest": names[[-1 if np.isnan(value) else int(top[0])]],
        "lowest": names[[-1 if np.isnan(value) else int(top[1])]],
        "people": found.denominator.sum(),
        "overall": overall_gap,
        "overall_highest": names[[first]],
        "overall_lowest": names[[second]],
        "adjusted": same_pair.value,
        "adjusted_low": same_pair.low,
        "adjusted_high": same_pair.high,
        "reverses": flags(reverses, ~np.isnan(same_pair.value)),
    }


def _by_stratum(people: People, within: Attribute, attribute: Attribute, chance: Array) -> Tally:
    shape = (len(within.groups) + 1, len(attribute.groups) + 1, 3)
    index = np.ravel_multi_index((within.codes, attribute.codes, people.label), shape)
    return tally_index(people, index, shape, chance)


def stratum_ratios_table(
    approach: str, people: People, attribute: Attribute, chance: Array, settings: AuditSettings
) -> Table:
    """The impact ratios inside each stratum."""
    within = people.within
    assert within is not None
    tally = _by_stratum(people, within, attribute, chance)[:-1]
    # The strata stand where the approaches usually do.
    found = ratios_table(
        Counts(attribute.name, attribute.groups, within.groups, tally, False), settings
    )
    strata = found.pop("approach")
    return cross({"approach": [approach], "within": [within.name], "stratum": strata}, **found)


def strata_table(
    approach: str, people: People, attribute: Attribute, chance: Array, labelled: bool, alpha: float
) -> Table:
    """A row for each stratum and a pooled row, for each criterion that rests on one rate."""
    within = people.within
    assert within is not None
    tally = _by_stratum(people, within, attribute, chance).known
    names = objects([*attribute.groups, None])
    tables = []
    for criterion in criteria_for(labelled):
        if len(CRITERIA[criterion].rates) > 1:
            continue
        every = Rates(*(part[:, 0] for part in rates(tally, CRITERIA[criterion].rates)))
        overall = divide(every.numerator.sum(axis=0), every.denominator.sum(axis=0))
        found = Rates(*(part[:-1] for part in every))
        gap = spread_limits(found.limits(per_pair(alpha, ~np.isnan(found.value))))
        highest, lowest = extremes(found.value)
        axes = {"approach": [approach], "attribute": [attribute.name], "criterion": [criterion]}
        tables += [
            cross(
                {**axes, "within": [within.name], "kind": ["stratum"], "stratum": within.groups},
                **gap._asdict(),
                highest=names[highest],
                lowest=names[lowest],
                people=found.denominator.sum(axis=1),
            ),
            cross(
                {**axes, "within": [within.name], "kind": ["pooled"], "stratum": [None]},
                **_pooled(found, overall, names, alpha),
            ),
        ]
    return stack(tables)
