"""Gaps inside each stratum of another column, and the gap adjusted for that column."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from fairgap.config.schema import AuditSettings
from fairgap.data.people import Attribute, People
from fairgap.errors import InputError
from fairgap.measure.counts import Counts, Tally, masks
from fairgap.measure.dependence import Units
from fairgap.measure.gaps import extremes, measurable, spread
from fairgap.measure.intervals import Estimate, divide, per_pair
from fairgap.measure.rates import Rates, rates
from fairgap.measure.ratios import ratios_table
from fairgap.measure.spreads import Critical, Limits
from fairgap.measure.tallying import tally, tally_places
from fairgap.tables import Array, Table, cross, flags, objects, stack, where

MAX_STRATA_CELLS = 50_000
_MOST_PAIRED = 40


def check_strata(attribute: Attribute, within: Attribute) -> None:
    """Refuse strata that are too many, or that are the groups themselves."""
    if within.name == attribute.name:
        raise InputError(f"{within.name!r} cannot be both a group column and the within column.")
    if len(attribute.groups) * len(within.groups) > MAX_STRATA_CELLS:
        raise InputError(
            f"{attribute.name!r} within {within.name!r} makes over {MAX_STRATA_CELLS:,} cells. "
            "Merge values, or cut a numeric column into bands."
        )


def adjusted_differences(
    rate: Array, size: Array, alpha: float, inflation: Array | float = 1.0
) -> Estimate:
    """Mantel-Haenszel differences `[i, j]` from `[stratum, group]` rates and sizes.

    Strata are weighted by n_i n_j / (n_i + n_j). The variance is Greenland and Robins' (1985),
    with one event and one non-event added so that it is not zero at a rate of 0 or 1, and
    Bessel's correction so that many small strata do not understate it. Each group's is
    multiplied by its `inflation`.
    """
    rate = np.nan_to_num(rate)
    shrunk = (rate * size + 1) / (size + 2)
    variance = (
        np.nan_to_num(divide(shrunk * (1 - shrunk) * (size + 2), size * (size + 1))) * inflation
    )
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


def _inflation(
    people: People, attribute: Attribute, chance: Array, metric: str, rate: Array
) -> Array | float:
    """By group, how much the variance grows because one person's rows lie in several strata."""
    if people.person is None or people.within is None:
        return 1.0
    strata, groups = people.within.codes, len(attribute.groups) + 1
    events, among = (
        mask[2 * people.label, 0] * (1 - chance) + mask[2 * people.label + 1, 0] * chance
        for mask in masks((metric,))
    )
    expected = np.pad(rate, (0, 1), constant_values=np.nan)[strata, attribute.codes]
    residual = np.nan_to_num(events - expected * among) * (
        1 if people.weight is None else people.weight
    )

    def scatter(person: Array) -> Array:
        units = Units.of_persons(person, attribute.codes, groups, people.weight)
        return units.add(units.gather(residual) ** 2)[:-1]

    apart = people.person.astype(np.int64) * (len(rate) + 1) + strata
    return np.fmax(divide(scatter(people.person), scatter(apart)), 1)


def _pooled(pairs: Estimate, overall: Array, names: Array) -> dict[str, Array]:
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
        "overall": overall_gap,
        "overall_highest": names[[first]],
        "overall_lowest": names[[second]],
        "adjusted": same_pair.value,
        "adjusted_low": same_pair.low,
        "adjusted_high": same_pair.high,
        "reverses": flags(reverses, ~np.isnan(same_pair.value)),
    }


def _by_stratum(people: People, within: Attribute, attribute: Attribute, chance: Array) -> Tally:
    shape = (len(within.groups) + 1, len(attribute.groups) + 1)
    place = np.ravel_multi_index((within.codes, attribute.codes), shape)
    return tally_places(people, place, shape, chance)


def stratum_ratios_table(
    approach: str, people: People, attribute: Attribute, chance: Array, settings: AuditSettings
) -> Table:
    """The impact ratios inside each stratum."""
    within = people.within
    assert within is not None
    cells = _by_stratum(people, within, attribute, chance)[:-1]
    # The strata stand where the approaches usually do.
    found = ratios_table(
        Counts(attribute.name, attribute.groups, within.groups, cells, False), settings
    )
    strata = found.pop("approach")
    return cross({"approach": [approach], "within": [within.name], "stratum": strata}, **found)


def strata_tables(
    approach: str,
    people: People,
    attribute: Attribute,
    chance: Array,
    labelled: bool,
    audit: AuditSettings,
) -> tuple[Table, Table]:
    """For each criterion that rests on one rate: a row for each stratum and a pooled row; and the
    pooled difference of each pair of the largest groups."""
    within = people.within
    assert within is not None
    cells = shown = _by_stratum(people, within, attribute, chance).known[:-1]
    if people.pooled_within is not None:
        within = people.pooled_within
        people, cells = (
            replace(people, within=within),
            _by_stratum(people, within, attribute, chance).known[:-1],
        )
    everyone = tally(people, attribute, chance).known
    placed = np.flatnonzero(within.codes < len(within.groups))
    inside = everyone
    if len(placed) < len(people):
        inside = tally(people.take(placed), attribute[placed], chance[placed]).known
    names = objects([*attribute.groups, None])
    tables, paired = [], []
    largest = np.sort(np.argsort(-everyone.cells.sum(axis=(1, 2)), kind="stable")[:_MOST_PAIRED])
    alpha, criteria = audit.alpha, audit.every_criterion
    for criterion in measurable(criteria, labelled):
        if len(criteria[criterion].rates) > 1:
            continue
        (metric,) = criteria[criterion].rates
        found = Rates(*(part[:, 0] for part in rates(cells, [metric])))
        inflation = _inflation(people, attribute, chance, metric, found.value)
        pairs = adjusted_differences(found.value, found.size, alpha, inflation)
        own = Rates(*(part[:, 0] for part in rates(shown, [metric])))
        gap = Limits.of(own.value, own.size, Critical.of(~np.isnan(own.value), alpha)).spread()
        highest, lowest = extremes(own.value)
        axes = {"approach": [approach], "attribute": [attribute.name], "criterion": [criterion]}
        overall = rates(everyone, [metric]).value[0]
        adjusted = pairs.at(np.ix_(largest, largest))
        table = cross(
            {**axes, "group": names[largest], "other": names[largest]},
            overall=overall[largest, None] - overall[largest],
            **dict(zip(("adjusted", "low", "high"), adjusted, strict=True)),
        )
        paired.append(where(table, table["group"] != table["other"]))
        tables += [
            cross(
                {**axes, "within": [within.name], "kind": ["stratum"], "stratum": within.groups},
                **gap._asdict(),
                highest=names[highest],
                lowest=names[lowest],
                people=own.people.sum(axis=1),
            ),
            cross(
                {**axes, "within": [within.name], "kind": ["pooled"], "stratum": [None]},
                **_pooled(pairs, overall, names),
                people=rates(inside, [metric]).people.sum(),
            ),
        ]
    return stack(tables), stack(paired)
