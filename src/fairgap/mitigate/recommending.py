"""Which approach the mitigation table supports, and no more."""

import numpy as np

from fairgap.tables import Array, Table


def recommend(
    table: Table, wanted: bool, barred: Array, aimed: Array, wider: Array, dearer: Array
) -> Table:
    """Flags for the `recommended` approach and the `best_group_blind` one.

    No fix is recommended unless one is `wanted`, and a `barred` approach is never named. An `aimed`
    one uses the features to close the gap. `wider[a, b]` and `dearer[a, b]` say whether one
    approach is shown to leave a wider gap than another, and to cost more.
    """
    rows = np.arange(len(table["approach"]))
    usable = (rows > 0) & ~barred & ~table["degenerate"] & ~table["tuned_on_test"]
    # A degenerate rule's gap is no yardstick.
    narrows = table["large_groups_verdict"] == "within" if table["degenerate"][0] else wider[0]
    fixes = usable & narrows & (table["balanced_accuracy_low"] > 0.5) & wanted

    def best(among: Array) -> list[int]:
        for worse in (wider, dearer):
            among = among & ~worse[:, among].any(axis=1)
        lottery = table["randomised_share"] > 0
        return [r for r in np.lexsort((table["cost"], lottery, ~table["group_blind"])) if among[r]][
            :1
        ]

    blind = usable & table["group_blind"] & (table["balanced_accuracy"] > 0.5)
    # Where none is a fix, one that was fitted for the purpose says more than the rule in use does.
    smaller = table["large_groups_gap"] < table["large_groups_gap"][0]
    tried = best(blind & aimed & smaller) or sorted(rows[blind], key=table["cost"].item)[:1]
    return {
        "narrows": narrows,
        "recommended": np.isin(rows, best(fixes)),
        "best_group_blind": np.isin(rows, best(fixes & blind) or tried),
    }
