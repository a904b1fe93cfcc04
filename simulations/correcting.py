"""Whether the blind correction's interval holds the true gap of the policy that is saved.

The scores are given, so it is cross-fitted. The truth is the saved policy's gap on 200,000 new
rows. Run `python -m simulations.correcting`.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit

import fairgap
from fairgap.seeds import stream
from simulations.figures import Figure, covers, report

AUDITS, NEW_ROWS = 100, 200_000
FEATURES = ["merit", "postcode", "work"]
SETTINGS = (
    ("demographic_parity", 2, 6000),
    ("equal_opportunity", 2, 6000),
    ("predictive_equality", 2, 1500),
    ("equalized_odds", 3, 6000),
)


def people(seed: int, rows: int, groups: int = 2) -> pd.DataFrame:
    """The score leans on two features that tell the group, more than the label does."""
    random = stream(seed, "correcting")
    group = random.integers(groups, size=rows)
    merit, postcode = random.normal(size=rows), random.normal(size=rows) - 1.5 * (group == 1)
    work = np.where(random.random(rows) < 0.5, group, random.integers(groups, size=rows))
    label = random.random(rows) < expit(1.5 * merit + 0.2 * postcode - 0.2 * (work == 2))
    score = expit(1.5 * merit + 0.7 * postcode - 0.7 * (work == 2) + 0.5)
    columns = {"merit": merit, "postcode": postcode, "work": np.char.add("w", work.astype(str))}
    return pd.DataFrame(
        {"g": np.char.add("g", group.astype(str)), "y": label, "s": score, **columns}
    )


def audits(criterion: str, groups: int, rows: int, count: int) -> pd.DataFrame:
    """The correction's row of `gaps` in each audit, with its `truth`."""
    new, found = people(10**6, NEW_ROWS, groups), []
    keywords = {"groups": "g", "label": "y", "criterion": criterion}
    settings = {"mitigate.approaches": ["blind_correction"], "mitigate.frontier": []}
    for seed in range(count):
        scored = {"score": "s", "threshold": 0.5, "features": FEATURES, "settings": settings}
        audit = fairgap.audit(people(seed, rows, groups), **keywords, **scored, seed=seed)
        decided = audit.policies["blind_correction"].decide(new)
        truth = fairgap.audit(new, **keywords, decision=decided).gaps.set_index("criterion")
        own = audit.mitigations.iloc[1]
        limits = {side: own[f"{criterion}_{side}"] for side in ("low", "high", "verdict")}
        found.append({**limits, "truth": truth["value"][criterion]})
    return pd.DataFrame(found)


def figures(count: int = AUDITS) -> Iterator[Figure]:
    for criterion, groups, rows in SETTINGS:
        found = audits(criterion, groups, rows, count)
        name = f"{criterion}, {groups} groups, {rows:,} rows"
        within = found["verdict"] == "within"
        yield Figure(f"{name}: covered", covers(found, found["truth"]).mean(), 0.93)
        yield Figure(f"{name}: within", within.mean())
        yield Figure(
            f"{name}: falsely within", (within & (found["truth"] > 0.05)).mean(), at_most=0.03
        )
        yield Figure(f"{name}: mean true gap", found["truth"].mean())


if __name__ == "__main__":
    raise SystemExit(report(figures()))
