"""Time fairgap beside its peers on the same inputs, and check that their answers agree.

Exits with 1 if an answer differs. A missed target is only reported.
"""

import json
import os
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import ROOT
from benchmarks.choosing import add_names, chosen
from benchmarks.peers.cases import CASES, Case
from benchmarks.peers.environments import interpreter, release
from benchmarks.peers.work import Arrays
from benchmarks.printing import duration, figure, hardware, print_header, print_row, verdict

_ONE_THREAD = {f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL")}


def _timed(
    library: str, function: str, options: Mapping[str, int], source: Path
) -> tuple[float, Arrays]:
    target = source.with_name("answer.npz")
    timer = [interpreter(library), "-m", "benchmarks.peers.timer"]
    subprocess.run(
        [*timer, library, function, json.dumps(options), source, target],
        cwd=ROOT,
        env={**os.environ, **_ONE_THREAD},
        stdout=sys.stderr,
        check=True,
    )
    with np.load(target) as stored:
        answer = dict(stored)
    return float(answer.pop("seconds")), answer


def _compare(case: Case, source: Path) -> list[str]:
    """Print a row for each peer, the fastest first, and return the disagreements."""
    np.savez(source, **{str(name): column.to_numpy() for name, column in case.table().items()})
    our_time, ours = _timed("fairgap", case.function, case.options, source)
    rows, disagreements = [], []
    for peer in case.peers:
        seconds, theirs = _timed(peer.library, peer.function, peer.options, source)
        try:
            peer.check(ours, theirs)
            agreed = "agree"
        except AssertionError as difference:
            disagreements.append(f"{case.title}: {peer.library} disagrees.{difference}")
            agreed = "**differ**"
        rows.append((seconds * peer.stretch, peer, agreed))
    for place, (seconds, peer, agreed) in enumerate(sorted(rows, key=lambda row: row[0])):
        ratio, time = seconds / our_time, duration(seconds)
        if peer.stretch > 1:
            time += f" (extrapolated from {peer.options['replicates']} replicates)"
        own = ["", ""] if place else [case.title, duration(our_time)]
        aim = ["", ""] if place else [f"{case.target}x", verdict(ratio >= case.target)]
        name = f"{release(peer.library)}, {peer.way}"
        print_row([*own, name, time, agreed, f"{figure(ratio)}x", *aim])
    return disagreements


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.peers", description=__doc__)
    add_names(parser, CASES)
    cases = [CASES[name] for name in chosen(parser.parse_args().names, CASES)]
    for library in sorted({peer.library for case in cases for peer in case.peers}):
        interpreter(library)
    print(f"{hardware()}. One core each, warm, the best of at least three runs.")
    print_header("work", "fairgap", "peer", "its time", "answers", "ratio", "target", "result")
    with TemporaryDirectory() as folder:
        found = [text for case in cases for text in _compare(case, Path(folder, "input.npz"))]
    if found:
        sys.exit("\n\n".join(found))


if __name__ == "__main__":
    main()
