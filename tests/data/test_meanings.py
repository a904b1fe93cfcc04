"""What the values of real files mean: unknowns, codes, sides, filters, counts and dates."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import row

import fairgap
from fairgap import InputError
from fairgap.data.codes import far_values


def counted(cells, column="g"):
    """An aggregated table from {group: (selected, people)}."""
    rows = [(g, d, n) for g, (k, m) in cells.items() for d, n in ((1, k), (0, m - k))]
    return pd.DataFrame(rows, columns=[column, "d", "n"])


def audit(df, **keywords):
    return fairgap.audit(df, **{"groups": "g", "decision": "d", "count": "n", **keywords})


def ratios(found):
    return dict(found.ratios[["group", "impact_ratio"]].values)


def advised(error, flag):
    """The values that a message gives for a flag."""
    return [shlex.split(text)[0] for text in re.findall(rf"--{flag} ('.*?'|\S+)", str(error.value))]


HIRED = {"Male": (1000, 2000), "Female": (980, 2000)}


@pytest.mark.parametrize(
    "word",
    [
        *("Unknown", "UNKNOWN ", "Decline to self-identify", "Prefer not to say", "Not provided"),
        *("N/A", "?", "I don't wish to answer", "Sex Not Available", "Unknown/Invalid", "(blank)"),
        "Information not provided by applicant in mail, Internet, or telephone application",
        *(
            "Refused",
            "Not stated",
            "Did not self-identify",
            "Unknown or not reported",
            "Race/ethnicity unknown",
            "N/A - Not Applicable",
            "Don't know/Not sure",
            "Missing Data",
            "Unstated",
            "(not set)",
            "Unknown (U)",
            "99 - Unknown",
            "No data",
            "NULL",
        ),
    ],
)
def test_words_for_not_known_are_unknown(word):
    found = audit(counted({**HIRED, word: (160, 200)}))
    assert ratios(found) == {"Male": 1, "Female": pytest.approx(0.98)}
    assert row(found.totals)[["rows", "unknown"]].tolist() == [4200, 200]
    assert f"read as unknown: {word.strip()!r}" in " ".join(found.notes)
    vouched = audit(counted({**HIRED, word: (160, 200)}), known=word)
    assert ratios(vouched)["Female"] == pytest.approx(0.6125)


@pytest.mark.parametrize(
    "word",
    [
        "None",
        "Other",
        "Not Hispanic or Latino",
        "No",
        "Other/Unknown",
        "No religion",
        "Race",
        "Unemployed",
        "Age 25 - 34",
        "Black or African American",
        "X",
        "Prefer to self-describe",
    ],
)
def test_real_groups_stay(word):
    assert word in ratios(audit(counted({**HIRED, word: (160, 200)})))


def test_a_word_that_a_merge_names_is_known_and_a_star_takes_no_unknown():
    df = counted({**HIRED, "Unknown": (160, 200), "?": (1, 10)})
    found = audit(df, merge={"g": {"Rest": ["Unknown"], "Both": ["*"]}})
    assert dict(found.counts[["group", "rows"]].values) == {"Both": 4000, "Rest": 200}


def test_na_gets_one_message_and_either_flag_settles_it():
    df = counted({**HIRED, "NA": (160, 200)})
    with pytest.raises(InputError, match=r"--unknown NA .* --known NA ") as error:
        audit(df)
    assert set(ratios(audit(df, unknown=advised(error, "unknown")))) == set(HIRED)
    assert "NA" in ratios(audit(df, known=advised(error, "known")))


def test_the_advice_on_one_columns_na_leaves_anothers_open():
    df = counted({**HIRED, "NA": (160, 200)}).assign(region=["NA", "EU"] * 3)
    with pytest.raises(InputError, match="--unknown g=NA"):
        audit(df, groups=["g", "region"])
    with pytest.raises(InputError, match="--known region=NA"):
        audit(df, groups=["g", "region"], unknown="g=NA")


AGES = counted({30: (1600, 2000), 70: (550, 1000), 8888: (1250, 1250)})


@pytest.mark.parametrize("kind", [int, float, str])
@pytest.mark.parametrize("unknown", [8888, "8888", "g=8888", {"g": [8888.0]}])
def test_a_far_code_is_queried(kind, unknown):
    df, bands = AGES.astype({"g": kind}), {"g": [62]}
    with pytest.raises(InputError, match=r"30 to 70.*--unknown 8888 .* --known 8888 "):
        audit(df, bands=bands)
    assert ratios(audit(df, bands=bands, unknown=unknown))["62 and over"] == pytest.approx(0.6875)
    assert ratios(audit(df, bands=bands, known=8888))["62 and over"] == 1


@pytest.mark.parametrize(
    ("values", "far"),
    [
        ([*range(18, 90), 8888, 9999], [8888, 9999]),
        ([*range(18, 90), -1, 999], [-1, 999]),
        ([*range(18, 65), 99], [99]),
        ([*range(300, 850), 0], [0]),
        ([*range(1940, 2005), 9999], [9999]),
        ([*range(18, 90), *[500] * 9], [500]),
        ([*range(90), *[-1] * 20], [-1]),
        ([*range(18, 76), *[0] * 20, *[99] * 20], [0, 99]),
        ([*range(18, 100)], []),
        ([*range(-5, 30)], []),
        ([30, 31, 70] * 9, []),
        ([5, 60, 65] * 9, []),
        ([*range(20_000, 90_000, 500), 5e6], []),
    ],
)
def test_codes_are_told_from_real_values(values, far):
    assert far_values(np.array(values, float)) == far


@given(st.integers(0, 999), st.floats(0.2, 1.5), st.sampled_from([30, 300, 3000]))
def test_a_skewed_column_has_no_code(seed, spread, rows):
    assert not far_values(np.random.default_rng(seed).lognormal(10, spread, rows).round(-2))


def test_the_advice_on_a_negative_code_can_be_typed():
    df = counted({30: (5, 9), 70: (4, 9), -9: (1, 9)})
    with pytest.raises(InputError, match="--unknown g=-9 "):
        audit(df, bands={"g": [62]})


MORTGAGES = pd.DataFrame(
    {
        "sex": ["M"] * 8 + ["F"] * 8,
        "action": [*range(1, 9)] * 2,
        "n": [50, 10, 30, 7, 7, 7, 10, 7, 25, 5, 60, 3, 3, 3, 10, 3],
        "ltv": ["80", "Exempt", "95", "n.k.", "90", "70", "99", "60"] * 2,
    }
)


def mortgages(**keywords):
    return fairgap.audit(MORTGAGES, groups="sex", decision="action", count="n", **keywords)


def test_decision_codes_are_read_by_their_sides():
    with pytest.raises(InputError, match="--selected and --rejected"):
        mortgages()
    with pytest.raises(InputError, match="--rejected"):
        mortgages(selected=[1, 2])
    found = mortgages(selected=[1, 2], rejected=[3, 7], search="ltv", unknown="ltv=Exempt")
    assert dict(found.rates[["group", "value"]].values) == {"M": 0.6, "F": 0.3}
    assert (
        "40 people in 8 rows left out, with 'action' on neither side: '4', '5', '6', '8'."
        in found.notes
    )
    assert found.blanks.empty and row(found.gaps).verdict == "exceeds"
    assert row(found.terms, kind="selected").value == "1 or 2"
    everyone = mortgages(selected=[1, 2], rejected="*")
    assert row(everyone.rates, group="M").value == 60 / 128


def test_a_word_among_numbers_gets_advice_that_works():
    df = pd.DataFrame({"g": list("ab") * 10, "s": [*map(str, range(19)), "Exempt"]})
    with pytest.raises(InputError) as error:
        fairgap.audit(df, groups="g", score="s", threshold=10)
    found = fairgap.audit(
        df, groups="g", score="s", threshold=10, unknown=advised(error, "unknown")
    )
    assert row(found.blanks, group="b").left_out == 1


@pytest.mark.parametrize(
    ("sides", "message"),
    [
        ({"selected": ["aproved", "offered"], "rejected": "*"}, "Did you mean 'approved'"),
        ({"selected": "approved", "rejected": "approved"}, "both --selected and --rejected"),
        ({"selected": "*", "rejected": "*"}, "both"),
        ({"selected": "yes", "rejected": "denied"}, "does not hold"),
    ],
)
def test_sides_that_cannot_be_meant_are_refused(sides, message):
    df = pd.DataFrame({"g": list("abab"), "d": ["approved", "denied", "offered", "withdrawn"]})
    with pytest.raises(InputError, match=message):
        fairgap.audit(df, groups="g", decision="d", **sides)


@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.integers(1, 5), st.integers(0, 2)), max_size=40)
)
def test_sides_and_filters_give_what_cleaning_the_table_gives(rows):
    df = pd.DataFrame([("a", 1, 0), ("b", 3, 1), *rows], columns=["g", "y", "year"])
    df = df.assign(d=np.arange(len(df)) % 2)
    kept = df[df.year.isin([0, 1]) & (df.y != 5)]
    clean = fairgap.audit(kept.assign(y=kept.y < 3), groups="g", label="y", decision="d")
    keywords = {"positive": [1, 2], "negative": [3, 4], "where": {"year": [0, 1]}}
    found = fairgap.audit(df, groups="g", label="y", decision="d", **keywords)
    pd.testing.assert_frame_equal(found.counts, clean.counts)


def test_where_is_any_value_of_every_column():
    df = pd.DataFrame({"g": list("abab" * 2), "d": [1, 0, "?!", 1] * 2, "state": list("xyzx" * 2)})
    df["loan type"] = ["a=b"] * 4 + [None] * 4
    found = fairgap.audit(
        df, groups="g", decision="d", where=["state=X", "state=y", "loan type=a=b"]
    )
    assert row(found.totals).rows == 3 and "Kept the 3 rows, of 8" in found.notes[0]
    assert (
        row(
            fairgap.audit(df, groups="g", decision="d", where=["loan type=", "state=x"]).totals
        ).rows
        == 2
    )
    for where, message in [
        ("state=w", "does not hold"),
        ("state", "COLUMN=VALUE"),
        ("stat=x", "no column"),
    ]:
        with pytest.raises(InputError, match=message):
            fairgap.audit(df, groups="g", decision="d", where=where)


def test_an_unknown_outcome_is_no_negative():
    df = pd.DataFrame({"g": "a", "d": 1, "y": ["yes", "no", "Unknown", "not recorded"]})
    assert row(fairgap.audit(df, groups="g", decision="d", label="y").counts).unlabelled == 2
    df = df.assign(y=["reported", "not reported"] * 2)
    assert (
        row(fairgap.audit(df, groups="g", decision="d", label="y", positive="reported").counts).fp
        == 2
    )


GROUPED = pd.DataFrame({"sex": ["M", "F"], "applicants": [80, 40], "hired": [48, 12]})


def test_one_row_a_group():
    found = fairgap.audit(GROUPED, groups="sex", count="applicants", selected_count="hired")
    assert dict(found.rates[["group", "value"]].values) == {"M": 0.6, "F": 0.3}
    listed = audit(counted({"M": (48, 80), "F": (12, 40)}, "sex"), groups="sex")
    pd.testing.assert_frame_equal(found.gaps, listed.gaps)
    with pytest.raises(InputError, match="more than the row's 'hired'"):
        fairgap.audit(GROUPED, groups="sex", count="hired", selected_count="applicants")


@pytest.mark.parametrize(
    "keywords",
    [
        {"decision": "hired"},
        {"decision": "hired", "selected": 48},
        {"decision": "hired", "selected": 48, "weight": "applicants"},
        {"decision": "hired", "count": "applicants"},
        {"decision": "hired", "count": "applicants", "selected": 48},
        {"label": "hired", "count": "applicants", "positive": 48},
    ],
)
def test_counts_are_never_taken_for_a_decision(keywords):
    with pytest.raises(InputError, match="--selected-count"):
        fairgap.audit(GROUPED, groups="sex", **keywords)


@pytest.mark.parametrize(("role", "size"), [("count", 1e17), ("weight", 1e160), ("weight", 1e-200)])
def test_extreme_weights_get_one_message(role, size):
    with pytest.raises(InputError, match="Column 'n' holds"):
        fairgap.audit(counted(HIRED).assign(n=size), groups="g", decision="d", **{role: "n"})


@pytest.mark.parametrize(("role", "size"), [("count", 1e12), ("weight", 1e28), ("weight", 1e-30)])
def test_weights_at_the_limits_give_a_whole_report(role, size, tmp_path):
    df = pd.DataFrame(
        {"g": list("ab") * 100, "s": np.arange(200), "y": [0, 0, 1, 1, 1] * 40, "n": size}
    )
    found = fairgap.audit(df, groups="g", label="y", score="s", threshold=100, **{role: "n"})
    assert row(found.rates, group="a", metric="selection_rate").value == pytest.approx(0.5)
    assert "<img" in found.report(tmp_path / "report.html").read_text()


@pytest.fixture(scope="module")
def year():
    """Errors at 50% in the second quarter, and 8% elsewhere."""
    random = np.random.default_rng(0)
    day = pd.Series(
        pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 366, 24_000), "D")
    )
    wrong = random.random(len(day)) < np.where(day.dt.quarter == 2, 0.5, 0.08)
    y, group = random.random(len(day)) < 0.5, random.choice(list("ab"), len(day))
    return pd.DataFrame({"g": group, "y": y, "d": y ^ wrong, "date": day})


DATES = {
    "typed": lambda day: day,
    "zoned": lambda day: day.dt.tz_localize("Asia/Tokyo"),
    "objects": lambda day: day.dt.date,
    **{
        form: lambda day, form=form: day.dt.strftime(form)
        for form in (
            "%Y-%m-%d",
            "%Y-%m-%dT%H:%M:%S",
            "%d/%m/%Y",
            "%m/%d/%y",
            "%d.%m.%Y",
            "%b %d, %Y",
            "%d-%B-%Y",
            "%d%b%Y",
            "%d.%m.%y",
            "%A, %B %d, %Y",
        )
    },
}


@pytest.mark.parametrize("form", DATES)
def test_a_pocket_is_a_range_of_dates(year, form):
    df = year.assign(date=DATES[form](year.date))
    found = fairgap.audit(df, groups="g", label="y", decision="d", search="date")
    start, end = map(
        pd.Timestamp, re.fullmatch(r"(\S+) < date <= (\S+)", found.pockets.rule[0]).groups()
    )
    assert abs(start - pd.Timestamp("2024-03-31")).days <= 5
    assert abs(end - pd.Timestamp("2024-06-30")).days <= 5
    assert found.error_map.x_label[0].startswith("<= 2024-")


def test_dates_take_edges_and_keep_their_order(year):
    quarter = {
        "name": "Q2",
        "conditions": [{"column": "date", "low": "2024-03-31", "high": "2024-06-30"}],
    }
    found = fairgap.audit(
        year, groups="g", label="y", decision="d", settings={"pockets.declared": [quarter]}
    )
    assert row(found.declared_pockets).error_rate == pytest.approx(0.5, abs=0.05)
    halves = fairgap.audit(year, groups="date", decision="d", bands={"date": ["2024-07-01"]}).counts
    assert halves.group.tolist() == ["before 2024-07-01", "2024-07-01 and later"]
    assert halves.rows[0] == (year.date < "2024-07-01").sum()
    months = fairgap.audit(
        year.assign(date=year.date.dt.strftime("%b %Y")), groups="date", decision="d"
    )
    assert months.counts.group[:3].tolist() == ["Jan 2024", "Feb 2024", "Mar 2024"]


def test_a_database_code_for_no_date_is_queried(year):
    df = year.assign(
        date=year.date.dt.strftime("%Y-%m-%d")
        .mask(year.index < 9, "9999-12-31")
        .mask(year.index < 2, "0000-00-00")
    )
    keywords = {"groups": "date", "decision": "d", "bands": {"date": ["2024-07-01"]}}
    with pytest.raises(InputError, match="--unknown 9999-12-31 "):
        fairgap.audit(df, **keywords)
    assert row(fairgap.audit(df, **keywords, unknown="9999-12-31").totals).unknown == 9


def test_a_day_and_month_in_doubt_are_refused(year):
    df = year[year.date.dt.day < 13].assign(date=lambda df: df.date.dt.strftime("%d/%m/%Y"))
    with pytest.raises(InputError, match="the day or the month could come first"):
        fairgap.audit(df, groups="g", label="y", decision="d", search="date")


def test_numeric_codes_as_categories(year):
    code = np.where(
        year.date.dt.quarter == 2,
        np.resize([2, 5, 8], len(year)),
        np.resize([1, 3, 4, 6, 7, 9], len(year)),
    )
    found = fairgap.audit(
        year.assign(code=code),
        groups="g",
        label="y",
        decision="d",
        search="code",
        categories="code",
    )
    assert found.pockets.rule[0] == "code in {2, 5, 8}"


def test_a_mark_at_the_end_and_wide_letters_make_no_new_group():
    df = pd.DataFrame(
        {"g": ["men", "men.", "\uff4d\uff45\uff4e", "men"], "d": ["1.0E+00", "0", "1", "0"]}
    )
    assert row(fairgap.audit(df, groups="g", decision="d").counts, group="men").selected == 2
