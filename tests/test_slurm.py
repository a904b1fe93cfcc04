"""A sweep on a real single-node Slurm."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest
from support import ROOT

FAIRGAP = [sys.executable, "-m", "fairgap"]
SWEEP = ["run", "seed=range(0,4)", "data.n=1000", "sweep.batch_size=2"]

pytestmark = [
    pytest.mark.skipif(os.geteuid() != 0, reason="only root can start a local Slurm"),
    # CI installs Slurm, so there its absence is a failure.
    pytest.mark.skipif(
        shutil.which("sbatch") is None and not os.environ.get("CI"),
        reason="Slurm is missing: apt-get install slurm-wlm munge iproute2",
    ),
]


def tables(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.parquet")}


@pytest.mark.slow
def test_a_sweep_on_slurm_gives_the_local_tables(tmp_path):
    cluster, local, states = tmp_path / "on slurm", tmp_path / "local", tmp_path / "states"
    often = ["--slurm-init-seconds-before-status-checks=2", "--seconds-between-status-checks=2"]
    submit = shlex.join([*FAIRGAP, *SWEEP, "--out", str(cluster), "--slurm", "--", *often])
    # The last job may still be closing when the run ends, and the cluster goes with the command.
    drain = "while squeue --noheader | grep --quiet .; do sleep 0.2; done"
    record = f"squeue --noheader --states all --format %T > {states.name}"
    script = ROOT / "scripts" / "slurm-local.sh"
    for command in (
        [script, "sh", "-c", f"{submit} && {drain} && {record}"],
        [*FAIRGAP, *SWEEP, "--out", local],
    ):
        subprocess.run(command, cwd=tmp_path, check=True, timeout=300)

    assert states.read_text().split() == ["COMPLETED"] * 2
    assert {"gaps.parquet", "summary.parquet"} <= set(tables(local))
    assert tables(cluster) == tables(local)
