from itertools import permutations

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from measure.samples import audit, scored
from sklearn.metrics import confusion_matrix_at_thresholds
from support import row

from fairgap.steps import scoring
from fairgap.steps.graph import Inputs
from fairgap.steps.parquet import read_frame, write_pieces


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("digits", [1, 12])
def test_curves_agree_with_scikit_learn(digits, weighted, sign):
    df = scored(digits, digits=digits)
    df["w"] = df.w / 3 if weighted else 1
    direction = "higher" if sign > 0 else "lower"
    curve = audit(df, direction=direction, weight="w" if weighted else None).curve
    for group, own in df.groupby("g"):
        *cells, cuts = confusion_matrix_at_thresholds(own.y, own.s * sign, sample_weight=own.w)
        found = curve[curve.group == group][["tn", "fp", "fn", "tp", "threshold"]].to_numpy()
        assert found[1:] == pytest.approx(np.column_stack([*cells, cuts * sign]))


def test_a_curve_that_is_written_in_pieces_is_the_whole_one(tmp_path):
    df = pd.concat(map(scored, range(4))).assign(g=lambda df: np.arange(len(df)) % 150)
    found, spec, path = audit(df), scoring.curve.spec, tmp_path / "curve.parquet"
    inputs = Inputs(scoring.curve, found._full)
    write_pieces(path, map(spec.arrow, scoring._curve(inputs.config, inputs, 40)))
    assert pq.read_metadata(path).num_row_groups > 5
    pd.testing.assert_frame_equal(read_frame(path), found.curve)


def test_ties_are_decided_alike_in_any_row_order():
    df = pd.DataFrame({"g": "a", "s": [0.9, 0.5, 0.5, 0.1], "y": [1, 1, 0, 0]})
    for order in permutations(range(4)):
        found = audit(df.iloc[list(order)], threshold=0.5)
        assert row(found.counts)[["tp", "fp"]].tolist() == [2, 1]
        assert row(found.curve, threshold=0.5)[["tp", "fp"]].tolist() == [2, 1]
        assert row(found.score_metrics, metric="auc").value == 0.875


def test_the_curve_starts_by_selecting_nobody_even_with_a_score_of_one():
    assert audit({"g": "a", "s": [0.4, 1.0], "y": [0, 1]}).curve.selected.tolist() == [0, 1, 2]


def test_many_groups_keep_their_own_rows():
    random = np.random.default_rng(0)
    df = pd.DataFrame({"g": np.arange(3000) % 300, "s": random.random(3000)}).astype({"g": str})
    best = audit(df).curve.query("selected == 1")
    assert dict(best[["group", "threshold"]].values) == df.groupby("g").s.max().to_dict()
