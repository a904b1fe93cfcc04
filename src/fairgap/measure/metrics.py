"""A user's own metric of labels and decisions, with an interval.

Such a metric is a function of the four counts, so it is called on four weighted rows. Those follow
from three independent rates. Its interval combines what each rate's own limits do to it (Zou and
Donner's MOVER), and so allows for weights and repeated people as they do.
"""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature

import numpy as np

from fairgap.config.schema import AuditSettings
from fairgap.data.people import UNLABELLED
from fairgap.errors import InputError
from fairgap.measure.counts import Counts, Tally
from fairgap.measure.intervals import Estimate, divide
from fairgap.measure.rates import Truth, labels_are_one_sided, rates
from fairgap.outside import blamed, imported
from fairgap.tables import Array, Table, cross, stack

PARTS = ("prevalence", "tpr", "fpr")

_LABELS, _DECISIONS = np.array([[0, 0, 1, 1], [0, 1, 0, 1]])
_TRACE = 1e-12


def _cells(size: float, prevalence: float, tpr: float, fpr: float) -> Array:
    negatives, positives = size * (1 - prevalence), size * prevalence
    return np.array(
        [negatives * (1 - fpr), negatives * fpr, positives * (1 - tpr), positives * tpr]
    )


@dataclass(frozen=True)
class Metric:
    setting: str
    function: Callable[..., float]

    def _call(self, rows: Array, weight: Array) -> float:
        with blamed(self.setting), np.errstate(all="ignore"):
            try:
                found = self.function(_LABELS[rows], _DECISIONS[rows], sample_weight=weight)
            except ZeroDivisionError:
                return np.nan
        if np.ndim(found) or np.asarray(found).dtype.kind not in "fiub":
            raise InputError(f"{self.setting} must return one number, not {type(found).__name__}.")
        return float(found) if np.isfinite(found) else np.nan

    def check(self) -> None:
        """Refuse one that is no function of the counts."""
        counts = np.array([7, 2, 3, 5])
        with blamed(self.setting):
            takes = signature(self.function).parameters
        if not {"y_score", "y_prob", "y_proba"}.isdisjoint(takes):
            raise InputError(
                f"{self.setting} is of scores, and a metric is given decisions. The table "
                "score_metrics has each group's AUC and Brier score."
            )
        listed = self._call(np.arange(4).repeat(counts), np.ones(counts.sum()))
        if not np.isclose(listed, self.of(counts.astype(float)), equal_nan=True):
            raise InputError(
                f"{self.setting} must use its sample_weight: a row of weight 2 stands for two rows."
            )

    def of(self, cells: Array) -> float:
        """NaN where it hangs on which empty cell is filled first, as 0 / 0 does, whatever the
        function would put there."""
        cells, rows = cells.ravel(), np.arange(4)
        if not cells.sum() > 0:
            return np.nan
        if len(empty := np.flatnonzero(cells == 0)) > 1:
            filled = np.where(cells > 0, cells, _TRACE**2 * cells.sum())
            near = [self._call(rows, filled + _TRACE * cells.sum() * (rows == at)) for at in empty]
            if not np.allclose(near, near[0], 1e-4, 1e-4):
                return np.nan
        return self._call(rows, cells)

    def estimate(self, known: Tally, alpha: float) -> tuple[Estimate, Array]:
        """`[rule, group]`; and its slope in each of the `PARTS`, as `[rule, part, group]`."""
        cells, parts = known.cells[..., :UNLABELLED, :], rates(known, PARTS).limits(alpha)
        # With nobody behind a rate, it could be anything.
        middle, *ends = (np.nan_to_num(p, nan=v) for p, v in zip(parts, (0.5, 0, 1), strict=True))
        value, moved = np.full(cells.shape[:2], np.nan), np.full((2, *middle.shape), np.nan)
        for rule, group in np.argwhere(~labels_are_one_sided(known.cells)):
            value[rule, group], size = self.of(cells[rule, group]), cells[rule, group].sum()
            for side, part in () if np.isnan(value[rule, group]) else np.ndindex(2, len(PARTS)):
                own = middle[rule, :, group].copy()
                own[part] = ends[side][rule, part, group]
                moved[side, rule, part, group] = self.of(_cells(size, *own))
        change = moved - value[:, None]
        down, up = (
            np.linalg.norm(end(change, axis=0, initial=0), axis=1) for end in (np.min, np.max)
        )
        return Estimate(value, value - down, value + up), divide(
            moved[1] - moved[0], ends[1] - ends[0]
        )


def own_metrics(settings: AuditSettings) -> dict[str, Metric]:
    named = ((name, f"audit.metrics.{name}", own) for name, own in settings.metrics.items())
    return {name: Metric(setting, imported(own, setting)) for name, setting, own in named}


def metric_rows(counts: Counts, settings: AuditSettings, truth: Truth | None) -> Table:
    """The rows that the user's metrics add to `rates`."""
    known, tables = counts.tally.known, []
    for name, metric in own_metrics(settings).items():
        everyone = rates(known, ["prevalence"])
        columns = {
            **metric.estimate(known, settings.alpha)[0]._asdict(),
            "denominator": everyone.denominator[:, 0],
            "people": everyone.people[:, 0],
            "effective_size": everyone.size[:, 0],
        }
        if truth is not None:
            # At the group's own size, in case the metric counts people.
            shares = truth.shares.known.cells[..., :UNLABELLED, :].reshape(
                *known.cells.shape[:2], 4
            )
            scale = divide(columns["denominator"], shares.sum(axis=-1))
            columns["truth"] = np.apply_along_axis(metric.of, -1, shares * scale[..., None])
        axes = counts.axes(group=counts.groups, metric=[name])
        tables.append(cross(axes, **{n: own[:, None, :, None] for n, own in columns.items()}))
    return stack(tables)
