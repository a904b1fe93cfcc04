import pandas as pd
import pytest

from fairgap.api.inputs import read_inputs
from fairgap.config.checking import updated
from fairgap.config.composing import compose_groups, resolved
from fairgap.data.files import read_raw
from fairgap.data.prepare import needed_columns, prepare
from fairgap.errors import InputError


def people_of(columns, **keywords):
    return read_inputs(pd.DataFrame(columns), {"groups": "g", **keywords}, None)[1]


def people_in(path, **settings):
    config = resolved(updated(compose_groups({"data": "table"}), {"data": settings}))
    return prepare(read_raw(path, needed_columns(config, config.data)), config)


def test_rows_that_lack_something_are_counted():
    columns = {"g": ["a", "a", None, "b"], "s": ["0.1", "NA", "0.3", "0.4"], "y": [1, 0, 1, None]}
    people = people_of(columns, score="s", label="y", threshold=0.5)
    assert people.score.tolist() == [0.1, 0.3, 0.4]
    assert people.source_row.tolist() == [0, 2, 3]
    assert people.label.tolist() == [1, 1, 2]
    notes = " ".join(people.notes)
    for part in ("1 row with no score in 's'", "1 row with no label", "1 row with 'g' unknown"):
        assert part in notes


def test_the_callers_frame_is_unchanged():
    frame = pd.DataFrame({"g": pd.Series([3, 4], dtype="int16"), "s": [0.1, 0.2], "y": ["Y", "n "]})
    before = frame.copy(deep=True)
    keywords = {"groups": "g", "score": "s", "label": "y", "threshold": 0, "direction": "lower"}
    assert read_inputs(frame, keywords, None)[1].score.tolist() == [-0.1, -0.2]
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("decisions", "selected", "expected"),
    [
        (["hire", "pass"], None, [True, False]),
        (["pass", "pass"], None, [False, False]),
        (["pass", "pass"], "hire", [False, False]),
        ([0, 1], None, [False, True]),
    ],
)
def test_decisions_may_use_the_labels_words(decisions, selected, expected):
    columns = {"g": ["a", "b"], "y": ["hire", "pass"], "d": decisions}
    people = people_of(columns, label="y", positive="hire", decision="d", selected=selected)
    assert people.decision.tolist() == expected


def test_a_decision_read_against_its_evident_sense_is_noted():
    people = people_of(
        {"g": ["a"] * 2, "y": [0, 1], "d": [0, 1]}, label="y", positive=0, decision="d"
    )
    assert people.decision.tolist() == [True, False]
    assert "'0' is read as selected" in people.notes[0]


@pytest.mark.parametrize("name", ["Total", "Grand total", "ALL", "Sum:", "a Total", "Total (n=2)"])
def test_a_total_row_is_refused_before_its_sums_confuse(name):
    with pytest.raises(InputError, match=r"in row 4.*looks like a total"):
        people_of({"g": ["a", "b", "b", name], "d": [1, 0, 1, 2]}, decision="d")


def test_a_real_group_may_be_called_all():
    people = people_of({"g": ["All", "All", "b"], "d": [1, 0, 1]}, decision="d")
    assert people.grouping[0].groups == ("All", "b")


def test_a_total_named_in_a_column_that_is_not_audited(tmp_path):
    (tmp_path / "t.csv").write_text("name,g,d\nSum,a,1\nLee,b,0\nTotal,,1\n")
    with pytest.raises(InputError, match="'Total' and no group in row 4"):
        people_in(tmp_path / "t.csv", groups="g", decision="d")
    with pytest.raises(InputError, match="'Total' and no group in row 3"):
        people_of(pd.read_csv(tmp_path / "t.csv"), decision="d")


def test_totals_over_several_rows_of_counts():
    columns = {"g": [*"aabb", "All", "All"], "d": [1, 0] * 3, "n": [1, 2, 3, 4, 4, 6]}
    with pytest.raises(InputError, match=r"'All' in row 5.*add up to all the others"):
        people_of(columns, decision="d", count="n")


@pytest.mark.parametrize(("count", "shown"), [(-1, "'-1'"), (1.5, "'1.5'"), (None, "nothing")])
def test_a_count_is_a_whole_number(count, shown):
    with pytest.raises(InputError, match=f"'n' holds {shown} in row 2"):
        people_of({"g": ["a", "b"], "d": [1, 0], "n": [2, count]}, decision="d", count="n")


def test_bands_merges_and_a_cut_label():
    columns = {"g": ["Sat", "sun", "Mon"], "age": [20, 25, 70], "y": [3, 5, 9], "d": [1, 0, 1]}
    people = people_of(
        columns,
        groups=["g", "age"],
        decision="d",
        label="y",
        label_at_least=5,
        bands={"age": [25, 45]},
        merge={"g": {"weekend": ["SAT", "Sun"], "weekday": ["*"]}},
    )
    day, age = people.grouping
    assert [day.groups[code] for code in day.codes] == ["weekend", "weekend", "weekday"]
    assert age.groups == ("under 25", "25 to under 45", "45 and over")
    assert people.label.tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("columns", "keywords", "message"),
    [
        ({"g": [], "d": []}, {}, "no rows"),
        ({"g": [None], "d": [1]}, {}, "'g' is empty"),
        ({"g": ["a"], "d": [None]}, {}, "No row can be audited"),
        ({"g": ["Sat"], "d": [1]}, {"merge": {"g": {"x": ["Satt"]}}}, "Did you mean 'Sat'"),
    ],
)
def test_refusals(columns, keywords, message):
    with pytest.raises(InputError, match=message):
        people_of(columns, decision="d", **keywords)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_every_format_gives_the_same_people(tmp_path, suffix):
    frame = pd.DataFrame(
        {
            "g": [10, 2, None],
            "y": [True, False, True],
            "size": [1.5, None, 3],
            "zip": ["01", "20", "01"],
            "flag": [True, False, None],
        }
    )
    path = tmp_path / f"t{suffix}"
    {".csv": frame.to_csv, ".parquet": frame.to_parquet, ".xlsx": frame.to_excel}[suffix](path)
    people = people_in(path, groups="g", label="y", features=["size", "zip", "flag"])
    assert people.grouping[0].groups == ("2", "10")
    assert people.grouping[0].codes.tolist() == [1, 0, 2]
    assert people.label.tolist() == [1, 0, 1]
    assert people.columns["size"][[0, 2]].tolist() == [1.5, 3]
    assert people.columns["zip"].groups == ("01", "20")
    assert people.columns["flag"].groups == ("False", "True")
    assert any("1 row with no number in 'size'" in note for note in people.notes)
