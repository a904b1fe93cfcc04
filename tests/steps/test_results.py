"""Every table of inputs with almost nothing in them."""

import numpy as np
import pandas as pd
import pytest
from measure.samples import scored
from walking import Walk

from fairgap.api.inputs import read_inputs
from fairgap.config.composing import load_config
from fairgap.errors import TooThinError
from fairgap.steps import TABLES

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

BASE = scored(0, rows=120).assign(unit=np.arange(120) % 2, x=lambda df: df.s * 3)
DEGENERATE = {
    "one group": BASE.assign(g="a"),
    "one row": BASE[:1],
    "two rows": BASE[:2].assign(y=[0, 1]),
    "no positives": BASE.assign(y=0),
    "no negatives": BASE.assign(y=1),
    "one positive": BASE.assign(y=BASE.index == 0),
    "a class to each group": BASE.assign(y=BASE.g == "a"),
    "scores all zero": BASE.assign(s=0.0, x=0.0),
    "scores all one": BASE.assign(s=1.0, x=1.0),
    "perfect scores": BASE.assign(s=BASE.y, x=BASE.y),
    "huge scores": BASE.assign(s=(BASE.s - 0.5) * 1e200),
    "a group with no scores": BASE.assign(s=BASE.s.mask(BASE.g == "a")),
    "a group with no labels": BASE.assign(y=BASE.y.mask(BASE.g == "a")),
    "only unknown groups scored": BASE.assign(
        g=BASE.g.where(BASE.index < 2), s=BASE.s.mask(BASE.index < 2)
    ),
    "two labels": BASE.assign(y=BASE.y.where(BASE.index < 2)),
    "all groups thin": BASE.assign(g=np.arange(120) % 20),
    "no strata": BASE.assign(unit=None),
    "uneven weights": BASE.assign(w=np.where(BASE.index % 7, 1, 10**12)),
}
MODES = {
    "scores": ({"score": "s", "threshold": 0.5, "plain": True}, {}),
    "counts": ({"score": "s", "top": 0.3, "count": "w", "fp_cost": 2}, {}),
    "survey": (
        {"score": "s", "threshold": "median", "weight": "w", "budget": 0.5, "selected_is": "bad"},
        {"mitigate.calibrator": "sigmoid", "bootstrap.method": "rows"},
    ),
    "trained": ({"features": ["x"]}, {"split.folds": 2}),
}


def check_every_table(study):
    assert len(study.table("curve"))
    for name, step in TABLES.items():
        table = study.table(name)
        assert set(step.spec.required) <= set(table), name
        assert not table.duplicated(list(step.spec.keys)).any(), name
        if {"value", "low", "high"} <= set(table):
            assert table.low.isna().equals(table.value.isna()), name
            assert table.high.isna().equals(table.value.isna()), name
            inside = table.value.between(table.low - 1e-9, table.high + 1e-9)
            assert (inside | table.value.isna()).all(), name
    gaps = study.table("gaps")
    assert set(gaps[gaps.value.isna()].verdict) <= {"undefined", "degenerate"}


UNTRAINABLE = {
    "one row",
    "two rows",
    "no positives",
    "no negatives",
    "one positive",
    "two labels",
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_tables(case, mode):
    keywords, settings = MODES[mode]
    config, people = read_inputs(
        DEGENERATE[case],
        {"groups": "g", "label": "y", "within": "unit", **keywords},
        {"bootstrap.replicates": 20, "mitigate.frontier": [0.1], **settings},
    )
    if mode == "trained" and case in UNTRAINABLE:
        with pytest.raises(TooThinError):
            check_every_table(Walk(config, data=people))
    else:
        check_every_table(Walk(config, data=people))


def test_a_synthetic_group_with_no_rows():
    study = Walk(load_config("data.n=300", "data.prevalence=0.2", "data.groups.A.share=1e-9"))
    check_every_table(study)
    assert set(study.table("counts").query("group == 'A'").rows) == {0}


def test_a_group_missing_from_the_test_rows_is_listed():
    df = pd.DataFrame({"g": ["a"] * 98 + ["b"] * 2, "y": [0, 1] * 49 + [0, 0], "x": range(100)})
    keywords = {"groups": "g", "label": "y", "features": "x"}
    config, people = read_inputs(df, keywords, {"split.test_share": 0.1})
    counts = Walk(config, data=people).table("counts")
    assert dict(counts.query("approach == 'baseline'")[["group", "rows"]].values) == {
        "a": 10,
        "b": 0,
    }
