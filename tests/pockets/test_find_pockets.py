import re
import time

import numpy as np
import pandas as pd
import pytest
from support import public_data
from threadpoolctl import threadpool_limits

from fairgap import InputError, find_pockets
from simulations.pockets import NOISES, PLANTS, Plant, planted, recovered, uniform_table

COLUMNS = "rank rule conditions rows errors share error_rate low high lift p_value"


def columns_of(found):
    return [sorted(condition["column"] for condition in rule) for rule in found.conditions]


@pytest.mark.parametrize("kind", PLANTS)
def test_a_planted_pocket_comes_first(kind):
    assert sum(recovered(PLANTS[kind], seed) for seed in range(2 if "three" in kind else 3)) >= 2


@pytest.mark.parametrize("kind", ["500 rows", "5,000 rows, survey weights 5x on errors"])
def test_noise_is_met_with_silence(kind):
    assert sum(map(NOISES[kind], range(40))) <= 2


def test_an_empty_result_has_its_columns_and_says_what_it_could_have_shown():
    found = find_pockets(planted(Plant({}), 0))
    assert found.empty
    assert list(found) == COLUMNS.split()
    assert re.search(r"no pocket was confirmed.*about [\d.]+% of the rows", found.attrs["note"])


def test_the_detectable_pocket_is_found_about_four_times_in_five():
    def search(seed, share=0.0, rate=0.0):
        random = np.random.default_rng(seed)
        inside = random.random(6000) < share
        wrong = random.random(6000) < np.where(inside, rate, 0.08)
        return find_pockets(pd.DataFrame({"flag": inside, "wrong": wrong}), seed=seed)

    stated = search(0).attrs["search"]
    found = [
        len(search(s, stated["detectable_share"], stated["detectable_rate"])) for s in range(80)
    ]
    assert 0.7 <= np.mean(found) <= 0.95


def test_a_condition_that_adds_nothing_to_a_worse_group_is_not_listed():
    plant = Plant({"group": lambda d: d.group == "B"})
    rules = [list(find_pockets(planted(plant, seed), seed=seed).rule) for seed in range(4)]
    assert rules == [["group = B"]] * 4


def test_a_nested_pocket_is_listed_before_its_group():
    found = find_pockets(planted(PLANTS["nested in a worse group"], 0))
    assert columns_of(found) == [["group", "tenure"], ["group"]]
    assert found.conditions[0][1]["low"] == pytest.approx(17.9, abs=0.3)


def test_two_pockets_on_the_same_columns_are_both_found():
    def corners(d):
        return ((d.age > 63) & (d.tenure > 15)) | ((d.age <= 32) & (d.tenure <= 5))

    found = find_pockets(planted(Plant({"": corners}), 0), features=["age", "tenure", "plan"])
    assert sorted(found.rule) == ["age <= 32 and tenure <= 5", "age > 63 and tenure > 15"]


def test_values_with_one_cause_share_a_row_and_copies_of_a_column_merge():
    table = planted(Plant({"": lambda d: d.job.isin(["j2", "j5"])}), 0)
    assert list(find_pockets(table).rule) == ["job in {j2, j5}"]
    table = planted(PLANTS["upper tail"], 0)
    found = find_pockets(table.assign(yearly=12 * table.income, rank=table.income.rank()))
    assert len(found) == 1


def test_four_conditions():
    table = uniform_table(40_000, 5, 2).drop(columns="wrong")
    rate = np.where(table.iloc[:, :4].all(axis=1), 0.3, 0.08)
    found = find_pockets(
        table.assign(wrong=np.random.default_rng(0).random(40_000) < rate), depth=4
    )
    assert list(found.rule) == ["x0 > 0 and x1 > 0 and x2 > 0 and x3 > 0"]


def test_counts_stand_for_repeated_rows():
    table = uniform_table(40_000, 3, 5)
    counted = table.value_counts().rename("n").reset_index()
    whole, found = find_pockets(table), find_pockets(counted, count="n")
    assert list(found.rule) == list(whole.rule) == ["x0 > 3 and x1 > 3"]
    assert found.rows[0] == pytest.approx(whole.rows[0], rel=0.15)
    assert found.attrs["search"]["search_rows"] + found.attrs["search"]["rows"] == 40_000


def test_the_scale_of_survey_weights_changes_nothing_but_the_totals():
    table = planted(PLANTS["category, upper tail"], 0)
    weight = np.random.default_rng(0).uniform(0.5, 2, len(table))
    small, large = (find_pockets(table.assign(w=weight * k), weight="w") for k in (1e-4, 1e4))
    assert columns_of(small) == [["group", "tenure"]]
    same = ["rule", "error_rate", "low", "high", "p_value"]
    pd.testing.assert_frame_equal(small[same], large[same])


def test_a_seed_gives_one_answer_on_any_number_of_threads():
    table = planted(PLANTS["tail, band"], 0)
    with threadpool_limits(2):
        threaded = find_pockets(table, seed=5)
    pd.testing.assert_frame_equal(threaded, find_pockets(table, seed=5), check_exact=True)
    assert threaded.rows[0] != find_pockets(table, seed=6).rows[0]


def test_thousands_of_text_values_hide_no_pocket():
    random = np.random.default_rng(0)
    town = random.integers(3000, size=120_000)
    wrong = random.random(len(town)) < np.where(town == 2718, 0.9, 0.05)
    table = pd.DataFrame({"town": [f"t{k}" for k in town], "x": random.random(len(town))})
    assert find_pockets(table.assign(wrong=wrong)).rule[0] == "town = t2718"


def test_blank_errors_are_counted_and_said():
    table = planted(PLANTS["category value"], 0)
    table["wrong"] = table.wrong.map({True: "yes", False: "no"}).mask(table.index < 123)
    found = find_pockets(table, features="JOB")
    assert list(found.rule) == ["job = j7"]
    assert "123 rows with a blank in 'wrong' left out, of 20,000." in found.attrs["note"]
    assert found.attrs["search"]["search_rows"] + found.attrs["search"]["rows"] == 20_000 - 123


@pytest.mark.parametrize("rows", [1, 2, 3, 8, 40])
@pytest.mark.parametrize("errors", ["none", "some", "all"])
def test_thin_and_odd_tables_give_no_pocket(rows, errors):
    wrong = np.arange(rows) % 3 == 0 if errors == "some" else errors == "all"
    huge = np.resize([1e308, -1e308, 5e-324, 0], rows)
    table = pd.DataFrame({0: huge, "same": 1, "blank": np.nan, "none": None, "wrong": wrong})
    found = find_pockets(table, depth=4)
    assert found.empty
    assert "no pocket" in found.attrs["note"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"depth": 0}, "Choose from 1, 2, 3, 4"),
        ({"depth": 5}, "Choose from 1, 2, 3, 4"),
        ({"depth": 2.0}, "Choose from 1, 2, 3, 4"),
        ({"depth": True}, "Choose from 1, 2, 3, 4"),
        ({"seed": -1}, "whole number"),
        ({"error": "wrnog"}, "Did you mean 'wrong'"),
        ({"error": "x0"}, "'x0'"),
        ({"features": ["x0", "x9"]}, "no column 'x9'.*'x1'"),
        ({"features": ["x0", "wrong"]}, "no feature"),
        ({"features": []}, "no feature to search"),
        ({"count": "x0", "weight": "x1"}, "not both"),
        ({"count": "half"}, "whole number"),
    ],
)
def test_bad_input_is_refused(keywords, message):
    with pytest.raises(InputError, match=message):
        find_pockets(uniform_table(50, 2, 10).assign(half=0.5), **keywords)


def test_a_search_that_is_too_large_is_refused_at_once():
    table, start = uniform_table(1000, 200, 10), time.process_time()
    with pytest.raises(
        InputError, match=r"limit of 1e\+11. Search fewer columns, or .* depth to 2"
    ):
        find_pockets(table, depth=4)
    assert time.process_time() - start < 0.5


def test_compas_false_positives():
    table = pd.read_csv(public_data("compas_two_year.csv")).query("two_year_recid == 0")
    features = ["sex", "age", "race", "priors_count", "c_charge_degree"]
    found = find_pockets(table.assign(wrong=table.decile_score >= 5), features=features)
    assert "priors_count" in found.rule[0]
    assert found.rule.str.contains("African-American").any()
    assert len(found) <= 8


def test_adult():
    table = pd.read_csv(public_data("adult_clean.csv"))
    wrong = (table.education_num >= 14) != table.income.str.contains(">")
    found = find_pockets(table.drop(columns=["income", "fnlwgt", "split"]).assign(wrong=wrong))
    assert found.rule.str.contains("Married-civ-spouse|Husband").any()
    assert (found.lift > 1).all()
    assert not found.rule.str.contains(r"\.\d").any()
