"""Run `python -m benchmarks.blind [NAME ...]`. The peers' results are kept for later runs."""

import hashlib
import json
import os
import subprocess
import sys
import time
from argparse import ArgumentParser
from itertools import product
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import fairgap
import fairgap.models.training  # loads the libraries whose threads are limited
from benchmarks import ROOT
from benchmarks.blind import peer
from benchmarks.blind.datasets import DATASETS, load
from benchmarks.choosing import add_names, chosen
from benchmarks.peers.environments import interpreter
from benchmarks.printing import duration, hardware, print_header, print_row, verdict
from fairgap.models.encoding import fit_encoder
from fairgap.steps import rows

# A held-out gap is noisy, so the smaller files get more splits.
SPLITS = {"adult": 3, "credit": 4, "law": 8, "compas": 20}
OURS = [0, 0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 1]
THEIRS = {name: [0.02] for name in peer.RATES} | {"demographic_parity": [0.01, 0.05]}
TIMED = [0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.07, 0.1, 0.125, 0.15]
MOST_BEHIND, LEAST_SPEED = 0.003, 20

_KEPT = ROOT / "benchmarks" / ".envs" / "blind"


def audited(name, model, criterion, seed, tolerances):
    frame, keywords = load(name)
    settings = {"mitigate.approaches": ["blind_correction"], "mitigate.frontier": tolerances}
    alike = {"fp_cost": 1, "fn_cost": 1, "model": model, "criterion": criterion, "seed": seed}
    return fairgap.audit(frame, **keywords, **alike, settings=settings)


def exported(audit) -> Path:
    """The audit's own training and test rows, as it encodes them."""
    train, test = audit._full[rows.train], audit._full[rows.test]
    encoder, arrays = fit_encoder(train.columns, standardise=True), {}
    for prefix, people in (("", train), ("test_", test)):
        parts = encoder.matrix(people.columns), people.label.astype(int), people.grouping[0].codes
        arrays |= {
            prefix + name: part for name, part in zip(("X", "y", "group"), parts, strict=True)
        }
    name = hashlib.sha256(b"".join(own.tobytes() for own in arrays.values())).hexdigest()[:16]
    _KEPT.mkdir(parents=True, exist_ok=True)
    np.savez(_KEPT / name, **arrays)
    return _KEPT / f"{name}.npz"


def theirs(tool, file, model, criterion, tolerances):
    words = [tool, str(file), model, criterion, *map(str, tolerances)]
    source = Path(peer.__file__)
    kept = _KEPT / f"{hashlib.sha256(' '.join(words).encode()).hexdigest()[:16]}.json"
    if not kept.exists():
        alone = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        command = [interpreter(tool.removesuffix("-slow")), "-W", "ignore", source, *words]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=True, env=os.environ | alone)
        kept.write_bytes(done.stdout.splitlines()[-1])
    return json.loads(kept.read_bytes())


def compare(name, model, criterion):
    """For each tool, its means over the splits, and our mean accuracy at each of its gaps."""
    ours, others = [], {tool: [] for tool in peer.TOOLS}
    for seed in range(SPLITS[name]):
        audit = audited(name, model, criterion, seed, OURS)
        ours.append(audit.blind_frontier[["gap", "accuracy"]].to_numpy())
        for tool, found in others.items():
            found.append(
                theirs(tool, exported(audit), model, criterion, THEIRS[criterion])["points"]
            )
    gap, accuracy = np.mean(ours, axis=0).T
    # Held-out gaps stop falling near 0, so the curve runs from the tolerance with the least.
    start = gap.argmin()
    curve = np.maximum.accumulate(gap[start:]), accuracy[start:]
    return {
        tool: [(g, a, np.interp(g, *curve), g < gap[start]) for g, a in np.mean(found, axis=0)]
        for tool, found in others.items()
    }


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    add_names(parser, [*DATASETS, "speed"])
    names, met = chosen(parser.parse_args().names, [*DATASETS, "speed"]), True
    threadpool_limits(1)
    print(hardware())
    print_header(
        "data",
        "model",
        "criterion",
        *(f"{t}: gap, accuracy, ours" for t in peer.TOOLS),
        "least lead",
    )
    for name, model, criterion in product(filter(DATASETS.get, names), peer.MODELS, THEIRS):
        found = compare(name, model, criterion)
        lead = min(ours - accuracy for own in found.values() for _, accuracy, ours, _ in own)
        cells = (
            "; ".join(
                f"{100 * g:.1f}, {100 * a:.1f}, {100 * o:.1f}{'*' if under else ''}"
                for g, a, o, under in own
            )
            for own in found.values()
        )
        bound = (model, criterion) == ("boosting", "demographic_parity")
        met &= not bound or lead >= -MOST_BEHIND
        print_row(
            [
                name,
                model,
                criterion,
                *cells,
                f"{100 * lead:+.2f} {verdict(lead >= -MOST_BEHIND) if bound else ''}",
            ]
        )
    print("\n\\* at our least gap, which is wider than theirs.")
    if "speed" in names:
        case, started = ("boosting", "demographic_parity"), time.process_time()
        audit = audited("adult", *case, 0, TIMED)
        assert len(audit.blind_frontier) == len(TIMED)
        seconds = time.process_time() - started
        other = theirs("fairlearn", exported(audit), *case, TIMED)["seconds"]
        fast = other / seconds >= LEAST_SPEED
        print(
            f"\nTen points on Adult: {duration(seconds)} against fairlearn's {duration(other)}, "
            f"{other / seconds:.0f}x: {verdict(fast)}"
        )
        met &= fast
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
