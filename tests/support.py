"""Helpers that the tests share."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from fairgap.pipeline.finished import Finished, origin
from fairgap.pipeline.golden import compare

ROOT = Path(__file__).resolve().parents[1]


def public_data(name):
    """The path of a public data set, which is kept outside the project; skips if it is absent."""
    path = Path(os.environ.get("FAIRGAP_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip(f"{name} is not here: set FAIRGAP_DATA to the folder of public data sets")
    return path


def row(table: pd.DataFrame, **keys):
    """The one row with these values."""
    for column, value in keys.items():
        table = table[table[column] == value]
    assert len(table) == 1, f"{len(table)} rows match {keys}"
    return table.iloc[0]


def fairgap(*words, cwd, status=0, **options):
    """Run the command and check its exit status."""
    return run_program([sys.executable, "-m", "fairgap", *words], cwd, status, **options)


def snakemake(*words, cwd, status=0, **options):
    return run_program([sys.executable, "-m", "snakemake", *words], cwd, status, **options)


def run_program(command, cwd, status=0, timeout=600, **options):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=timeout, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def refusal(*words, cwd, **options):
    """The one message with which the command refuses bad input."""
    message = fairgap(*words, cwd=cwd, status=2, **options).stderr
    assert "Traceback" not in message and len(re.findall(r"\bError:", message)) == 1, message
    return message


def checkout(folder):
    """A copy of the workflow and its config, to run Snakemake in and to edit."""
    for name in ("config", "workflow", "profiles"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "Snakefile", folder)
    return folder


def scratch_copy(folder):
    """A checkout with its own source to edit. Returns the options that make a program run it."""
    shutil.copytree(ROOT / "src", checkout(folder) / "src")
    return {"cwd": folder, "env": {**os.environ, "PYTHONPATH": str(folder / "src")}}


def edit(path, old, new):
    text = path.read_text()
    assert old in text, f"{path} has no {old!r}"
    path.write_text(text.replace(old, new, 1))


def compared(golden, folder):
    """A folder's tables against a golden file."""
    run = Finished.open(folder)
    files = {path.stem: path for path in folder.glob("*.parquet")}
    return compare([golden], files, origin(run.settings, run.provenance))


def result_files(folder):
    """A run's files by name, without logs, batches and bookkeeping."""
    files = {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}
    skipped = (".snakemake", ".fairgap", "logs", "batches")
    return {str(name): path for name, path in files.items() if name.parts[0] not in skipped}


def contents(folder):
    return {n: hashlib.sha256(p.read_bytes()).hexdigest() for n, p in result_files(folder).items()}


def times(folder):
    return {name: path.stat().st_mtime_ns for name, path in result_files(folder).items()}
