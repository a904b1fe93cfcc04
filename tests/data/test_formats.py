"""Every format gives the table that the plain CSV gives."""

import gzip
import json
import os
import subprocess
import sys
from functools import partial

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlwt
from support import ROOT, public_data, refusal, row
from support import fairgap as command
from walking import Walk

import fairgap
from fairgap import InputError
from fairgap.config.composing import load_config
from fairgap.data.files import Layout, read_raw, read_stored
from fairgap.provenance import file_hash

LOANS = pd.read_csv(ROOT / "examples/loans.csv")[:200]
NAMES = ["sex", "score", "repaid"]


def to_xls(df, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("loans")
    for number, values in enumerate([df.columns, *df.to_numpy(object)]):
        for at, value in enumerate(values):
            sheet.write(number, at, None if pd.isna(value) else value)
    book.save(path)


def to_zstd(df, path):
    with pa.output_stream(path, "zstd") as file:
        file.write(df.to_csv(index=False).encode())


def to_parts(df, path):
    path.mkdir()
    df[:120].to_parquet(path / "part-0.parquet")
    df[120:].astype({"score": float}).to_parquet(path / "part-1.parquet")
    (path / "_SUCCESS").touch()


WRITERS = {
    **dict.fromkeys(
        ("a.csv.gz", "a.csv.bz2", "a.CSV.xz", "a.zip"),
        lambda df, path: df.to_csv(path, index=False),
    ),
    "a.tsv.gz": lambda df, path: df.to_csv(path, sep="\t", index=False),
    "a.csv.zst": to_zstd,
    **dict.fromkeys(
        ("a.jsonl", "a.json", "a.ndjson.gz"),
        lambda df, path: df.to_json(path, orient="records", lines=True),
    ),
    "a.jsonl.zip": lambda df, path: df.to_json(path, orient="records", lines=True),
    "a.parquet.gzip": lambda df, path: df.to_parquet(path, compression="gzip"),
    "a.xls": to_xls,
    "a.ods": lambda df, path: df.to_excel(path, index=False, engine="odf"),
    "a.dta": lambda df, path: df.astype({"sex": "category"}).to_stata(path, write_index=False),
    "a.feather": pd.DataFrame.to_feather,
    "parts": to_parts,
    "spaces.data": lambda df, path: df[NAMES].to_csv(path, sep=" ", index=False),
    "aligned.txt": lambda df, path: path.write_text(
        "Loans by sex and score\n" + df[NAMES].to_string(index=False)
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_format_is_read(tmp_path, name):
    WRITERS[name](LOANS, tmp_path / name)
    cells = read_raw(tmp_path / name, NAMES)
    sex = cells.groups("sex")
    assert [sex.groups[code] for code in sex.codes] == LOANS.sex.tolist()
    assert cells.numbers("score").tolist() == LOANS.score.tolist()
    assert cells.binary("repaid").tolist() == (LOANS.repaid == "yes").tolist()
    with pytest.raises(InputError, match="Did you mean 'score'"):
        read_raw(tmp_path / name, ["sex", "scor"])


@pytest.mark.parametrize("name", [name for name in WRITERS if not name.endswith(("txt", "data"))])
def test_a_file_that_is_cut_short_is_refused(tmp_path, name):
    WRITERS[name](LOANS, tmp_path / name)
    path = tmp_path / name / "part-1.parquet" if name == "parts" else tmp_path / name
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(InputError, match=name):
        read_raw(tmp_path / name, NAMES)


@pytest.mark.slow
def test_a_partitioned_folder_is_audited_and_read_again_when_it_changes(tmp_path):
    LOANS.to_parquet(tmp_path / "loans", partition_cols=["sex"])
    flags = ["audit", "loans", "--group", "sex", "--decision", "repaid", "--out"]
    command(*flags, "o", cwd=tmp_path)
    assert row(pd.read_parquet(tmp_path / "o/totals.parquet")).rows == 200
    before = file_hash(tmp_path / "loans")
    LOANS[:50].to_parquet(tmp_path / "loans", partition_cols=["sex"])
    assert file_hash(tmp_path / "loans") != before
    command(*flags, "o", cwd=tmp_path)
    assert row(pd.read_parquet(tmp_path / "o/totals.parquet")).rows == 250
    assert "read as data" in refusal(*flags, "loans/o", cwd=tmp_path)


def test_merged_rows_of_an_ods_file_are_not_read_as_blanks(tmp_path):
    LOANS.set_index(["sex", "id"]).sort_index().to_excel(tmp_path / "a.ods", engine="odf")
    with pytest.raises(InputError, match="merged over several rows"):
        read_raw(tmp_path / "a.ods", NAMES)


def test_no_reader_turns_a_value(tmp_path):
    record = {"id": 2**63 + 11, "at": "2024-03-01T00:30:00+02:00", "ltv": 80}
    (tmp_path / "a.jsonl").write_text(
        f"{json.dumps(record)}\n{json.dumps(record | {'ltv': 'Exempt'})}"
    )
    assert read_stored(tmp_path / "a.jsonl", ["id"], whole=True).columns == [
        [2**63 + 11] * 2,
        [record["at"]] * 2,
        [80, "Exempt"],
    ]
    pd.DataFrame({"zip": ["01234"], "d": [1]}).to_parquet(
        tmp_path / "parts", partition_cols=["zip"]
    )
    assert read_raw(tmp_path / "parts", ["zip"]).frame["zip"].tolist() == ["01234"]
    endless = duckdb.sql("select 'a' g, 1 d, 'infinity'::date e")
    assert row(fairgap.audit(endless, groups="g", decision="d").totals).rows == 1


def test_the_german_credit_file():
    header = [f"c{n}" for n in range(1, 22)]
    cells = read_raw(public_data("german.data"), ["c13", "c21"], Layout(header))
    assert ((cells.numbers("c13") < 26).sum(), (cells.numbers("c21") == 1).sum()) == (190, 700)
    with pytest.raises(InputError, match="all its 21 columns"):
        read_raw(public_data("german.data"), ["age", "good"])


def test_quoted_text_keeps_its_spaces(tmp_path):
    (tmp_path / "a.txt").write_text('  g   note  d\n"New  York" "x  y"  1 \n b z 0\n')
    assert read_raw(tmp_path / "a.txt", ["g", "note"]).frame["note"].tolist() == ["x  y", "z"]


@pytest.mark.slow
def test_text_that_unpacks_past_the_memory_is_refused(tmp_path):
    with gzip.open(tmp_path / "a.csv.gz", "wb", 1) as file:
        for block in (b"g,d\n", *[b"a,1\n" * 2**22] * 96):
            file.write(block)
    program = (
        "import resource, sys; from fairgap.cli import main;"
        "resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30)); main()"
    )
    words = [sys.executable, "-c", program, "audit", "a.csv.gz", "--group", "g", "--decision", "d"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2 and "would need about" in done.stderr


def test_a_legacy_encoding_is_stated_or_else_named(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes("пол,d\nжен,1\nмуж,0\n".encode("cp1251"))  # noqa: RUF001
    cells = read_raw(path, ["пол"], Layout(encoding="cp1251"))
    assert (cells.groups("пол").groups, cells.notes) == (("жен", "муж"), [])
    with pytest.raises(InputError, match=r"no column .* give --encoding"):
        read_raw(path, ["пол", "d"])
    path.write_bytes("g,d\nMänner,1\n".encode() + "Männer,0\n".encode("cp1252"))
    with pytest.raises(InputError, match="Line 3 is not in utf-8"):
        read_raw(path, ["g"], Layout(encoding="utf-8"))
    flags = ["audit", "a.csv", "--group", "g", "--decision", "d"]
    assert "Windows-1252" in command(*flags, cwd=tmp_path).stdout
    assert "no encoding" in refusal(*flags, "--encoding", "hex", cwd=tmp_path)


TABLES = {
    "polars": lambda df: pl.from_pandas(df).with_columns(pl.col("sex").cast(pl.Categorical)),
    "duckdb": duckdb.from_df,
    "arrow": pa.table,
    "stream": lambda df: pa.table(df).to_reader(),
}


@pytest.mark.parametrize("kind", TABLES)
def test_any_arrow_stream_is_a_table(kind):
    made, keywords = TABLES[kind], {"groups": "sex", "label": "repaid", "score": "score"}
    expected = fairgap.audit(LOANS, **keywords, threshold=600).rates
    pd.testing.assert_frame_equal(
        fairgap.audit(made(LOANS), **keywords, threshold=600).rates, expected
    )
    policy = fairgap.fit_policy(made(LOANS), **keywords)
    assert policy == fairgap.fit_policy(LOANS, **keywords)
    assert policy.decide(made(LOANS), id="id").equals(policy.decide(LOANS, id="id"))
    assert fairgap.find_pockets(made(LOANS), "repaid", ["work"]).attrs["search"]["rows"] > 50


def test_anything_else_is_refused():
    with pytest.raises(InputError, match="not dict"):
        fairgap.audit({"g": [1]}, groups="g", decision="d")


@pytest.mark.parametrize("suffix", ["parquet", "feather", "jsonl", "dta"])
def test_a_total_that_only_another_column_names_is_refused(tmp_path, suffix):
    table = pd.DataFrame(
        {"site": ["a", "b", "Total"], "g": ["x", "y", ""], "n": [40, 60, 100], "k": [9, 8, 17]}
    )
    path = tmp_path / f"table.{suffix}"
    write = {"jsonl": partial(table.to_json, orient="records", lines=True), "dta": table.to_stata}
    write.get(suffix, getattr(table, f"to_{suffix}", None))(path)
    roles = ["data.groups=[g]", "data.count=n", "data.selected_count=k"]
    with pytest.raises(InputError, match="There is 'Total' and no group in row 3"):
        Walk(load_config("data=table", f"data.path='{path}'", *roles)).data  # noqa: B018
