import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from statsmodels.stats.contingency_tables import StratifiedTable
from support import public_data, row

import fairgap
from simulations import explaining


def adjusted(frame, **keywords):
    return fairgap.audit(frame, **{"groups": "g", "decision": "d", **keywords}).adjusted


def logistic(rows=20_000, effect=-0.5):
    random = np.random.default_rng(0)
    g = random.random(rows) < 0.4
    x = random.normal(size=rows) - 0.7 * g
    c = random.integers(0, 3, rows) + (random.random(rows) < g / 2)
    d = random.random(rows) < expit(x - 0.4 * (c == 2) + effect * g)
    return pd.DataFrame(
        {"g": np.where(g, "B", "A"), "x": x, "c": np.char.add("k", c.astype(str)), "d": d}
    )


def test_it_agrees_with_a_logistic_regression_that_is_right():
    frame = logistic()
    found = row(adjusted(frame, control=["x", "c"]))
    terms = sm.add_constant(pd.get_dummies(frame[["g", "x", "c"]], drop_first=True).astype(float))
    fitted = sm.Logit(frame.d, terms).fit(disp=0)
    assert (found.group, found.reference, found.hardly_overlap) == ("B", "A", False)
    assert found.raw == pytest.approx(np.diff(frame.groupby("g").d.mean())[0])
    assert found.odds_ratio == pytest.approx(np.exp(fitted.params["g_B"]), rel=0.03)
    limits = [found.odds_ratio_low, found.odds_ratio_high]
    assert limits == pytest.approx(np.exp(fitted.conf_int().loc["g_B"]), rel=0.03)
    effects = fitted.get_margeff(dummy=True).summary_frame().loc["g_B"]
    assert found.value == pytest.approx(effects["dy/dx"], abs=0.006)
    assert (found.high - found.low) / 3.92 == pytest.approx(effects["Std. Err."], rel=0.1)


def test_berkeleys_departments_give_mantel_and_haenszels_answer():
    counts = pd.read_csv(public_data("ucb_admissions_counts.csv"))
    keywords = {"groups": "Gender", "decision": "Admit", "selected": "Admitted", "count": "Freq"}
    found = row(adjusted(counts, **keywords, control="Dept"))
    tables = [
        own.pivot(index="Gender", columns="Admit", values="Freq").to_numpy()
        for _, own in counts.groupby("Dept")
    ]
    assert found.raw == pytest.approx(557 / 1835 - 1198 / 2691)
    assert found.value == pytest.approx(0.0184, abs=0.004) and found.low < 0 < found.high
    assert found.odds_ratio == pytest.approx(StratifiedTable(tables).oddsratio_pooled, rel=0.03)


@pytest.mark.parametrize("rule", ["curved", "three cut-offs"])
@pytest.mark.slow
def test_controls_that_decide_alone_rarely_leave_a_gap(rule):
    assert explaining.covered(12, rule) >= 10 / 12


@pytest.mark.parametrize("design", ["survey weights", "five rows a person", "four groups"])
@pytest.mark.slow
def test_a_direct_effect_is_covered(design):
    assert explaining.covered(6, "curved", explaining.EFFECT, design) >= 5 / 6


def test_copies_of_a_person_and_the_scale_of_weights_add_no_certainty():
    frame = logistic(1500).assign(p=np.arange(1500), w=1000.0)
    found = [
        row(adjusted(frame, control="x")),
        row(adjusted(frame, control="x", weight="w")),
        row(adjusted(pd.concat([frame] * 6), control="x", id="p")),
    ]
    widths = [own.high - own.low for own in found]
    assert widths == pytest.approx([widths[0]] * 3, rel=0.15)


def test_weights_move_the_estimate_to_their_population():
    frame = logistic(effect=0).assign(d=lambda f: f.d | ((f.g == "B") & (f.c == "k0")))
    light, heavy = (
        row(
            adjusted(
                frame.assign(w=np.where(frame.c == "k0", w, 1)), control=["x", "c"], weight="w"
            )
        )
        for w in (0.01, 100)
    )
    assert abs(light.value) < 0.03 and heavy.value > 0.45


def test_groups_that_hardly_overlap_are_said_to():
    frame = logistic(3000)
    thin, apart = (frame.assign(x=frame.x - shift * (frame.g == "B")) for shift in (2.5, 20))
    audits = [fairgap.audit(own, groups="g", decision="d", control="x") for own in (thin, apart)]
    assert all(row(audit.adjusted).hardly_overlap for audit in audits)
    assert [np.isnan(row(audit.adjusted).value) for audit in audits] == [False, True]
    assert all("hardly overlap" in " ".join(audit.summary().split()) for audit in audits)


def test_no_gate_passes_because_of_a_control():
    frame = logistic(5000, effect=0)
    keywords = {"groups": "g", "decision": "d", "gate": "demographic_parity"}
    plain = fairgap.audit(frame, **keywords)
    controlled = fairgap.audit(frame, **keywords, control=["x", "c"])
    assert row(controlled.adjusted).low < 0 < row(controlled.adjusted).high
    assert not controlled.passed and controlled.gaps.equals(plain.gaps)


def test_the_order_of_rows_plays_no_part():
    frame = logistic(2000)
    first, second = (
        adjusted(own, control=["x", "c"]) for own in (frame, frame.sample(frac=1, random_state=1))
    )
    pd.testing.assert_frame_equal(first, second)


def test_a_group_column_is_a_control_for_the_others_only():
    found = adjusted(logistic(3000), groups=["g", "c"], control="c")
    assert set(found.attribute) == {"g"}


def test_a_small_group_has_its_raw_gap_alone_and_none_in_the_report(tmp_path):
    frame = logistic(2000)
    frame.loc[:2, ["g", "d"]], frame.loc[3:9, "g"] = ["Rare", True], "Few"
    audit = fairgap.audit(frame, groups="g", decision="d", control="x")
    rare = row(audit.adjusted, group="Rare")
    assert rare.raw > 0.4 and np.isnan(rare.value) and set(audit.drivers.group) == {"B"}
    page = audit.report(tmp_path / "page.html").read_text()
    assert f"{100 * rare.raw:+.1f}" not in page + audit.summary()
    assert f"{100 * row(audit.adjusted, group='B').value:+.1f}" in page


@pytest.mark.parametrize(
    ("control", "message"),
    [
        ("d", "is the decision"),
        ("G", "only group column"),
        (["x", "X"], "named twice"),
        ("name", "identifies people"),
    ],
)
def test_a_column_that_cannot_be_a_control_is_refused(control, message):
    frame = logistic(500).assign(name=[f"n{at}" for at in range(500)])
    with pytest.raises(fairgap.InputError, match=message):
        adjusted(frame, control=control)


@pytest.mark.parametrize("branches", [40, 300, 1000])
def test_a_category_with_many_values_is_adjusted_for_whole(branches):
    random = np.random.default_rng(1)
    branch, x = random.integers(0, branches, 6000), random.normal(size=6000)
    mix = random.random(branches)[branch]
    g, d = random.random(6000) < mix, random.random(6000) < 0.8 - 0.6 * mix + 0.1 * (x > 0)
    frame = pd.DataFrame(
        {"g": g, "d": d, "branch": branch, "x": x, "noise": random.normal(size=6000)}
    )
    audit = fairgap.audit(
        frame,
        groups="g",
        decision="d",
        control=["branch", "x", "noise"],
        categories="branch",
        reference="False",
    )
    within = frame.astype(float) - frame.astype(float).groupby("branch").transform("mean")
    fitted, found = sm.OLS(within.d, within.g).fit(), row(audit.adjusted)
    error = fitted.bse["g"] * np.sqrt(6000 / (6000 - branches))
    assert found.value == pytest.approx(fitted.params["g"], abs=0.008) and found.raw < -0.15
    assert (found.high - found.low) / 3.92 == pytest.approx(error, rel=0.1)
    assert row(audit.drivers, feature="branch").contribution == pytest.approx(
        found.raw - found.value, abs=0.01
    )
