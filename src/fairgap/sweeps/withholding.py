"""A sweep's tables as people may read them. Its cells are not counted again, so an attribute with
a small group loses all its figures."""

import pandas as pd

from fairgap.steps.declaring import TableSpec
from fairgap.steps.withholding import nulled, without_few


def shown_table(
    spec: TableSpec, table: pd.DataFrame, withheld: pd.DataFrame, least: int
) -> pd.DataFrame:
    """`table` may have columns of swept settings, which `spec` does not declare."""
    if spec.open or table.empty:
        return table
    own = {
        str(name): column.to_numpy() for name, column in table.items() if spec.declares(str(name))
    }
    own = without_few(spec, own, least)
    if "attribute" in own:
        if "stratum" not in own:
            withheld = withheld[withheld["stratum"].isna()]
        if "unknown_selected" not in own:
            withheld = withheld[withheld["group"].notna() | withheld["stratum"].notna()]
        hide = table["attribute"].isin(withheld["attribute"]).to_numpy()
        if "measure" in own:
            hide = hide & table["measure"].str.contains("gap|width").to_numpy()
        own = nulled(
            spec, own, hide, ("degenerate", "recommended", "rows") if "measure" in own else ()
        )
    return table.assign(**own)
