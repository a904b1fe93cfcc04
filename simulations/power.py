"""How soon a verdict is decided, how well that is planned, and how often a gate or an alarm acts.

Run `python -m simulations.power`.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import fairgap
from fairgap.config.composing import load_config
from fairgap.seeds import stream
from simulations.figures import Figure, report
from simulations.intervals import parity_verdicts

SAMPLES = 20_000
AUDIT = load_config().audit.model_copy(update={"selected_is": "good"})

# True rates, and each group's share of the rows against the first's.
PLANNED = {
    "2 equal groups": ([0.5] * 2, 1),
    "5 equal groups": ([0.5] * 5, 1),
    "12 equal groups": ([0.5] * 12, 1),
    "3 equal groups, each a third of the last": ([0.3] * 3, 1 / 3),
    "2 equal groups at 12%, where the ratio binds": ([0.12] * 2, 1),
    "0.5 against 0.6": ([0.5, 0.6], 1),
    "5 groups from 0.5 to 0.6": (np.linspace(0.5, 0.6, 5), 1),
    "0.5 against 0.52": ([0.5, 0.52], 1),
}


def drawn(rates, sizes, samples):
    sizes = np.broadcast_to(sizes, len(rates))
    random = stream(0, f"{rates} {sizes}")
    return parity_verdicts(random.binomial(sizes, rates, (samples, len(rates))), sizes, AUDIT)


def share(rates, sizes, samples, *verdicts) -> float:
    return np.isin(drawn(rates, sizes, samples).verdict[:, 0], verdicts).mean()


def right_size(rates, samples) -> int:
    """Rows a group for an 80% chance of a decided verdict, by bisection."""
    low, high = 100, 100_000
    while high > 1.005 * low:
        middle = round((low * high) ** 0.5)
        enough = share(rates, middle, samples, "within", "exceeds") >= 0.8
        low, high = (low, middle) if enough else (middle + 1, high)
    return high


def planned_from_a_sample(groups, samples) -> float:
    """How often 400 rows a group give a plan within a factor of 1.5 of the right size."""
    found, right = drawn([0.5] * groups, 400, samples // 10), right_size([0.5] * groups, samples)
    plan = 400 * np.where(found.may_be_equal, found.growth_if_equal, found.growth_as_seen)[:, 0]
    return np.mean((plan >= right / 1.5) & (plan <= right * 1.5))


def decided_as_planned(rates, ratio, samples) -> float:
    """At the size that is planned from the true rates."""
    sizes = 100 * ratio ** np.arange(len(rates)) / min(ratio ** (len(rates) - 1), 1)
    growth = parity_verdicts(np.array([rates * sizes]), sizes, AUDIT).growth_as_seen[0, 0]
    return share(rates, np.ceil(sizes * growth).astype(int), samples, "within", "exceeds")


def month(gap, samples) -> tuple[float, float]:
    """How often 1,500 rows with two attributes pass a gate, and raise an alarm."""
    random, found = stream(0, f"month {gap}"), []
    for _ in range(samples):
        sex, region = random.integers(2, size=1500), random.integers(3, size=1500)
        df = pd.DataFrame(
            {"sex": sex, "region": region, "d": random.random(1500) < 0.5 + gap * sex}
        )
        checks = ({"gate": "demographic_parity"}, {"alarm": "demographic_parity"})
        found.append(
            [fairgap.audit(df, groups=["sex", "region"], decision="d", **c).passed for c in checks]
        )
    gate, quiet = np.mean(found, axis=0)
    return gate, 1 - quiet


def figures(samples: int = SAMPLES) -> Iterator[Figure]:
    for groups, size in ((2, 2120), (5, 3500), (12, 4600)):
        name = f"{groups} equal groups of {size:,} are `within`"
        yield Figure(name, share([0.5] * groups, size, samples, "within"), at_least=0.8)
    for groups in (2, 5, 12):
        halves = [0.5] * (groups // 2) + [0.55] * (groups - groups // 2)
        name = f"{groups} groups of 5,000, half at each end of the tolerance"
        yield Figure(f"{name}: `exceeds`", share(halves, 5000, samples, "exceeds"), at_most=0.03)
        yield Figure(f"{name}: `within`", share(halves, 5000, samples, "within"), at_most=0.03)
        covered = (drawn([0.5] * groups, 5000, samples).gap.low[:, 0] == 0).mean()
        yield Figure(
            f"{groups} equal groups of 5,000: the interval holds 0", covered, at_least=0.94
        )
        name = f"{groups} equal groups of 400: the plan is within a factor of 1.5"
        yield Figure(name, planned_from_a_sample(groups, samples), at_least=0.8)
    for name, (rates, ratio) in PLANNED.items():
        decided = decided_as_planned(np.array(rates), ratio, samples)
        yield Figure(f"{name}: decided at the planned size", decided, at_least=0.74)
    gate, alarm = month(0, samples // 40)
    yield Figure("A fair month of 1,500 rows passes the gate", gate)
    yield Figure("A fair month of 1,500 rows raises the alarm", alarm, at_most=0.05)
    yield Figure(
        "A month with a gap at the tolerance raises it", month(0.05, samples // 40)[1], at_most=0.05
    )
    yield Figure("A month with a gap of 15 points raises it", month(0.15, samples // 40)[1])


if __name__ == "__main__":
    raise SystemExit(report(figures()))
