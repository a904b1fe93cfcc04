"""How often the search confirms a pocket, and how often it is the planted one."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from fairgap.config.schema import Config
from fairgap.config.sources import Synthetic
from fairgap.sweeps.averages import Averages
from fairgap.sweeps.cells import SweepTables
from fairgap.tables import Table

EDGE_WITHIN = 1.0  # years of tenure


def is_planted(conditions: Iterable[Mapping[str, Any]], config: Config) -> bool:
    """Whether a rule names the planted group alone, and cuts tenure near the planted edge."""
    if not isinstance(config.data, Synthetic):
        return False
    planted, by_column = config.data.pocket, {c["column"]: c for c in conditions}
    groups = by_column.get("group", {}).get("values")
    # A pocket that lowers the risk leaves the excess of errors on the other side of its edge.
    edge = by_column.get("tenure", {}).get("low" if planted.strength >= 0 else "high")
    if groups is None or edge is None:
        return False
    return list(groups) == [planted.group] and bool(abs(edge - planted.edge) <= EDGE_WITHIN)


def pocket_measures(sweep: SweepTables) -> Iterator[Table]:
    """Shares of the fitted cells. A pocket that the scores predict is no finding."""
    cells, pockets = sweep.cells, sweep.table("pockets", [], ["conditions", "as_predicted"])
    found = {"pocket_found": pockets["cell"][pockets["as_predicted"].ne(True)]}
    if any(isinstance(config.data, Synthetic) for config in sweep.configs):
        rules = zip(pockets["cell"], pockets["setting"], pockets["conditions"], strict=True)
        planted = [cell for cell, at, rule in rules if is_planted(rule, sweep.configs[at])]
        found["planted_pocket_found"] = pd.Series(planted)
    over = Averages(cells)
    for name, where in found.items():
        yield over.share(name, cells["cell"].isin(where).astype(float).where(cells["fitted"]))
