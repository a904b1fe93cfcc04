import pytest
from measure.samples import confusion, limits, selections
from statsmodels.stats.proportion import confint_proportions_2indep
from support import row

import fairgap

GROUPS = {"a": (30, 100), "b": (140, 200), "c": (9, 20)}


def test_the_hiring_difference_is_signed():
    found = row(confusion(A=(40, 10, 10, 40), B=(15, 35, 10, 40)).contrasts, metric="tpr")
    assert (found.group, found.reference) == ("B", "A")
    assert (found.difference, found.ratio) == pytest.approx((-0.2, 0.75))
    assert limits(found) == pytest.approx((-0.412, 0.011), abs=5e-4)


def test_groups_are_compared_with_the_largest_simultaneously():
    found = row(selections(GROUPS).contrasts, group="a", reference="b")
    expected = confint_proportions_2indep(30, 100, 140, 200, method="newcomb", alpha=0.025)
    assert limits(found) == pytest.approx(expected)


def test_a_named_reference_is_used_or_refused():
    assert set(selections(GROUPS, reference="C").contrasts.reference) == {"c"}
    with pytest.raises(fairgap.InputError, match="'z' is no group of 'g'"):
        selections(GROUPS, reference="z")
