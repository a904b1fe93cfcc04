"""The mitigation table: every approach on the same test rows, against the audited one."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod

import numpy as np

from fairgap.config.schema import Config, MitigateSettings
from fairgap.criteria import CRITERIA, Criterion
from fairgap.data.people import NEGATIVE, POSITIVE, People
from fairgap.measure.bootstrap import Resampler, draw_cells, percentiles
from fairgap.measure.changes import Changes
from fairgap.measure.counts import OUTCOMES, Tally, count_cells, tallies
from fairgap.measure.gaps import gap_columns, gap_values
from fairgap.measure.intervals import divide
from fairgap.measure.rates import rates
from fairgap.measure.verdicts import Verdicts
from fairgap.mitigate.approaches import SINGLE, Approach
from fairgap.mitigate.recommending import recommend
from fairgap.seeds import counting_stream
from fairgap.tables import Array, Table, cross, flags, objects

LARGE = 100  # people in the leading rate's denominator

_OVERALL = ("accuracy", "balanced_accuracy", "cost")
_LARGE = "large_groups_gap"
_CHANGES = (*_OVERALL, *CRITERIA, _LARGE)
_ROUNDING = 1e-9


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
            "selection_rate": (tp + fp) / (negatives + positives),
        }


def _large_groups(known: Tally, criterion: Criterion) -> Array:
    """Those that approaches are ranked on: all the groups, unless two or more are large."""
    large = rates(known, criterion.rates).seen(known).min(axis=0) >= LARGE
    return np.flatnonzero(large) if large.sum() > 1 else np.arange(len(large))


def _figures(cells: Array, large: Array, config: Config) -> Array:
    """`[..., figure]` in the order of `_CHANGES`."""
    overall, gap = performance(cells, config.mitigate), gap_values(Tally(cells))
    among_large = gap
    if len(large) < cells.shape[-3] - 1:
        among_large = gap_values(Tally(cells[..., [*large, -1], :, :]))
    leading = among_large[:, list(CRITERIA).index(config.criterion)]
    return np.column_stack([*(overall[name] for name in _OVERALL), gap, leading])


def _paired_cells(test: People, chances: Mapping[str, Array], config: Config) -> Iterator[Array]:
    """Each approach's replicates, from resamples that it shares with the audited rule and with the
    best single cut-off.

    For independent people, cells of group x label x those two decisions are drawn once. Within
    each, an approach selects a binomial share, which is all or none wherever its decision follows
    from theirs.
    """
    attribute, audited = test.attribute(config.mitigate.attribute), next(iter(chances.values()))
    seed, replicates = config.bootstrap_seed, config.bootstrap.replicates
    if test.dependent:
        resampler = Resampler(test, replicates, seed)
        yield from (resampler.cells(attribute, chance) for chance in chances.values())
        return
    index = (
        (attribute.codes * 2 + test.label) * 4
        + audited * np.int8(2)
        + chances.get(SINGLE.name, audited)
    )
    shape = (len(attribute.groups) + 1, 2, 4)
    everyone = np.bincount(index, test.weight, prod(shape)).reshape(shape)
    draws = draw_cells(everyone, replicates, counting_stream(seed, "paired"))
    draws = np.ascontiguousarray(np.moveaxis(draws, 0, -1), np.int64)
    people, cells = draws.sum(axis=2), np.zeros((shape[0], 3, 2, replicates))
    for name, chance in chances.items():
        own = count_cells(index, prod(shape), chance, test.weight).reshape(*shape, 2)
        share = np.nan_to_num(divide(own[..., 1], own.sum(axis=-1)))
        selected = draws * (share == 1)[..., None]
        mixed = ((share > 0) & (share < 1))[..., None] & (draws > 0)
        chances_of = np.broadcast_to(share[..., None], draws.shape)[mixed]
        selected[mixed] = counting_stream(seed, "paired", name).binomial(draws[mixed], chances_of)
        cells[:, :2, 1] = selected.sum(axis=2)
        cells[:, :2, 0] = people - cells[:, :2, 1]
        yield np.moveaxis(cells, -1, 0).copy()


def _gap_changes(changes: Changes, count: int, large: Array, config: Config) -> tuple[Table, Array]:
    """The limits of each gap's change from the first rule, and `[a, b]`: whether among the large
    groups one rule is shown to leave a wider leading gap than another."""
    rules, first, alpha = np.arange(count), np.zeros(count, int), config.audit.alpha
    both = np.append(rules, first), np.append(first, rules)
    uppers = {
        name: changes.upper(criterion, *both, alpha, slice(None)).reshape(2, count)
        for name, criterion in CRITERIA.items()
    }
    new, old = np.indices((count, count)).reshape(2, -1)
    ranked = changes.upper(CRITERIA[config.criterion], new, old, alpha, large).reshape(count, count)
    uppers[_LARGE] = np.array([ranked[:, 0], ranked[0]])
    columns: Table = {}
    for name, (upper, reverse) in uppers.items():
        columns |= {f"{name}_change_low": 0 - reverse, f"{name}_change_high": upper}
    return columns, ranked.T < 0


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
    aim = [list(CRITERIA).index(name) for name in aims]
    narrowed = gap[np.arange(len(names)), aim] < gap[base, aim] - _ROUNDING
    only_harms = (gain < -_ROUNDING).any(axis=1) & ~(gain > _ROUNDING).any(axis=1)
    return flags(narrowed & only_harms, config.audit.selected_is is not None)


def mitigations_table(
    test: People,
    approaches: Sequence[Approach],
    chances: Mapping[str, Array],
    config: Config,
    fix_wanted: bool,
    blanks: Array | None,
    truth: Tally | None,
) -> Table:
    """One row an approach; the first is the audited one."""
    attribute, names = test.attribute(config.mitigate.attribute), list(chances)
    settings, alpha = config.mitigate, config.audit.alpha
    counts = tallies(test, attribute, chances.values())
    found = Verdicts(counts.known, config.audit, blanks)
    verdict, lotteries = found.verdict, ((c > 0) & (c < 1) for c in chances.values())
    columns = {
        "uses_group": objects(approach.uses_group for approach in approaches),
        "group_blind": np.array([approach.group_blind for approach in approaches]),
        "tuned_on_test": np.array([approach.tuned_on_test for approach in approaches]),
        "degenerate": found.degenerate,
        "levels_down": _levels_down(counts, approaches, found.gap.value, found.degenerate, config),
        "rows": counts.cells.sum(axis=(1, 2, 3)),
        **{name: counts.cells[:, :, *OUTCOMES[name]].sum(axis=1) for name in ("fp", "fn")},
        **performance(counts.cells, settings),
        "randomised_share": np.array([np.average(own, weights=test.weight) for own in lotteries]),
        **gap_columns(found.gap),
        **{f"{criterion}_verdict": verdict[:, i] for i, criterion in enumerate(CRITERIA)},
    }

    def add(name: str, draws: Array) -> None:
        columns[f"{name}_low"], columns[f"{name}_high"], _ = percentiles(draws, alpha)

    large = _large_groups(counts.known[0], CRITERIA[config.criterion])
    figures = _figures(counts.cells, large, config)
    draws = np.stack([_figures(c, large, config) for c in _paired_cells(test, chances, config)], 1)
    columns |= {"large_groups": np.full(len(names), len(large)), _LARGE: figures[:, -1]}
    for index, name in enumerate(_CHANGES):
        # A gap's own interval is the one that holds; its percentile interval is for comparison.
        add(f"{name}_bootstrap" if name not in _OVERALL else name, draws[..., index])
        columns[f"{name}_change"] = figures[:, index] - figures[0, index]
        if name in _OVERALL:
            add(f"{name}_change", draws[..., index] - draws[:, :1, index])
    changes = Changes(test, attribute, list(chances.values()), counts)
    limits, wider = _gap_changes(changes, len(names), large, config)
    columns |= limits
    cost = draws[..., _CHANGES.index("cost")]
    if SINGLE.name in chances:
        single = [names.index(SINGLE.name)]
        columns["price"] = columns["cost"] - columns["cost"][single]
        add("price", cost - cost[:, single])
    columns["accuracy_loss_points"] = 100 * (figures[0, 0] - figures[:, 0])
    tpr = rates(counts.known, ["tpr"]).value[:, 0]
    columns |= {f"tpr_{group}": tpr[:, code] for code, group in enumerate(attribute.groups)}
    if truth is not None:
        true = {
            **performance(truth.cells, settings),
            **dict(zip(CRITERIA, gap_values(truth).T, strict=True)),
        }
        columns |= {f"{name}_truth": values for name, values in true.items()}
    table = cross({"approach": names}, attribute=attribute.name, **columns)
    dearer = (cost[:, :, None] > cost[:, None] + _ROUNDING).mean(axis=0) > 1 - alpha / 2
    return table | recommend(table, config.criterion, fix_wanted, wider, dearer)
