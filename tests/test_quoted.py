"""The numbers that the manual quotes are those that the code gives.

Of a table that takes minutes to simulate, its quickest rows are simulated again in full.
"""

import re

import numpy as np
import pandas as pd
import pytest
from support import ROOT, fairgap, row
from walking import Walk

from fairgap import audit
from fairgap.config.composing import load_config
from fairgap.explain.adjusting import THIN_OVERLAP
from fairgap.explain.explanation import FEWEST_PEOPLE, MOST_EXPLAINED
from fairgap.limits import MAX_GROUPS
from fairgap.measure.planning import MOST_GROWTH, POWER
from fairgap.mitigate.blind import ENOUGH_PEOPLE, MOST_CORRECTED
from fairgap.mitigate.fitting import MOST_CUTS
from fairgap.mitigate.paired import LARGE
from fairgap.models.encoding import MOST_INDICATORS
from fairgap.pipeline.golden import load_golden
from simulations import (
    conclusions,
    correcting,
    cross_fitting,
    dependence,
    explaining,
    intervals,
    pockets,
    power,
)
from simulations.figures import covers


def page(name):
    path = ROOT / "README.md" if name == "README" else ROOT / "docs" / f"{name}.md"
    return " ".join(path.read_text().split())


def says(name, *texts):
    assert [text for text in texts if text not in page(name)] == []


def line(*cells):
    """Some of a table's row, with shares as percentages."""
    shown = (cell if isinstance(cell, str) else f"{cell:.1%}" for cell in cells)
    return f"| {' | '.join(shown)} |"


def test_limits_and_defaults():
    config = load_config()
    says("README", f"Up to {MAX_GROUPS:,} groups", f"an {POWER:.0%} chance")
    says("methods", f"at most {MOST_CUTS:,} cut-offs", f"{MOST_GROWTH:,.0f} times the rows")
    says("mitigating", f"at least {LARGE} judged", f"under {config.mitigate.min_class} positives")
    says("group-blind", f"the {MOST_CORRECTED} largest groups that have {ENOUGH_PEOPLE} people")
    says("explaining", f"under {FEWEST_PEOPLE} people, or beyond the {MOST_EXPLAINED} largest")
    says("explaining", f"whether it is under {THIN_OVERLAP:.0%}")
    says("reference", f"{MOST_INDICATORS} commonest values")
    says("auditing", f"{config.audit.tolerance} by default")
    says(
        "verdicts", f"min_ratio` ({config.audit.min_ratio})", f"({config.audit.rare_ratio:g}) times"
    )
    says("report", f"`report.min_people` ({config.report.min_people})")
    says("sweeps", f"Over {config.sweep.max_cells:,} cells")


def test_the_readmes_headline_figures_stand_in_the_manual():
    headlines = re.search("## Headline figures(.*)## Manual", page("README"))[1]
    figures = re.findall(r"[\d.,]+(?:%|x| s\b| GB)", headlines)
    manual = " ".join(map(page, ("methods", "pockets", "performance")))
    assert len(figures) > 8 and [own for own in figures if f" {own}" not in manual] == []


def test_the_reference_study():
    table = Walk(load_config("experiment=reference")).table
    golden = load_golden(ROOT / "config/golden/reference.json")
    published = len(golden.lengths) + sum(len(f.rounds_to | f.equals) for f in golden.figures)
    says("README", f"checks {published} of its figures")
    caught = row(table("rates"), approach="baseline", group="A", metric="tpr")
    swept = row(table("thresholds"), approach="baseline", threshold=0.03)
    scores = table("calibration_tests").query("approach == 'baseline'")
    pocket, reweighted = (
        row(table("declared_pockets")),
        row(table("mitigations"), approach="reweighted"),
    )
    (mean,) = {f"{score:.3f}" for score in scores.predicted}
    says(
        "reproducing",
        f"{published} published figures",
        f"With {caught.denominator:.0f} positives and none caught, the TPR may be as high as "
        f"{caught.high:.2f}",
        f"at threshold 0.03 is {swept.equal_opportunity:.3f}",
        f"average {mean}, against {{:.3f}} and {{:.3f}} observed".format(*scores.observed),
        f"costs {reweighted.accuracy_loss_points:.0f} points",
        f"{pocket.errors} of {pocket.rows} to {pocket.parent_errors} of {pocket.parent_rows}, "
        f"p = {pocket.p_value_parent:.2f}",
    )
    at_cut = Walk(load_config("decision.threshold=0.03")).table("gaps")
    truth = row(at_cut, approach="baseline", criterion="equal_opportunity").truth
    says("reproducing", f"in the population it is {truth:.3f}")


def test_the_worked_examples():
    files, hiring = (pd.read_csv(ROOT / f"examples/{n}.csv") for n in ("twelve_files", "hiring"))
    twelve = audit(files, groups="group", label="label", decision="decision")
    hired = audit(hiring, groups="group", label="qualified", decision="hired", count="people")
    for counts in pd.concat([twelve.counts, hired.counts]).itertuples():
        says(
            "definitions",
            line(*map(str, (counts.group, counts.tp, counts.fp, counts.fn, counts.tn))),
        )
    gaps, pair = twelve.gaps.set_index("criterion").value, hired.assessment.finding.pair
    says(
        "definitions",
        f"{gaps.demographic_parity:.2f} for demographic parity and {gaps.equalized_odds:.2f} for",
        f"{pair.low:.3f} to {pair.high:.3f}",
    )


@pytest.mark.slow
def test_exact_coverage():
    covered, _ = intervals.worst_two_groups([4], load_config().audit)
    says("methods", f"lowest coverage of {covered:.1%}")


@pytest.mark.slow
@pytest.mark.parametrize(("groups", "size"), [(2, 2120), (5, 3500), (12, 4600)])
def test_power(groups, size):
    halves = [0.5] * (groups // 2) + [0.55] * (groups - groups // 2)
    equal = power.share([0.5] * groups, size, power.SAMPLES, "within")
    apart = (power.share(halves, 5000, power.SAMPLES, verdict) for verdict in ("exceeds", "within"))
    says("methods", line(str(groups), f"{size:,}", equal, *apart))


@pytest.mark.slow
@pytest.mark.parametrize("design", [*dependence.designs()][::3], ids=lambda design: design.name)
def test_weights_and_repeated_people(design):
    says("methods", line(design.name, *dependence.coverage(design, dependence.SAMPLES)))


@pytest.mark.slow
def test_the_change_in_a_gap():
    setting = conclusions.SETTINGS[0]
    says("methods", line(str(setting), *conclusions.fixes(setting, conclusions.AUDITS)))


@pytest.mark.slow
def test_cross_fitting():
    setting = cross_fitting.Setting(2, 1500)
    *shares, _, fixed = (own.value for own in cross_fitting.figures(settings=[setting]))
    says("methods", line(str(setting), *shares, fixed))


@pytest.mark.slow
def test_the_blind_correction():
    found = correcting.audits("predictive_equality", 2, 1500, correcting.AUDITS)
    within, truth = found.verdict == "within", found.truth
    shares = (
        f"{own.mean():.0%}" for own in (covers(found, truth), within, within & (truth > 0.05))
    )
    says("group-blind", line("1,500", *shares, f"{100 * truth.mean():.1f}"))


@pytest.mark.slow
def test_the_adjusted_gap():
    false = 1 - explaining.covered(explaining.AUDITS, "straight")
    says("explaining", line("A straight line", false))


@pytest.mark.slow
def test_pockets_in_noise():
    seeds = range(pockets.NOISE_SEEDS)
    shares = (np.mean([pockets.false_alarm(seed, rows) for seed in seeds]) for rows in (500, 5000))
    says("pockets", "| {:.1%} / {:.1%} /".format(*shares))


@pytest.mark.slow
def test_the_shipped_study(tmp_path):
    setting = ["experiment=sensitivity", "data.n=5000", "data.prevalence=0.03"]
    fairgap("run", *setting, "--out", "out", cwd=tmp_path)
    summary = pd.read_parquet(tmp_path / "out/summary.parquet")
    gaps = (
        summary.query("criterion == 'equal_opportunity'").set_index(["approach", "measure"]).value
    )
    titles = {
        "single_threshold": "Single threshold (group-blind)",
        "equal_opportunity": "Equal opportunity policy",
        "reweighted": "Reweighted",
        "group_calibration": "Group calibration",
    }
    for name, title in titles.items():
        means = (100 * gaps[name, measure] for measure in ("gap_mean", "gap_truth"))
        says("study", line(title, *map("{:.1f}".format, means)))
    found = row(summary, measure="planted_pocket_found").value
    says("study", f"planted pocket in {found:.1%} of seeds at 5,000 rows")
