"""The helper is forked, so each test is a program of its own."""

import sys

import pytest
from support import fairgap, run_program

START = """
import os, signal, threading, time
from fairgap.pipeline.helper import Helper
"""


def run(program, folder, status=0):
    run_program([sys.executable, "-c", START + program], folder, status=status)


def test_work_is_done_in_another_process_until_it_fails(tmp_path):
    program = """
helper = Helper(lambda divisor: os.getpid() / divisor, ["json"])
assert helper.attempt(1) not in (None, os.getpid())
assert helper.attempt(0) is None and helper.attempt(1) is None
"""
    run(program, tmp_path)


def test_a_busy_helper_leaves_the_work_to_the_caller(tmp_path):
    program = """
os.mkfifo("gate")
helper, found = Helper(lambda: open("gate").read(), []), []
first = threading.Thread(target=lambda: found.append(helper.attempt()))
first.start()
with open("gate", "w") as gate:
    found.append(helper.attempt())
    gate.write("done")
first.join()
assert found == [None, "done"]
"""
    run(program, tmp_path)


def test_it_ends_when_its_parent_is_killed(tmp_path):
    # A helper that lived on would hold the copy of standard output, and the wait would never end.
    program = """
os.dup(1)
Helper(lambda: (os.kill(os.getppid(), signal.SIGKILL), time.sleep(3000)), []).attempt()
"""
    run(program, tmp_path, status=-9)


@pytest.mark.slow
def test_figures_models_and_policies_are_the_same_with_and_without_it(tmp_path):
    made = []
    for cores in "12":
        fairgap("run", "--cores", cores, "--out", cores, cwd=tmp_path)
        patterns = ("figures/*", "models/*.skops", "policies/*", "*.parquet")
        files = [file for pattern in patterns for file in (tmp_path / cores).glob(pattern)]
        made.append({file.name: file.read_bytes() for file in files})
    assert made[0] == made[1] and {"rates.png", "baseline.skops", "scores.parquet"} < set(made[0])
