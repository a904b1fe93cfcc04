"""A step is handed only what it declares, and a table is written only as it is declared."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from support import ROOT, row
from walking import Walk

import fairgap
from fairgap.config.composing import load_config
from fairgap.steps import TABLES, rows
from fairgap.steps.graph import Computation, Job, Shared, Step, UndeclaredError, upstream

CONFIG = load_config("data.n=500")
LOANS = pd.read_csv(ROOT / "examples/loans.csv")


def computed(run, **declared):
    return Computation(CONFIG)[Step("trial", run, **declared)]


@pytest.mark.parametrize(
    ("run", "named"),
    [
        (lambda config, inputs: inputs[rows.split], "reads split"),
        (lambda config, inputs: config.seed, "setting seed"),
        (lambda config, inputs: config.audit.tolerance, "setting audit.tolerance"),
        (lambda config, inputs: config.trains, "setting data"),
        (lambda config, inputs: getattr(config, "pockets", None), "setting pockets"),
    ],
)
def test_reading_what_is_not_declared_fails(run, named):
    with pytest.raises(UndeclaredError, match=named):
        computed(run, reads=[rows.data], settings="audit.confidence")


def test_what_is_declared_is_handed_over():
    def run(config, inputs):
        return len(inputs[rows.data]), config.audit.alpha

    found = computed(run, reads=[rows.data], settings="audit.confidence")
    assert found == (500, pytest.approx(0.05))


def test_two_steps_cannot_share_a_name():
    with pytest.raises(ValueError, match="Two steps are named data"):
        upstream([rows.split, Step("data", print)], CONFIG)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"extra": np.zeros(3)}, "does not declare"),
        ({"prevalence": np.array(list("abc"), object)}, "declared as number"),
        ({"rows": None}, "lacks its column 'rows'"),
    ],
)
def test_a_table_is_checked_on_writing(change, message):
    table = {**Computation(CONFIG)[TABLES["parts"]], **change}
    with pytest.raises(TypeError, match=message):
        TABLES["parts"].spec.arrow({n: column for n, column in table.items() if column is not None})


def test_every_table_is_an_attribute_of_the_audit():
    audit = fairgap.audit(LOANS, groups="sex", label="repaid", score="score", threshold=600)
    assert audit.notes == list(audit.table("notes").note)
    for name in set(TABLES) - {"notes"}:
        assert getattr(audit, name).equals(audit.table(name)) and name in dir(audit)
    with pytest.raises(AttributeError, match="Did you mean 'gaps'"):
        audit.gap  # noqa: B018


def test_the_true_probability_is_the_studys_formula():
    people = Computation(CONFIG)[rows.data]
    b, (income, tenure) = people.grouping[0].codes == 1, people.columns.values()
    logit = np.where(
        b,
        -1.4 - 0.0006 * income - 0.04 * tenure + 1.2 * (tenure > 15),
        -2.2 - 0.0008 * income - 0.06 * tenure,
    )
    assert people.probability == pytest.approx(1 / (1 + np.exp(-logit)))


def test_calibrated_scores_are_swept_beside_the_baselines():
    from sklearn.isotonic import IsotonicRegression

    run = Walk(load_config("data.prevalence=0.4"))
    selected = np.zeros(len(run.test), bool)
    for code in (0, 1):
        train, test = (part.grouping[0].codes == code for part in (run.train, run.test))
        fitted = IsotonicRegression(out_of_bounds="clip")
        fitted.fit(run.train_score("baseline")[train], run.train.label[train])
        selected[test] = fitted.predict(run.test_score("baseline")[test]) >= 0.5
    found = row(run.table("thresholds"), approach="group_calibration", threshold=0.5)
    assert found.selection_rate == pytest.approx(selected.mean(), abs=0.002) and selected.any()
    assert found.accuracy == pytest.approx((selected == run.test.label).mean(), abs=0.002)


def test_a_label_alone_gives_its_rate_by_group_and_the_gap():
    loans = LOANS.assign(repaid=LOANS.repaid.mask(LOANS.index < 10))
    audit = fairgap.audit(loans, groups="sex", label="repaid")
    expected = (loans.repaid[10:] == "yes").groupby(loans.sex).mean()
    found = audit.rates.query("metric == 'prevalence'").set_index("group").value
    assert found.to_dict() == pytest.approx(expected.to_dict())
    assert row(audit.gaps).value == pytest.approx(expected.max() - expected.min())
    assert "10 rows with no label" in audit.notes[0]


def test_the_library_finds_a_model_in_the_working_folder_inside_a_hydra_app(tmp_path, monkeypatch):
    from hydra import compose, initialize_config_dir

    monkeypatch.chdir(tmp_path)
    path = tmp_path / "config/model/mine.yaml"
    path.parent.mkdir(parents=True)
    (tmp_path / "config/theirs.yaml").write_text("answer: 42")
    with initialize_config_dir(str(tmp_path / "config"), version_base=None):
        for neighbours in (7, 9):
            text = (ROOT / "config/model/neighbours.yaml").read_text()
            path.write_text(text.replace("25", str(neighbours)))
            audit = fairgap.audit(LOANS, groups="sex", label="repaid", features="age", model="mine")
            assert audit.config.model.params == {"n_neighbors": neighbours}
        assert compose("theirs").answer == 42


def test_jobs_compute_what_they_share_once_until_it_is_released():
    calls = []
    common = Step("common", lambda config, inputs: calls.append(time.sleep(0.05)) or len(calls))
    config, shared = load_config(), Shared()

    def job(rule):
        return Job(config, rule, {}, shared)[common]

    with ThreadPoolExecutor(4) as pool:
        assert [*pool.map(job, "abcd")] == [1] * 4
    shared.keep_only(["common"])
    assert job("e") == 1
    shared.keep_only([])
    assert job("f") == 2
