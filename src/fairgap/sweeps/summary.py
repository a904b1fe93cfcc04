"""A sweep's summary: every measure of every setting, in one long table."""

from collections.abc import Sequence

import pandas as pd

from fairgap.config.schema import Config
from fairgap.sweeps.averages import Averages
from fairgap.sweeps.cells import SUBJECT, Reader, SweepTables
from fairgap.sweeps.comparison import comparison_tables
from fairgap.sweeps.mitigations import mitigation_measures
from fairgap.sweeps.planning import outcomes, planning_table
from fairgap.sweeps.pockets import pocket_measures
from fairgap.sweeps.rates import rate_measures
from fairgap.sweeps.verdicts import gap_measures, judged_gaps, recorded_measures
from fairgap.tables import cross, stack

_COLUMNS = [*SUBJECT, "measure", "value", "mc_error", "cells"]


def summarise(
    read: Reader, keys: Sequence[str], configs: Sequence[Config]
) -> dict[str, pd.DataFrame]:
    """The tables over seeds. `configs` has one config a setting, in the order of `cells`."""
    sweep = SweepTables(read, keys, configs)
    thin = Averages(sweep.cells).share("thin", ~sweep.cells["fitted"])
    # With its own limits beside it, a setting's figures can be read without its config.
    stated: dict[str, list[float]] = {
        "cells": [sweep.seeds] * len(configs),
        "confidence": [config.audit.confidence for config in configs],
        "tolerance": [config.audit.tolerance for config in configs],
    }
    parts = [
        thin | cross({"setting": thin["setting"]}, measure=name, value=values, mc_error=0.0)
        for name, values in stated.items()
    ]
    parts += [thin, *pocket_measures(sweep), *mitigation_measures(sweep), *rate_measures(sweep)]
    gaps = judged_gaps(sweep)
    parts += [*gap_measures(sweep, gaps), *recorded_measures(sweep, gaps)]
    seeds = outcomes(sweep, gaps)
    parts.append(Averages(seeds).share("settled", seeds["settled"]))
    rows = pd.DataFrame(stack(parts)).sort_values("setting", kind="stable")
    return {
        "summary": sweep.labelled(rows, sweep.keys, _COLUMNS),
        "planning": planning_table(sweep, seeds),
        **comparison_tables(sweep),
    }
