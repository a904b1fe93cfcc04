"""A simulation's figures against their targets."""

from collections.abc import Iterable
from typing import NamedTuple


class Figure(NamedTuple):
    name: str
    value: float
    at_least: float = 0.0
    at_most: float = 1.0

    @property
    def met(self) -> bool:
        return self.at_least <= self.value <= self.at_most

    @property
    def target(self) -> str:
        if self.at_most < 1:
            return f"at most {self.at_most:.0%}"
        return f"at least {self.at_least:.0%}" if self.at_least else ""


def covers(rows, truth, prefix: str = ""):
    """Whether the interval in each row of a table holds the truth."""
    return (rows[f"{prefix}low"] - 1e-12 <= truth) & (truth <= rows[f"{prefix}high"] + 1e-12)


def report(figures: Iterable[Figure]) -> int:
    """Print a Markdown table. Returns the exit status: 1 if a target is missed."""
    print("| figure | target | found |\n|---|---|--:|")
    missed = False
    for figure in figures:
        print(f"| {figure.name} | {figure.target} | {figure.value:.1%} |", flush=True)
        missed |= not figure.met
    return int(missed)
