from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from fairgap.data.binary import Sides
from fairgap.data.people import Attribute
from fairgap.data.values import RawTable
from fairgap.errors import InputError

NAN = np.nan


def column(values, dtype=None, **options):
    return RawTable(pd.DataFrame({"x": pd.Series(values, dtype=dtype)}), **options)


def spelt(attribute):
    return [(*attribute.groups, None)[code] for code in attribute.codes]


def arrow(kind):
    return pd.ArrowDtype(kind)


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        (["NA", "None", "EU", "", " ", None], None, ["NA", "None", "EU", None, None, None]),
        ([1.0, 2.0, NAN], None, ["1", "2", None]),
        (["1.0", "2", "1", "2,0", "NA"], None, ["1", "2", "1", "2", "NA"]),
        (["01", "1", "02"], None, ["01", "1", "02"]),
        (["1,000", "1"], None, ["1,000", "1"]),
        ([5, -3, 5, 100], "int8", ["5", "-3", "5", "100"]),
        ([2**60 + 1, 3], None, [str(2**60 + 1), "3"]),
        ([1, None, 2], "Int64", ["1", None, "2"]),
        ([1, None, 2], arrow(pa.int8()), ["1", None, "2"]),
        ([0.1, 2], "float32", ["0.1", "2"]),
        ([0.1, None], "Float32", ["0.1", None]),
        ([True, False], None, ["True", "False"]),
        ([True, None], "boolean", ["True", None]),
        (["TRUE", "false"], None, ["True", "False"]),
        ([Decimal("1.50"), Decimal("2.00")], None, ["1.5", "2"]),
        (["2024-01-02", None], "datetime64[ns]", ["2024-01-02", None]),
        ([date(2024, 1, 2)], arrow(pa.date32()), ["2024-01-02"]),
        (["b", None], arrow(pa.dictionary(pa.int8(), pa.string())), ["b", None]),
        (["z", None, "b"], pd.CategoricalDtype(["z", "unused", "b"]), ["z", None, "b"]),
        ([1, "a", 1.0, None], object, ["1", "a", "1", None]),
    ],
)
def test_groups_are_the_values_that_occur_as_text(values, dtype, expected):
    attribute = column(values, dtype).groups("x")
    assert spelt(attribute) == expected
    assert set(attribute.groups) == set(expected) - {None}


def test_a_group_of_one_row_is_found_in_a_long_column():
    values = np.resize([0, 4], 50_000)
    values[1] = 2
    attribute = column(values).groups("x")
    assert attribute.groups == ("0", "2", "4")
    assert np.bincount(attribute.codes).tolist() == [25_000, 1, 24_999]


def test_groups_are_in_natural_order():
    assert column(["10", "-1", "9", "2.5"]).groups("x").groups == ("-1", "2.5", "9", "10")
    assert column(["b 10", "B 9", "a"]).groups("x").groups == ("a", "B 9", "b 10")


def test_spellings_merge_under_the_commonest_with_one_note():
    cells = column(["MÉTIS", "Métis", "Me\u0301tis ", "a  b", "a\xa0b"])
    cells.groups("x")
    assert spelt(cells.groups("x")) == ["Métis"] * 3 + ["a b"] * 2
    (note,) = cells.notes
    assert "'MÉTIS'" in note and "as 'Métis'" in note


@pytest.mark.parametrize("rows", [1001, 200_000])
def test_an_identifier_is_not_a_group(rows):
    assert len(column(np.arange(1000)).groups("x").groups) == 1000
    with pytest.raises(InputError, match="looks like an identifier"):
        column(np.arange(rows)).groups("x")


def test_cells_that_hold_lists_are_refused():
    with pytest.raises(InputError, match="'x' holds lists"):
        column([[1], [2]]).groups("x")


def test_columns_are_found_whatever_their_labels():
    cells = RawTable(pd.DataFrame([[1, 2, 3, 3, 4, 5]], columns=[0, " Age", "a", "a", "b", "b"]))
    assert [cells.numbers(name)[0] for name in ("0", "age", "a")] == [1, 2, 3]
    with pytest.raises(InputError, match="'b' is ambiguous: 2 columns"):
        cells.series("b")
    with pytest.raises(InputError, match="Did you mean 'Age'"):
        cells.series("agee")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["0.5", "", None, "1e-3"], [0.5, NAN, NAN, 0.001]),
        ([" 1 ", "NA", "NaN", "null", "?", "#N/A", "n/a"], [1, *[NAN] * 6]),
        (["0,5", "1,234", "2", "1,5E-01"], [0.5, 1.234, 2, 0.15]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1\u202f234,5", "1'000"], [1234.5, 1000]),
        (["70.1%", "5 %", "0"], [0.701, 0.05, 0]),
        (["$1,200.50", "(3.5)", "\u22122", "\uff11"], [1200.5, -3.5, -2, 1]),
        ([0.5, "0.25", None, Decimal("1.10")], [0.5, 0.25, NAN, 1.1]),
        ([None, None], [NAN, NAN]),
    ],
)
def test_numbers_as_people_write_them(values, expected):
    np.testing.assert_array_equal(column(values).numbers("x"), expected)


@pytest.mark.parametrize(
    "dtype", ["Int64", "Sparse[float]", "category", arrow(pa.decimal128(5, 2))]
)
def test_numbers_of_any_type(dtype):
    np.testing.assert_array_equal(column([1, None], dtype).numbers("x"), [1, NAN])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["0.5", "pending"], r"'x' holds 'pending' in row 2 \(index 1\): that is not a number"),
        (["0.5", "-inf"], "'-inf' in row 2.*finite"),
        (["0,5", "Infinity"], "'Infinity' in row 2.*finite"),
        ([0.5, np.inf], "'inf' in row 2.*finite"),
        (["7", "1,234"], "'1,234' in row 2.*decimal or a thousands separator"),
        (["0.5", "0,7", "0.6"], "'0,7' in row 2.*Use one throughout"),
        (["50%", "60"], "'60' in row 2.*% sign"),
    ],
)
def test_a_doubtful_number_is_refused_with_its_row(values, message):
    with pytest.raises(InputError, match=message):
        column(values).numbers("x")


@pytest.mark.parametrize(
    ("text", "marks", "expected"),
    [("1,234", ".", 1234), ("1,234", ",", 1.234), ("1.234", ",", 1234), ("1.234", "", 1.234)],
)
def test_an_ambiguous_number_is_settled_aloud(text, marks, expected):
    cells = column([text], marks=marks)
    assert cells.numbers("x")[0] == expected
    assert f"{text} is read as {expected}" in cells.notes[0]


@pytest.mark.parametrize("dtype", ["float16", "float32", "Float32", arrow(pa.float32())])
def test_a_short_float_is_selected_at_the_threshold_that_it_prints_as(dtype):
    assert column([0.7, 0.1], dtype).numbers("x").tolist() == [0.7, 0.1]


def test_every_float32_becomes_its_printed_decimal():
    random = np.random.default_rng(0)
    short = random.integers(0, 2**32, 20_000).astype(np.uint32).view(np.float32)
    short = np.concatenate([short[np.isfinite(short)], random.random(20_000, np.float32)])
    np.testing.assert_array_equal(column(short).numbers("x"), short.astype(str).astype(float))


def test_a_float64_column_is_not_copied():
    cells = column([0.1, 0.2])
    assert np.shares_memory(cells.numbers("x"), cells.frame["x"].to_numpy())


@pytest.mark.parametrize(
    ("values", "numeric"),
    [
        (["1", "2.5", "?"], True),
        (["0,5", "2"], True),
        (pd.array(["1", "2"], arrow(pa.string())), True),
        (["a", "b", "1"], False),
        (["01", "02", "10"], False),
        (["0", "1", "2", "3+"] * 5, False),
        ([True, False], False),
        (["True", "False"], False),
        (["None", "NA"], False),
        (pd.Categorical([1, 2]), False),
        (pd.Categorical(["1", "2"]), True),
    ],
)
def test_a_feature_is_numeric_if_it_holds_numbers(values, numeric):
    assert isinstance(column(values).feature("x"), Attribute) != numeric


def test_a_stray_word_in_a_numeric_feature_is_refused():
    with pytest.raises(InputError, match="'tbc' in row 51"):
        column([*map(str, range(50)), "tbc", "tbc"]).feature("x")


@pytest.mark.parametrize(
    ("values", "yes", "expected"),
    [
        ([1, 0], None, [1, 0]),
        ([1, -1], None, [1, 0]),
        ([1.0, 0.0, NAN], None, [1, 0, 2]),
        (["Yes", " no", "Y", ""], None, [1, 0, 1, 2]),
        ([True, False], "1", [1, 0]),
        ([1, 0], "True", [1, 0]),
        ([1, 0], "1.0", [1, 0]),
        (["1.0", "0.0"], "0", [0, 1]),
        (["yes", "no"], "False", [0, 1]),
        (["hire", "reject"], "HIRE", [1, 0]),
        ([0, 0], None, [0, 0]),
        ([0, 0], "1", [0, 0]),
        (["no", "no"], "yes", [0, 0]),
        (["rejected"], "hired", [0]),
        (["1", "0", "NA", "?"], None, [1, 0, 2, 2]),
        (["yes", "NA"], None, [1, 2]),
        (["Offer", "None"], "offer", [1, 0]),
        (["NA", "EU"], "NA", [1, 0]),
    ],
)
def test_binary(values, yes, expected):
    assert column(values).binary("x", Sides([] if yes is None else [str(yes)])).tolist() == expected


@pytest.mark.parametrize(
    ("values", "yes", "message"),
    [
        (["hire", "reject"], None, "'hire', 'reject'.*--selected"),
        ([1, 2], None, "'1', '2'.*--selected"),
        ([0, -1], None, "'-1', '0'.*--selected"),
        (["yes", "None"], None, "'None', 'yes'.*--selected"),
        ([0, 0, 1, 1, 2], "1", r"'0', '1', '2'.*'2' is in row 5.*--selected"),
        (["Y", "N", "T"], None, "two values at most"),
        (["hire", "reject"], "hier", "--selected is 'hier'.*Did you mean 'hire'"),
        (["hire", "hire"], "hier", "--selected is 'hier'"),
        ([1, -1], "0", "--selected is '0'"),
        (np.linspace(0, 1, 2000), None, "--score"),
    ],
)
def test_binary_refuses_to_guess(values, yes, message):
    with pytest.raises(InputError, match=message):
        column(values).binary(
            "x", Sides([] if yes is None else [yes], (), ("selected", "rejected"))
        )


def test_ids_are_the_same_as_text_and_as_numbers():
    for values in ([7, 120], [7.0, 120.0], ["007", " 120.0"]):
        assert column(values).identifiers("x").tolist() == ["7", "120"]
    assert column(["0a", "0", "1.50"]).identifiers("x").tolist() == ["0a", "0", "1.5"]


@pytest.mark.parametrize(("values", "dtype"), [(["a", " "], None), ([1, None], "Int64")])
def test_a_blank_id_is_refused(values, dtype):
    with pytest.raises(InputError, match=r"nothing in row 2.*needs an id"):
        column(values, dtype).identifiers("x")


@pytest.mark.parametrize("step", [2, 100])
def test_codes_with_gaps_between_them(step):
    values = [0, 3 * step, step, 0]
    assert spelt(column(values).groups("x")) == [str(value) for value in values]
