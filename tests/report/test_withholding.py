"""Nobody is exposed: identifiers are refused, and no small group's rate can be read or worked
out."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, refusal, row
from support import fairgap as command

import fairgap
from fairgap import InputError
from fairgap.data.small_groups import heads, veil_for
from fairgap.pipeline.finished import Finished
from fairgap.report.figures import reported_tables
from fairgap.steps import TABLES, rows


def people(size, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "name": [f"Person {n}" for n in range(size)],
            "sex": random.choice(["F", "M"], size),
            "race": random.choice(["A", "B", "C"], size),
            "site": random.choice(["x", "y", "z"], size),
            "y": random.integers(2, size=size),
            "s": random.random(size),
        }
    ).assign(d=lambda df: (df.s + 0.3 * df.y > 0.6) * 1)


@pytest.mark.parametrize("times", [1, 24])
@pytest.mark.parametrize("role", [{"groups": "name"}, {"within": "name"}, {"search": "name"}])
def test_a_column_of_names_is_refused(role, times):
    with pytest.raises(InputError, match="'name' identifies people"):
        fairgap.audit(
            pd.concat([people(300)] * times), **{"groups": "sex", **role}, label="y", decision="d"
        )


def test_what_is_no_identifier():
    df = people(300).assign(n=5, age=np.arange(300))
    assert len(fairgap.audit(df, groups="name", decision="d", count="n").counts) == 300
    assert (
        len(
            fairgap.audit(
                df[:20].rename(columns={"name": "team"}), groups="team", decision="d"
            ).counts
        )
        == 20
    )
    assert (
        len(
            fairgap.audit(df, groups="age", decision="d", bands={"age": [*range(2, 300, 2)]}).counts
        )
        == 150
    )
    assert (
        len(fairgap.audit(pd.concat([df] * 9), groups="name", decision="d", id="none").counts)
        == 300
    )


def test_an_identifier_among_the_features_stays_out_of_pockets():
    df = pd.concat([people(300)] * 12).assign(wrong=lambda df: df.index < 40)
    found = fairgap.audit(
        df, groups="sex", label="y", features=["name", "s"], id="none", count=None
    )
    assert "name" in found.confident_errors  # many rows a value, and no id
    found = fairgap.audit(df, groups="sex", label="y", features=["name", "s"])
    assert "name" not in found.confident_errors and "no pocket is made of it" in " ".join(
        found.notes
    )
    once = df[["name", "site", "wrong"]][:300]
    assert "'name' identifies people" in fairgap.find_pockets(once).attrs["note"]
    with pytest.raises(InputError, match="identifies people"):
        fairgap.find_pockets(once, features="name")


def figures_shown(audit):
    """Every table as people get it, without the columns that speak for all groups."""
    tables = audit._content(reported_tables(audit.config)).tables
    return {
        name: table.drop(columns=[c for c in table if TABLES[name].spec.speaks_for_all(c)])
        for name, table in tables.items()
    }


def totals_shown(audit):
    return audit._content(["totals"]).tables["totals"]


SMALL = {
    "one column": ({"sex": "X"}, {"groups": "sex"}),
    "another column's totals": ({"sex": "X"}, {"groups": ["sex", "race"], "within": "site"}),
    "repeated people": ({"sex": "X"}, {"groups": ["sex", "race"], "times": 9}),
    "survey weights": ({"sex": "X"}, {"groups": "sex", "weight": "w"}),
}


@pytest.mark.parametrize("case", SMALL)
def test_nothing_that_is_shown_depends_on_a_small_groups_decisions(audited, case):
    values, keywords = SMALL[case]
    keywords, shown = dict(keywords), []
    times = keywords.pop("times", 1)
    for decided in ([0, 0, 0], [1, 1, 0], [1, 1, 1]):
        df = people(400).assign(w=100.0)
        df.loc[:2, list(values)] = list(values.values())
        df.loc[:2, "d"] = decided
        audit = audited(pd.concat([df] * times), label="y", decision="d", **keywords)
        assert row(audit.rates, group="X", metric="selection_rate").value == pytest.approx(
            np.mean(decided)
        )
        shown.append(figures_shown(audit))
        assert 'withheld for "X"' in " ".join(audit.summary().split())
    for other in shown[1:]:
        for name, table in other.items():
            pd.testing.assert_frame_equal(table, shown[0][name], obj=name)
    assert shown[0]["ratios"].query("attribute == 'sex'").impact_ratio.count() == 2


@pytest.mark.parametrize("groups", ["sex", ["sex", "race"]])
@pytest.mark.parametrize("sexes", [[None] * 3, [None, "X", "X"], ["X"] * 3])
def test_nor_on_those_of_a_few_people_of_unknown_group(audited, groups, sexes):
    """Their race is unknown too, as is that of many others."""
    shown = []
    for decided in ([0, 0, 0], [1, 1, 0], [1, 1, 1]):
        df = people(400).assign(race=lambda df: df.race.mask(df.index < 60))
        df.loc[:2, "sex"], df.loc[:2, "d"] = sexes, decided
        audit = audited(df, groups=groups, label="y", decision="d")
        assert row(audit.totals, attribute="sex").selected == df.d.sum()
        shown.append(figures_shown(audit) | {"totals": totals_shown(audit)})
        assert ("figures leave them out" in " ".join(audit.summary().split())) == (None in sexes)
    for other in shown[1:]:
        for name, table in other.items():
            pd.testing.assert_frame_equal(table, shown[0][name], obj=name)


def test_figures_without_a_few_unknown_people_say_that_verdicts_cover_them(audited, read):
    cells = [(sex, g, d, n) for g in "ab" for sex, d, n in [("M", 1, 5), ("M", 0, 15)]]
    cells += [("F", g, d, 10) for g in "ab" for d in (0, 1)]
    cells += [("F", None, 1, 2), ("M", None, 0, 2)]
    df = pd.DataFrame(cells, columns=["sex", "g", "d", "n"])
    audit = audited(df, groups=["sex", "g"], decision="d", count="n")
    said = " ".join(audit.summary().split())
    assert "`g` is unknown for 4.8% of people" in said
    assert "verdicts cover all" in said and "in the totals" not in said
    assert "The verdicts cover them" in read(audit, "gaps")
    assert row(audit.gaps, attribute="sex").verdict == "exceeds"
    assert np.isnan(row(figures_shown(audit)["gaps"], attribute="sex").rows_needed)


@given(st.lists(st.sampled_from([0, 1, 2, 4, 5, 9, 30]), min_size=12, max_size=12))
def test_no_small_combination_follows_from_the_margins(sizes):
    cells = pd.DataFrame(
        {"a": np.repeat(list("pqr"), 4), "b": list("wxyz") * 3, "n": sizes, "d": 1}
    )
    cells = pd.concat([cells, cells[:1].assign(n=6)]).groupby(["a", "b", "d"], as_index=False).sum()
    everyone = fairgap.audit(cells, groups=["a", "b"], decision="d", count="n")._full[rows.data]
    veil = veil_for(everyone, 5)
    shown = everyone.take(veil.kept(everyone))
    # Each figure that is shown is a sum of cells. A cell follows if it adds nothing to their rank.
    sums = [np.ones(len(shown))]
    for attribute in shown.attributes:
        sums += [attribute.codes == code for code in np.flatnonzero(~veil.hidden[attribute.name])]
    rank = np.linalg.matrix_rank(np.array(sums, float))
    for code in np.flatnonzero(heads(shown, shown.intersection)[:-1] < 5):
        if (cell := shown.intersection.codes == code).any():
            assert np.linalg.matrix_rank(np.array([*sums, cell], float)) > rank


def test_a_gap_that_rests_on_a_small_group_keeps_its_verdict(audited, read):
    df = pd.DataFrame(
        {"g": ["a", "a", "b", "b", "c"], "d": [1, 0, 1, 0, 0], "n": [950, 50, 950, 50, 4]}
    )
    audit = audited(df, groups="g", decision="d", count="n", gate="demographic_parity")
    assert (audit.assessment.verdict, audit.assessment.groups, audit.passed) == (
        "exceeds",
        (),
        False,
    )
    assert "are withheld" in audit.summary() and not re.search(
        r"\b(0\.0%|95\.0 |0\.000)", read(audit)
    )
    everything = audited(df, {"report.min_people": 4}, groups="g", decision="d", count="n")
    assert "c" in everything.assessment.groups


def test_a_small_cell_of_a_stratum_is_withheld_with_the_next_smallest(audited):
    df = people(600)
    df = df.drop(df.query("sex == 'F' and site == 'z'").index[2:])
    audit = audited(df, groups="sex", decision="d", within="site")
    shown = figures_shown(audit)
    women = shown["stratum_ratios"].query("group == 'F'")
    assert women.rate.count() == 1 and row(women, stratum="z").people == 2
    assert np.isnan(row(shown["strata"], stratum="z").value)


def test_no_stratums_total_gives_a_small_cell_away(audited):
    df = people(3000).assign(race=lambda df: df.race.mask(df.index < 21, "D"))
    df.loc[:20, "site"] = ["x"] * 2 + ["y"] * 3 + ["z"] * 16
    seen = []
    for decided in ([1, 1, 0, 0, 0], [0, 0, 1, 1, 0]):
        df.loc[:4, ["sex", "d"]] = list(zip("FFFFF", decided, strict=True))
        seen.append(figures_shown(audited(df, groups=["sex", "race"], decision="d", within="site")))
    for name in ("stratum_ratios", "strata", "pooled_pairs"):
        pd.testing.assert_frame_equal(seen[0][name], seen[1][name])


def test_many_small_strata_are_still_pooled(audited):
    audit = audited(
        people(400).assign(site=np.arange(400) // 8), groups="sex", decision="d", within="site"
    )
    assert (
        row(figures_shown(audit)["strata"], kind="pooled").value
        == row(audit.strata, kind="pooled").value
    )


def test_the_plan_says_nothing_of_a_small_group(audited):
    said = set()
    for selected in (0, 1, 2):
        df = pd.DataFrame(
            {"g": list("MMFF"), "d": [1, 0] * 2, "n": [30, 70, selected, 4 - selected]}
        )
        said.add(audited(df, groups="g", decision="d", count="n").summary().split("\n\n")[0])
    assert len(said) == 1


@pytest.mark.parametrize("column", ["email", "Last Name", "name"])
@pytest.mark.parametrize("role", ["groups", "search"])
def test_a_few_people_with_many_rows_are_not_named(column, role):
    df = pd.concat([people(18)] * 40).rename(columns={"name": column})
    with pytest.raises(InputError, match="--id none"):
        fairgap.audit(df, **{"groups": "sex", role: column}, label="y", decision="d")


def test_a_declared_pocket_of_three_people_has_no_rate(audited, read):
    pocket = {"name": "few", "conditions": [{"column": "s", "low": 0.97}]}
    audit = audited(
        people(400), {"pockets.declared": [pocket]}, groups="sex", label="y", decision="d"
    )
    assert 0 < row(audit.declared_pockets).rows < 5
    assert "too few people for its figures" in read(audit, "pockets")


def test_the_twelve_files_print_whole():
    audit = fairgap.audit(
        pd.read_csv(ROOT / "examples/twelve_files.csv"),
        groups="group",
        label="label",
        decision="decision",
    )
    assert audit.withheld.empty and "66.7% of 3 people" in audit.summary()


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(2, 60), st.sampled_from(["given", "scored", "trained"]))
def test_any_small_table_is_reported(audited, seed, size, mode):
    df = people(size, seed).assign(y=lambda df: np.arange(len(df)) % 2)
    keywords = {
        "given": {"decision": "d"},
        "scored": {"score": "s", "threshold": 0.5},
        "trained": {"features": "s"},
    }
    audit = audited(
        pd.concat([df, people(12 * (mode == "trained"), 1)]),
        {"bootstrap.replicates": 20},
        groups=["sex", "race"],
        label="y",
        within="site",
        id="none",
        **keywords[mode],
    )
    counts = figures_shown(audit)["counts"].query("approach in ('given', 'baseline')")
    assert counts[counts.people.between(1, 4)].selected.isna().all()
    assert not re.search(r"\b(nan|None)\b", audit.summary())


@pytest.mark.slow
def test_a_run_and_a_sweep_withhold_what_parquet_keeps(tmp_path):
    df = people(400)
    df.loc[:2, ["sex", "s"]] = ["X", 0.9]
    df.to_csv(tmp_path / "a.csv", index=False)
    flags = [
        "audit",
        "a.csv",
        "--group",
        "sex",
        "--label",
        "y",
        "--score",
        "s",
        "--threshold",
        "0.5",
    ]
    said = command(*flags, "--out", "run", cwd=tmp_path).stdout
    assert "100.0%" not in said and "withheld" in said
    assert "X" not in json.loads((tmp_path / "run/assessment.json").read_text())["groups"]
    command(*flags, "seed=1,2", "--out", "sweep", cwd=tmp_path)
    for run in (Finished.open(tmp_path / name) for name in ("run", "sweep")):
        assert row(run.table("ratios").to_pandas()[:3], group="X").rate == 1
        for name, spec in run.specs.items():
            if "group" in spec.keys and not (spec.open or spec.row_level):
                figures = run.to_read(name).query("group == 'X'").select_dtypes("number")
                public = ["seed", "people", "rows", "unknown", "replicates", "step", *spec.keys]
                assert figures.drop(columns=public, errors="ignore").isna().all(axis=None), name
    assert "holds the rows" in refusal(
        "table", "run", "confident_errors", "--out", "t.csv", cwd=tmp_path
    )
    command(*flags[:-1], "0.95", "--out", "other", cwd=tmp_path)
    differences = command("diff", "run", "other", cwd=tmp_path, status=1).stdout
    assert not re.search(r"X.*: [\d.]+ ->", differences) and "withheld" in differences
