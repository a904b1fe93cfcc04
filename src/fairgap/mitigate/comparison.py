"""The mitigation table: every approach on the same held-out people, against the audited one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fairgap.config.schema import Config, MitigateSettings
from fairgap.data.people import NEGATIVE, POSITIVE, UNLABELLED
from fairgap.measure.bootstrap import CellDraws, Resampler, percentiles
from fairgap.measure.counts import OUTCOMES, Counts, Tally
from fairgap.measure.gaps import gap_columns, gap_value, gap_values
from fairgap.measure.intervals import ROUNDING, Estimate
from fairgap.measure.rates import rates
from fairgap.measure.verdicts import Verdicts
from fairgap.mitigate.approaches import SINGLE, Approach
from fairgap.mitigate.paired import Paired, among
from fairgap.mitigate.recommending import recommend
from fairgap.tables import Array, Table, cross, flags, objects

THIN_JOINER = " | "

_OVERALL = ("accuracy", "balanced_accuracy", "cost")
_LARGE = "large_groups_gap"


def performance(cells: Array, settings: MitigateSettings) -> dict[str, Array]:
    """Overall figures of `[..., group, label, decision]` counts."""
    pooled = np.einsum("...gld->ld...", cells)
    (tn, fp), (fn, tp) = pooled[NEGATIVE], pooled[POSITIVE]
    negatives, positives = tn + fp, fn + tp
    # A missing label makes the figures that need it NaN, as it should.
    with np.errstate(divide="ignore", invalid="ignore"):
        fp_cost, fn_cost = settings.unit_costs(negatives, positives)
        return {
            "accuracy": (tp + tn) / (negatives + positives),
            "balanced_accuracy": (tp / positives + tn / negatives) / 2,
            "cost": fp_cost * fp + fn_cost * fn,
            "selection_rate": pooled[:, 1].sum(axis=0) / pooled.sum(axis=(0, 1)),
        }


def _figures(cells: Array, large: Array, config: Config) -> Array:
    """`[..., figure]`: the overall ones, each gap, and the leading one among the large groups."""
    criteria = config.audit.every_criterion
    overall, gap = performance(cells, config.mitigate), gap_values(Tally(cells), criteria)
    leading = gap[:, list(criteria).index(config.criterion)]
    if len(large) < cells.shape[-3] - 1:
        leading = gap_value(among(Tally(cells), large), config.leading)
    return np.column_stack([*(overall[name] for name in _OVERALL), gap, leading])


def _replicates(paired: Paired, draws: CellDraws, config: Config) -> Iterator[Array]:
    attribute, names = paired.attribute, tuple(approach.name for approach in paired.approaches)
    if paired.people.dependent:
        resampler = Resampler(paired.people, config.bootstrap.replicates, config.bootstrap_seed)
        return map(resampler.counter(attribute), paired.chances)
    counts = Counts(attribute.name, attribute.groups, names, paired.counts, True)
    return (draws.of(counts, at) for at in range(len(names)))


def _limits(name: str, found: Estimate) -> Table:
    return {name + suffix: part for suffix, part in zip(("", "_low", "_high"), found, strict=True)}


def _among_large(paired: Paired, found: Verdicts) -> Table:
    """The leading gap of the groups that approaches are ranked on, and the others' names."""
    thin = np.delete(objects(paired.attribute.groups), paired.large)
    if len(thin):
        blanks = None if found.blanks is None else found.blanks[..., paired.large, :, :]
        refit = None if found.refit is None else found.refit[..., paired.large, :, :]
        found = replace(
            found, known=found.known[..., paired.large, :, :], refit=refit, blanks=blanks
        )
    at = (slice(None), list(found.settings.every_criterion).index(paired.criterion.name))
    return {
        "large_groups": np.array(len(paired.large)),
        "thin_groups": objects([THIN_JOINER.join(thin) or None]),
        "large_groups_verdict": found.verdict[at],
        **_limits(_LARGE, found.gap.at(at)),
        **_limits(f"{_LARGE}_change", paired.large_change),
    }


def _levels_down(
    counts: Tally, approaches: Sequence[Approach], gap: Array, degenerate: Array, config: Config
) -> Array:
    """Whether a gap shrank with some group getting less of the good outcome and none more.

    The comparison is with the audited rule, or the best single cut-off if that is degenerate.
    """
    names = [approach.name for approach in approaches]
    base = names.index(SINGLE.name) if degenerate[0] and SINGLE.name in names else 0
    good = rates(counts.known, ["selection_rate"]).value[:, 0]
    gain = (good - good[base]) * (-1 if config.audit.selected_is == "bad" else 1)
    aims = (a.criterion.name if a.criterion else config.criterion for a in approaches)
    aim = [list(config.audit.every_criterion).index(name) for name in aims]
    narrowed = gap[np.arange(len(names)), aim] < gap[base, aim] - ROUNDING
    only_harms = (gain < -ROUNDING).any(axis=1) & ~(gain > ROUNDING).any(axis=1)
    return flags(narrowed & only_harms, config.audit.selected_is is not None)


def mitigations_table(
    paired: Paired,
    config: Config,
    fix_wanted: bool,
    blanks: Array | None,
    truth: Tally | None,
    cell_draws: CellDraws,
) -> Table:
    """One row an approach; the first is the audited one."""
    approaches, attribute, counts = paired.approaches, paired.attribute, paired.counts
    names, settings = [approach.name for approach in approaches], config.mitigate
    criteria = config.audit.every_criterion
    found = Verdicts(
        counts.known,
        config.audit,
        blanks,
        paired.fitted,
        None if paired.refit is None else paired.refit.known,
    )
    verdict, lotteries = found.verdict, ((c > 0) & (c < 1) for c in paired.deployed)
    columns = {
        "uses_group": objects(approach.uses_group for approach in approaches),
        "group_blind": np.array([approach.group_blind for approach in approaches]),
        "tuned_on_test": np.array([approach.tuned_on_test for approach in approaches]),
        "cross_fitted": np.array([approach.cross_fitted for approach in approaches]),
        "degenerate": found.degenerate,
        "levels_down": _levels_down(counts, approaches, found.gap.value, found.degenerate, config),
        "rows": counts.cells.sum(axis=(1, 2, 3)),
        "labelled": counts.cells[:, :, :UNLABELLED].sum(axis=(1, 2, 3)),
        **{name: counts.cells[:, :, *OUTCOMES[name]].sum(axis=1) for name in ("fp", "fn")},
        **performance(counts.cells, settings),
        "randomised_share": np.array(
            [np.average(own, weights=paired.people.weight) for own in lotteries]
        ),
        **gap_columns(found.gap, criteria),
        **{f"{criterion}_verdict": verdict[:, i] for i, criterion in enumerate(criteria)},
        **_among_large(paired, found),
    }
    draws = np.stack(
        [
            _figures(cells, paired.large, config)
            for cells in _replicates(paired, cell_draws, config)
        ],
        1,
    )
    low, high, _ = percentiles(draws, config.audit.alpha)
    for at, name in enumerate((*_OVERALL, *criteria, _LARGE)):
        # A gap's own interval is the one that holds; its percentile interval is for comparison.
        prefix = name if name in _OVERALL else f"{name}_bootstrap"
        columns |= {f"{prefix}_low": low[:, at], f"{prefix}_high": high[:, at]}
    overall = {name: paired.overall[name].at((slice(None), 0)) for name in _OVERALL}
    for name, change in (overall | paired.gap_changes).items():
        columns |= _limits(f"{name}_change", change)
    if SINGLE.name in names:
        columns |= _limits(
            "price", paired.overall["cost"].at((slice(None), names.index(SINGLE.name)))
        )
    columns["accuracy_loss_points"] = 100 * (columns["accuracy"][0] - columns["accuracy"])
    tpr = rates(counts.known, ["tpr"]).value[:, 0]
    columns |= {f"tpr_{group}": tpr[:, code] for code, group in enumerate(attribute.groups)}
    if truth is not None:
        true = {
            **performance(truth.cells, settings),
            **dict(zip(criteria, gap_values(truth, criteria).T, strict=True)),
        }
        columns |= {f"{name}_truth": values for name, values in true.items()}
    table = cross({"approach": names}, attribute=attribute.name, **columns)
    # A rule that was not fitted to the budget may break it.
    over = table["selection_rate"] > (settings.budget or np.inf)
    over &= [not approach.is_fitted for approach in approaches]
    barred = over | (paired.gap_changes[config.criterion].low > 0)
    dearer = paired.overall["cost"].low > 0
    aimed = np.array([approach.corrects or approach.drops_proxies for approach in approaches])
    return table | recommend(table, fix_wanted, barred, aimed, paired.wider, dearer)
