"""Which approach the mitigation table supports, and no more."""

import numpy as np

from fairgap.config.schema import Config
from fairgap.tables import Table

_FIRMNESS = ("within", "inconclusive", "exceeds", "undefined")


def recommend(table: Table, audited_verdict: str, config: Config) -> Table:
    """Flags for the `recommended` approach and the `best_group_blind` one.

    A fix beats chance and is shown to narrow the leading gap. A degenerate rule's gap is no
    yardstick, so beside one a fix must be `within`. The firmest verdict wins; then the least
    excess, no levelling down, and the lowest cost.
    """
    criterion, rows = config.criterion, np.arange(len(table["approach"]))
    verdict = table[f"{criterion}_verdict"]
    usable = (rows > 0) & ~table["degenerate"] & ~table["tuned_on_test"]
    narrows = (
        verdict == "within" if table["degenerate"][0] else table[f"{criterion}_change_high"] < 0
    )
    needed = "within" not in (audited_verdict, verdict[0])
    excess = np.maximum(table[criterion] - config.audit.tolerance, 0)

    def rank(row: int) -> tuple[int, float, bool, float]:
        firmness = _FIRMNESS.index(verdict[row])
        return firmness, excess[row], bool(table["levels_down"][row]), table["cost"][row]

    fixes = sorted(
        rows[usable & narrows & needed & (table["balanced_accuracy_low"] > 0.5)], key=rank
    )
    cheapest = sorted(rows[usable & (table["balanced_accuracy"] > 0.5)], key=table["cost"].item)
    blind = [row for row in (*fixes, *cheapest) if table["group_blind"][row]]
    return {"recommended": np.isin(rows, fixes[:1]), "best_group_blind": np.isin(rows, blind[:1])}
