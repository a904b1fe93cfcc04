"""How often the pocket search is silent on noise, and finds what was planted.

Run `python -m simulations.pockets`, or name some of `noise`, `planted`, `reference` and `speed`.
It prints Markdown tables, and exits with 1 if a target is missed.
"""

import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairgap import find_pockets
from fairgap.config.composing import load_config
from fairgap.seeds import stream
from fairgap.steps import TABLES
from fairgap.steps.graph import Computation
from fairgap.tables import Table

ROWS, BACKGROUND, RAISED = 20_000, 0.08, 0.30
NOISE_SEEDS, SEEDS = 500, 100

Where = Callable[[pd.DataFrame], "pd.Series"]


class Plant(NamedTuple):
    """Pockets by their columns, each of about 5% of the rows, and a milder group around them."""

    pockets: dict[str, Where]
    worse_group: Where | None = None
    depth: int = 2


PLANTS = {
    "category value": Plant({"job": lambda d: d.job == "j7"}),
    "upper tail": Plant({"income": lambda d: d.income > 3487}),
    "lower tail": Plant({"debt": lambda d: d.debt <= 193}),
    "band": Plant({"tenure": lambda d: d.tenure.between(8.3, 9.3)}),
    "missing number": Plant({"rent": lambda d: d.rent.isna()}),
    "missing category": Plant({"phone": lambda d: d.phone.isna()}),
    "category, category": Plant({"region plan": lambda d: (d.region == "N") & (d.plan == "p2")}),
    "category, upper tail": Plant({"group tenure": lambda d: (d.group == "B") & (d.tenure > 17.9)}),
    "category, lower tail": Plant({"region debt": lambda d: (d.region == "S") & (d.debt <= 431)}),
    "category, band": Plant({"plan age": lambda d: (d.plan == "p1") & d.age.between(37, 51)}),
    "category, missing": Plant({"region score": lambda d: (d.region == "E") & d.score.isna()}),
    "upper, lower tail": Plant({"income tenure": lambda d: (d.income > 2960) & (d.tenure <= 4.6)}),
    "tail, band": Plant({"debt tenure": lambda d: (d.debt > 2100) & d.tenure.between(6.2, 10.6)}),
    "band, band": Plant(
        {"age tenure": lambda d: d.age.between(40, 53) & d.tenure.between(11.1, 15.4)}
    ),
    "tail, missing": Plant({"income score": lambda d: (d.income <= 2090) & d.score.isna()}),
    "band, missing": Plant({"age score": lambda d: d.age.between(30, 44) & d.score.isna()}),
    "missing, missing": Plant({"email score": lambda d: d.email.isna() & d.score.isna()}),
    "nested in a worse group": Plant(
        {"group tenure": lambda d: (d.group == "B") & (d.tenure > 17.9)}, lambda d: d.group == "B"
    ),
    "correlated features": Plant({"group spend": lambda d: (d.group == "A") & (d.spend > 1.28)}),
    "two pockets": Plant(
        {
            "job": lambda d: d.job == "j3",
            "income tenure": lambda d: (d.income > 2960) & (d.tenure <= 4.6),
        }
    ),
    "three conditions": Plant(
        {"group region age": lambda d: (d.group == "B") & (d.region == "W") & (d.age > 53)}, depth=3
    ),
}


def population(rows: int, random: np.random.Generator) -> pd.DataFrame:
    """Columns of every kind. `spend` has a correlation of 0.9 with `income`."""

    def categories(names: list[str], blank: float = 0.0) -> pd.Categorical:
        codes = np.where(random.random(rows) < blank, -1, random.integers(len(names), size=rows))
        return pd.Categorical.from_codes(codes, pd.Index(names))

    def numbers(blank: float) -> np.ndarray:
        return np.where(random.random(rows) < blank, np.nan, random.normal(600, 90, rows))

    wealth = random.normal(size=rows)
    columns = {
        "group": categories(["A", "B"]),
        "region": categories(["N", "E", "S", "W"]),
        "plan": categories([f"p{k}" for k in range(5)]),
        "job": categories([f"j{k}" for k in range(20)]),
        "phone": categories(["fixed", "mobile"], blank=0.05),
        "email": categories(["work", "home"], blank=0.25),
        "income": 2500 + 600 * wealth,
        "spend": 0.9 * wealth + np.sqrt(0.19) * random.normal(size=rows),
        "tenure": random.uniform(0, 20, rows),
        "debt": 1000 * random.lognormal(size=rows),
        "age": random.integers(18, 78, rows),
        "rent": numbers(blank=0.05),
        "score": numbers(blank=0.2),
    }
    return pd.DataFrame(columns)


def planted(plant: Plant, seed: int, rows: int = ROWS) -> pd.DataFrame:
    """A population with a column `wrong` that is raised in the planted pockets."""
    random = stream(seed, "planted")
    table, rate = population(rows, random), np.full(rows, BACKGROUND)
    if plant.worse_group is not None:
        rate[plant.worse_group(table)] = 1.5 * BACKGROUND
    for where in plant.pockets.values():
        rate[where(table)] = RAISED
    return table.assign(wrong=random.random(rows) < rate)


def recovered(plant: Plant, seed: int) -> bool:
    """Whether the planted pockets come first, with exactly their columns, in two rows at most."""
    found = find_pockets(planted(plant, seed), depth=plant.depth, seed=seed)
    leading = found.conditions[: len(plant.pockets)]
    columns = sorted(sorted(condition["column"] for condition in rule) for rule in leading)
    return len(found) <= 2 and columns == sorted(sorted(names.split()) for names in plant.pockets)


def false_alarm(seed: int, rows: int = 5000, depth: int = 2, weights: str | None = None) -> bool:
    """Whether any pocket is reported where errors are independent of every feature."""
    table = planted(Plant({}), seed, rows)
    random = stream(seed, "weights")
    if weights == "counts":
        # Each of a row's people is wrong or right alone, so it stands once for each outcome.
        people = random.integers(1, 30, rows)
        wrong = random.binomial(people, BACKGROUND)
        both = [table.assign(wrong=True, w=wrong), table.assign(wrong=False, w=people - wrong)]
        return len(find_pockets(pd.concat(both), depth=depth, seed=seed, count="w")) > 0
    if weights is not None:
        table["w"] = random.lognormal(size=rows)
        if weights == "survey, errors heavier":
            table["w"] *= 1 + 4 * table.wrong
    return len(find_pockets(table, depth=depth, seed=seed, weight=weights and "w")) > 0


NOISES: dict[str, Callable[[int], bool]] = {
    "500 rows": partial(false_alarm, rows=500),
    "5,000 rows": false_alarm,
    "20,000 rows": partial(false_alarm, rows=ROWS),
    "20,000 rows, depth 1": partial(false_alarm, rows=ROWS, depth=1),
    "5,000 rows, depth 3": partial(false_alarm, depth=3),
    "5,000 rows, counts": partial(false_alarm, rows=2500, weights="counts"),
    "5,000 rows, survey weights": partial(false_alarm, weights="survey"),
    "5,000 rows, survey weights 5x on errors": partial(
        false_alarm, weights="survey, errors heavier"
    ),
}


def reference_pockets(rows: int, seed: int) -> Table:
    """The pipeline's pockets on the reference population. Mitigations play no part in them."""
    config = load_config(f"data.n={rows}", "mitigate.approaches=[]")
    return Computation(config.model_copy(update={"seed": seed}))[TABLES["pockets"]]


def has_hidden_rule(pockets: Table) -> bool:
    """Whether some pocket is group B with a tenure edge within 1 of 15."""
    return any(
        any(c["values"] == ["B"] for c in rule)
        and any(c["column"] == "tenure" and abs((c["low"] or 0) - 15) <= 1 for c in rule)
        for rule in pockets["conditions"]
    )


def uniform_table(rows: int, features: int, values: int | None, seed: int = 0) -> pd.DataFrame:
    """Whole numbers under `values`, or else fractions, with a pocket on the first two features."""
    random = stream(seed, "speed")
    shape = (features, rows)
    cells = random.random(shape) if values is None else random.integers(values, size=shape)
    top = 0.8 * (values or 1)
    rate = np.where((cells[0] >= top) & (cells[1] >= top), RAISED, BACKGROUND)
    table = pd.DataFrame(cells.T, columns=[f"x{k}" for k in range(features)], copy=False)
    return table.assign(wrong=random.random(rows) < rate)


class Line(NamedTuple):
    """A row of the printed table."""

    case: str
    result: str
    target: str = ""
    met: bool = True


def _noise() -> Iterator[Line]:
    for name, alarm in NOISES.items():
        share = np.mean([alarm(seed) for seed in range(NOISE_SEEDS)])
        yield Line(name, f"{share:.1%} of {NOISE_SEEDS} seeds", "at most 5%", share <= 0.05)


def _planted() -> Iterator[Line]:
    for name, plant in PLANTS.items():
        share = np.mean([recovered(plant, seed) for seed in range(SEEDS)])
        yield Line(name, f"{share:.0%} of {SEEDS} seeds", "at least 90%", share >= 0.9)


def _reference() -> Iterator[Line]:
    for rows, target in ((50_000, 0.9), (5000, 0.0)):
        found = [reference_pockets(rows, seed) for seed in range(SEEDS)]
        share = np.mean([has_hidden_rule(pockets) for pockets in found])
        wanted = f"at least {target:.0%}" if target else ""
        case = f"N = {rows:,}: group B"
        yield Line(f"{case}, tenure edge 14 to 16", f"{share:.0%}", wanted, share >= target)
        alone = np.mean(["group = B" in pockets["rule"] for pockets in found])
        yield Line(f"{case} alone", f"{alone:.0%}")


def _speed() -> Iterator[Line]:
    for rows, features, values, depth in (
        (100_000, 10, 10, 2),
        (100_000, 10, 10, 3),
        (100_000, 100, None, 2),
        (1_000_000, 30, None, 2),
        (10_000_000, 3, None, 2),
    ):
        table, seconds = uniform_table(rows, features, values), []
        for _ in range(5 if values else 1):
            start = time.process_time()
            find_pockets(table, depth=depth)
            seconds.append(time.process_time() - start)
        tracemalloc.start()
        find_pockets(table, depth=depth)
        gigabytes = (tracemalloc.get_traced_memory()[1] + table.memory_usage().sum()) / 1e9
        tracemalloc.stop()
        case = f"{rows:,} rows x {features} features, depth {depth}"
        yield Line(case, f"{min(seconds):.3f} s, {gigabytes:.2f} GB", "under 2 GB", gigabytes < 2)


PARTS = {"noise": _noise, "planted": _planted, "reference": _reference, "speed": _speed}


def main(names: list[str]) -> int:
    """Print each part's table; 1 if a target is missed."""
    if set(names) - set(PARTS):
        sys.exit(f"Choose from {', '.join(PARTS)}.")
    missed = False
    for name in names or PARTS:
        print(f"\n| {name} | result | target |\n|---|---|---|")
        for case, result, target, met in PARTS[name]():
            print(f"| {case} | {result} | {target}{'' if met else ', missed'} |", flush=True)
            missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
