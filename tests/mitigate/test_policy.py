import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from measure.samples import scored
from mitigate.oracle import AMONG, fit

from fairgap import InputError, Policy

VERSION_1 = Path(__file__).with_name("policy_v1.json")


@pytest.fixture(scope="module")
def policy():
    return Policy.load(VERSION_1)


def alike(rows):
    """People whose chance of selection under the version 1 file is 3/8."""
    return pd.DataFrame({"id": np.arange(rows), "age": 30, "day": "Sun", "risk": 9.0})


def test_a_version_1_file_keeps_its_chances(policy):
    cases = [
        (39, "Mon", 3, 1),
        (39, "Tue", 6, 0.75),
        (39, "Mon", 6.1, 0),
        (20, "Sat", -99, 0.875),
        (20, "Sun", 99, 0.375),
        (40, "Fri", 7, 1),
        (40, "Sat", 4, 1),
        (40, "Sat", 5, 0),
        (None, "Mon", 4, 1),
        (39, None, 5, 0),
    ]
    df = pd.DataFrame(cases, columns=["age", "day", "risk", "chance"])
    assert policy.probability(df).tolist() == df.chance.tolist()


@pytest.mark.parametrize(
    ("id", "pinned"),
    [
        (None, "0101011010101001001001100000000100000000"),
        ("id", "0001001001010000001010001100001100101000"),
    ],
)
def test_a_version_1_file_keeps_its_decisions(policy, id, pinned):
    assert "".join(map(str, policy.decide(alike(40), id=id))) == pinned


@pytest.mark.parametrize("id", [None, "id"])
def test_decisions_repeat_and_match_the_chance(policy, id):
    df = alike(40_000)
    decision = policy.decide(df, id=id)
    assert decision.equals(policy.decide(df, id=id))
    assert decision.mean() == pytest.approx(3 / 8, abs=0.008)
    assert abs(decision.autocorr()) < 0.02
    reseeded = policy.model_copy(update={"seed": 43}).decide(df, id=id)
    assert abs(decision.corr(reseeded)) < 0.02


def test_an_id_keeps_its_decision_in_any_order_batch_or_type(policy):
    df = alike(500)
    decision, batch = policy.decide(df, id="id"), df.sample(100, random_state=0)
    for kind in (int, float, str):
        assert policy.decide(batch.astype({"id": kind}), id="id").equals(decision[batch.index])


def test_a_row_with_no_score_gets_no_decision(policy):
    df = alike(2).assign(risk=[np.nan, 1])
    assert policy.probability(df).isna().tolist() == [True, False]
    assert policy.decide(df).isna().tolist() == [True, False]


def test_no_rows_get_no_decisions(policy):
    assert policy.decide(alike(0)).empty
    assert policy.decide(alike(0), id="id").empty


def test_an_unseen_group_is_an_error_that_names_it():
    with pytest.raises(InputError, match="not fitted for 'c'"):
        fit(scored(0, groups=2)).decide(scored(0, groups=3))


def test_a_batch_may_lack_groups_or_spell_them_otherwise():
    df = scored(0)
    policy, batch = fit(df), df[df.g == "c"].assign(g=" C")
    assert policy.probability(batch).equals(policy.probability(df)[batch.index])


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("criterion", [*AMONG, "single_threshold", "group_calibration"])
def test_a_saved_policy_loads_as_it_was(tmp_path, criterion, direction):
    df = scored(1, digits=17).replace({"g": {"a": "Zoë", "b": "NA"}})
    policy = fit(df, criterion=criterion, direction=direction, known="NA")
    policy.save(tmp_path / "policy.json")
    loaded = Policy.load(tmp_path / "policy.json")
    assert loaded == policy
    assert loaded.decide(df).equals(policy.decide(df))


def test_selecting_nobody_is_strict_json_and_is_called_degenerate():
    df = pd.DataFrame({"g": "a", "s": [0.4, 1.0] * 5, "y": [1, 0] * 5})
    policy = fit(df, fp_cost=9, fn_cost=1)
    stored = json.loads(policy.to_json(), parse_constant=pytest.fail)
    assert stored["cut_offs"] == {"a": [{"cut_off": "nobody", "weight": 1}]}
    assert policy.decide(df.assign(s=1.01)).sum() == 0
    assert policy.fitted.degenerate


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 9}, "format_version 9"),
        ({"direction": "up"}, "direction: 'up'"),
        ({"cut_off": 1}, "Unknown setting 'cut_off'"),
        ({"groups": []}, "names no group column"),
        ({"shared_cut_off": float("nan")}, "shared_cut_off"),
        ({"shared_cut_off": "somebody"}, "shared_cut_off"),
        ({"cut_offs": {"a": []}}, "cut_offs.a"),
        ({"cut_offs": {"a": [{"cut_off": 1, "weight": 0.9}]}}, "do not add up to 1"),
        ({"cut_offs": {"a": [{"cut_off": 1, "weight": w} for w in (2, -1)]}}, "2 is not valid"),
        ({"cut_offs": {g: [{"cut_off": 1, "weight": 1}] for g in "aA"}}, "names 'A' twice"),
        ({"thin_groups": ["under 40 & weekday"]}, "names 'under 40 & weekday' twice"),
    ],
)
def test_a_spoilt_policy_is_refused(tmp_path, change, message):
    path = tmp_path / "policy.json"
    path.write_text(json.dumps(json.loads(VERSION_1.read_text()) | change))
    with pytest.raises(InputError, match=message):
        Policy.load(path)


@pytest.mark.parametrize(
    "content",
    [None, b"", b"[1]", b'{"format_version": 1}', b"\x80\x04\x95", b"[" * 100_000],
    ids=["absent", "empty", "list", "bare", "binary", "deep"],
)
def test_a_file_that_is_no_policy_is_refused_by_name(tmp_path, content):
    path = tmp_path / "other.json"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=r"other\.json"):
        Policy.load(path)
