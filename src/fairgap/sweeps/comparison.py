"""Every model and approach on each data set, against the best model's post-processed frontier."""

import numpy as np
import pandas as pd

from fairgap.mitigate.approaches import BASELINE
from fairgap.mitigate.lineup import lineup
from fairgap.sweeps.cells import SweepTables
from fairgap.sweeps.seeds import over_seeds
from fairgap.sweeps.tables import COMPARISON, FRONTIERS
from fairgap.tables import Array

# Settings that differ only in these keys share their rows and their objective, and so a panel.
_METHOD_KEYS = ("model", "mitigate.custom", "mitigate.approaches", "mitigate.tolerance")
_FIGURES = ("accuracy", "gap", "cost", "accuracy_change", "gap_change", "cost_change")
_SIDES = ("", "_low", "_high")
_OWN = ["setting", "approach"]
_NEAR = 0.01  # of a gap, to either side of which the slope is taken


def _panels(sweep: SweepTables) -> Array:
    keys = [key for key in sweep.keys if not key.startswith(_METHOD_KEYS)]
    grouped = sweep.settings.assign(panel=0).groupby(["panel", *keys], sort=False, dropna=False)
    return grouped.ngroup().to_numpy()


def _approaches(sweep: SweepTables) -> pd.DataFrame:
    """Each cell's. A degenerate rule has no gap to speak of, nor a change from one."""
    names = {name + side: name + side for name in _FIGURES for side in _SIDES}
    names = {f"large_groups_{n}" if n.startswith("gap") else n: n for n in names}
    text, flags = ["approach", "attribute", "thin_groups"], ["degenerate", "group_blind"]
    rows = sweep.table("mitigations", text, [*names, *flags]).rename(columns=names)
    rows = rows.astype(dict.fromkeys([*names.values(), *flags], float))
    rows["gap"] = rows["gap"].where(rows["degenerate"] == 0)
    audited = rows.groupby("cell")["degenerate"].transform("first")
    rows["gap_change"] = rows["gap_change"].where(rows["degenerate"] + audited == 0)
    return rows.assign(all_groups=rows["thin_groups"].isna())


def _metric_changes(sweep: SweepTables) -> list[pd.DataFrame]:
    found = []
    for name in dict.fromkeys(name for config in sweep.configs for name in config.audit.metrics):
        limits = {f"{name}_change{side}": side[1:] or "value" for side in _SIDES}
        rows = sweep.table("changes", ["approach"], [*limits.values()], measure=[name])
        rows = rows.drop_duplicates(["cell", "approach"])  # It is the same by every attribute.
        own = rows.assign(**{new: rows[old].astype(float) for new, old in limits.items()})
        found.append(over_seeds(sweep, own, f"{name}_change"))
    return found


def _frontiers(sweep: SweepTables, panel: Array) -> pd.DataFrame:
    """Each cell's, on its leading criterion. The best model is chosen on the training rows."""
    figures = ["tolerance", "gap", "accuracy", "cost", "fitted_cost", "degenerate"]
    rows = sweep.table("frontier", ["criterion"], figures).astype(dict.fromkeys(figures, float))
    criteria = pd.Series([config.criterion for config in sweep.configs])
    rows = rows[rows["criterion"] == rows["setting"].map(criteria)]
    cost = rows.groupby(["setting", "cell"])["fitted_cost"].min().groupby("setting").mean()
    best = cost.groupby(panel[cost.index.to_numpy(int)]).idxmin()
    return rows.assign(best_model=rows["setting"].isin(best))


def _leads(own: pd.DataFrame, gaps: pd.DataFrame, costs: pd.DataFrame) -> "pd.Series[float]":
    """One approach's in each seed, over a frontier of `[seed, tolerance]`.

    The place on the frontier is found from the means, so no seed's test rows choose its best point.
    What a seed's gaps differ by there is priced at the frontier's slope.
    """
    # Held-out gaps stop falling near 0, where a tighter tolerance only costs more.
    kept = gaps.mean() <= gaps.mean()[::-1].cummin()[::-1]
    gaps, costs = gaps.loc[:, kept], costs.loc[:, kept]
    along, at = gaps.mean().to_numpy(), own["gap"].mean()

    def mixture(gap: float) -> Array:
        return np.array([np.interp(gap, along, point) for point in np.eye(len(along))])

    def there(points: pd.DataFrame) -> "pd.Series[float]":
        return own["seed"].map(points.mul(mixture(at)).sum(axis=1))

    slope = float(costs.mean() @ (mixture(at + _NEAR) - mixture(at - _NEAR))) / (2 * _NEAR)
    apart = own["gap"] - there(gaps)
    leads: pd.Series[float] = there(costs) - own["cost"] + slope * (apart - apart.mean())
    return leads


def _with_leads(sweep: SweepTables, rows: pd.DataFrame, frontiers: pd.DataFrame) -> pd.DataFrame:
    """Each against the frontier on the same split. Without costs, that is not the cheapest rule."""
    lead = pd.Series(np.nan, rows.index)
    costed = rows[sweep.each(rows, lambda config: config.mitigate.has_costs) == 1]
    costed = costed.assign(seed=costed["cell"] % sweep.seeds)
    for panel, points in frontiers[frontiers["best_model"]].dropna(subset="gap").groupby("panel"):
        curves = points.assign(seed=points["cell"] % sweep.seeds).set_index(["seed", "tolerance"])
        gaps, costs = (curves[name].unstack() for name in ("gap", "cost"))
        for _, own in costed[costed["panel"] == panel].groupby(_OWN):
            lead[own.index] = _leads(own, gaps, costs)
    # A cell's own error is taken as that of this change and of the best model's policy together.
    reach = rows["cost_change_high"] - rows["cost_change"]
    is_policy = rows["best_model"] & (rows["approach"] == rows["criterion"])
    both = np.hypot(reach, rows["panel"].map(reach[is_policy].groupby(rows["panel"]).mean()))
    return rows.assign(lead=lead, lead_low=lead - both, lead_high=lead + both)


def comparison_tables(sweep: SweepTables) -> dict[str, pd.DataFrame]:
    """`comparison` and `frontiers`."""
    panel, rows = _panels(sweep), _approaches(sweep)
    frontiers = _frontiers(sweep, panel)
    retrained = {
        (at, approach.name)
        for at, config in enumerate(sweep.configs)
        for approach in lineup(config)
        if approach.training and approach.name != BASELINE.name
    }
    frontiers["panel"] = panel[frontiers["setting"].to_numpy(int)]
    rows = rows.assign(
        panel=panel[rows["setting"].to_numpy(int)],
        criterion=[sweep.configs[at].criterion for at in rows["setting"]],
        best_model=rows["setting"].isin(frontiers["setting"][frontiers["best_model"]]),
        retrains=pd.MultiIndex.from_frame(rows[_OWN]).isin(retrained),
    )
    rows = _with_leads(sweep, rows, frontiers)
    grouped = rows.groupby(_OWN, sort=False)
    facts = grouped[["attribute", "criterion", "panel", "best_model", "retrains"]].first()
    facts = facts.assign(
        seeds=grouped.size(),
        degenerate=grouped["degenerate"].mean(),
        group_blind=grouped["group_blind"].min() == 1,
        all_groups=grouped["all_groups"].any(),
    )
    means = (over_seeds(sweep, rows, name) for name in (*_FIGURES, "lead"))
    table = facts.join([*means, *_metric_changes(sweep)])
    tried = rows["panel"].map(facts.groupby("panel")["retrains"].sum()).clip(lower=1)
    surely = over_seeds(sweep, rows, "lead", tried)["lead_low"]
    table["beats_frontier"] = (surely > 0).astype(object).where(surely.notna() & facts["retrains"])
    table["gap_low"] = table["gap_low"].clip(lower=0)
    table.loc[table["degenerate"] > 0.5, table.columns.str.match("gap|lead")] = np.nan
    by_tolerance = frontiers.groupby(["setting", "criterion", "tolerance", "panel", "best_model"])
    curves = by_tolerance[["gap", "accuracy", "cost", "degenerate"]].mean().reset_index()
    curves = curves.join(facts.groupby("setting")[["attribute", "all_groups"]].max(), on="setting")
    others = [name for name in table if name not in COMPARISON.required]
    return {
        COMPARISON.name: sweep.labelled(
            table.reset_index(), sweep.keys, [*COMPARISON.required, *map(str, others)]
        ),
        FRONTIERS.name: sweep.labelled(curves, sweep.keys, FRONTIERS.required),
    }
