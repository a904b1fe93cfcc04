from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from fairgap.criteria import CRITERIA, equalised
from fairgap.data.people import Attribute, People
from fairgap.measure import changes
from simulations import conclusions


def sample(seed, groups):
    random = np.random.default_rng(seed)
    codes = np.repeat(np.arange(groups), random.integers(20, 200, groups))
    label, place = (np.arange(len(codes)) % 2).astype(np.int8), random.random(len(codes))
    rules = [place < random.uniform(0.05, 0.95, groups)[codes] for _ in range(2)]
    return codes, label, rules


def upper(codes, label, rules, criterion, fitted=False, **more):
    attribute = Attribute("g", tuple(map(str, range(codes.max() + 1))), codes)
    people = People((attribute,), label, **more)
    found = changes.Changes(
        people,
        attribute,
        rules,
        equalised(CRITERIA.values()),
        np.array([False, fitted]),
    )
    return found.upper(CRITERIA[criterion], np.array([1]), np.array([0]), 0.05, slice(None)).item()


def brute_force(codes, label, rules, labels, fitted=False):
    """From each group's joint counts, with a half added to each."""
    groups, value, covariance = codes.max() + 1, {}, {}
    for y, group in ((y, group) for y in labels for group in range(groups)):
        old, new = (rule[(codes == group) & (label == y)] for rule in rules)
        joint = np.bincount(2 * old + new, minlength=4) + 0.5
        value[y, group] = np.array([old.mean(), new.mean()])
        covariance[y, group] = (
            np.cov([[0, 0, 1, 1], [0, 1, 0, 1]], aweights=joint, ddof=0) / joint.sum()
        )
    pairs = [((y, i), (y, j)) for y in labels for i, j in permutations(range(groups), 2)]

    def limit(new, old):
        signs = {key: np.zeros(2) for key in (*new, *old)}
        for key, sign in zip((*new, *old), ((0, 1), (0, -1), (-1, 0), (1, 0)), strict=True):
            signs[key] += sign
        variance = sum(s @ covariance[key] @ s for key, s in signs.items())
        return sum(s @ value[key] for key, s in signs.items()) + z * np.sqrt(variance)

    z = norm.isf(0.025 / (len(pairs) / 2) ** (1 + fitted))
    return min(max(limit(new, old) for new in pairs) for old in pairs)


@pytest.mark.parametrize("groups", [2, 3, 4, 7])
@pytest.mark.parametrize(
    ("criterion", "labels"), [("equal_opportunity", [1]), ("equalized_odds", [0, 1])]
)
def test_the_upper_limit_is_that_of_every_pair_against_every_pair(groups, criterion, labels):
    rows = sample(groups, groups)
    assert upper(*rows, criterion) == pytest.approx(brute_force(*rows, labels))
    assert upper(*rows, criterion, True) == pytest.approx(brute_force(*rows, labels, True))


@given(st.integers(0, 10**6), st.integers(5, 16))
def test_pruning_never_lowers_the_limit_and_hardly_raises_it(seed, groups):
    rows = sample(seed, groups)
    pruned = upper(*rows, "equal_opportunity")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(changes, "_OLD_ENDS", groups)
        assert -1e-12 <= pruned - upper(*rows, "equal_opportunity") <= 0.02


@pytest.mark.parametrize("criterion", CRITERIA)
def test_like_rows_of_one_person_count_once_and_equal_weights_change_nothing(criterion):
    codes, label, rules = sample(0, 5)
    person = np.repeat(np.arange(len(codes)), 7)
    alone = upper(codes, label, rules, criterion)
    repeated = upper(
        codes[person], label[person], [r[person] for r in rules], criterion, person=person
    )
    weighted = upper(codes, label, rules, criterion, weight=np.full(len(codes), 9.0), survey=True)
    assert (repeated, weighted) == pytest.approx((alone, alone))


def test_a_real_narrowing_is_shown():
    assert conclusions.narrowing(400) >= 0.8
