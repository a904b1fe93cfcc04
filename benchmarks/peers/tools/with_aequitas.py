"""aequitas' crosstabs, in a bootstrap loop."""

import numpy as np
import pandas as pd
from aequitas.group import Group

from benchmarks.peers.work import METRICS, Arrays, Work, samples, with_limits

_NAMES = {"selection_rate": "pprev", "ppv": "precision"}


def rates(data: Arrays, replicates: int) -> Work:
    columns = [_NAMES.get(name, name) for name in METRICS]

    def crosstab(label: np.ndarray, decision: np.ndarray, group: np.ndarray) -> np.ndarray:
        table = pd.DataFrame({"label": label, "decision": decision, "group": group}, copy=False)
        # The kernel of get_crosstabs, which would want the groups as text and check each resample.
        found = Group.gen_metrics_df(table, ["group"], "decision", "label", "binary 0/1")
        return found[columns].to_numpy()

    def run() -> Arrays:
        return with_limits(np.stack([crosstab(*rows) for rows in samples(data, replicates)]))

    return Work(run, dict)
