"""The change in a gap between two rules on the same people, with an interval that holds.

With d(i, j) a pair of groups' difference, the change is the least over old pairs (k, l) of the
greatest over new pairs (i, j) of d_new(i, j) - d_old(k, l). Its upper limit is the same of those
differences' upper limits, which needs a correction for the old pairs only. The lower limit swaps
the rules.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from fairgap.criteria import Criterion
from fairgap.data.people import Attribute, People
from fairgap.measure.counts import Tally, masks, stack_tallies
from fairgap.measure.dependence import Units
from fairgap.measure.intervals import divide, per_pair
from fairgap.measure.pairs import contenders, highest
from fairgap.measure.rates import Rates, rates
from fairgap.measure.tallying import Tallier, unit_counter
from fairgap.tables import Array

# Leaving out old pairs can only raise the limit, so only those at the two ends are tried.
_OLD_ENDS = 4


def _counted(
    people: People, attribute: Attribute, chances: Sequence[Array]
) -> tuple[Tally, Units, Array]:
    """The rules' tally, and their `[rule, cell, unit]` counts in independent units."""
    count = Tallier.by_group(people, attribute)
    if people.person is not None:
        cells = np.array([*map(count.by_unit, chances)])
        return stack_tallies([*map(count, chances, cells)]), count.units, cells
    codes, groups = attribute.codes, len(attribute.groups)
    key = people.cells(codes).astype(float)
    for mark, chance in zip(np.random.default_rng(0).random(len(chances)), chances, strict=True):
        key += chance * (mark / len(chances))
    units = Units.of_like_rows(key, codes, groups + 1, people.weight, people.survey)
    cells = np.array([*map(unit_counter(units, people), chances)])
    return stack_tallies([*map(count, chances)]), units, cells


def _covariances(units: Units, cells: Array, metrics: tuple[str, ...], found: Rates) -> Array:
    """`[rule, rule, metric, group]`, of the linearised rates."""
    rules, used, _ = cells.shape
    products = units.products(cells.reshape(rules * used, -1))[:-1]
    products = products.reshape(-1, rules, used, rules, used)
    events, among = masks(metrics)[:, :used, None, :, None]
    pull = np.nan_to_num(divide(events - found.value * among, found.denominator))
    half = np.einsum("camg,gacbd->abdmg", pull, products)
    covariances: Array = np.einsum("abdmg,dbmg->abmg", half, pull)
    return covariances


class _Side(NamedTuple):
    value: Array
    variance: Array


def _uppers(new: _Side, old: _Side, covariance: Array, z: Array) -> Array:
    """`[..., k, l]`: for each old pair, the greatest upper limit over the new pairs."""
    shape = covariance.shape
    new, old = (_Side(*(np.broadcast_to(part, shape) for part in side)) for side in (new, old))
    i = j = k = el = np.broadcast_to(np.arange(shape[-1]), shape)
    if shape[-1] > _OLD_ENDS:
        k, el = (highest(way * old.value - z * np.sqrt(old.variance), _OLD_ENDS) for way in (1, -1))
        margin = z * np.sqrt(new.variance)
        i, j = (
            np.concatenate([k, el, contenders(way * new.value, way * new.value + margin, 4)], -1)
            for way in (1, -1)
        )

    def placed(values: Array, axis: int) -> Array:
        return np.expand_dims(values, [other for other in range(-4, 0) if other != axis])

    def of(values: Array, groups: Array, axis: int) -> Array:
        return placed(np.take_along_axis(values, groups, -1), axis)

    high, low = placed(k, -4), placed(el, -3)
    value = np.where(high == low, np.nan, of(old.value, el, -3) - of(old.value, k, -4))
    variance = of(old.variance, k, -4) + of(old.variance, el, -3)
    for sign, groups, axis in ((1, i, -2), (-1, j, -1)):
        shared = (placed(groups, axis) == low) * 1 - (placed(groups, axis) == high)
        value = value + sign * of(new.value, groups, axis)
        own = of(new.variance, groups, axis) + 2 * sign * shared * of(covariance, groups, axis)
        variance = variance + own
    upper = value + z[..., None, None, None] * np.sqrt(np.maximum(variance, 0))
    upper = np.where(placed(i, -2) == placed(j, -1), np.nan, upper)
    greatest: Array = np.fmax.reduce(upper.reshape(*upper.shape[:-2], -1), axis=-1)
    return greatest


class Changes:
    """Several rules' decisions on the same people. One that was `fitted` to them, even out of fold,
    shows nearly no gap whatever its true one, so its limits allow for the new pairs too."""

    def __init__(
        self,
        people: People,
        attribute: Attribute,
        chances: Sequence[Array],
        metrics: tuple[str, ...],
        fitted: Array,
    ) -> None:
        self.tally, units, cells = _counted(people, attribute, chances)
        found, self._metrics, self._fitted = rates(self.tally.known, metrics), metrics, fitted
        # Half a person is added to each of a group's four joint counts, so no variance is 0.
        padded, self._value = found.size + 2, found.value
        real, shrunk = found.size / padded, (found.value * found.size + 1) / padded
        self._variance = shrunk * (1 - shrunk) / padded
        lean = np.sqrt(real * (1 - real) / padded) * (found.value - 0.5)
        sampled = _covariances(units, cells, metrics, found)
        most = np.sqrt(self._variance[:, None] * self._variance)
        covariance = sampled * real[:, None] * real + lean[:, None] * lean
        self._covariance = np.nan_to_num(np.clip(covariance, -most, most))

    def of_rates(self) -> tuple[Array, Array]:
        """`[new, old, metric, group]`: the change in each rate, and its variance."""
        variance = np.maximum(self._variance[:, None] + self._variance - 2 * self._covariance, 0)
        others = 1 - np.eye(len(variance))[..., None, None]
        return self._value[:, None] - self._value, variance * others

    def variance_of(self, slopes: Array) -> Array:
        """`[rule, group]`: of a figure less the first rule's, from its `[rule, metric, group]`
        slopes in rates that are independent of each other."""
        own = slopes**2 * self._variance
        each = own + own[0] - 2 * slopes * slopes[0] * self._covariance[:, 0]
        variance: Array = np.maximum(each.sum(axis=1), 0)
        return variance

    def upper(
        self, criterion: Criterion, new: Array, old: Array, alpha: float, groups: Array | slice
    ) -> Array:
        """The upper limit of each `new` rule's gap among these groups, less its `old` rule's."""
        metrics = [self._metrics.index(rate) for rate in criterion.rates]
        value, variance, covariance = (
            part[..., metrics, :][..., groups]
            for part in (self._value, self._variance, self._covariance[new, old])
        )
        # The axes are the comparison, the new metric, the old metric and the group.
        after = _Side(value[new][:, :, None], variance[new][:, :, None])
        before = _Side(value[old][:, None], variance[old][:, None])
        share = per_pair(1, ~np.isnan(before.value)) / len(metrics)
        z = -ndtri(alpha * share * np.where(self._fitted[new, None, None, None], share, 1) / 2)
        same_rate = np.eye(len(metrics))[..., None]
        uppers = _uppers(after, before, covariance[:, None] * same_rate, z).max(axis=1)
        least = np.fmin.reduce(uppers.reshape(*uppers.shape[:2], -1), axis=-1).min(axis=1)
        upper: Array = np.where(new == old, np.abs(least) * 0, np.minimum(least, 1))
        return upper
