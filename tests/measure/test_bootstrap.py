import numpy as np
import pandas as pd
import pytest
from measure.samples import audit, limits, scored
from support import row


@pytest.mark.parametrize("method", ["cells", "rows"])
def test_both_methods_have_the_distribution_of_resampled_rows(method):
    df, replicates = scored(0, rows=400, groups=2), 3000
    settings = {"bootstrap.method": method, "bootstrap.replicates": replicates}
    found = audit(df, threshold=0.5, settings=settings).bootstrap
    rows = np.random.default_rng(0).integers(0, len(df), (replicates, len(df)))
    y, d = df.y.to_numpy(bool)[rows], df.s.to_numpy()[rows] >= 0.5
    for group in "ab":
        member = (df.g == group).to_numpy()[rows]
        for metric, hit, among in [("tpr", d, y), ("ppv", y, d), ("accuracy", y == d, True)]:
            draws = (hit & among & member).sum(axis=1) / (among & member).sum(axis=1)
            # Each percentile has a standard error of 0.05 sd, and their difference 0.07.
            assert limits(row(found, group=group, metric=metric)) == pytest.approx(
                np.quantile(draws, [0.025, 0.975]), abs=0.25 * draws.std()
            )


def test_survey_weights_widen_both_methods_alike():
    df = scored(1, rows=2000, groups=2)
    df["w"] = np.random.default_rng(0).lognormal(0, 0.7, len(df))

    def width(**keywords):
        found = audit(df, threshold=0.5, **keywords).bootstrap
        return (found.high - found.low).mean()

    by_rows = width(weight="w", settings={"bootstrap.method": "rows"})
    assert width(weight="w") == pytest.approx(by_rows, rel=0.05)
    assert by_rows > 1.15 * width()


@pytest.mark.parametrize("method", ["cells", "rows"])
def test_a_group_missing_from_a_replicate_is_not_a_zero(method):
    columns = {"g": ["a"] * 19 + ["b"], "d": [0, 1] * 10}
    found = row(audit(columns, settings={"bootstrap.method": method}).bootstrap, group="b")
    assert limits(found) == (1, 1)
    assert found.replicates == pytest.approx(1000 * (1 - 0.95**20), abs=50)


def test_the_seed_fixes_the_replicates():
    first, again, other = (audit(scored(0), seed=seed).bootstrap for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first, again)
    assert not first.equals(other)
