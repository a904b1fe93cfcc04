"""Generated populations against closed forms, and true labels against audits without them."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from support import row
from walking import Walk

import fairgap
from fairgap import InputError, populations
from fairgap.config.composing import load_config
from fairgap.outside import search_in
from fairgap.steps import rows
from fairgap.steps.checking import check_outside

OWN = ("data=generated", "data.groups=[g,h]", "data.label=y", "data.n=2000")


def generated(*overrides, generator="own_code.people"):
    config = load_config(*OWN, f"data.generator={generator}", *overrides)
    search_in(config.outside)
    check_outside(config)
    return Walk(config)


def test_the_truth_is_within_its_stated_error_of_the_closed_form():
    study = generated("data.score=x", "data.params.shift=0.7", "audit.metrics.f1=own_code.f1")
    rates = study.table("rates").query("approach == 'given' and metric in ['tpr', 'fpr']")
    shift = 0.7 * rates.group.str.startswith("b")
    exact = norm.sf(0.5 - 1.5 * (rates.metric == "tpr") + shift)
    errors = ((rates.truth - exact) / rates.truth_error)[rates.attribute != "h"]
    assert len(errors) == 12 and errors.abs().max() < 3 and errors.abs().mean() > 0.2
    assert rates.truth_error.max() < 0.004
    gap = row(study.table("gaps"), approach="given", attribute="g", criterion="equal_opportunity")
    assert abs(gap.truth - (norm.sf(-1) - norm.sf(-0.3))) < 3 * gap.truth_error
    tp, fp = 0.4 * norm.sf(-1), 0.6 * norm.sf(0.5)
    f1 = row(study.table("rates"), approach="given", group="a", metric="f1")
    assert f1.truth == pytest.approx(2 * tp / (0.4 + tp + fp), abs=0.005)


def test_every_approachs_truth_is_what_its_policy_does_to_new_people():
    from own.own_code import people

    study = generated(
        "data.features=[x,z]",
        "mitigate.attribute=g",
        "mitigate.approaches=[default,blind_correction,without_proxies]",
        "mitigate.custom.quota={_target_:own_code.Quota}",
    )
    new, table = people(100_000, np.random.default_rng(5)), study.table("mitigations")
    assert len(table) == len(study.policies) > 15
    for name, policy in study.policies.items():
        chance, own = policy.probability(new), row(table, approach=name)
        gap = np.ptp(chance[new.y].groupby(new.g).mean())
        assert own.equal_opportunity_truth == pytest.approx(gap, abs=0.02), name
        assert own.selection_rate_truth == pytest.approx(chance.mean(), abs=0.008), name


@pytest.mark.parametrize(
    ("generator", "message"),
    [
        ("own_code.unseeded", "from the rng"),
        ("own_code.self_seeded", "from the rng"),
        ("own_code.fixed_size", "more rows for a larger n"),
        ("own_code.no_table", "returned no table"),
        ("fairgap.populations.label_bias", "missing 1 required positional argument: 'bias'"),
    ],
)
def test_a_faulty_generator_gets_its_cause(generator, message):
    with pytest.raises(InputError, match=message):
        generated("data.score=x", generator=generator)


@pytest.mark.parametrize("dial", [0.0, 0.3, 0.8])
def test_each_dial_is_the_figure_that_it_names(dial):
    rng, near = np.random.default_rng(0), pytest.approx(dial, abs=0.01)
    biased = populations.label_bias(200_000, rng, dial)
    lost = (~biased.recorded)[biased.qualified].groupby(biased.group).mean()
    assert (lost["A"], lost["B"]) == (0, near)
    assert populations.selective_labels(200_000, rng, dial).recorded.isna().mean() == near
    proxy = populations.proxy_feature(200_000, rng, dial)
    assert proxy.district.corr(proxy.group == "B") == near


def same(first, second, columns=("value", "low", "high", "verdict")):
    columns = [name for name in columns if name in first]
    assert len(first)
    pd.testing.assert_frame_equal(first[columns], second[columns])


def test_models_learn_from_the_recorded_label_and_are_judged_on_the_true_one(frame, tmp_path):
    keywords = {"groups": "g", "features": ["x", "z"], "settings": {"split.column": "part"}}
    both = fairgap.audit(frame, label="seen", true_label="y", **keywords)
    alone = fairgap.audit(frame, label="seen", **keywords)
    same(both.recorded_gaps, alone.gaps)
    same(both.recorded_rates, alone.rates)
    test = frame[frame.part == "Test"]
    for name, policy in alone.policies.items():
        tpr = policy.probability(test)[test.y].groupby(test.g).mean()
        assert list(
            both.rates.query(f"approach == '{name}' and metric == 'tpr'").value
        ) == pytest.approx(list(tpr))
    assert "By the recorded one, `seen`" in " ".join(both.summary().split())
    assert "Recorded and true labels" in both.report(tmp_path / "page.html").read_text()


@pytest.mark.parametrize("size", [4000, 24_000])
def test_policies_on_given_scores_learn_from_the_recorded_label_too(size):
    from own.own_code import people

    frame = people(size, np.random.default_rng(2))
    keywords = {"groups": "g", "score": "x", "threshold": 0.5}
    both = fairgap.audit(frame, label="seen", true_label="y", **keywords)
    recorded, true = (fairgap.audit(frame, label=name, **keywords) for name in ("seen", "y"))
    same(both.gaps, true.gaps)
    same(both.recorded_gaps, recorded.gaps)
    same(both.cut_offs, recorded.cut_offs, ["cut_off", "weight"])
    fitted = both._frame("recorded_rates", True).query("metric == 'prevalence' and group == 'b'")
    assert list(fitted.value) == pytest.approx([frame.seen[frame.g == "b"].mean()] * len(fitted))


@pytest.mark.parametrize("blank", ["seen", "y"])
def test_a_row_with_one_label_serves_where_it_can(frame, blank, tmp_path):
    frame = frame.assign(person=np.arange(len(frame)) // 2, g=frame.g.to_numpy()[::2].repeat(2))
    frame[blank] = frame[blank].astype("boolean").where(frame.z + (frame.g == "a") > 0.5)
    keywords = {"groups": "g", "label": "seen", "features": ["x"], "id": "person"}
    both, alone = fairgap.audit(frame, true_label="y", **keywords), fairgap.audit(frame, **keywords)
    same(both.coefficients, alone.coefficients)
    assert row(both.parts, part="test").rows == pytest.approx(1200, abs=60)
    train, test = (both._full[step].person for step in (rows.train, rows.test))
    assert not set(train) & set(test)
    assert (row(both.totals, approach="baseline").unlabelled > 0) == (blank == "y")
    both.report(tmp_path / "page.html")


def test_the_true_label_can_be_no_feature(frame):
    with pytest.raises(InputError, match="'y' cannot also be a feature"):
        fairgap.audit(frame, groups="g", label="seen", true_label="y", features=["x", "y"])
