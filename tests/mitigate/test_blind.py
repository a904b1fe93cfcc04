from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from support import row
from walking import Walk

import fairgap
from fairgap.config.composing import load_config
from fairgap.criteria import CRITERIA
from fairgap.mitigate.balancing import Balancing
from fairgap.mitigate.correction import calibration
from fairgap.mitigate.lineup import lineup
from fairgap.steps import rows
from simulations import correcting
from simulations.explaining import with_proxy

BLIND, PROXIES = "blind_correction", "without_proxies"
POLICIES = [name for name, criterion in CRITERIA.items() if criterion.has_policy]


def scored(frame, **keywords):
    given = {"score": "s", "threshold": 0.5, "features": correcting.FEATURES}
    return fairgap.audit(frame, groups="g", label="y", **given | keywords)


def said(audit):
    return " ".join(audit.summary().split())


@pytest.mark.parametrize("tolerance", [0, 0.1])
@pytest.mark.parametrize("share", [None, 0.3])
def test_the_weights_reach_the_linear_programmes_optimum(tolerance, share):
    random = np.random.default_rng(0)
    group = random.integers(3, size=3000)
    merit, own = random.normal(0.1 * group - 0.1, 0.2), np.eye(3)[group]
    sizes = own.sum(axis=0)
    problem = Balancing(
        merit, np.full(3000, 1 / 3000), own[:, None], group[None], sizes[None] * 1e6, share, None
    )
    (found,) = problem.solve([tolerance])
    selected = merit - own @ found.weights[0] >= found.cut
    pairs = [
        own[:, a] / sizes[a] - own[:, b] / sizes[b] for a in range(3) for b in range(3) if a != b
    ]
    equal = (None, None) if share is None else (np.ones((1, 3000)), [share * 3000])
    best = linprog(-merit, pairs, [tolerance] * 6, *equal, bounds=(0, 1))
    assert np.ptp(selected @ own / sizes) <= tolerance + 0.003
    assert merit @ selected == pytest.approx(-best.fun, rel=0.005)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.integers(-5, 5), st.booleans(), st.integers(1, 9)), min_size=1, max_size=60
    )
)
def test_calibration_keeps_the_order_of_the_scores(listed):
    score, label, weight = np.array(listed, float).T
    chance = np.interp(np.unique(score), *calibration(score, label, weight))
    assert (np.diff(chance) > 0).all() and 0 <= chance.min() <= chance.max() <= 1


@pytest.mark.parametrize("criterion", POLICIES)
def test_the_saved_rule_closes_the_gap_on_new_people_without_their_group(criterion):
    audit = scored(correcting.people(0, 12_000, 3), criterion=criterion)
    new = correcting.people(1, 60_000, 3)
    in_use, own = audit.mitigations.iloc[0], row(audit.mitigations, approach=BLIND)
    assert own.group_blind and own.cross_fitted and own.randomised_share == 0
    assert own.selection_rate == pytest.approx(in_use.selection_rate, abs=0.01)
    decided = audit.policies[BLIND].decide(new.drop(columns=["g", "y"]))
    truth = row(
        fairgap.audit(new, groups="g", label="y", decision=decided).gaps, criterion=criterion
    ).value
    assert truth < 0.05 < 0.12 < in_use[criterion] and truth <= own[f"{criterion}_high"]
    frontier = audit.blind_frontier
    assert frontier.gap.iloc[0] == own[criterion] and frontier.gap.iloc[-1] == pytest.approx(
        in_use[criterion], abs=0.01
    )
    assert (frontier.fitted_gap <= frontier.tolerance + 0.015).all()


def test_many_groups_are_corrected():
    random = np.random.default_rng(0)
    group = random.integers(15, size=30_000)
    area = np.where(random.random(30_000) < 0.9, group, random.integers(15, size=30_000))
    merit = random.normal(size=30_000)
    columns = {"g": group, "y": merit + random.normal(size=30_000) > 0, "area": area.astype(str)}
    frame = pd.DataFrame({**columns, "s": merit + area / 10 - 0.2})
    found = scored(
        frame, features="area", categories="area", criterion="demographic_parity"
    ).mitigations
    assert row(found, approach=BLIND).demographic_parity < 0.03 < 0.4 < found.demographic_parity[0]


def test_a_budget_a_direction_and_counts_are_kept_to():
    frame = correcting.people(0, 4000)
    plain = row(scored(frame, budget=0.2).mitigations, approach=BLIND)
    turned = scored(frame.assign(s=-frame.s), threshold=-0.5, direction="lower", budget=0.2)
    assert plain.selection_rate == pytest.approx(0.2, abs=0.01)
    assert row(turned.mitigations, approach=BLIND).fp == plain.fp
    assert turned.policies[BLIND].decide(frame.assign(s=-frame.s)).mean() == pytest.approx(
        0.2, abs=0.01
    )
    coarse = frame.round({"s": 1, "merit": 0, "postcode": 0})
    counted = scored(coarse.value_counts().reset_index(), count="count")
    assert row(counted.mitigations, approach=BLIND).equal_opportunity < 0.05


def test_a_cheap_fix_is_recommended_and_said_to_learn_the_group():
    audit = scored(correcting.people(0, 8000))
    assert audit.assessment.recommended == BLIND and audit.assessment.group_blind.is_cheap
    assert "may count as a proxy" in said(audit) and "no cheap" not in said(audit)


def test_features_that_say_nothing_of_the_group_give_no_cheap_fix():
    frame = correcting.people(0, 6000)
    audit = scored(frame.assign(noise=np.random.default_rng(0).normal(size=6000)), features="noise")
    assert audit.assessment.recommended not in (None, BLIND)
    assert "There is no cheap group-blind fix" in said(audit)


def test_a_group_column_among_the_features_is_not_used():
    audit = scored(correcting.people(0, 3000), features=["G", *correcting.FEATURES])
    assert audit.policies[BLIND].columns == ["s", *correcting.FEATURES]


def test_there_is_none_for_predictive_parity():
    audit = scored(correcting.people(0, 30_000), criterion="predictive_parity")
    assert BLIND not in set(audit.mitigations.approach) and audit.blind_frontier.empty
    assert "none for predictive parity" in said(audit)


def test_they_are_on_by_default_for_tables_alone():
    assert {BLIND, PROXIES}.isdisjoint(approach.name for approach in lineup(load_config()))
    asked = lineup(load_config(f"mitigate.approaches=[{BLIND},{PROXIES}]"))
    assert [approach.name for approach in asked] == ["baseline", PROXIES, BLIND]


def trained(frame, **keywords):
    features = ["merit", "noise", "tenure", "postcode", "hobby"]
    return fairgap.audit(frame, groups="g", label="y", **{"features": features} | keywords)


@pytest.mark.parametrize("criterion", ["demographic_parity", "equalized_odds"])
def test_the_proxy_is_dropped_and_every_candidate_is_logged(criterion):
    audit = trained(with_proxy(0, 10_000), criterion=criterion)
    tried = audit.proxy_candidates
    assert tried.dropped[:2].tolist() == ["(nothing)", "postcode"] and len(tried) == 6
    dropped = row(tried, chosen=True).dropped.split(", ")
    assert "postcode" in dropped and "merit" not in dropped
    assert set(audit.policies[PROXIES].columns).isdisjoint([*dropped, "g"])
    assert row(audit.mitigations, approach=PROXIES)[criterion] < audit.mitigations[criterion][0] / 2


def test_the_model_without_proxies_never_sees_the_group():
    audit = trained(with_proxy(0), features=["g", "merit", "postcode"])
    blind = audit.mitigations.set_index("approach").group_blind
    assert blind[PROXIES] and not (blind[BLIND] or blind["baseline"])
    assert audit.policies[PROXIES].columns == ["merit"]


def test_the_test_rows_shape_neither():
    audit = trained(with_proxy(0))
    first = Walk(audit.config, data=audit._full[rows.data])
    people, tested = first.data, first.split.rows[first.split.boundary :]
    label, codes = people.label.copy(), people.grouping[0].codes.copy()
    label[tested], codes[tested] = 1 - label[tested], 1 - codes[tested]
    changed = replace(people, label=label, grouping=(replace(people.grouping[0], codes=codes),))
    second = Walk(audit.config, data=changed, split=first.split)
    for name in (BLIND, PROXIES):
        assert first.policies[name].to_json() == second.policies[name].to_json()


def test_a_budget_is_not_counted_in_the_price_of_fairness():
    audit = scored(correcting.people(0, 8000), budget=0.15)
    table = audit.mitigations.set_index("approach").balanced_accuracy - 0.5
    assert table[BLIND] < 0.7 * table["given"] and audit.assessment.group_blind.edge_kept > 0.9


def test_labels_on_one_side_are_given_as_the_reason_for_no_fix():
    frame = correcting.people(0, 3000)
    audit = scored(frame.assign(y=frame.y.where(frame.s >= 0.5)), criterion="demographic_parity")
    assert "labels on one side of the cut-off" in said(audit)
