"""Kills, races, full disks, other people's files and input past the limits."""

import os
import resource
import shlex
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from support import ROOT, contents, fairgap, refusal, result_files, run_program

from fairgap.pipeline.execution import REQUEST
from fairgap.pipeline.folder import Folder

pytestmark = pytest.mark.slow

RUN = ["run", "data.n=3000", "data.prevalence=0.2", "mitigate.frontier=[0,1]"]
HIRING = ["audit", ROOT / "examples/hiring.csv", "--group", "group", "--decision", "hired"]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    home = tmp_path_factory.mktemp("whole")
    fairgap(*RUN, "--out", "out", cwd=home)
    return contents(home / "out")


def start(*words, cwd):
    command = [sys.executable, "-m", "fairgap", *map(str, words)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=cwd, text=True, start_new_session=True, **quiet)


def wait_for(folder, pattern, process):
    while not any(folder.glob(pattern)):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_run_stopped_again_and_again_ends_with_the_same_bytes(expected, tmp_path, stop):
    out = tmp_path / "out"
    for moment in (
        ".snakemake",
        "data.parquet",
        "models/*",
        "policies/*",
        "rates.parquet",
        "figures/*",
    ):
        # An earlier try may have passed this moment, and Python itself must be left to start.
        (out / REQUEST).unlink(missing_ok=True)
        process = start(*RUN, "--out", out, cwd=tmp_path)
        wait_for(out, REQUEST, process)
        wait_for(out, moment, process)
        os.killpg(process.pid, stop)
        assert "Traceback" not in process.communicate()[1]
        visible = {n: h for n, h in contents(out).items() if not n.split("/")[-1].startswith(".")}
        assert visible.items() <= expected.items()
    fairgap(*RUN, "--out", out, cwd=tmp_path)
    assert contents(out) == expected


def test_a_stopped_rerun_leaves_no_report_over_mixed_results(tmp_path):
    out = tmp_path / "out"
    fairgap(*RUN, "--out", out, cwd=tmp_path)
    old = (out / "data.parquet").stat().st_mtime_ns
    process = start(*RUN, "seed=1", "--out", out, cwd=tmp_path)
    while not any(path.stat().st_mtime_ns != old for path in out.glob("data.parquet")):
        time.sleep(0.01)
    process.kill()
    process.communicate()
    assert not (out / "report.html").exists()


def test_two_runs_cannot_share_a_folder_but_can_share_a_directory(expected, tmp_path):
    first = start(*RUN, "--out", "one", cwd=tmp_path)
    wait_for(tmp_path, "one/.snakemake", first)
    first.send_signal(signal.SIGSTOP)
    try:
        assert "Another run" in refusal(*RUN, "seed=1", "--out", "one", cwd=tmp_path)
    finally:
        second = start(*RUN, "--out", "two", cwd=tmp_path)
        first.send_signal(signal.SIGCONT)
    assert [p.communicate() and p.returncode for p in (first, second)] == [0, 0]
    assert contents(tmp_path / "one") == contents(tmp_path / "two") == expected


def test_the_users_own_files_are_neither_removed_nor_replaced(tmp_path):
    mine = ["notes.txt", "figures/mine.png", "policies/mine.json", "logs/mine.log", "batches/a/b"]
    for name in mine:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("mine")
    fairgap(*RUN, "--out", ".", cwd=tmp_path)
    fairgap(*HIRING, "--out", ".", cwd=tmp_path)
    assert [(tmp_path / name).read_text() for name in mine] == ["mine"] * len(mine)
    assert "would replace" in refusal(
        *HIRING[:1], "data.parquet", *HIRING[2:], "--out", ".", cwd=tmp_path
    )


@pytest.mark.parametrize("name", ["report.html", "gaps.parquet", "policies/baseline.json"])
def test_a_file_of_the_users_in_the_way_is_refused(tmp_path, name):
    path = tmp_path / "out" / name
    path.parent.mkdir(parents=True)
    path.write_text("mine")
    assert name in refusal(*RUN, "--out", "out", cwd=tmp_path)
    assert path.read_text() == "mine"
    assert list(result_files(tmp_path / "out")) == [name]


def test_a_failed_run_gives_up_the_names_that_it_did_not_write(tmp_path):
    assert "too few" in refusal("run", "data.n=20", "--out", "out", cwd=tmp_path)
    (tmp_path / "out/summary.txt").write_text("mine")
    assert "summary.txt" in refusal(*RUN, "--out", "out", cwd=tmp_path)
    assert (tmp_path / "out/summary.txt").read_text() == "mine"


def test_a_folders_list_cannot_reach_outside_it(tmp_path):
    (tmp_path / "mine").write_text("mine")
    (tmp_path / "out/.fairgap").mkdir(parents=True)
    (tmp_path / "out/.fairgap/files.json").write_text(f'["../mine", "{tmp_path}/mine"]')
    Folder(tmp_path / "out").keep_only([], [])
    assert (tmp_path / "mine").exists()


def test_a_truncated_input_is_refused_and_earlier_results_stay_whole(tmp_path):
    path = tmp_path / "in.parquet"
    pd.read_csv(HIRING[1]).to_parquet(path)
    audit = ["audit", path, *HIRING[2:], "--out", "out"]
    fairgap(*audit, cwd=tmp_path)
    before = contents(tmp_path / "out")
    path.write_bytes(path.read_bytes()[:-40])
    assert "in.parquet" in refusal(*audit, cwd=tmp_path)
    assert contents(tmp_path / "out") == before


def on_own_disk(tmp_path, options, script):
    """Run a shell script with a small private file system at ./disk."""
    (tmp_path / "disk").mkdir()
    mounted = ["unshare", "-rm", "sh", "-c"]
    mount = f"mount -t tmpfs -o {options} none disk"
    try:
        subprocess.run([*mounted, mount], cwd=tmp_path, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("this machine does not allow a private mount")
    command = shlex.join([sys.executable, "-m", "fairgap", *RUN, "--out", "disk/out"])
    return run_program([*mounted, f"{mount}; {script.format(run=command)}"], tmp_path)


@pytest.mark.parametrize("size", ["8k", "100k", "700k"])
def test_a_full_disk_gives_one_message_and_the_run_resumes(expected, tmp_path, size):
    script = (
        "{run} 2>message; echo $? >status; ls disk/out >listed; "
        "mount -o remount,size=50m disk; {run} && cp -r disk/out out"
    )
    on_own_disk(tmp_path, f"size={size}", script)
    message = (tmp_path / "message").read_text()
    assert (tmp_path / "status").read_text() == "2\n"
    assert message.count("disk is full") == 1 and "Traceback" not in message
    assert "report.html" not in (tmp_path / "listed").read_text()
    assert contents(tmp_path / "out") == expected


def test_an_unwritable_folder_gives_one_message(tmp_path):
    done = on_own_disk(tmp_path, "ro", "{run}; test $? = 2")
    assert done.stderr.startswith("Error: Cannot write") and done.stderr.count("\n") == 1


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run data.n=100000000", "GB of memory"),
        ("run seed=range(0,1000000000000)", "sweep.max_cells="),
        ("run seed=range(0,1000) data.n=range(100,300)", "sweep.max_cells=200000"),
        ("run pockets.depth=5", "pockets.depth"),
        ("audit wide.csv --group id --decision d", "identifier"),
        ("audit wide.csv --group a --group b --decision d", "1,000 groups"),
    ],
)
def test_limits_refuse_under_a_cap_on_memory_and_time(tmp_path, words, cause):
    index = pd.RangeIndex(200_000)
    table = {"id": index, "a": index % 97, "b": index % 89, "d": index % 2}
    pd.DataFrame(table).to_csv(tmp_path / "wide.csv", index=False)
    assert cause in refusal(*words.split(), cwd=tmp_path, preexec_fn=capped)
    assert not (tmp_path / "results").exists()


def test_limiting_threads_does_not_deadlock_with_an_import_in_another_job():
    program = """
import threading, numpy, threadpoolctl
done = threading.Event()
def limit():
    while not done.is_set():
        threadpoolctl.threadpool_limits(1)
threading.Thread(target=limit).start()
import sklearn.ensemble, matplotlib.figure
done.set()
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=120).returncode == 0
