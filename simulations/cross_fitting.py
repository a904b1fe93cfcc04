"""Whether a cross-fitted policy's intervals hold the true gap of the policy that is saved.

Scores are N(0, 1) + 1.5 x label, less 0.45 in every other group, at a prevalence of 0.3. At the
threshold of 0.75 the true positive rates are 15 points apart. Run `python -m
simulations.cross_fitting`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

import fairgap
from fairgap.criteria import CRITERIA
from fairgap.seeds import stream
from simulations.figures import Figure, covers, report

AUDITS = 300
STRENGTH, SHIFT, PREVALENCE, THRESHOLD = 1.5, 0.45, 0.3, 0.75
POLICIES = [name for name, criterion in CRITERIA.items() if criterion.has_policy]


class Setting(NamedTuple):
    groups: int
    rows: int
    uneven: bool = False  # the largest group is then ten times the smallest
    rounded: bool = False  # scores are then in steps of 0.5

    def __str__(self) -> str:
        kind = "uneven groups" if self.uneven else "groups"
        return (
            f"{self.groups} {kind}, {self.rows:,} rows{', coarse scores' if self.rounded else ''}"
        )


SETTINGS = (
    Setting(2, 8000),
    Setting(2, 1500),
    Setting(2, 8000, rounded=True),
    Setting(3, 8000, uneven=True),
    Setting(5, 20_000),
    Setting(12, 8000),
    Setting(12, 60_000),
)


def true_gaps(cuts: pd.DataFrame, setting: Setting) -> pd.DataFrame:
    """By approach and criterion, from each saved rule's cut-offs."""
    shift = SHIFT * (cuts.group.astype(int) % 2)
    edge = np.ceil(2 * cuts.cut_off) / 2 - 0.25 if setting.rounded else cuts.cut_off
    rates = pd.DataFrame({"tpr": ndtr(STRENGTH - shift - edge), "fpr": ndtr(-shift - edge)})
    rates = rates.mul(cuts.weight, axis=0).groupby([cuts.approach, cuts.group]).sum()
    rates["selection_rate"] = PREVALENCE * rates.tpr + (1 - PREVALENCE) * rates.fpr
    spread = rates.groupby("approach").agg(np.ptp)
    return pd.DataFrame({name: spread[list(CRITERIA[name].rates)].max(axis=1) for name in POLICIES})


def audits(setting: Setting, count: int) -> pd.DataFrame:
    """A row for each audit, fitted approach and criterion."""
    random, found = stream(0, repr(setting)), []
    shares = np.geomspace(1, 10 if setting.uneven else 1, setting.groups)
    for _ in range(count):
        group = random.choice(setting.groups, setting.rows, p=shares / shares.sum())
        label = random.random(setting.rows) < PREVALENCE
        score = random.normal(size=setting.rows) + STRENGTH * label - SHIFT * (group % 2)
        df = pd.DataFrame(
            {"g": group, "y": label, "s": (2 * score).round() / 2 if setting.rounded else score}
        )
        audit = fairgap.audit(
            df,
            groups="g",
            label="y",
            score="s",
            threshold=THRESHOLD,
            settings={"bootstrap.replicates": 1},
        )
        table = audit.mitigations.set_index("approach")
        truth = true_gaps(audit.cut_offs, setting).loc[table.index]
        for name in POLICIES:
            figures = {
                "covered": covers(table, truth[name], f"{name}_"),
                "change_covered": covers(
                    table, truth[name] - truth[name]["given"], f"{name}_change_"
                ),
                "within": table[f"{name}_verdict"] == "within",
                "false_within": (table[f"{name}_verdict"] == "within") & (truth[name] > 0.05),
            }
            found.append(
                pd.DataFrame(figures).assign(criterion=name, fixed=table.recommended.any())[1:]
            )
    return pd.concat(found)


def figures(count: int = AUDITS, settings=SETTINGS) -> Iterator[Figure]:
    for setting in settings:
        shares = audits(setting, count).groupby(["approach", "criterion"]).mean()
        own = shares.loc[[(name, name) for name in POLICIES]]
        yield Figure(
            f"{setting}: a policy's own gap is covered, worst criterion",
            own.covered.min(),
            at_least=0.93,
        )
        yield Figure(f"{setting}: any fitted rule's gap, worst of 40", shares.covered.min())
        yield Figure(
            f"{setting}: a policy's change is covered, worst criterion",
            own.change_covered.min(),
            at_least=0.93,
        )
        yield Figure(
            f"{setting}: a false `within`, worst of 40", shares.false_within.max(), at_most=0.05
        )
        shown = shares.within["equal_opportunity", "equal_opportunity"]
        yield Figure(
            f"{setting}: the equal opportunity policy is `within`",
            shown,
            at_least=0.9 * (setting == SETTINGS[0]),
        )
        yield Figure(f"{setting}: a fix is recommended", shares.fixed.mean())


def challengers(tried: int, count: int) -> Iterator[Figure]:
    """Each challenger has noise of its own, and just the first model's true rates."""
    random, fairer, covered = stream(0, f"challengers {tried}"), [], []
    names = [f"m{n}" for n in range(tried + 1)]
    for _ in range(count):
        group, label = random.integers(2, size=4000), random.random(4000) < PREVALENCE
        noise = 0.9 * random.normal(size=4000) + 0.19**0.5 * random.normal(size=(len(names), 4000))
        decided = noise + STRENGTH * label - SHIFT * group >= THRESHOLD
        df = pd.DataFrame({"g": group, "y": label, **dict(zip(names, decided, strict=True))})
        changes = fairgap.audit(df, groups="g", label="y", decision=names).changes
        fairer.append((changes.shown == "narrower").any())
        covered.append(covers(changes, 0).groupby(changes.measure).mean())
    yield Figure(
        f"{tried} challengers that are no fairer: one is called so", np.mean(fairer), at_most=0.05
    )
    yield Figure(
        f"{tried} challengers: a change is covered, worst measure",
        np.mean(covered, axis=0).min(),
        at_least=0.93,
    )


if __name__ == "__main__":
    raise SystemExit(report([*figures(), *challengers(1, 4 * AUDITS), *challengers(8, 2 * AUDITS)]))
