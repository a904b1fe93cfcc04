"""What each approach costs, as measured and in truth. Its gaps are scored with all the others."""

from collections.abc import Iterator

from fairgap.mitigate.approaches import SINGLE
from fairgap.sweeps.averages import Averages
from fairgap.sweeps.cells import SweepTables
from fairgap.tables import Table

_FIGURES = ("accuracy", "balanced_accuracy", "cost", "selection_rate")
_SHARES = ("levels_down", "group_blind", "recommended")

# A figure less that of another approach in the same cell; by default the first, the audited one.
_DIFFERENCES = {
    "accuracy_change": ("accuracy", None),
    "cost_change": ("cost", None),
    "price": ("cost", SINGLE.name),
}


def mitigation_measures(sweep: SweepTables) -> Iterator[Table]:
    """Accuracy and cost, their changes from the audited rule, and the price over one cut-off."""
    numbers = [name + suffix for name in _FIGURES for suffix in ("", "_truth")]
    rows = sweep.table("mitigations", ["approach", "attribute"], [*numbers, *_SHARES])
    rows = rows.astype(dict.fromkeys([*numbers, *_SHARES], float))
    for name, (figure, against) in _DIFFERENCES.items():
        other = (
            (rows if against is None else rows[rows["approach"] == against])
            .drop_duplicates("cell")
            .set_index("cell")
        )
        for suffix in ("", "_truth"):
            column = figure + suffix
            rows[name + suffix] = rows[column] - rows["cell"].map(other[column])
    over = Averages(rows)
    for name in (*_FIGURES, *_DIFFERENCES):
        yield from over.estimate(
            name, rows[name], rows[f"{name}_truth"] if sweep.has_truth else None
        )
    for name in _SHARES:
        yield over.share(name, rows[name])
