import numpy as np
import pandas as pd
import pytest

from fairgap.report import formats
from fairgap.report.lettering import drawable, tags
from fairgap.report.topics.ratios import impact

SHOWN = ("fixed", "percent", "points", "signed", "signed_points", "count", "number", "p_value")


@pytest.mark.parametrize("name", SHOWN)
@pytest.mark.parametrize("null", [None, np.nan, pd.NA])
def test_a_null_is_never_a_number(name, null):
    assert getattr(formats, name)(null) == "n/a"


def test_rounding_does_not_put_a_figure_on_its_limit():
    assert formats.points(0.0504, 0.05) == "5.04"
    assert formats.points(0.05, 0.05) == "5.0"
    assert impact(0.7999) == "0.7999"
    assert formats.percent(0.0001) == "0.01%"
    assert formats.percent(0.9999) == "99.99%"
    assert formats.signed_points(-1e-17) == "0.0"


def test_control_characters_are_spelt_out_and_letters_kept():
    assert formats.printable("é\x1b[2J\n\x9b\u202e日") == "é\\x1b[2J\\n\\x9b\\u202e日"


def test_shortened_names_keep_both_ends():
    short = formats.shortened("start " + "x" * 100 + " end", 30)
    assert (len(short), short[:5], short[-3:]) == (30, "start", "end")


def test_a_long_list_counts_the_rest():
    assert formats.joined("a") == "a"
    assert formats.joined("abc") == "a, b and c"
    assert formats.joined("abcde", 2) == "a, b and 3 more"


def test_a_script_that_the_font_lacks_gets_the_same_tag_wherever_it_occurs():
    ((tag, name),) = tags(["Émigré", "Ελλάδα", "日本"]).items()
    assert name == "日本"
    assert drawable("Émigré & 日本") == f"Émigré & {tag}"
