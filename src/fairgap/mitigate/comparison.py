"""The mitigation table: every approach on the same test rows, against the audited one."""

from collections.abc import Mapping

import numpy as np

from fairgap.config.schema import Config, MitigateSettings
from fairgap.data.people import NEGATIVE, POSITIVE, People
from fairgap.measure.bootstrap import percentiles, resample_cells
from fairgap.measure.counts import Tally, stack_tallies, tally, tally_index
from fairgap.measure.gaps import gap_columns, gap_values, gaps, verdicts
from fairgap.measure.rates import rates
from fairgap.names import CRITERIA, GROUP_BLIND, PLAIN, SINGLE, TUNED_ON_TEST, USES_GROUP
from fairgap.seeds import stream
from fairgap.tables import Array, Table, cross, flags, objects

_CHANGES = ("accuracy", "cost", *CRITERIA)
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


def _figures(cells: Array, settings: MitigateSettings) -> Array:
    overall = performance(cells, settings)
    return np.column_stack([overall["accuracy"], overall["cost"], gap_values(Tally(cells))])


def _paired(
    test: People,
    codes: Array,
    groups: int,
    selected: Array,
    chance: Array,
    config: Config,
    name: str,
) -> tuple[Array, Array]:
    """Replicates of two rules' counts on the same resampled rows. The first never randomises."""
    index = (codes * 3 + test.label) * 2 + selected
    joint = tally_index(test, index, (groups, 3, 2), chance)
    random = stream(config.bootstrap_seed, "paired", name, str(groups))
    draws = resample_cells(joint, config.bootstrap.replicates, random)
    return draws[..., 0] + draws[..., 1], draws[..., 0, :] + draws[..., 1, :]


def _levels_down(
    counts: Tally, names: list[str], gap: Array, degenerate: Array, config: Config
) -> Array:
    """Whether a gap shrank with some group getting less of the good outcome and none more.

    The comparison is with the audited rule, or the best single cut-off if that is degenerate.
    """
    base = names.index(SINGLE) if degenerate[0] and SINGLE in names else 0
    good = rates(counts.known, ["selection_rate"]).value[:, 0]
    gain = (good - good[base]) * (-1 if config.audit.selected_is == "bad" else 1)
    aims = [name.removesuffix(PLAIN) for name in names]
    aim = [list(CRITERIA).index(name if name in CRITERIA else config.criterion) for name in aims]
    narrowed = gap[np.arange(len(names)), aim] < gap[base, aim] - _ROUNDING
    only_harms = (gain < -_ROUNDING).any(axis=1) & ~(gain > _ROUNDING).any(axis=1)
    return flags(narrowed & only_harms, config.audit.selected_is is not None)


def _uses_group(name: str, test: People, config: Config) -> str:
    """A model that has a group column among its features uses it at decision time."""
    features = getattr(config.data, "features", []) if config.trains else []
    asked = {feature.casefold() for feature in features}
    in_model = any(column.name.casefold() in asked for column in test.grouping)
    return (
        "decision time"
        if in_model or (config.trains and config.model.group_as_feature)
        else USES_GROUP[name]
    )


def mitigations_table(
    test: People, chances: Mapping[str, Array], config: Config, truth: Tally | None = None
) -> Table:
    """One row an approach; the first of `chances` is the audited one."""
    attribute, names = test.attribute(config.mitigate.attribute), list(chances)
    settings, alpha = config.mitigate, config.audit.alpha
    counts = stack_tallies([tally(test, attribute, chance) for chance in chances.values()])
    found = gaps(counts, alpha)
    verdict = verdicts(found, config.audit)
    uses_group = [_uses_group(name, test, config) for name in names]
    columns = {
        "uses_group": objects(uses_group),
        "group_blind": np.isin(uses_group, GROUP_BLIND),
        "tuned_on_test": np.array(names) == TUNED_ON_TEST,
        "degenerate": found.degenerate,
        "levels_down": _levels_down(counts, names, found.gap.value, found.degenerate, config),
        "rows": counts.cells.sum(axis=(1, 2, 3)),
        **performance(counts.cells, settings),
        **gap_columns(found, labelled=True),
        **{f"{criterion}_verdict": verdict[:, i] for i, criterion in enumerate(CRITERIA)},
    }

    def add(name: str, value: Array, draws: Array) -> None:
        low, high, _ = percentiles(draws, alpha)
        columns.update({name: value, f"{name}_low": low, f"{name}_high": high})

    own, changes, prices = [], [], []
    for name, chance in chances.items():
        groups = len(attribute.groups) + 1
        pair = _paired(test, attribute.codes, groups, chances[names[0]], chance, config, name)
        before, after = (_figures(cells, settings) for cells in pair)
        own.append(after)
        changes.append(after - before)
        if SINGLE in chances:
            pair = _paired(
                test, np.zeros_like(test.label), 1, chances[SINGLE], chance, config, name
            )
            before, after = (performance(cells, settings)["cost"] for cells in pair)
            prices.append(after - before)
    figures = _figures(counts.cells, settings)
    for index, name in enumerate(_CHANGES):
        if name not in CRITERIA:
            add(name, figures[:, index], np.column_stack([draws[:, index] for draws in own]))
        moved = np.column_stack([draws[:, index] for draws in changes])
        add(f"{name}_change", figures[:, index] - figures[0, index], moved)
    if prices:
        add(
            "price", columns["cost"] - columns["cost"][names.index(SINGLE)], np.column_stack(prices)
        )
    columns["accuracy_loss_points"] = 100 * (figures[0, 0] - figures[:, 0])
    tpr = rates(counts.known, ["tpr"]).value[:, 0]
    columns |= {f"tpr_{group}": tpr[:, code] for code, group in enumerate(attribute.groups)}
    if truth is not None:
        true = {
            **performance(truth.cells, settings),
            **dict(zip(CRITERIA, gap_values(truth).T, strict=True)),
        }
        columns |= {f"{name}_truth": values for name, values in true.items()}
    return cross({"approach": names}, attribute=attribute.name, **columns)
