"""A user's methods and estimators, against the same fitted by hand on a published split."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support import row

import fairgap
from fairgap import InputError, Policy

RAW = {"split.column": "part", "model.standardise": "never", "mitigate.approaches": []}


def audited(frame, custom=None, settings=None, **keywords):
    settings = {**RAW, "mitigate.custom": custom or {}, **(settings or {})}
    roles = {"groups": "g", "label": "y", "features": ["x", "z"]}
    return fairgap.audit(frame, **(roles | keywords), settings=settings)


def parts(frame):
    return frame[frame.part == "train"], frame[frame.part == "Test"]


def selected(audit, approach):
    return audit.counts.query("approach == @approach").set_index("group").selected.to_dict()


def by_group(test, chosen):
    return pytest.approx(test.assign(chosen=chosen).groupby("g").chosen.sum().to_dict())


def logistic():
    return LogisticRegression(solver="newton-cholesky", tol=1e-8)


def test_scores_get_the_audited_threshold(frame):
    audit = audited(frame, {"mine": {"_target_": "own_code.Balanced"}}, threshold=0.4)
    train, test = parts(frame)
    weight = np.where(train.g == "b", 1 + 3 * train.y, 1)
    score = logistic().fit(train[["x", "z"]], train.y, weight).predict_proba(test[["x", "z"]])
    assert selected(audit, "mine") == by_group(test, score[:, 1] >= 0.4)
    own, change = row(audit.mitigations, approach="mine"), row(audit.changes, measure="accuracy")
    assert own.uses_group == "training"
    assert own.accuracy == pytest.approx(np.mean((score[:, 1] >= 0.4) == test.y))
    assert change.low < change.value < change.high


def test_a_top_share_is_cut_out_of_fold(frame):
    audit = audited(frame, {"mine": {"_target_": "own_code.Balanced"}}, top=0.2)
    assert row(audit.mitigations, approach="mine").selection_rate == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize("target", ["own_code.Quota", "own_code.Loose"])
def test_a_method_that_decides_by_group_is_marked_and_deployed(frame, tmp_path, target):
    audit = audited(frame, {"quota": {"_target_": target, "share": 0.25}})
    train, test = parts(frame)
    chosen = test.x > test.g.map(train.groupby("g").x.quantile(0.75))
    assert selected(audit, "quota") == by_group(test, chosen)
    assert not row(audit.mitigations, approach="quota").group_blind
    assert selected(audit, "baseline") == selected(audited(frame), "baseline")
    audit.policies["quota"].save(tmp_path / "quota.json")
    with pytest.raises(InputError, match=f"--trust {target}"):
        Policy.load(tmp_path / "quota.json")
    policy = Policy.load(tmp_path / "quota.json", trust=[target])
    assert (policy.decide(test.assign(g=test.g.str.upper())) == chosen).all()


def test_fairlearns_own_classes_are_entries(frame, tmp_path):
    from fairlearn.postprocessing import ThresholdOptimizer
    from fairlearn.reductions import DemographicParity, ExponentiatedGradient

    parity = {"_target_": "fairlearn.reductions.DemographicParity", "difference_bound": 0.02}
    custom = {
        "reduction": {
            "_target_": "fairlearn.reductions.ExponentiatedGradient",
            "constraints": parity,
        },
        "optimiser": {"_target_": "fairlearn.postprocessing.ThresholdOptimizer"},
    }
    audit, (train, test) = audited(frame, custom), parts(frame)
    X, new, y = train[["x", "z"]].to_numpy(), test[["x", "z"]].to_numpy(), train.y.astype(int)
    reduction = ExponentiatedGradient(logistic(), DemographicParity(difference_bound=0.02))
    reduction.fit(X, y, sensitive_features=train.g)
    assert selected(audit, "reduction") == by_group(test, reduction._pmf_predict(new)[:, 1])
    optimiser = ThresholdOptimizer(estimator=logistic()).fit(X, y, sensitive_features=train.g)
    chances = optimiser._pmf_predict(new, sensitive_features=test.g)[:, 1]
    assert selected(audit, "optimiser") == by_group(test, chances)
    assert audit.report(tmp_path / "page.html").read_text().count("Optimiser method") > 2


@pytest.mark.parametrize(
    ("name", "target", "message"),
    [
        ("mine", "nowhere.Method", "there is no module 'nowhere'"),
        ("mine", "own_code.Balance", "Did you mean 'Balanced'"),
        ("mine", "Balanced", "not of the form module.name"),
        ("mine", "own_code.Failing", r"fit failed at line \d+ of own_code.py. KeyError: 'lost'"),
        ("mine", "own_code.Ungrouped", "unexpected keyword argument 'sensitive_features'"),
        ("mine", "own_code.Dice", "decides at random"),
        ("mine", "own_code.Margins", "a number from 0 to 1"),
        ("mine", "collections.Counter", "needs fit"),
        ("Reweighted", "own_code.Balanced", "is taken"),
        ("../mine", "own_code.Balanced", "letters, digits"),
    ],
)
def test_a_faulty_method_gets_its_cause(frame, name, target, message):
    with pytest.raises(InputError, match=message):
        audited(frame, {name: {"_target_": target}}).table("gaps")


@pytest.mark.parametrize("setting", ["model.estimator", "audit.metrics.mine"])
def test_an_import_that_fails_says_why(frame, tmp_path, monkeypatch, setting):
    (tmp_path / "lacking").mkdir()
    (tmp_path / "lacking/inner.py").write_text("import numpy\nimport not_installed\n")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"line 2 of inner\.py.*No module named 'not_installed'"):
        audited(frame, settings={setting: "lacking.inner.Thing"})


def test_a_method_that_draws_from_the_global_generator_repeats(frame):
    custom, state = {"mine": {"_target_": "own_code.Resampling"}}, np.random.get_state()[1].copy()
    first, again, other = (selected(audited(frame, custom, seed=s), "mine") for s in (1, 1, 2))
    assert first == again != other and (np.random.get_state()[1] == state).all()


def test_an_estimators_probabilities_are_checked(frame):
    with pytest.raises(InputError, match="Logits: predict_proba must give each row a number"):
        audited(frame, settings={"model.estimator": "own_code.Logits"}).table("gaps")


def test_an_estimator_may_take_any_parameter(frame):
    audit = audited(frame, settings={"model.estimator": "own_code.Open", "model.params.C": 0.001})
    train, test = parts(frame)
    chosen = LogisticRegression(C=0.001).fit(train[["x", "z"]], train.y).predict(test[["x", "z"]])
    assert selected(audit, "baseline") == by_group(test, chosen)


def test_a_published_split_is_the_same_for_every_seed_and_for_counts(frame):
    coarse = frame.assign(x=frame.x.round(), z=frame.z.round())
    counted = coarse.value_counts(["g", "x", "z", "y", "part"]).reset_index()
    found = [audited(coarse, seed=1), audited(coarse, seed=2), audited(counted, count="count")]
    assert [list(audit.parts.rows) for audit in found] == [[4000, 3000, 1000]] * 3
    assert all(selected(audit, "baseline") == selected(found[0], "baseline") for audit in found)


def test_a_published_split_that_cannot_judge_is_refused(frame):
    with pytest.raises(InputError, match="must hold 'test' in some rows"):
        audited(frame.assign(part=frame.h))
    with pytest.raises(InputError, match="1,000 people in both parts"):
        audited(
            frame.assign(person=np.arange(len(frame)) // 2, g="a", h=frame.h),
            id="person",
            groups="h",
        )
