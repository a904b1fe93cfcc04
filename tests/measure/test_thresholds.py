from math import ceil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from measure.samples import audit, scored
from support import row

import fairgap

scores = st.lists(st.integers(-4, 4), min_size=1, max_size=14).map(np.array)
signs = st.sampled_from([1, -1])
weights = st.sampled_from([None, 0.1, 0.7])


def selected(score, sign, weight, **rule):
    """How many rows the rule selects."""
    columns = {"g": "a", "s": score, "w": weight or 1}
    direction = "higher" if sign > 0 else "lower"
    found = audit(columns, direction=direction, weight=weight and "w", **rule)
    return round(row(found.totals).selected / (weight or 1))


@given(scores, signs, weights)
def test_the_median_rule_selects_those_strictly_past_it(score, sign, weight):
    expected = (score * sign > np.median(score * sign)).sum()
    assert selected(score, sign, weight, threshold="median") == expected


@pytest.mark.parametrize("rows", range(2, 32, 2))
def test_rounding_in_weights_does_not_move_the_median(rows):
    assert selected(np.arange(rows), 1, 0.1, threshold="median") == rows / 2


@given(scores, signs, weights, st.integers(1, 9))
def test_a_top_share_takes_in_the_ties_at_its_edge(score, sign, weight, tenths):
    edge = np.sort(score * sign)[-ceil(len(score) * tenths / 10)]
    assert selected(score, sign, weight, top=tenths / 10) == (score * sign >= edge).sum()


def test_a_score_on_the_grid_is_selected_there():
    found = audit({"g": "a", "s": [0.1, 0.3, 0.7]}, settings={"thresholds.step": 0.1}).thresholds
    assert found.threshold.tolist() == [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
    assert row(found, threshold=0.3).selection_rate == pytest.approx(2 / 3)


@pytest.mark.parametrize("step", [1e-4, 1e-320])
def test_too_fine_a_step_is_refused(step):
    with pytest.raises(fairgap.InputError, match="over 1,001 thresholds"):
        audit({"g": "a", "s": [0.1, 0.7]}, settings={"thresholds.step": step}).table("thresholds")


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("scale", [1e-6, 1, 850])
def test_each_row_of_the_sweep_is_the_audit_at_that_threshold(direction, scale):
    df = scored(0, digits=9).eval(f"s = s * {scale}")
    sweep = audit(df, threshold=scale / 2, direction=direction).thresholds
    assert 25 <= len(sweep) <= 110
    for _, point in sweep.iloc[5::20].iterrows():
        for gap in audit(df, threshold=point.threshold, direction=direction).gaps.itertuples():
            found = point[[gap.criterion + suffix for suffix in ("", "_low", "_high")]].tolist()
            assert found == pytest.approx([gap.value, gap.low, gap.high], nan_ok=True)
        chosen = df.s >= point.threshold if direction == "higher" else df.s <= point.threshold
        assert point.accuracy == pytest.approx((chosen == df.y).mean())
