"""A deployed policy keeps its gap or refuses, and loses nothing of anyone's."""

import csv
import json
from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support import ROOT, refusal
from support import fairgap as command

import fairgap
from fairgap import InputError, Policy
from fairgap.api.applying import apply_to_file

LOANS = ROOT / "examples/loans.csv"
AUDIT = [
    "audit",
    LOANS,
    "--group",
    "sex",
    "--label",
    "repaid",
    "--score",
    "score",
    "--threshold",
    "600",
]


def population(size, digits):
    random = np.random.default_rng(0)
    g, y = random.integers(2, size=size), random.integers(2, size=size)
    s = (5 + random.normal(size=size) + y * (0.6 + 1.6 * g)).round(digits)
    return pd.DataFrame({"g": np.array(["a", "b"])[g], "y": y, "s": s})


def fitted(df, **keywords):
    return fairgap.fit_policy(df, **{"groups": "g", "label": "y", "score": "s", **keywords})


@pytest.mark.parametrize("digits", [0, 2, 9])
@pytest.mark.parametrize("batch", [1, 2, 10, 200])
@pytest.mark.slow
def test_batches_with_no_id_keep_the_gap_or_are_refused(digits, batch):
    df = population(3000 if batch < 10 else 20_000, digits)
    policy = fitted(df)
    parts = (df[at : at + batch].reset_index(drop=True) for at in range(0, len(df), batch))
    try:
        decided = np.concatenate([policy.decide(part) for part in parts])
    except InputError as error:
        assert "Give --id" in str(error) and digits < 9 and batch < 200
        return
    chance = policy.probability(df)
    for _, rows in df.groupby(["g", "y"]).indices.items():
        error = np.sqrt((chance * (1 - chance))[rows].sum())
        assert abs(decided[rows].sum() - chance[rows].sum()) <= 4 * error + 1e-9


def test_a_lone_row_is_drawn_by_the_tables_own_id():
    df = population(1500, 0).assign(customer_id=range(100, 1600))
    policy = fitted(df)
    decided = sum(policy.decide(df[at : at + 1]).item() for at in range(len(df)))
    assert decided == pytest.approx(policy.probability(df).sum(), abs=45)


def test_more_rows_leave_the_earlier_decisions():
    df = population(500, 1)
    assert fitted(df).decide(df)[:100].equals(fitted(df).decide(df[:100]))


@pytest.mark.parametrize("values", [2, 50, 1000])
def test_an_id_that_is_no_id_is_refused(values):
    df = population(20_000, 2).assign(branch=np.arange(20_000) % values)
    for id in ("branch", "g"):
        with pytest.raises(InputError, match=f"'{id}' is no id"):
            fitted(df).decide(df, id=id)


def test_a_poor_id_is_refused_in_any_batch():
    df = population(20_000, 0)
    df = df.assign(
        constant=1, team=df.g + (df.index % 12).astype(str), mostly=(df.index % 5 == 0) * df.index
    )
    policy = fitted(df)
    drawn = df[policy.probability(df).between(0.01, 0.99)]
    for id, part in (("constant", pd.concat([drawn[:1], df[:7]])), ("team", df), ("mostly", df)):
        with pytest.raises(InputError, match="is no id"):
            policy.decide(part, id=id)
    with pytest.raises(InputError, match="Give --id"):
        policy.decide(drawn[:1].assign(id=1))


def test_a_person_with_many_rows_is_one_draw():
    df = pd.concat([population(30, 2).assign(who=range(30))] * 24)
    assert fitted(df).decide(df, id="who").groupby(df.who).nunique().max() == 1


SCALES = {"points": lambda s: 300 + 550 * s, "percent": lambda s: 100 * s, "share": lambda s: s}
SCALES |= {"logit": lambda s: 12 * s - 6, "deciles": lambda s: np.ceil(10 * s)}


@pytest.mark.parametrize("then", SCALES)
@pytest.mark.parametrize("now", SCALES)
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_scores_on_another_scale_are_refused(then, now, direction):
    df = population(2000, 9).assign(s=lambda df: df.s.rank(pct=True))
    policy = fitted(df.assign(s=SCALES[then](df.s)), direction=direction)
    new = df.assign(s=SCALES[now](df.s))
    if then == now:
        for part in (new, new[:1], new.nlargest(30, "s"), new.nsmallest(3, "s")):
            assert policy.probability(part).notna().all()
    else:
        with pytest.raises(InputError, match="another scale"):
            policy.decide(new)


def test_a_version_1_policy_refuses_probabilities_for_points():
    loans, policy = pd.read_csv(LOANS), Policy.load(ROOT / "tests/released/policies/by_sex.json")
    with pytest.raises(InputError, match="another scale"):
        policy.decide(loans.assign(score=loans.score / 1000))


def test_a_version_1_policy_keeps_every_spelling_as_a_group():
    cuts = {"Unknown": 1, "NA": 2, "men": 3, "men.": 4}
    stored = json.loads((ROOT / "tests/released/policies/by_sex.json").read_text())
    stored["cut_offs"] = {g: [{"cut_off": cut, "weight": 1}] for g, cut in cuts.items()}
    df = pd.DataFrame({"sex": [*cuts] * 2, "score": [1, 2, 3, 4, 0.5, 1, 2, 3]})
    assert Policy(**stored).decide(df).tolist() == [1] * 4 + [0] * 4


def test_a_policy_reads_values_as_its_audit_did():
    df = population(2000, 2).assign(
        age=np.resize([30, 40, 70, 8888], 2000), g=np.resize(["a", "NA", "?"], 2000)
    )
    policy = fitted(
        df,
        groups=["g", "age"],
        bands={"age": [62]},
        unknown="age=8888",
        known="g=NA",
        randomise=False,
    )
    blank = (df.age == 8888) | (df.g == "?")
    assert policy.decide(df)[blank].equals((df.s[blank] >= policy.shared_cut_off) * 1)
    with pytest.raises(InputError, match="--unknown 9999 "):
        policy.decide(df[:1].assign(age=9999))
    assert policy.decide(df[:1].assign(age=9999), unknown=9999).item() == (
        df.s[0] >= policy.shared_cut_off
    )


@pytest.fixture(scope="module")
def policy():
    return fitted(population(500, 9))


@pytest.mark.parametrize("start", [0, 1000])
@pytest.mark.parametrize("source", ["in.parquet", "in.feather"])
def test_an_index_is_kept_and_can_be_the_id(policy, tmp_path, start, source):
    df = population(60, 9).set_axis(pd.RangeIndex(start, start + 60, name="id"))
    df.to_parquet(tmp_path / source) if source == "in.parquet" else df.to_feather(tmp_path / source)
    for out in ("out.parquet", "out.csv"):
        apply_to_file(policy, tmp_path / source, tmp_path / out, id="id")
    for out in (
        pd.read_parquet(tmp_path / "out.parquet"),
        pd.read_csv(tmp_path / "out.csv", index_col="id"),
    ):
        pd.testing.assert_frame_equal(out[list(df)], df)
        assert out.decision.tolist() == policy.decide(df, id="id").tolist()


def test_odd_columns_pass_through(policy, tmp_path):
    df = population(2, 9).assign(
        month=pd.period_range("1986-09", periods=2, freq="M"),
        zoned=pd.date_range("2024-01-01", periods=2, tz="Europe/Paris"),
        timed=[datetime(2024, 1, 1), datetime(2024, 1, 1, 9)],
        text=["a\rb", "c"],
        ancient=[date(1, 1, 1), date(2024, 1, 1)],
    )
    df.to_parquet(tmp_path / "in.parquet")
    policy.save(tmp_path / "policy.json")
    for out in ("out.csv", "out.xlsx", "out.parquet"):
        command("apply", "policy.json", "in.parquet", "--out", out, cwd=tmp_path)
    expected = ["1986-09", "2024-01-01 00:00:00+01:00", "2024-01-01 00:00:00", "a\rb", "0001-01-01"]
    with (tmp_path / "out.csv").open(newline="") as file:
        _, first, _ = csv.reader(file)
    assert first[3:8] == expected
    cells = [cell.value for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]]
    assert [cells[3], cells[4], cells[7]] == [*expected[:2], expected[4]]
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet")[list(df)], df)


@pytest.mark.parametrize("out", ["out.csv", "out.tsv", "out.xlsx", "out.parquet"])
def test_only_an_earlier_output_is_replaced_unasked(policy, tmp_path, out):
    population(50, 9).to_csv(tmp_path / "in.csv", index=False)
    path, budget = tmp_path / out, pd.DataFrame({"item": ["rent"], "decision": [1]})
    {".xlsx": budget.to_excel, ".parquet": budget.to_parquet}.get(path.suffix, budget.to_csv)(path)
    theirs = path.read_bytes()
    with pytest.raises(InputError, match="--force"):
        apply_to_file(policy, tmp_path / "in.csv", path)
    assert path.read_bytes() == theirs
    apply_to_file(policy, tmp_path / "in.csv", path, force=True)
    assert "50 rows" in apply_to_file(policy, tmp_path / "in.csv", path)[0]


@pytest.mark.slow
def test_an_edited_policy_survives_every_rerun(tmp_path):
    command(*AUDIT, "--out", "o", cwd=tmp_path)
    folder = tmp_path / "o/policies"
    path, broken = folder / "equal_opportunity.json", folder / "equalized_odds.json"
    edited = json.dumps(json.loads(path.read_text()) | {"shared_cut_off": 611})
    path.write_text(edited)
    broken.write_text(typo := broken.read_text().replace("{", "{{", 1))
    said = command(*AUDIT, "seed=1", "--out", "o", cwd=tmp_path).stdout
    assert "Your edit of o/policies/equal_opportunity.json is kept" in said
    assert (
        Policy.load(folder / "equal_opportunity.refit.json").seed == Policy.load(broken).seed == 1
    )
    assert (folder / "equalized_odds.kept-1.json").read_text() == typo
    command(*AUDIT, "mitigate.approaches=[single_threshold]", "--out", "o", cwd=tmp_path)
    assert path.read_text() == edited and not broken.exists()
    path.unlink()
    command(*AUDIT, "--out", "o", cwd=tmp_path)
    assert Policy.load(path).seed == 42 and not list(folder.glob("*.refit.json"))

    for name in ("t.md", "t.tex", "t.csv"):
        for table in ("gaps", "ratios", "mitigations", "gaps"):
            command("table", "o", table, "--out", name, cwd=tmp_path)
    (tmp_path / "t.md").write_text("# My notes\n")
    assert "--force" in refusal("table", "o", "gaps", "--out", "t.md", cwd=tmp_path)
