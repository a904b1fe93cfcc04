"""How often the intervals of the groups' rates hold the truth."""

from collections.abc import Iterator

from fairgap.criteria import equalised
from fairgap.sweeps.averages import Averages, covers
from fairgap.sweeps.cells import SweepTables
from fairgap.tables import Table

_RULE = ["approach", "attribute"]


def rate_measures(sweep: SweepTables) -> Iterator[Table]:
    """Coverage over a cell's groups, and in the one with the fewest people behind the rate.

    The smallest group is where an interval fails first, and an average over groups would hide it.
    """
    if not sweep.has_truth:
        return
    names = [*_RULE, "group", "metric"]
    audits = [config.audit for config in sweep.configs]
    metrics = {
        m for own in audits for m in (*equalised(own.every_criterion.values()), *own.metrics)
    }
    ours = sweep.table("rates", names, ["low", "high", "truth", "denominator"], metric=metrics)
    percentile = sweep.table("bootstrap", names, ["low", "high"], metric=metrics)
    for metric in ours["metric"].unique():
        rates = ours[ours["metric"] == metric].merge(
            percentile[percentile["metric"] == metric],
            on=["cell", "setting", *names],
            how="left",
            suffixes=("", "_bootstrap"),
        )
        scores = {
            "coverage": covers(rates["low"], rates["high"], rates["truth"]),
            "bootstrap_coverage": covers(
                rates["low_bootstrap"], rates["high_bootstrap"], rates["truth"]
            ),
        }
        # A group with nobody behind the rate has no interval, so it comes last.
        size = rates["denominator"].where(rates["denominator"] > 0, float("inf"))
        rates = rates.assign(**scores, width=rates["high"] - rates["low"], size=size)
        by_cell = rates.groupby(["cell", "setting", *_RULE], sort=False)
        pooled = by_cell[[*scores, "width"]].mean().reset_index()
        smallest = rates.loc[by_cell["size"].idxmin()]
        over = Averages(pooled)
        yield over.mean(f"{metric}_width", pooled["width"])
        for name in scores:
            yield over.share(f"{metric}_{name}", pooled[name])
            yield over.share(f"{metric}_{name}_smallest_group", smallest[name])
