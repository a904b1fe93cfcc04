"""Several approaches on the same people, and how each differs from the first."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from fairgap.config.schema import Config
from fairgap.criteria import Criterion, equalised
from fairgap.data.people import Attribute, People
from fairgap.measure.changes import Changes
from fairgap.measure.counts import Tally
from fairgap.measure.degeneracy import beats_chance, is_degenerate
from fairgap.measure.gaps import gap_value, measurable
from fairgap.measure.intervals import Estimate
from fairgap.measure.metrics import PARTS, own_metrics
from fairgap.measure.rates import rates
from fairgap.mitigate.approaches import Approach
from fairgap.tables import Array, Table, cross, objects

LARGE = 100  # people in the leading rate's denominator

_OVERALL = ("accuracy", "selection_rate", "fpr", "fnr")


def large_groups(known: Tally, criterion: Criterion) -> Array:
    """Those that approaches are ranked on: all the groups, unless two or more are large."""
    large = rates(known, criterion.rates).seen(known).min(axis=0) >= LARGE
    return np.flatnonzero(large) if large.sum() > 1 else np.arange(len(large))


def among(tally: Tally, groups: Array) -> Tally:
    """Some groups, and the unknown one."""
    return tally[..., [*groups, -1], :, :]


class Paired:
    """`chances` has each approach's chances of selection; the first is the audited one.

    `deployed` has them under the saved rules, which differ where they are cross-fitted.
    """

    def __init__(
        self,
        people: People,
        attribute: Attribute,
        approaches: Sequence[Approach],
        chances: Sequence[Array],
        deployed: Sequence[Array],
        config: Config,
    ) -> None:
        self.people = people
        self.attribute = attribute
        self.approaches = approaches
        self.chances = chances
        self._config, self._alpha = config, config.audit.alpha
        self.fitted = np.array([approach.judged_where_fitted for approach in approaches])
        metrics = equalised(config.audit.every_criterion.values())
        self._changes = [Changes(people, attribute, chances, metrics, self.fitted)]
        self.counts, self.criterion = self._changes[0].tally, config.leading
        self.large = large_groups(self.counts.known[0], self.criterion)
        self.deployed, self.refit = deployed, None
        if any(approach.cross_fitted for approach in approaches):
            self._changes.append(Changes(people, attribute, deployed, metrics, self.fitted))
            self.refit = self._changes[1].tally

    def _upper(
        self, criterion: Criterion, new: Array, old: Array, alpha: float, groups: Array
    ) -> Array:
        """It must hold for the folds' rules and for the saved ones."""
        upper: Array = np.fmax.reduce(
            [own.upper(criterion, new, old, alpha, groups) for own in self._changes], axis=0
        )
        return upper

    def _gap_change(self, criterion: Criterion, groups: Array, alpha: float) -> Estimate:
        rules = np.arange(len(self.chances))
        both = np.append(rules, 0 * rules), np.append(0 * rules, rules)
        upper, reverse = self._upper(criterion, *both, alpha, groups).reshape(2, -1)
        gap = gap_value(among(self.counts, groups), criterion)
        value = gap - gap[0]
        return Estimate(value, value * 0 - reverse, value * 0 + upper)

    @cached_property
    def gap_changes(self) -> dict[str, Estimate]:
        """By criterion, over every group."""
        every, criteria = np.arange(len(self.attribute.groups)), self._config.audit.every_criterion
        return {
            name: self._gap_change(criteria[name], every, self._alpha)
            for name in measurable(criteria, self._config.labelled)
        }

    @cached_property
    def large_change(self) -> Estimate:
        """In the leading gap among the large groups."""
        if len(self.large) == len(self.attribute.groups):
            return self.gap_changes[self.criterion.name]
        return self._gap_change(self.criterion, self.large, self._alpha)

    @cached_property
    def challenges(self) -> Array:
        """For each given rule but the first, "narrower" or "wider" where its leading gap is shown
        to be. That allows for the others, and for the attributes.

        The large groups are enough to show either, but no rule is narrower that is shown to be
        wider over all the groups, or that may be a coin's toss.
        """
        tried = np.array([approach.given and at > 0 for at, approach in enumerate(self.approaches)])
        if not tried.any():
            return objects([None] * len(tried))
        alpha = self._alpha / (tried.sum() * len(self.people.attributes))
        every = np.arange(len(self.attribute.groups))
        large = whole = self._gap_change(self.criterion, every, alpha)
        if len(self.large) < len(every):
            large = self._gap_change(self.criterion, self.large, alpha)
        wider = (large.low > 0) | (whole.low > 0)
        narrower = (large.high < 0) & ~(self.gap_changes[self.criterion.name].low > 0) & ~wider
        if self._config.labelled:
            narrower &= beats_chance(self.counts.known, self._alpha)
        degenerate = is_degenerate(self.counts.known, self._alpha)
        judged = tried & ~degenerate & ~degenerate[0]
        shown: Array = objects([None, "narrower", "wider"])[judged * (narrower + 2 * wider)]
        return shown

    @cached_property
    def wider(self) -> Array:
        """`[a, b]`: whether among the large groups one is shown to leave a wider leading gap."""
        count = len(self.chances)
        new, old = np.indices((count, count)).reshape(2, -1)
        uppers = self._upper(self.criterion, new, old, self._alpha, self.large)
        wider: Array = uppers.reshape(count, count).T < 0
        given = [approach.given for approach in self.approaches]
        wider[0, given] = self.challenges[given] == "narrower"
        return wider

    def _pooled(self, metrics: tuple[str, ...]) -> Changes:
        everyone = Attribute("", ("",), np.zeros(len(self.people), np.int16))
        return Changes(self.people, everyone, self.chances, metrics, self.fitted)

    def _metric_changes(self) -> dict[str, Estimate]:
        """In each of the user's own metrics, over everyone, by the delta method."""
        found = {}
        for name, metric in own_metrics(self._config.audit).items():
            changes = self._pooled(PARTS)
            own, slopes = metric.estimate(changes.tally.known, self._alpha)
            value = own.value[:, 0] - own.value[0, 0]
            margin = -ndtri(self._alpha / 2) * np.sqrt(changes.variance_of(slopes)[:, 0])
            found[name] = Estimate(value, value - margin, value + margin)
        return found

    @cached_property
    def overall(self) -> dict[str, Estimate]:
        """`[a, b]`: one approach's figure less another's, over everyone."""
        changes = self._pooled(_OVERALL)
        value, variance = (
            dict(zip(_OVERALL, np.moveaxis(part[..., 0], -1, 0), strict=True))
            for part in changes.of_rates()
        )
        sizes = changes.tally.cells[0, 0, :2].sum(axis=-1)
        with np.errstate(divide="ignore", invalid="ignore"):
            costs = np.multiply(self._config.mitigate.unit_costs(*sizes), sizes)
        for name, (fp, fn) in {"cost": costs, "balanced_accuracy": (-0.5, -0.5)}.items():
            value[name] = fp * value["fpr"] + fn * value["fnr"]
            variance[name] = fp**2 * variance["fpr"] + fn**2 * variance["fnr"]
        if self._config.mitigate.has_costs:
            # The cost a person also moves with the share of positives.
            shares = sizes / sizes.sum()
            lean = costs[0] / shares[0] * value["fpr"] - costs[1] / shares[1] * value["fnr"]
            people = rates(changes.tally[0], ["accuracy"]).size[0, 0]
            variance["cost"] += lean**2 * shares.prod() / people
        margins = {name: -ndtri(self._alpha / 2) * np.sqrt(own) for name, own in variance.items()}
        return {
            name: Estimate(own, own - margins[name], own + margins[name])
            for name, own in value.items()
        }

    def table(self) -> Table:
        """Each other approach's changes from the first."""
        overall = (
            ("accuracy", "selection_rate", "cost") if self._config.labelled else ("selection_rate",)
        )
        found = self.gap_changes | {
            name: self.overall[name].at((slice(None), 0)) for name in overall
        }
        found |= self._metric_changes()
        names = [approach.name for approach in self.approaches]
        leads = objects(found) == self.criterion.name
        value, low, high = np.array(list(found.values())).T[1:].swapaxes(0, 1)[:, :, None, None]
        large = (np.where(leads, part[1:, None, None, None], np.nan) for part in self.large_change)
        return cross(
            {
                "approach": names[1:],
                "against": names[:1],
                "attribute": [self.attribute.name],
                "measure": list(found),
            },
            value=value,
            low=low,
            high=high,
            large_groups=len(self.large),
            **dict(zip(("large_value", "large_low", "large_high"), large, strict=True)),
            shown=np.where(leads, self.challenges[1:, None, None, None], objects([None])),
        )
