import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.metrics import roc_auc_score
from support import row

import fairgap
from fairgap.data.people import Attribute
from fairgap.explain.drivers import Regressions
from simulations.explaining import with_proxy

COLUMNS = ["merit", "noise", "tenure", "postcode", "hobby"]


def test_the_parts_are_gelbachs():
    random = np.random.default_rng(0)
    g, weight = random.random(900) < 0.4, random.lognormal(size=900)
    x = (random.random((3, 900)) < 0.3 + np.array([[0.3], [0.1], [-0.2]]) * g).astype(int)
    d = random.random(900) < 0.3 + [0.3, 0.2, -0.2] @ x + 0.1 * g
    columns = {name: Attribute(name, ("0", "1"), own) for name, own in zip("abc", x, strict=True)}
    found = Regressions(columns, d, weight, [np.flatnonzero(~g), np.flatnonzero(g)])

    def fitted(y, *terms):
        return sm.WLS(y, sm.add_constant(np.column_stack(terms).astype(float)), weight).fit().params

    full = fitted(d, g, *x)[2:]
    assert found.parts(1, 0, "abc") == pytest.approx(
        full * [fitted(own, g)[1] for own in x], abs=1e-5
    )
    after = full[1:] * [fitted(own, g, x[0])[1] for own in x[1:]]
    assert found.parts(1, 0, "bc", first="a") == pytest.approx(after, abs=1e-5)


def test_the_proxy_leads_and_the_parts_add_up_in_any_order():
    frame = with_proxy(0)
    audit, other = (
        fairgap.audit(frame, groups="g", decision="y", control=c) for c in (COLUMNS, COLUMNS[::-1])
    )
    drivers, gap = audit.drivers.set_index("feature"), row(audit.adjusted)
    assert drivers.index[0] == "postcode" and "`postcode`, a proxy" in " ".join(
        audit.summary().split()
    )
    assert drivers.contribution.sum() == pytest.approx(gap.raw - gap.value)
    assert other.drivers.set_index("feature").contribution[drivers.index].tolist() == pytest.approx(
        drivers.contribution.tolist(), abs=0.005
    )
    for name in COLUMNS:
        auc = roc_auc_score(frame.g == "B", frame[name])
        assert drivers.proxy_auc[name] == pytest.approx(max(auc, 1 - auc), abs=0.02)


def test_a_models_features_explain_all_of_its_gap_after_the_controls():
    audit = fairgap.audit(with_proxy(1), groups="g", label="y", features=COLUMNS, control="tenure")
    drivers, gap = audit.drivers, row(audit.adjusted)
    assert drivers.feature[0] == "postcode" and drivers.feature.is_unique
    assert drivers.contribution.sum() == pytest.approx(gap.raw)
    assert row(drivers, is_control=True).contribution == pytest.approx(gap.raw - gap.value)


def test_a_proxy_may_be_curved_or_a_category_and_many_values_are_no_proxy():
    random = np.random.default_rng(0)
    g = random.random(3000) < 0.5
    columns = {
        "spread": random.normal(size=3000) * np.where(g, 4, 1),
        "area": np.where(random.random(3000) < 0.8, g, ~g).astype(str),
        "shop": np.char.add("s", random.integers(150, size=3000).astype(str)),
    }
    frame = pd.DataFrame({"g": g, "d": random.random(3000) < 0.5, **columns})
    found = fairgap.audit(frame, groups="g", decision="d", features=[*columns]).drivers
    aucs = found.set_index("feature").proxy_auc[[*columns]]
    assert aucs.tolist() == pytest.approx([2 / np.pi * np.arctan(4), 0.8, 0.5], abs=0.03)


def test_a_copy_of_the_group_takes_the_whole_of_its_part():
    frame = with_proxy(0).assign(title=lambda f: f.g.map({"A": "Mr", "B": "Ms"}))
    trained = fairgap.audit(frame, groups="g", label="y", features=["merit", "title"]).drivers
    given = fairgap.audit(frame, groups="g", decision="y", control=["merit", "title"]).drivers
    for first in (trained.iloc[0], given.iloc[0]):
        assert (first.feature, first.proxy_auc) == ("title", 1)
        assert first.contribution == pytest.approx(first.raw, abs=0.04)
