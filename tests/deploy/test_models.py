"""Policies that score raw rows."""

import json
import sys
import warnings
from base64 import b64encode

import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from support import ROOT, refusal, run_program
from support import fairgap as command

import fairgap
from fairgap.steps import deciding, rows, training

FEATURES = ["income", "work", "branch", "owns", "applied"]
KEYWORDS = {"groups": "sex", "label": "repaid", "features": FEATURES, "categories": "branch"}
FEW = {"mitigate.approaches": ["blind_correction", "without_proxies"], "mitigate.frontier": []}


def loans(size=1500):
    random = np.random.default_rng(0)
    woman, branch = random.random(size) < 0.5, random.choice([2, 10, 31], size)
    income = np.round(random.lognormal(10.5 - 0.3 * woman, 0.4), 2)
    work = np.where(random.random(size) < 0.3 + 0.4 * woman, "Part time", "Full time")
    odds = 3 * np.log(income / 30_000) + (work == "Full time") + (branch == 10) - 0.8
    return pd.DataFrame(
        {
            "id": np.arange(size),
            "sex": np.where(woman, "F", "M"),
            "age": random.integers(18, 80, size),
            "income": np.where(random.random(size) < 0.05, np.nan, income),
            "work": np.where(random.random(size) < 0.05, None, work),
            "branch": branch,
            "owns": random.random(size) < 0.4,
            "applied": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(0, 300, size), "D"),
            "repaid": random.random(size) < expit(odds),
        }
    )


def assert_the_runs_decisions(audit, frame, folder):
    decided = audit._full[deciding.decisions]
    tested = frame.iloc[audit._full[rows.test].source_row].drop(columns="repaid")
    assert [*audit.policies] == audit.mitigations.approach.tolist()
    for approach in decided.approaches:
        audit.policies[approach.name].save(folder / "policy.json")
        policy = fairgap.Policy.load(folder / "policy.json")
        new = tested.drop(columns="sex") if approach.group_blind else tested
        assert np.array_equal(policy.probability(new), decided.compared[approach.name]), (
            approach.name
        )
        alone = [policy.decide(new.iloc[[at]], id="id").item() for at in range(2)]
        assert alone == policy.decide(new, id="id")[:2].tolist()


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (
            "logistic",
            {
                "mitigate.approaches": ["default", "exponentiated_gradient"],
                "mitigate.tune_on_test": True,
            },
        ),
        ("boosting", {**FEW, "model.params.max_iter": 15}),
        ("neighbours", FEW),
        (LinearSVC(), FEW),
        (RandomForestClassifier(8), FEW),
    ],
    ids=str,
)
def test_every_approach_decides_raw_rows_as_the_run_did(model, settings, tmp_path):
    frame = loans()
    assert_the_runs_decisions(
        fairgap.audit(frame, **KEYWORDS, model=model, settings=settings), frame, tmp_path
    )


def test_a_model_that_sees_a_banded_group_is_given_it(tmp_path):
    keywords = {**KEYWORDS, "groups": ["sex", "age"], "bands": {"age": [40]}}
    audit = fairgap.audit(loans(), **keywords, settings={**FEW, "model.group_as_feature": True})
    assert_the_runs_decisions(audit, loans(), tmp_path)
    with pytest.raises(fairgap.InputError, match="not trained on 'X' in 'sex'"):
        audit.policies["baseline"].decide(loans(3).assign(sex="X"))


def test_a_pipeline_that_encodes_for_itself_gets_its_columns_by_name_and_type(tmp_path):
    frame = loans().dropna().astype({"work": "category"})
    parts = [
        ("numbers", StandardScaler(), ["income"]),
        ("words", OneHotEncoder(), make_column_selector(dtype_include="category")),
    ]
    model = make_pipeline(ColumnTransformer(parts), LogisticRegression())
    audit = fairgap.audit(
        frame, groups="sex", label="repaid", features=["income", "work"], model=model, settings=FEW
    )
    train = frame.iloc[audit._full[rows.train].source_row]
    assert not hasattr(model[-1], "coef_")
    expected = model.fit(train, train.repaid).predict_proba(frame)
    assert audit.policies["baseline"].model.predict_proba(frame) == pytest.approx(
        expected, abs=1e-9
    )
    assert len(audit.policies["without_proxies"].columns) == 1
    audit.policies["baseline"].save(tmp_path / "p.json")
    assert fairgap.Policy.load(tmp_path / "p.json").decide(frame).any()


@pytest.fixture(scope="module")
def audit():
    return fairgap.audit(loans(), **KEYWORDS, settings=FEW)


def test_the_pipeline_gives_the_encoders_matrix(audit):
    model = audit._full[training.models]["baseline"]
    people = audit._full[rows.data]
    policy = audit.policies["baseline"]
    assert type(policy.model) is Pipeline
    assert np.array_equal(
        policy.model[0].transform(policy.inputs(loans())), model.encoder.matrix(people.columns)
    )


def test_rows_as_people_type_them_are_decided_alike(audit):
    frame, policy = loans(300), audit.policies["blind_correction"]
    typed = frame.assign(
        work=frame.work.str.upper() + " ",
        branch=frame.branch.astype(float).astype(str),
        owns=frame.owns.astype(str).str.lower(),
        applied=frame.applied.dt.strftime("%d %b %Y"),
    ).rename(columns=str.title)
    assert policy.decide(typed).equals(policy.decide(frame))
    assert policy.decide(frame[:0]).empty


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.drop(columns="income"), "no column 'income'"),
        (lambda f: f.assign(income=f.income / 1000), "'income' run from .* another scale"),
        (lambda f: f.assign(work=f.work.str[:1]), "not trained on 'F', 'P' in 'work'"),
        (lambda f: f.assign(income=np.nan), "'income' is empty"),
        (lambda f: f.assign(income="high"), "not a number"),
    ],
)
def test_rows_unlike_the_training_rows_are_refused(audit, change, message):
    with pytest.raises(fairgap.InputError, match=message):
        audit.policies["baseline"].decide(change(loans(200)))


def edited(policy, path, **changes):
    stored = json.loads(policy.to_json())
    stored["scorer"] |= changes
    path.write_text(json.dumps(stored))
    return path


def test_a_model_that_is_not_reproduced_is_refused(audit, tmp_path):
    policy, path = audit.policies["baseline"], tmp_path / "p.json"
    other = audit.policies["without_proxies"].scorer.skops
    with pytest.raises(
        fairgap.InputError, match=r"gives other scores here\. Install scikit-learn==0\.1,"
    ):
        fairgap.Policy.load(edited(policy, path, skops=other, versions={"scikit-learn": "0.1"}))
    with pytest.raises(fairgap.InputError, match=r"cannot be run here\. The file is damaged"):
        fairgap.Policy.load(edited(policy, path, skops=policy.scorer.skops[:-400]))
    assert fairgap.Policy.load(edited(policy, path, versions={"scikit-learn": "0.1"})).model


CALLS = []


def mark(rows):
    CALLS.append(len(rows))
    return rows


def test_loading_runs_no_code_from_the_file(audit, tmp_path):
    content = skops.io.dumps(
        make_pipeline(FunctionTransformer(mark), audit.policies["baseline"].model)
    )
    path = edited(
        audit.policies["baseline"], tmp_path / "p.json", skops=b64encode(content).decode()
    )
    with pytest.raises(fairgap.InputError, match=r"could run code .* --trust \S*mark"):
        fairgap.Policy.load(path)
    assert not CALLS
    assert fairgap.Policy.load(path, trust=f"{__name__}.mark").model and CALLS


class Unstorable(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_, self.inner_ = np.unique(y), LogisticRegression().fit(X, y)
        return self

    def predict_proba(self, X):
        return self.inner_.predict_proba(X)

    def __getstate__(self):
        raise TypeError("it holds a connection")


def test_a_model_that_cannot_be_stored_still_has_policies_on_its_scores():
    policy = fairgap.audit(loans(), **KEYWORDS, model=Unstorable(), settings=FEW).policies[
        "baseline"
    ]
    assert policy.model is None and "skops cannot store" in policy.notes[0]
    assert policy.decide(pd.DataFrame({"baseline": [0.2, 0.7]})).tolist() == [0, 1]


@pytest.mark.slow
def test_the_command_goes_from_a_file_to_decisions(tmp_path):
    frame, features = loans(), "income,work,branch,owns"
    frame.to_csv(tmp_path / "loans.csv", index=False)
    flags = [
        "--group",
        "sex",
        "--label",
        "repaid",
        "--features",
        features,
        "--categories",
        "branch",
    ]
    command("audit", "loans.csv", *flags, "--control", "income", "--out", "run", cwd=tmp_path)
    scores = pd.read_parquet(tmp_path / "run/scores.parquet").query("part == 'test'")
    tested = frame.iloc[scores.row]
    tested.drop(columns=["sex", "repaid"]).to_csv(
        tmp_path / "new.csv", index=False, sep=";", decimal=","
    )
    counts = pd.read_parquet(tmp_path / "run/counts.parquet").set_index(["approach", "group"])

    def applied(name, source, *more):
        command(
            "apply",
            f"run/policies/{name}.json",
            source,
            "--out",
            "out.parquet",
            *more,
            cwd=tmp_path,
        )
        return pd.read_parquet(tmp_path / "out.parquet").decision.to_numpy()

    for name in ("blind_correction", "without_proxies"):
        selected = tested.assign(d=applied(name, "new.csv")).groupby("sex").d.sum()
        assert selected.to_dict() == counts.selected[name].to_dict()
    assert "no column 'sex'" in refusal(
        "apply", "run/policies/equal_opportunity.json", "new.csv", "--out", "o.csv", cwd=tmp_path
    )
    scores.to_parquet(tmp_path / "scores.parquet")
    assert np.array_equal(applied("baseline", "scores.parquet"), scores.baseline >= 0.5)
    assert np.array_equal(
        applied("baseline", "scores.parquet", "--score", "reweighted"), scores.reweighted >= 0.5
    )
    alone = (
        "import sys, pandas, skops.io; model = skops.io.load('run/models/baseline.skops', "
        "trusted=['numpy.dtype']);print(*model.predict_proba(pandas.read_csv('loans.csv'))[:, "
        "1]); assert 'fairgap' not in sys.modules"
    )
    found = np.array(run_program([sys.executable, "-c", alone], tmp_path).stdout.split(), float)
    assert found[scores.row] == pytest.approx(scores.baseline.to_numpy(), abs=1e-12)


def test_codes_that_lost_their_zeros_are_known_and_surprises_are_warned_of():
    frame = loans().assign(branch=lambda f: f.branch.map({2: "02", 10: "01", 31: "N"}))
    policy = fairgap.audit(frame, **KEYWORDS, settings=FEW).policies["blind_correction"]
    coded = frame.query("branch != 'N'")[:15]
    with warnings.catch_warnings(action="error"):
        assert policy.decide(coded.astype({"branch": int})).equals(policy.decide(coded))
    with pytest.warns(UserWarning, match="new value in 'branch'"):
        policy.decide(coded.assign(branch="S"))
    with pytest.warns(UserWarning, match="blank in 'owns'"):
        policy.probability(coded.assign(owns=None))


@pytest.mark.parametrize(("model", "holds"), [("neighbours", True), ("logistic", False)])
def test_a_policy_says_if_it_holds_its_training_rows(model, holds):
    loans = pd.read_csv(ROOT / "examples/loans.csv")
    settings = {"mitigate.approaches": []}
    audit = fairgap.audit(
        loans, groups="sex", label="repaid", features="income", model=model, settings=settings
    )
    assert any("training rows" in note for note in audit.policies["baseline"].notes) == holds
