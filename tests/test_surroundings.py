"""It runs where people work."""

import io
import os
import subprocess
import sys

import pytest
from support import ROOT, fairgap, run_program

from fairgap import limits
from fairgap.config.composing import load_config
from fairgap.errors import InputError
from fairgap.pipeline.progress import Progress

HIRING = ["audit", "é.csv", "--group", "Âge", "--decision", "d", "--gate", "demographic_parity"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "é.csv").write_text("Âge,d\n" + "jeune,1\nâgé,0\n" * 20, "utf-8")
    return tmp_path


@pytest.mark.slow
def test_with_no_home_no_name_and_a_bare_locale(folder):
    # Even root cannot write under /proc.
    bare = {"PATH": os.environ["PATH"], "HOME": "/proc/nobody", "LC_ALL": "C"}
    nameless = "import pwd; pwd.getpwuid = {}.__getitem__; from fairgap.cli import main; main()"
    done = run_program([sys.executable, "-c", nameless, *HIRING], folder, 1, env=bare)
    assert '"âgé"' in done.stdout and done.stderr.splitlines()[-1].startswith("The gate failed")
    del bare["HOME"]
    run_program([sys.executable, "-c", nameless, *HIRING[:-2]], folder, env=bare)


def test_with_ascii_alone(folder):
    (folder / "a.csv").write_text("g,d\n" + "jeune,1\nâgé,0\n" * 20, "utf-8")
    strict = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert (
        "\\xe2g"
        in fairgap(
            "audit", "a.csv", "--group", "g", "--decision", "d", cwd=folder, env=strict
        ).stdout
    )


@pytest.mark.parametrize(
    ("words", "status"), [(HIRING, 1), (HIRING[:-2], 0), (["--help"], 0), (HIRING[:2], 2)]
)
@pytest.mark.slow
def test_a_closed_pipe_keeps_the_status(folder, words, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [sys.executable, "-m", "fairgap", *words], cwd=folder, stdout=writer, stderr=writer
    )
    os.close(writer)
    assert done.returncode == status


def test_the_library_needs_nothing_of_unix(tmp_path):
    program = f"""
import sys, pandas, psutil
sys.modules.update(dict.fromkeys(["resource", "fcntl", "pwd", "grp", "termios"]))
import fairgap
loans = pandas.read_csv({str(ROOT / "examples/loans.csv")!r})
fairgap.audit(loans, groups="sex", label="repaid", score="score", threshold=600).summary()
"""
    run_program([sys.executable, "-c", program], tmp_path)


def test_the_default_cores_follow_the_affinity(tmp_path):
    program = (
        "import os; from fairgap.cli.arguments import parse;"
        "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); print(parse(['run']).cores)"
    )
    assert run_program([sys.executable, "-c", program], tmp_path).stdout == "1\n"


@pytest.mark.parametrize(
    ("line", "file"),
    [
        ("0::/", "memory.max"),
        ("0::/jobs/7/step", "jobs/7/memory.max"),
        ("4:memory:/docker/abc", "memory/memory.limit_in_bytes"),
        ("4:cpu,memory:/slurm/7", "memory/slurm/7/memory.limit_in_bytes"),
    ],
)
def test_both_kinds_of_cgroup_limit_the_memory(tmp_path, monkeypatch, line, file):
    (tmp_path / "own").write_text(f"1:name=systemd:/\n{line}\n")
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / file).write_text("500000000\n")
    monkeypatch.setattr(limits, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "_CGROUPS", tmp_path)
    limits.require_memory(4e8, "It")
    with pytest.raises(InputError, match=r"there are 0\.5 GB"):
        limits.require_memory(6e8, "It")


@pytest.mark.parametrize(
    ("column", "key"),
    [
        ("Age at hire",) * 2,
        ("Âge",) * 2,
        ("age.years",) * 2,
        ("a=b", '"a=b"'),
        ("age (y), #1",) * 2,
    ],
)
def test_any_column_can_be_named_in_a_setting(column, key):
    table = ["data=table", f'data.groups=["{column}"]', "data.decision=décidé"]
    config = load_config(
        *table,
        f"data.bands.{key}=[40]",
        f"data.merge.{key}.Über=[ü,x]",
        f"audit.reference.{key}=Über",
    )
    assert (config.data.bands, config.data.decision) == ({column: [40]}, ["décidé"])
    assert (config.data.merge, config.audit.reference) == (
        {column: {"Über": ["ü", "x"]}},
        {column: "Über"},
    )


def test_the_form_that_a_message_shows_works():
    with pytest.raises(InputError) as error:
        load_config("data.groups=[a")
    example = str(error.value).split(": '")[-1].rstrip("'.")
    config = load_config("data=table", "data.groups=[Age at hire]", "data.decision=d", example)
    assert config.data.merge == {"Age at hire": {"young": ["<25", "25-34"]}}


def test_a_tilde_deletes():
    assert load_config("model=neighbours").model.params
    assert (
        "n_neighbors"
        not in load_config("model=neighbours", "~model.params.n_neighbors").model.params
    )
    assert load_config("~mitigate.approaches", "~data.prevalence").mitigate.approaches == []
    for override, message in [("~model.params.none", "to delete"), ("~seed=1", "is 42")]:
        with pytest.raises(InputError, match=message):
            load_config(override)


def test_progress_into_a_closed_pipe_fails_nothing(monkeypatch):
    monkeypatch.setattr("fairgap.pipeline.progress._SECONDS_BETWEEN_LINES", -1)
    reading, writing = os.pipe()
    with io.TextIOWrapper(io.FileIO(writing, "w"), write_through=True) as stream:
        progress = Progress(stream)
        progress.show("heard")
        assert os.read(reading, 99) == b"heard\n"
        os.close(reading)
        progress.show("unheard")
