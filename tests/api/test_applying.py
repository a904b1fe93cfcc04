from datetime import date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fairgap.api.applying import apply_to_file
from fairgap.deploy.policy import Policy
from fairgap.errors import InputError

POLICY = Policy(
    format_version=1,
    approach="equalized_odds",
    score="s",
    direction="higher",
    groups=["g"],
    bands={},
    merge={},
    cut_offs={
        "a": [{"cut_off": 0.7, "weight": 1}],
        "NA": [{"cut_off": 0.2, "weight": 0.5}, {"cut_off": 0.8, "weight": 0.5}],
    },
    shared_cut_off=0.5,
    thin_groups=[],
    seed=0,
    fitted=None,
)


def applied(folder, text, out="out.csv", source="in.csv", **options):
    (folder / source).write_bytes(text.encode() if isinstance(text, str) else text)
    return apply_to_file(POLICY, folder / source, folder / out, **options)


def test_other_columns_stay_as_they_were(tmp_path):
    lines = ["id;G;s;x;x", '007; a;0,70;"p;q";NA', "12345678901234567890123;NA;0,1;;1,50", "9;a;;;"]
    said = applied(tmp_path, "\n".join(lines))
    added = [";selection_probability;decision", ";1;1", ";0;0", ";;"]
    written = (tmp_path / "out.csv").read_text().splitlines()
    assert written == [line + end for line, end in zip(lines, added, strict=True)]
    assert "3 rows" in said[0] and "1 selected" in said[0]
    assert "no score" in said[2]


def test_a_windows_file_still_opens_in_excel(tmp_path):
    applied(tmp_path, "g;s;name\r\nNA;0,5;Zoë\r\n".encode("cp1252"))
    text = (tmp_path / "out.csv").read_bytes().decode()
    assert text.startswith("\ufeffg;s;name;") and "\r\nNA;0,5;Zoë;0,5;" in text


@pytest.mark.parametrize("id", [None, "id"])
@pytest.mark.parametrize("source", ["in.csv", "in.parquet", "in.xlsx"])
def test_a_file_gets_the_decisions_of_its_dataframe(tmp_path, source, id):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"id": range(200), "g": ["a", "NA"] * 100, "s": random.random(200)})
    save = {"in.csv": frame.to_csv, "in.parquet": frame.to_parquet, "in.xlsx": frame.to_excel}
    save[source](tmp_path / source, index=False)
    said = apply_to_file(POLICY, tmp_path / source, tmp_path / "out.tsv", id=id)
    out = pd.read_csv(tmp_path / "out.tsv", sep="\t")
    assert out["decision"].tolist() == POLICY.decide(frame, id=id).tolist()
    assert out["selection_probability"].tolist() == POLICY.probability(frame).tolist()
    assert ("--id" in said[-1]) == (id is None)


@pytest.fixture
def typed(tmp_path):
    table = pa.table(
        {
            "g": pa.array(["a", "a"]).dictionary_encode(),
            "s": pa.array([0.7, 0.1], pa.float32()),
            "long": [2**62 + 1, None],
            "price": [Decimal("1.50"), None],
            "day": [date(2024, 1, 2), None],
            "tags": [["x"], None],
            "text": ["=1+1", "007"],
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    return tmp_path / "in.parquet"


def test_parquet_keeps_its_types(tmp_path, typed):
    apply_to_file(POLICY, typed, tmp_path / "out.parquet", id=None)
    out = pq.read_table(tmp_path / "out.parquet")
    assert out.drop_columns(["selection_probability", "decision"]).equals(pq.read_table(typed))
    assert out["decision"].to_pylist() == [1, 0]


def test_typed_cells_as_text(tmp_path, typed):
    apply_to_file(POLICY, typed, tmp_path / "out.csv", id=None)
    assert (tmp_path / "out.csv").read_text().splitlines()[1:] == [
        f"a,0.7,{2**62 + 1},1.50,2024-01-02,['x'],=1+1,1,1",
        "a,0.1,,,,,007,0,0",
    ]


def test_text_in_a_workbook_is_never_a_formula(tmp_path, typed):
    apply_to_file(POLICY, typed, tmp_path / "out.xlsx", id=None)
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    expected = ["a", 0.7, str(2**62 + 1), 1.5, datetime(2024, 1, 2), "['x']", "=1+1", 1, 1]
    assert [cell.value for cell in sheet[2]] == expected
    assert (sheet["G2"].data_type, sheet["G3"].value) == ("s", "007")


def test_existing_and_repeated_names_are_not_clobbered(tmp_path):
    said = applied(tmp_path, "g,s,Decision,x,x\na,0.9,old,1,2\n", "out.parquet")
    (out,) = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert (out["Decision"], out["decision_2"], out["x"], out["x_2"]) == ("old", 1, "1", "2")
    assert "'x_2'" in said[1] and "'decision_2'" in said[2]


@pytest.mark.parametrize("out", ["in.csv", "new/../in.csv", "soft.csv", "hard.csv"])
def test_the_input_is_never_overwritten(tmp_path, out):
    source = tmp_path / "in.csv"
    source.write_text("g,s\na,1\n")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    with pytest.raises(InputError, match="never overwritten"):
        apply_to_file(POLICY, source, tmp_path / out, id=None)
    assert source.read_text() == "g,s\na,1\n"


@pytest.mark.parametrize(
    ("text", "out", "message"),
    [
        ("g,s\nc,1\n", "out.csv", "not fitted for 'c'"),
        ("g,s\n", "out.csv", "no rows"),
        ("g,s\na,1\n", "out.json", "must end in"),
        ("g,s,x\na,1," + "x" * 40_000, "out.xlsx", "Row 2 has a text of over"),
    ],
    ids=["unseen group", "no rows", "format", "long text"],
)
def test_a_refusal_leaves_the_earlier_output(tmp_path, text, out, message):
    (tmp_path / out).write_text("earlier")
    with pytest.raises(InputError, match=message):
        applied(tmp_path, text, out, force=True)
    assert (tmp_path / out).read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"in.csv", out}


def test_an_output_that_cannot_be_written(tmp_path):
    with pytest.raises(InputError, match="Cannot write"):
        applied(tmp_path, "g,s\na,1\n", "in.csv/out.csv")
