"""Whether the adjusted gap and the drivers find what was planted, and nothing else.

The smaller group's three controls are shifted by 0.8, 0.6 and 0.4 standard deviations. Run `python
-m simulations.explaining`.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy.special import expit

import fairgap
from fairgap.seeds import stream
from simulations.figures import Figure, covers, report

AUDITS, ROWS, EFFECT = 400, 5000, -0.08
SHIFTS = np.array([0.8, 0.6, -0.4])

Chance = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

RULES: dict[str, Chance] = {
    "straight": lambda a, b, c: expit(a + 0.8 * b - 0.6 * c - 0.3),
    "curved": lambda a, b, c: expit(1.2 * a**2 - 1 + np.sin(2 * b) + a * c),
    "one cut-off": lambda a, b, c: a > 0.2,
    "two cut-offs": lambda a, b, c: (a > -0.3) & (b > -0.5),
    "three cut-offs": lambda a, b, c: (a > -0.3) & (b > -0.5) & (c < 0.8),
    "a cut-off on their sum": lambda a, b, c: a + 0.8 * b - 0.6 * c > 0.3,
}


def table(seed: int, rule: str, effect: float = 0, design: str = "", rows: int = ROWS):
    """With an `effect`, a tenth of each side is decided otherwise, which leaves it room."""
    random, repeats = stream(seed, rule, design), 5 if design == "five rows a person" else 1
    shares = [0.5, 0.25, 0.15, 0.1] if design == "four groups" else [0.65, 0.35]
    group = random.choice(len(shares), rows // repeats, p=shares)
    shift = np.array([0, 1, -0.5, 0.5])[group, None] * SHIFTS
    x = (random.normal(size=shift.shape) - shift).repeat(repeats, axis=0)
    chance, group = RULES[rule](*x.T), group.repeat(repeats)
    if effect:
        chance = 0.1 + 0.8 * chance + effect * (group == 1)
    # Half of a person's rows share one draw.
    draws = random.random(rows), random.random(rows // repeats).repeat(repeats)
    selected = np.where(random.random(rows) < 0.5, *draws) < chance
    columns = {
        "g": np.array(list("ABCD"))[group],
        "d": selected,
        **dict(zip("abc", x.T, strict=True)),
    }
    frame = pd.DataFrame(columns)
    keywords = {"groups": "g", "decision": "d", "control": list("abc")}
    if repeats > 1:
        return frame.assign(p=np.arange(rows) // repeats), {**keywords, "id": "p"}
    if design == "survey weights":
        return frame.assign(w=random.lognormal(0.3 * x[:, 0], 0.6)), {**keywords, "weight": "w"}
    return frame, keywords


def covered(audits: int, rule: str, effect: float = 0, design: str = "") -> float:
    """How often every group's interval holds its true gap."""
    found = []
    for seed in range(audits):
        frame, keywords = table(seed, rule, effect, design)
        rows = fairgap.audit(frame, **keywords, seed=seed).adjusted
        found.append(covers(rows, effect * (rows["group"] == "B")).all())
    return float(np.mean(found))


def with_proxy(seed: int, rows: int = ROWS) -> pd.DataFrame:
    """`merit` matters most and says nothing of the group. `hobby` tells the group best, and does
    not matter. `postcode` does some of both."""
    random = stream(seed, "proxy")
    group = random.random(rows) < 0.4
    merit, noise, tenure, proxy, hobby = random.normal(size=(5, rows))
    tenure, proxy, hobby = tenure - 0.2 * group, proxy - 1.2 * group, hobby + 1.5 * group
    chance = expit(1.5 * merit + 0.5 * tenure + 0.7 * proxy)
    columns = {"merit": merit, "noise": noise, "tenure": tenure, "postcode": proxy, "hobby": hobby}
    return pd.DataFrame(
        {"g": np.where(group, "B", "A"), "y": random.random(rows) < chance, **columns}
    )


def proxy_first(audits: int) -> float:
    found = []
    for seed in range(audits):
        frame = with_proxy(seed)
        drivers = fairgap.audit(
            frame, groups="g", decision="y", control=[*frame.columns[2:]]
        ).drivers
        found.append(drivers["feature"].iloc[0] == "postcode")
    return float(np.mean(found))


def figures(audits: int = AUDITS) -> Iterator[Figure]:
    for rule in RULES:
        yield Figure(f"a false gap, {rule}", 1 - covered(audits, rule), at_most=0.08)
    for rule in ("straight", "curved", "three cut-offs"):
        yield Figure(f"a direct effect covered, {rule}", covered(audits, rule, EFFECT), 0.92)
    for design in ("survey weights", "five rows a person", "four groups"):
        share = covered(audits, "curved", EFFECT, design)
        yield Figure(f"a direct effect covered, curved, {design}", share, 0.92)
    yield Figure("the planted proxy ranks first", proxy_first(audits // 4), 0.95)


if __name__ == "__main__":
    raise SystemExit(report(figures()))
