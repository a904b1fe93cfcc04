"""The settings and the code that each step's results depend on.

Snakemake does not notice a change in an imported module or in a config object, so each rule gets
these as plain values. A step lists what the steps before it depend on too.
"""

from typing import NamedTuple


class Needs(NamedTuple):
    settings: tuple[str, ...]  # attributes of the Config, by dotted name
    code: tuple[str, ...]  # subpackages

    def plus(self, settings: str = "", code: str = "") -> "Needs":
        return Needs((*self.settings, *settings.split()), (*self.code, *code.split()))


_DATA = Needs((), ()).plus("data reading", ". config data study pipeline")
_SPLIT = _DATA.plus("seed split mitigate.attribute", "measure")
_MODELS = _SPLIT.plus("model cross_fitted constraint", "models")
_SCORES = _MODELS.plus("models")
_POLICIES = _SCORES.plus("decision mitigate", "mitigate")
_MEASURES = _POLICIES.plus("audit")
CELL = _MEASURES.plus("thresholds calibration bootstrap pockets sweep.frontier", "pockets")
_EVERYTHING = CELL.plus("sweep", "sweeps report")

STEPS = {
    "record_run": _EVERYTHING.plus(code="api cli"),
    "prepare_data": _DATA,
    "split_rows": _SPLIT,
    "train_model": _MODELS,
    "score_rows": _SCORES,
    "fit_policies": _POLICIES,
    "integrate_truth": _POLICIES,
    "measure_groups": _MEASURES,
    "measure_scores": _POLICIES.plus("audit.confidence calibration"),
    "sweep_thresholds": _POLICIES.plus("audit.confidence thresholds"),
    "bootstrap_rates": _POLICIES.plus("audit.confidence bootstrap"),
    "compare_mitigations": _MEASURES.plus("bootstrap"),
    "trace_frontier": _POLICIES.plus("audit.confidence bootstrap"),
    "find_pockets": _POLICIES.plus("audit.confidence pockets", "pockets"),
    "collect_cells": CELL.plus(code="sweeps"),
    "summarise_sweep": CELL.plus(code="sweeps"),
    "compare_golden": _EVERYTHING,
    "draw_figures": _EVERYTHING,
    "write_report": _EVERYTHING,
    "check_results": _EVERYTHING,
}
