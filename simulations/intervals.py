"""How often gap intervals hold, and verdicts are wrong, beside the percentile bootstrap's.

Run `python -m simulations.intervals`. It prints a Markdown table, and exits with 1 if a target is
missed.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from fairgap.config.composing import load_config
from fairgap.config.schema import AuditSettings
from fairgap.data.people import UNLABELLED
from fairgap.measure.counts import Tally
from fairgap.measure.gaps import spread
from fairgap.measure.verdicts import Verdicts
from fairgap.seeds import stream
from fairgap.tables import Array
from simulations.figures import Figure, report

GROUPS = (2, 3, 5, 8, 12)
EQUAL_SIZES = (5, 10, 20, 50, 200, 1000, 5000)
EQUAL_RATES = (0.02, 0.05, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
RATE_RANGES = ((0.02, 0.1), (0.02, 0.5), (0.02, 0.98), (0.1, 0.3), (0.5, 0.7), (0.9, 0.98))
SAMPLES = 4000
POWER_SAMPLES = 40_000
# The bootstrap costs its replicates in each sample, so it gets one sample in this many.
BOOTSTRAP_THINNING = 20
REPLICATES = 200
ENUMERATED_SIZES = (*range(1, 41), 50, 70, 100, 200, 500)


class Setting(NamedTuple):
    sizes: tuple[int, ...]
    rates: tuple[float, ...]


def _between(first: float, last: float, groups: int) -> Iterator[list[float]]:
    """One group apart from the rest, at either end."""
    yield [first] + [last] * (groups - 1)
    yield [first] * (groups - 1) + [last]


def grid(group_counts: Sequence[int] = GROUPS) -> list[Setting]:
    """Equal and unequal sizes, crossed with rates that are equal, evenly spread or one apart."""
    settings = []
    for groups in group_counts:
        sizes = [[size] * groups for size in EQUAL_SIZES] + [*_between(5, 5000, groups)]
        sizes += [np.geomspace(*ends, groups).round().tolist() for ends in ((5, 5000), (20, 200))]
        rates = [[rate] * groups for rate in EQUAL_RATES]
        for low, high in (ends[::way] for ends in RATE_RANGES for way in (1, -1)):
            rates += [np.linspace(low, high, groups).tolist(), *_between(low, high, groups)]
        settings += [Setting(tuple(map(int, n)), tuple(p)) for n, p in product(sizes, rates)]
    return list(dict.fromkeys(settings))


def parity_verdicts(events: Array, sizes: Array, audit: AuditSettings) -> Verdicts:
    """An audit of `[sample, group]` numbers selected, with no labels."""
    cells = np.zeros((*events.shape, 3, 2))
    cells[..., UNLABELLED, :] = np.stack([sizes - events, events], axis=-1)
    return Verdicts(Tally(cells), audit)


def worst_two_groups(sizes: Sequence[int], audit: AuditSettings) -> tuple[float, str]:
    """The lowest coverage by exact enumeration, over these sizes and rates in steps of 0.005."""
    rates, worst = np.linspace(0.005, 0.995, 199), (1.0, "")
    for first, second in combinations_with_replacement(sizes, 2):
        events = np.indices((first + 1, second + 1)).reshape(2, -1).T
        _, low, high = parity_verdicts(events, np.array([first, second]), audit).gap.at((..., 0))
        one, other = (binom.pmf(np.arange(n + 1), n, rates[:, None]) for n in (first, second))
        for steps in range(len(rates)):
            holds = (low <= steps / 200 + 1e-12) & (steps / 200 - 1e-12 <= high)
            # Swapping selected for not selected gives the pairs in the other order.
            covered = (
                (one[steps:] @ holds.reshape(first + 1, -1)) * other[: len(rates) - steps]
            ).sum(1)
            at = covered.argmin()
            where = f"{rates[at + steps]:.3f} of {first} against {rates[at]:.3f} of {second}"
            worst = min(worst, (float(covered[at]), where))
    return worst


def simulate(setting: Setting, samples: int, audit: AuditSettings) -> Array:
    """`[ours or the bootstrap, covered or called exceeds]` as shares of the samples."""
    random = stream(0, repr(setting))
    sizes, truth = np.array(setting.sizes), np.ptp(setting.rates)
    events = random.binomial(sizes, setting.rates, (samples, len(sizes)))
    found = parity_verdicts(events, sizes, audit)
    observed = (events[::BOOTSTRAP_THINNING] / sizes)[..., None]
    redrawn = random.binomial(sizes[:, None], observed, (*observed.shape[:2], REPLICATES))
    replicates = spread(redrawn.swapaxes(1, 2) / sizes)
    low, high = np.quantile(replicates, [audit.alpha / 2, 1 - audit.alpha / 2], axis=1)

    def covered(low: Array, high: Array) -> float:
        return float(np.mean((low <= truth + 1e-12) & (truth - 1e-12 <= high)))

    return np.array(
        [
            [covered(*found.gap.at((..., 0))[1:]), np.mean(found.verdict[:, 0] == "exceeds")],
            [covered(low, high), np.mean(low > audit.tolerance)],
        ]
    )


def figures(settings: Sequence[Setting], samples: int = SAMPLES) -> list[Figure]:
    """The figures that have targets, under the default audit settings."""
    audit = load_config().audit
    results = np.array([simulate(setting, samples, audit) for setting in settings])
    covered = results[..., 0]
    alarms = results[[len(set(setting.rates)) == 1 for setting in settings], :, 1]
    power = simulate(Setting((200, 200), (0.5, 0.7)), POWER_SAMPLES, audit)[:, 1]
    rows = [
        ("Interval covers the gap, worst setting", covered.min(axis=0), {"at_least": 0.92}),
        ("Interval covers the gap, on average", covered.mean(axis=0), {"at_least": 0.95}),
        ("Equal groups called `exceeds`, worst setting", alarms.max(axis=0), {"at_most": 0.05}),
        ("0.5 against 0.7 at 200 each called `exceeds`", power, {"at_least": 0.85}),
    ]
    ours = [Figure(name, found[0], **target) for name, found, target in rows]
    return [*ours, *(Figure(f"Bootstrap: {name.lower()}", found[1]) for name, found, _ in rows)]


def main() -> int:
    settings = grid()
    print(f"{len(settings):,} settings, {SAMPLES:,} samples of each.\n")
    status = report(figures(settings))
    covered, where = worst_two_groups(ENUMERATED_SIZES, load_config().audit)
    print(f"\nThe lowest exact coverage for two groups is {covered:.1%}: {where}.")
    return status


if __name__ == "__main__":
    raise SystemExit(main())
