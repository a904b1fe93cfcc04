"""The table of gaps: each with its verdict, the groups behind it and what would settle it."""

from dataclasses import replace

import numpy as np

from fairgap.config.schema import AuditSettings
from fairgap.measure.counts import Counts
from fairgap.measure.gaps import Terms, extremes, gap_values, measurable, spread
from fairgap.measure.intervals import Estimate, divide
from fairgap.measure.rates import Truth, rates
from fairgap.measure.verdicts import Verdicts, good_outcome, true_verdicts
from fairgap.tables import Array, Table, cross, objects

EQUAL, AS_SEEN = "equal groups", "the gap as seen"


def _round_up(values: Array) -> Array:
    """To two significant digits."""
    unit = np.maximum(10 ** (np.floor(np.log10(np.maximum(values, 1))) - 1), 1)
    rounded: Array = np.ceil(values / unit) * unit
    return rounded


def _behind(found: Verdicts, groups: tuple[str, ...]) -> dict[str, Array]:
    """The rate and the groups behind each gap, and the group that most limits its precision."""
    terms, value, members = found.terms, found.gap.value, found.layout.members
    widths = spread(terms.value)[:, members]
    widest = np.where(np.isnan(value), 0, widths.argmax(axis=1))
    term = members[widest, np.arange(members.shape[1])]
    approach = np.arange(len(term))[:, None]
    rate, size = terms.value[approach, term], terms.people[approach, term]
    names = objects([*groups, None])
    columns = {"metric": objects(found.layout.rates)[term], "people": size.sum(axis=-1)}
    for side, group in zip(("highest", "lowest"), extremes(rate), strict=True):
        columns[side] = names[np.where(np.isnan(value), -1, group)]
        for suffix, values in (("rate", rate), ("people", size)):
            picked = np.take_along_axis(values, group[..., None], axis=-1)[..., 0]
            columns[f"{side}_{suffix}"] = picked + value * 0
    thinnest = terms.size[:, members].min(axis=1)
    columns["smallest"] = names[thinnest.round(6).argmin(axis=-1)]  # Rounding must break no tie.
    columns["smallest_size"] = thinnest.min(axis=-1)
    return columns


def _truth_error(truth: Truth, layout: Terms) -> Array:
    """That of the difference between the two least certain rates."""
    errors = np.sort(np.nan_to_num(truth.error(layout.rates)))[..., -2:]
    return layout.by_criterion(np.linalg.norm(errors, axis=-1))


def _plans(found: Verdicts, rows: Array) -> dict[str, Array]:
    equal, seen = (
        _round_up(rows * growth) for growth in (found.growth_if_equal, found.growth_as_seen)
    )
    assumed = np.where(np.isnan(equal), np.where(np.isnan(seen), 0, 2), 1)
    return {
        "rows_needed": np.where(np.isnan(equal), seen, equal),
        "planned_for": objects([None, EQUAL, AS_SEEN])[assumed],
        "rows_needed_as_seen": seen,
    }


def _alarms(found: Verdicts, attributes: int) -> Array:
    exceeds: Array = found.verdict == "exceeds"
    if attributes == 1 or not exceeds.any():
        return exceeds
    strict = found.settings.model_copy(update={"confidence": 1 - found.settings.alpha / attributes})
    shown: Array = exceeds & (replace(found, settings=strict).verdict == "exceeds")
    return shown


def gaps_table(
    counts: Counts, settings: AuditSettings, attributes: int = 1, truth: Truth | None = None
) -> Table:
    """`attributes` is how many the audit has."""
    refit = None if counts.refit is None else counts.refit.known
    found = Verdicts(counts.tally.known, settings, counts.blanks, counts.fitted, refit)
    verdict, rows = found.verdict, found.terms.size[:, 0].sum(axis=-1, keepdims=True)
    criteria = settings.every_criterion

    def for_parity(values: Array) -> Array:
        return np.where(found.is_parity, values[:, None], np.nan)

    degenerate = found.degenerate if counts.labelled else verdict[:, 0] == "degenerate"
    # A label that is audited alone agrees with itself, which is no flaw.
    flaw = np.where(counts.labelled | (found.flaw != "no_errors"), found.flaw, objects([None]))
    columns = {
        **found.gap._asdict(),
        "tolerance": np.full(verdict.shape, settings.tolerance),
        "verdict": verdict,
        "reason": found.reason,
        "degenerate": np.broadcast_to(degenerate[:, None], verdict.shape),
        "flaw": np.broadcast_to(flaw[:, None], verdict.shape),
        "may_be_blanks": found.may_be_blanks,
        **_behind(found, counts.groups),
        **dict(
            zip(("ratio", "ratio_low", "ratio_high"), map(for_parity, found.ratio), strict=True)
        ),
        "rows": np.broadcast_to(rows, verdict.shape),
        **_plans(found, rows),
        "alarm": _alarms(found, attributes),
    }
    if truth is not None:
        selection = rates(truth.shares.known, ["selection_rate"]).value[:, 0]
        good = good_outcome(Estimate(selection, selection, selection), settings).value
        columns["truth"] = gap_values(truth.shares, criteria).round(12)
        columns["ratio_truth"] = for_parity(divide(good.min(axis=-1), good.max(axis=-1)))
        columns["verdict_truth"] = true_verdicts(truth.shares, settings)
        if truth.size is not None:
            columns["truth_error"] = _truth_error(truth, found.layout) + 0 * columns["truth"]
    names = measurable(criteria, counts.labelled)
    return cross(
        counts.axes(criterion=names),
        **{name: values[:, None, : len(names)] for name, values in columns.items()},
    )
