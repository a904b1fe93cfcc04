"""A sweep's tables as people may read them. Its cells are not counted again, so an attribute with
a small group loses all its figures."""

import pandas as pd

from fairgap.steps import TABLES
from fairgap.steps.declaring import TableSpec
from fairgap.steps.withholding import nulled, without_few
from fairgap.sweeps.tables import SUMMARY


def shown_table(
    spec: TableSpec, table: pd.DataFrame, withheld: pd.DataFrame, least: int
) -> pd.DataFrame:
    """`table` may have columns of swept settings, which `spec` does not declare."""
    if spec.open or table.empty:
        return table
    settings = [
        str(n) for n in withheld if n != "seed" and n not in TABLES["withheld"].spec.required
    ]
    own = {
        str(name): column.to_numpy()
        for name, column in table.items()
        if spec.declares(str(name)) and name not in settings
    }
    own = without_few(spec, own, least)
    if "attribute" in own:
        if "stratum" not in own:
            withheld = withheld[withheld["stratum"].isna()]
        if "unknown_selected" not in own:
            withheld = withheld[withheld["group"].notna() | withheld["stratum"].notna()]
        on = [name for name in (*settings, "attribute") if name in table]
        marked = table[on].merge(withheld[on].drop_duplicates(), "left", indicator=True)
        hide, kept = (marked["_merge"] == "both").to_numpy(), []
        if spec is SUMMARY:
            hide = hide & table["measure"].str.contains("gap|width").to_numpy()
        elif "all_groups" in own:
            # A gap among the large groups alone says nothing of a small one.
            hide = hide & own["all_groups"]
            kept = [name for name in own if not name.startswith(("gap", "lead", "beats"))]
        own = nulled(spec, own, hide, kept)
    return table.assign(**own)
