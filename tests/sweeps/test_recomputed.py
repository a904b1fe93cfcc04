"""The summary of real cells, against plain loops over each cell's own tables."""

from collections import defaultdict
from statistics import fmean, stdev

import pandas as pd
import pytest
from sweeps.handmade import config, summarised
from walking import Walk

SEEDS, SIZES = 4, (1500, 4000)
BASE = ("data.prevalence=0.2", "bootstrap.replicates=50", "mitigate.approaches=[equalized_odds]")


@pytest.fixture(scope="module")
def tables():
    found = defaultdict(list)
    for n in SIZES:
        for seed in range(SEEDS):
            study = Walk(config(*BASE, f"data.n={n}").model_copy(update={"seed": seed}))
            results = study
            for name in ("gaps", "rates", "bootstrap", "mitigations"):
                found[name] += [
                    {"seed": seed, "data.n": n, **row}
                    for row in results.table(name).to_dict("records")
                ]
    return found


def summary_of(tables):
    return summarised(SEEDS, [{"data.n": n} for n in SIZES], base=BASE, **tables)["summary"]


def recomputed(tables):
    seen = defaultdict(list)
    mitigations = {(m["data.n"], m["seed"], m["approach"]): m for m in tables["mitigations"]}
    for gap in tables["gaps"]:
        n, approach, criterion, truth = (
            gap[k] for k in ("data.n", "approach", "criterion", "truth")
        )
        if pd.isna(gap["value"]) or pd.isna(truth):
            continue
        own = mitigations[n, gap["seed"], approach]
        low, high = (own[f"{criterion}_bootstrap_{side}"] for side in ("low", "high"))
        seen[n, approach, criterion, "gap_bias"].append(gap["value"] - own[f"{criterion}_truth"])
        seen[n, approach, criterion, "coverage"].append(gap["low"] <= truth <= gap["high"])
        seen[n, approach, criterion, "bootstrap_coverage"].append(low <= truth <= high)
    for (n, _, approach), own in mitigations.items():
        seen[n, approach, "", "accuracy_truth"].append(own["accuracy_truth"])
        seen[n, approach, "", "degenerate"].append(own["degenerate"])
    for rate, drawn in zip(tables["rates"], tables["bootstrap"], strict=True):
        if (rate["metric"], rate["group"]) == ("tpr", "A"):  # which has the fewer defaulters
            for kind, limits in (("", rate), ("bootstrap_", drawn)):
                measure = f"tpr_{kind}coverage_smallest_group"
                held = limits["low"] <= round(rate["truth"], 9) <= limits["high"]
                seen[rate["data.n"], rate["approach"], "", measure].append(held)
    return seen


def test_the_summary_equals_a_recomputation(tables):
    keys = ["data.n", "approach", "criterion", "measure"]
    summary = summary_of(tables).fillna({"criterion": ""}).set_index(keys)
    expected = recomputed(tables)
    assert len(expected) > 60
    for key, values in expected.items():
        found = summary.loc[key]
        assert (found["value"], found["cells"]) == pytest.approx((fmean(values), len(values))), key
        if key[-1] == "gap_bias" and len(values) > 1:
            assert found["mc_error"] == pytest.approx(stdev(values) / len(values) ** 0.5)


def test_the_same_cells_give_the_same_table(tables):
    pd.testing.assert_frame_equal(summary_of(tables), summary_of(tables), check_exact=True)
