"""Benchmarks: `benchmarks.peers` against other libraries, `benchmarks.scale` of whole runs."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
