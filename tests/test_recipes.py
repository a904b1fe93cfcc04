"""The manual's recipes for adding a mitigation, a criterion and a table, followed to the letter."""

import re

import pandas as pd
import pytest
from support import ROOT, edit, fairgap, row, scratch_copy

from fairgap.steps import TABLES

pytestmark = pytest.mark.slow

CRITERION, MITIGATION, TABLE = re.findall(
    r"^```text\n(.*?)^```", (ROOT / "docs/architecture.md").read_text(), re.M | re.S
)
NEW = ["label_balanced", "equal_misses"]
RUN = [
    "run",
    "data.n=3000",
    "data.prevalence=0.2",
    "audit.criterion=equal_misses",
    f"mitigate.approaches=[single_threshold,equal_opportunity,{','.join(NEW)}]",
]


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    home = tmp_path_factory.mktemp("extended")
    options, source = scratch_copy(home), home / "src/fairgap"
    edit(source / "criteria.py", "        PARITY,\n", f"        PARITY,\n{CRITERION}")
    edit(source / "mitigate/approaches.py", "MITIGATIONS = (\n", f"MITIGATIONS = (\n{MITIGATION}")
    with (source / "steps/describing.py").open("a") as file:
        file.write(TABLE)
    fairgap(*RUN, "--out", "run", **options)
    fairgap(*RUN, "seed=1,2", "--out", "sweep", **options)
    return home


@pytest.mark.parametrize("folder", ["run", "sweep"])
def test_one_declaration_each_reaches_every_table_and_the_page(extended, folder):
    def table(name):
        return pd.read_parquet(extended / folder / f"{name}.parquet")

    for name in ("counts", "totals", "rates", "gaps", "ratios", "contrasts", "bootstrap"):
        assert set(NEW) <= set(table(name).approach), name
    for name in ("mitigations", "cut_offs", "truth" if folder == "run" else "summary"):
        assert set(NEW) <= set(table(name).approach), name
    for name in ("coefficients", "thresholds", "score_metrics", "calibration"):
        assert "label_balanced" in set(table(name).approach), name
    for name in ("gaps", "frontier" if folder == "run" else "planning"):
        assert "equal_misses" in set(table(name).criterion), name
    assert table("thresholds").equal_misses.notna().any()
    assert table("mitigations").equal_misses_truth.notna().all()
    assert "sizes" not in TABLES and set(table("sizes").people) == {3000}
    page = (extended / folder / "report.html").read_text().lower()
    assert "label-balanced model" in page and "equal misses policy" in page


def test_they_do_what_was_declared(extended):
    table = pd.read_parquet(extended / "run/mitigations.parquet")
    # A miss rate is 1 less the true positive rate, so the two criteria agree.
    assert table.equal_misses.tolist() == pytest.approx(table.equal_opportunity.tolist())
    misses, opportunity = (row(table, approach=n) for n in ("equal_misses", "equal_opportunity"))
    assert misses.cost == pytest.approx(opportunity.cost)
    scores = pd.read_parquet(extended / "run/scores.parquet").query("part == 'test'")
    assert scores.baseline.mean() == pytest.approx(0.2, abs=0.02)
    assert scores.label_balanced.mean() == pytest.approx(0.5, abs=0.02)
