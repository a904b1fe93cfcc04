import csv
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import public_data

from fairgap.data import delimited, stored
from fairgap.data.files import Layout, read_raw
from fairgap.errors import InputError

NAMES = ["group", "score"]
CLEAN = "id,group,score\n1,Métis,0.5\n2,NA,0.25\n3,,1\n"
ROWS = [["id", "group", "score"], [1, "Métis", 0.5], [2, "NA", 0.25], [3, None, 1]]
EXPECTED = (["Métis", "NA", None], [0.5, 0.25, 1])


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def workbook(folder, merge=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    book.save(folder / "table.xlsx")
    return folder / "table.xlsx"


def contents(path, **options):
    cells = read_raw(path, NAMES, Layout(**options))
    group = cells.groups("group")
    return [(*group.groups, None)[code] for code in group.codes], cells.numbers("score").tolist()


FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 1).replace("5\n", "5\r", 1).rstrip(),
    "title": '"Scores, by\ngroup"\n\nscore\n' + CLEAN,
    "padded title": "Report,,\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n2", "\n\n,,\n  \n,\n2") + "\n\n",
    "spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": CLEAN.replace(",group", ', "group"').replace(",NA", ', "NA"'),
    "header case": CLEAN.replace("group,score", "GROUP, Score"),
    "header again": CLEAN.replace("\n3", "\nid,group,score\n3"),
    "column twice": "group,score,score\nMétis,0.5,0.5\nNA,0.25,0.25\n,1,1\n",
    "separator after rows": CLEAN.replace("\n", ",\n").replace("score,", "score"),
    "separator after header": CLEAN.replace("score", "score,"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, form):
    assert contents(saved(tmp_path, FORMS[form])) == EXPECTED


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_odd_names_and_paths_are_taken_literally(tmp_path, suffix):
    path = tmp_path / f"l'été [1] *?{suffix}"
    frame = pd.DataFrame({'a "b".c*': ["x"], "âge, ans": [3], "other": [0]})
    frame.to_csv(path, index=False) if suffix == ".csv" else frame.to_parquet(path)
    cells = read_raw(path, ['a "b".c*', "ÂGE, ans"])
    assert cells.frame.columns.tolist() == ['a "b".c*', "âge, ans"]
    assert cells.numbers("ÂGE, ans").tolist() == [3]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("name", ["½", "Ü/Ö/Ä", "ÉÉ€"])
def test_short_names_full_of_symbols_are_not_garbled(tmp_path, name, encoding):
    assert contents(saved(tmp_path, f"group,score\n{name},1\n".encode(encoding)))[0] == [name]


def test_an_accent_far_down_a_windows_file_is_read(tmp_path):
    text = "group,score\n" + "plain,1\n" * 40_000 + "Métis,1\n"
    assert contents(saved(tmp_path, text.encode("cp1252")))[0][-1] == "Métis"


@pytest.mark.parametrize("pad", ["", "x", "xx"])
def test_the_header_is_found_wherever_the_first_read_ends(tmp_path, pad):
    path = saved(tmp_path, f"{pad}\nnée\n" + "語語語語\n" * 30_000)
    assert read_raw(path, ["née"]).groups("née").groups == ("語語語語",)


@pytest.mark.parametrize("block", [64, 1 << 20])
def test_messages_name_the_row_as_a_spreadsheet_shows_it(tmp_path, monkeypatch, block):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", block)
    text = 'Title\n\ngroup,score\n"two\nlines",1\n' + "a,1\n\n \n" * 20 + "b,oops\n"
    cells = read_raw(saved(tmp_path, text), NAMES)
    assert cells.notes == ["Passed over in the file: 1 title row, 40 empty rows."]
    with pytest.raises(InputError, match="'score' holds 'oops' in row 65:"):
        cells.numbers("score")
    with pytest.raises(InputError, match="Row 66 has 1 of"):
        read_raw(saved(tmp_path, text + "c"), NAMES)


def test_a_row_that_is_blank_only_in_the_named_columns_is_kept(tmp_path):
    assert len(read_raw(saved(tmp_path, CLEAN + "4,,\n"), NAMES).frame) == 4


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "The file is empty"),
        ("\n \n", "The file is empty"),
        (b"\xef\xbb\xbf", "The file is empty"),
        (CLEAN + "4,a", "Row 5 has 2 of the table's 3 columns.*cut short"),
        (CLEAN.replace("NA", "N,A"), "Row 3 has 4 columns.*quotes"),
        ("group,score\na,1,\nb,0,5\n", "Row 3 has 3 columns"),
        (CLEAN + '4,a,"0.', "Row 5 opens a quote"),
        (CLEAN.replace("0.5", '"0.5'), "Row 2 opens a quote"),
        (CLEAN.replace("NA", '"NA'), "Row 3 opens a quote"),
        (CLEAN.replace("score", "scores"), "no column 'score'. Did you mean 'scores'"),
        ("Title\nsex;points\na;0,5\n", "no column 'group'.*'sex', 'points'"),
        ("1,a,0.5\n2,b,0.7\n", "No header was found.*3 columns.*--header"),
        (bytes(range(256)), "not text"),
        (CLEAN.encode("utf-16")[:-1], "cut short"),
    ],
)
def test_a_broken_file_gets_one_message(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"table\.csv: .*{message}"):
        read_raw(saved(tmp_path, content), NAMES)


def test_a_quote_left_open_in_a_long_file(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 64)
    with pytest.raises(InputError, match="Row 5 opens a quote"):
        read_raw(saved(tmp_path, CLEAN + '4,a,"1\n' + "5,a,1\n" * 100), NAMES)


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_raw(tmp_path / "absent.csv", NAMES)
    with pytest.raises(InputError, match="holds no parquet file"):
        read_raw(tmp_path, NAMES)


def test_truncated_binary_files(tmp_path):
    pd.DataFrame(ROWS[1:], columns=ROWS[0]).to_parquet(tmp_path / "table.parquet")
    for path in (tmp_path / "table.parquet", workbook(tmp_path, data=ROWS)):
        assert contents(path) == EXPECTED
        path.write_bytes(path.read_bytes()[:-30])
        with pytest.raises(InputError, match="cut short"):
            read_raw(path, NAMES)


def test_a_mistyped_column_and_too_many_rows_are_refused_before_the_body(tmp_path, monkeypatch):
    path = saved(tmp_path, CLEAN + "4,a,1\n" * 100_000 + "a broken end")
    with pytest.raises(InputError, match="Did you mean 'score'"):
        read_raw(path, ["group", "scor"])
    pd.DataFrame(ROWS[1:], columns=ROWS[0]).to_parquet(tmp_path / "table.parquet")
    monkeypatch.setattr(stored, "_ROW_BYTES", 1e15)
    for large in (path, tmp_path / "table.parquet", workbook(tmp_path, data=ROWS)):
        with pytest.raises(InputError, match="GB of memory"):
            read_raw(large, NAMES)


def test_named_columns_for_a_file_without_a_header(tmp_path):
    path = saved(tmp_path, CLEAN.replace("id,group,score", "junk"))
    assert contents(path, header=ROWS[0]) == EXPECTED
    assert contents(saved(tmp_path, CLEAN, "headed.csv"), header=ROWS[0]) == EXPECTED
    with pytest.raises(InputError, match="names 2 columns, and row 2 has 3"):
        read_raw(path, NAMES, Layout(header=NAMES))


def test_the_separator_bears_on_ambiguous_numbers(tmp_path):
    assert contents(saved(tmp_path, 'group,score\na,"1,390"\n'))[1] == [1390]
    assert contents(saved(tmp_path, "group;score;x\na;1.390;0,5\n"))[1] == [1390]
    assert contents(saved(tmp_path, "group;score;x\na;1.390;0.5\n"))[1] == [1.39]
    with pytest.raises(InputError, match=r"'1\.390' in row 2.*thousands"):
        contents(saved(tmp_path, "group;score\na;1.390\n"))


def test_the_sheet_is_the_one_that_holds_the_columns(tmp_path):
    titled = [[], [None, "Title"], *([None, *row] for row in [*ROWS[:2], [], ROWS[0], *ROWS[2:]])]
    path = workbook(tmp_path, cover=[["Read me"]], empty=[], data=titled, old=ROWS[:2])
    assert contents(path) == EXPECTED
    cells = read_raw(path, NAMES)
    assert cells.place(1) == "row 7"
    assert "'data' was read, and not 'old'" in cells.notes[-1]
    assert contents(path, sheet="OLD") == (["Métis"], [0.5])
    with pytest.raises(InputError, match=r"no sheet 'dta'\. Did you mean 'data'"):
        read_raw(path, NAMES, Layout(sheet="dta"))
    with pytest.raises(InputError, match="Did you mean 'score'"):
        read_raw(path, ["group", "scor"])


def test_text_numbers_in_a_workbook_follow_its_decimal_mark(tmp_path):
    for score, expected in [("2.552", 2552), (2.552, 2.552)]:
        rows = [[*NAMES, "x"], ["a", score, "0,5"], ["b", "7", "1"]]
        assert contents(workbook(tmp_path, data=rows))[1] == [expected, 7]


def test_merged_mixed_and_error_cells_in_a_workbook(tmp_path):
    rows = [NAMES, [1, 0.5], [None, "0.25"], ["2", "#DIV/0!"]]
    groups, scores = contents(workbook(tmp_path, merge="A2:A3", data=rows))
    assert groups == ["1", "1", "2"]
    np.testing.assert_array_equal(scores, [0.5, 0.25, np.nan])


def test_readers_are_imported_only_for_their_format(tmp_path):
    pd.DataFrame({"a": [1]}).to_parquet(tmp_path / "t.parquet")
    code = (
        "import pathlib, sys; from fairgap.data.files import read_raw;"
        "read_raw(pathlib.Path(sys.argv[1]), ['a']);"
        "print({'python_calamine', 'charset_normalizer'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "t.parquet"])
    assert printed.strip() == b"set()"


@given(
    rows=st.lists(
        st.tuples(st.text("aé ,;\t\"'\n|0", max_size=6), st.floats(-1e9, 1e9)),
        min_size=1,
        max_size=8,
    ),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_is_written_is_read_back(tmp_path_factory, rows, separator, encoding, quoting):
    path = tmp_path_factory.getbasetemp() / "round trip.csv"
    rows = [("anchor", 0.5), *((f"<{text}>", number) for text, number in rows)]
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows([NAMES, *rows])
    cells = read_raw(path, NAMES)
    assert list(zip(cells.series("group"), cells.numbers("score"), strict=True)) == rows


def test_the_bank_file():
    cells = read_raw(public_data("bank.csv"), ["marital", "y"])
    codes, yes = cells.groups("marital").codes, cells.binary("y")
    assert np.bincount(codes).tolist() == [528, 2797, 1196]
    assert np.bincount(codes, yes).tolist() == [77, 277, 167]


def test_the_raw_census_file():
    path = public_data("adult_raw_sample.test")
    with pytest.raises(InputError, match=r"No header was found.*15 columns"):
        read_raw(path, ["sex", "income"])
    header = ["age", *"bcdefghi", "sex", *"klmn", "income"]
    cells = read_raw(path, ["age", "sex", "income"], Layout(header))
    assert cells.groups("sex").groups == ("Female", "Male")
    assert cells.numbers("age")[:2].tolist() == [25, 38]
    assert len(cells.frame) == len(path.read_text().strip().splitlines()) - 1
