from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact
from statsmodels.stats.proportion import proportion_confint
from walking import Walk

import fairgap
from fairgap import InputError
from fairgap.config.composing import load_config
from fairgap.data.people import Attribute
from fairgap.steps import TABLES
from fairgap.steps import rows as row_steps
from simulations.pockets import PLANTS, has_hidden_rule, planted, reference_pockets

POCKET_TABLES = [name for name, step in TABLES.items() if step.store.rule == "find_pockets"]
FEATURES = ["tenure", "income", "age", "region", "score"]


@cache
def reference(*overrides):
    return Walk(load_config(*overrides))


def tables(study):
    return {name: study.table(name) for name in POCKET_TABLES}


def rows_of(people):
    columns = {**people.columns, **{a.name: a for a in people.grouping}}
    return pd.DataFrame(
        {
            name: np.array([*c.groups, None])[c.codes] if isinstance(c, Attribute) else c
            for name, c in columns.items()
        }
    )


def meets(rows, text):
    """The rows that a rule's text selects, read as a user would."""
    inside = pd.Series(True, rows.index)
    for part in text.split(" and "):
        name, word, rest = part.split(" ", 2)
        if word == "is":
            inside &= rows[name].isna()
        elif word in ("=", "in"):
            inside &= rows[name].isin(rest.strip("{}").split(", "))
        else:
            inside &= rows.eval(part)
    return inside.to_numpy()


def given(kind="category, upper tail", rows=20_000):
    """A table whose scores are wrong in the planted pocket."""
    table = planted(PLANTS[kind], 0, rows)
    random = np.random.default_rng(0)
    label = random.random(rows) < 0.5
    decision = label != table.wrong
    risk = 0.5 + np.where(decision, 1, -1) * random.uniform(0.01, 0.5, rows)
    return table.assign(y=label, d=decision, s=risk)


def audit(table, settings=(), **keywords):
    roles = {} if "decision" in keywords else {"score": "s", "threshold": 0.5}
    keywords = {"groups": ["group"], "label": "y", "search": FEATURES, **roles, **keywords}
    settings = {"mitigate.approaches": [], **{f"pockets.{k}": v for k, v in dict(settings).items()}}
    return fairgap.audit(table, **keywords, settings=settings)


def declare(*conditions):
    return {"declared": [{"name": "mine", "conditions": list(conditions)}]}


def test_the_reference_declared_pocket():
    (pocket,) = tables(reference())["declared_pockets"].itertuples()
    assert (pocket.rule, pocket.parent) == ("group = B and tenure > 15", "group = B")
    assert (pocket.errors, pocket.rows) == (14, 170)
    assert (pocket.parent_errors, pocket.parent_rows) == (30, 580)
    assert (round(pocket.accuracy_inside, 3), round(pocket.accuracy_outside, 3)) == (0.918, 0.970)
    assert pocket.p_value_parent == pytest.approx(fisher_exact([[14, 156], [30, 550]]).pvalue)
    assert round(pocket.p_value_parent, 2) == 0.14
    assert pocket.p_value == pytest.approx(fisher_exact([[14, 156], [40, 1290]]).pvalue)
    assert pocket.conditions == [
        {"column": "group", "low": None, "high": None, "values": ["B"], "missing": None},
        {"column": "tenure", "low": 15.0, "high": None, "values": None, "missing": None},
    ]


def test_the_reference_map_is_income_against_tenure_by_group():
    cells = tables(reference())["declared_map"]
    assert set(cells.panel) == {"group = A", "group = B"}
    assert (set(cells.x_column), set(cells.y_column)) == ({"tenure"}, {"income"})
    test = reference().test
    rows = rows_of(test)
    for cell in cells[::5].itertuples():
        inside = meets(rows, cell.panel) & rows.tenure.between(cell.x_low, cell.x_high, "right")
        inside &= rows.income.between(cell.y_low, cell.y_high, "right")
        # The baseline selects nobody, so its errors are the positives.
        assert (cell.rows, cell.errors) == (inside.sum(), test.label[inside].sum())
    assert cells.rows.sum() == 1500


def test_the_hidden_rule_is_found_at_fifty_thousand():
    assert all(has_hidden_rule(reference_pockets(50_000, seed)) for seed in range(3))


@pytest.mark.parametrize("kind", ["band, missing", "category, lower tail", "two pockets"])
@pytest.mark.parametrize("target", ["errors", "false_negatives", "false_positives"])
def test_figures_are_those_of_the_test_rows_that_the_text_selects(kind, target):
    result = audit(given(kind, 30_000), {"target": target}, search=[*FEATURES, "debt", "job"])
    found, test = result.pockets, result._full[row_steps.test]
    among = test.label != {"errors": 2, "false_negatives": 0, "false_positives": 1}[target]
    rows, wrong = rows_of(test)[among], ((test.score >= 0.5) != test.label)[among]
    assert len(found) >= len(PLANTS[kind].pockets)
    for pocket in found.itertuples():
        inside = meets(rows, pocket.rule)
        assert (pocket.rows, pocket.errors) == (inside.sum(), wrong[inside].sum())
        assert pocket.lift == pytest.approx(wrong[inside].mean() / wrong.mean())
        limits = proportion_confint(pocket.errors, pocket.rows, method="wilson")
        assert (pocket.low, pocket.high) == pytest.approx(limits)
        parts = pocket.rule.split(" and ")
        parents = [meets(rows, part) for part in parts] if len(parts) == 2 else []
        for parent in [*parents, np.ones(len(rows), bool)]:
            counts = [[wrong[m].sum(), (~wrong[m]).sum()] for m in (inside, parent & ~inside)]
            assert fisher_exact(counts, "greater").pvalue <= pocket.p_value * (1 + 1e-6) <= 0.05
    cells = result.table("error_map")
    assert cells.rows[cells.inside].sum() == found.rows[0]
    assert cells.rows.sum() == len(rows)


@pytest.mark.parametrize(
    "conditions",
    [
        [{"column": "group", "values": ["b"]}],
        [{"column": "age", "values": [30, 41]}],
        [{"column": "job", "values": [f"j{k}" for k in range(12)]}, {"column": "rent", "low": 0}],
        [{"column": "age", "low": 20}, {"column": "age", "high": 33.5}],
        [{"column": c, "high": 2000} for c in ("income", "debt", "rent")],
        [{"column": "income", "low": 1e9}],
    ],
)
def test_declared_pockets_and_their_maps(conditions):
    table = given(rows=1500).assign(s=0.9)
    result = audit(table, declare(*conditions))
    (pocket,) = result.table("declared_pockets").itertuples()
    rows = table.iloc[result._full[row_steps.test].source_row]
    for condition in conditions:
        column = rows[condition["column"]]
        if "values" in condition:
            wanted = [str(value).lower() for value in condition["values"]]
            rows = rows[column.astype(str).str.lower().isin(wanted)]
        else:
            rows = rows[
                (column > condition.get("low", -1e99)) & (column <= condition.get("high", 1e99))
            ]
    assert (pocket.rows, pocket.errors) == (len(rows), (~rows.y).sum())
    assert np.isnan(pocket.p_value) == rows.empty
    cells = result.table("declared_map")
    assert set(cells.rule) == {pocket.rule}
    assert cells.rows[cells.inside].sum() == pocket.rows
    assert len(cells) <= 4 * 14 * 14


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ({"column": "group", "values": ["C"]}, "no value 'C'.*'A', 'B'"),
        ({"column": "group", "low": 1}, "takes values"),
        ({"column": "age", "values": ["old"]}, "holds numbers"),
        ({"column": "age"}, "either values"),
        ({"column": "age", "low": 5, "high": 5}, "over 5 and at most 5"),
    ],
)
def test_a_declared_pocket_that_the_data_cannot_have_is_refused(condition, message):
    with pytest.raises(InputError, match=f"'mine'.*{message}"):
        audit(given(rows=200), declare(condition)).table("declared_pockets")


@pytest.mark.parametrize(
    "override",
    ["pockets.columns=[tenur]", "pockets.declared=[{name:a,conditions:[{column:tenur,low:1}]}]"],
)
def test_an_unknown_column_is_refused(override):
    with pytest.raises(InputError, match="Did you mean 'tenure'"):
        tables(Walk(load_config(override)))


def test_a_banded_group_is_searched_as_bands_and_as_numbers():
    conditions = {"column": "age", "values": ["45 and over"]}, {"column": "age", "high": 50}
    result = audit(
        given("category, band"),
        declare(*conditions),
        groups=["age"],
        bands={"age": [45]},
        features=["age", "plan"],
    )
    assert result.pockets.rule[0] == "36 < age <= 51 and plan = p1"
    assert result.table("declared_pockets").rule[0] == "age = 45 and over and age <= 50"
    assert {"age", "age (input)"} <= set(result.table("confident_errors"))


def test_counts_are_people():
    table = given(rows=40_000).assign(tenure=lambda d: np.ceil(d.tenure))
    counted = table[["group", "tenure", "y", "d"]].value_counts().rename("n").reset_index()
    result = audit(counted, decision="d", count="n", search=["tenure"])
    assert result.pockets.rule[0] == "group = B and tenure > 18"
    (search,) = result.table("pocket_search").itertuples()
    assert search.search_rows + search.rows == 40_000
    assert result.table("confident_errors").empty


def test_survey_weights_widen_the_interval():
    table = given().assign(w=1000 * np.random.default_rng(0).lognormal(0, 0.7, 20_000))
    plain, weighted = audit(table).pockets, audit(table, weight="w").pockets
    assert [c["column"] for c in weighted.conditions[0]] == ["group", "tenure"]
    assert weighted.high[0] - weighted.low[0] > 1.1 * (plain.high[0] - plain.low[0])


def test_a_randomised_policy_has_its_expected_errors():
    study = reference("pockets.approach=equalized_odds")
    chance, label = study.decisions.compared["equalized_odds"], study.test.label
    assert ((chance > 0) & (chance < 1)).any()
    found = tables(study)
    assert found["pocket_search"].error_rate[0] == pytest.approx(np.abs(chance - label).mean())
    certain = study.test.source_row[np.abs(chance - label) == 1]
    assert len(found["confident_errors"]) == 20
    assert set(found["confident_errors"].row) <= set(certain)


def test_without_out_of_fold_scores_the_test_rows_are_halved():
    known = reference()
    scores = {name: score.copy() for name, score in known.scores.items()}
    scores["baseline"][: known.split.boundary] = np.nan
    study = Walk(known.config, scores=scores, fits=known.fits)
    (search,) = tables(study)["pocket_search"].itertuples()
    assert search.search_rows + search.rows == 1500


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_confident_errors_point_at_the_input(direction):
    table = given(rows=500)
    table.loc[:9, "s"] = np.nan
    listed = audit(table, {"confident": 7}, direction=direction).table("confident_errors")
    decision = table.s >= 0.5 if direction == "higher" else table.s <= 0.5
    expected = (table.s - 0.5).abs()[decision != table.y].nlargest(7)
    assert listed.row.tolist() == expected.index.tolist()
    assert listed.margin.tolist() == pytest.approx(expected.tolist())
    source = table.iloc[listed.row]
    assert listed.score.tolist() == source.s.tolist()
    assert listed.decision.tolist() == (1 - listed.label).tolist() == (~source.y).tolist()
    np.testing.assert_array_equal(listed["score (input)"], source.score)


def test_without_labels_there_is_only_a_note():
    result = audit(given(rows=200), label=None)
    assert "Without a label" in result.table("pocket_search").note[0]
    assert [len(result.table(name)) for name in POCKET_TABLES] == [0, 1, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("rows", [1, 2, 3, 6])
@pytest.mark.parametrize("target", ["errors", "false_negatives"])
def test_tiny_tables_have_no_pockets(rows, target):
    settings = {"target": target, **declare({"column": "age", "low": 30})}
    result = audit(given(rows=rows), settings)
    sizes = {name: len(result.table(name)) for name in POCKET_TABLES}
    assert (sizes["pockets"], sizes["pocket_search"], sizes["declared_pockets"]) == (0, 1, 1)


def test_the_map_is_computed_only_when_asked_for(monkeypatch):
    monkeypatch.setattr("fairgap.pockets.error_map.error_map", lambda *_: {}["a fault"])
    found = Walk(load_config())
    assert len(found.table("pockets")) == found.table("pocket_search").confirmed[0]
    with pytest.raises(KeyError, match="a fault"):
        found.table("error_map")
