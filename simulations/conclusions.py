"""How often a change in a gap, a fix, a lead finding or a miscalibration is false.

Run `python -m simulations.conclusions`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

import fairgap
from fairgap.criteria import CRITERIA
from fairgap.data.people import Attribute, People
from fairgap.measure.changes import Changes
from fairgap.seeds import stream
from simulations.figures import Figure, covers, report

AUDITS = 200


class Setting(NamedTuple):
    """Scores are N(0, 1) + strength x label, less `shift` in every other group."""

    groups: int
    rows: int
    strength: float
    shift: float = 0.0
    thin: bool = False  # the largest group is then a hundred times the smallest

    def __str__(self) -> str:
        kind = "uneven groups" if self.thin else "groups"
        shift = f", shift {self.shift:g}" if self.shift else ""
        return f"{self.groups} {kind}, {self.rows:,} rows, strength {self.strength:g}{shift}"


SETTINGS = (
    *(Setting(groups, 5000, 2.5) for groups in (2, 5, 12, 30)),
    Setting(12, 5000, 1),
    Setting(12, 5000, 2.5, thin=True),
    Setting(30, 20_000, 4, thin=True),
    Setting(2, 5000, 1.5, shift=0.45),
    Setting(12, 20_000, 1.5, shift=0.45),
)


def fixes(setting: Setting, audits: int) -> tuple[float, float]:
    """The lowest coverage of any approach's change in the gap, and how often there is a fix."""
    random, covered, fixed = stream(0, repr(setting)), [], []
    shares = np.geomspace(1, 100 if setting.thin else 1, setting.groups)
    shifts = setting.shift * (np.arange(setting.groups) % 2)
    for _ in range(audits):
        group = random.choice(setting.groups, setting.rows, p=shares / shares.sum())
        label = random.random(setting.rows) < 0.3
        score = random.normal(size=setting.rows) + setting.strength * label - shifts[group]
        audit = fairgap.audit(
            pd.DataFrame({"g": group, "y": label, "s": score}),
            groups="g",
            label="y",
            score="s",
            threshold=setting.strength,
            settings={"bootstrap.replicates": 200},
        )
        cuts, table = audit.cut_offs, audit.mitigations.set_index("approach")
        caught = cuts.weight * ndtr(
            setting.strength - shifts[cuts.group.astype(int)] - cuts.cut_off
        )
        tpr = caught.groupby([cuts.approach, cuts.group]).sum().unstack().loc[table.index]
        # A group with no positive is outside the gap.
        tpr = tpr.loc[:, [table[f"tpr_{name}"].notna().all() for name in tpr.columns]]
        gap = tpr.max(axis=1) - tpr.min(axis=1)
        covered.append(covers(table, gap - gap["given"], "equal_opportunity_change_"))
        fixed.append(table.recommended.any())
    return np.mean(covered, axis=0).min(), np.mean(fixed)


def narrowing(samples: int) -> float:
    """How often TPRs of 0.77 and 0.60 becoming 0.72 and 0.70 are shown to narrow."""
    random, codes = stream(0, "narrowing"), np.repeat([0, 1], 450)
    attribute = Attribute("g", ("a", "b"), codes)
    people, shown = People((attribute,), np.ones(900, np.int8)), []
    for place in random.random((samples, 900)):
        rules = [place < np.take(rates, codes) for rates in ((0.77, 0.6), (0.72, 0.7))]
        changes = Changes(people, attribute, rules, ("tpr",), np.zeros(2, bool))
        new, old = np.array([1]), np.array([0])
        shown.append(changes.upper(CRITERIA["equal_opportunity"], new, old, 0.05, slice(None)) < 0)
    return np.mean(shown)


def false_leads(samples: int) -> tuple[float, float]:
    """With six gaps at the tolerance: how often the lead exceeds, and how often any verdict
    does."""
    random, names, found = stream(0, "leads"), list("abcdef"), []
    cells = np.indices((2,) * 6).reshape(6, -1).T
    rows = pd.DataFrame(np.tile(cells, (2, 1)), columns=names).assign(z=np.repeat([1, 0], 64))
    chance = 0.35 + 0.05 * cells.sum(axis=1)
    for counts in random.multinomial(20_000, np.append(chance, 1 - chance) / 64, samples):
        audit = fairgap.audit(
            rows.assign(n=counts),
            groups=names,
            decision="z",
            count="n",
            settings={"audit.intersections": False},
        )
        found.append(
            [audit.assessment.verdict == "exceeds", (audit.gaps.verdict == "exceeds").any()]
        )
    return tuple(np.mean(found, axis=0))


def miscalibrated(slope: float, rows: int, centre: float, samples: int) -> float:
    random, found = stream(0, f"calibration {slope} {rows}"), []
    for logits in random.logistic(centre, size=(samples, rows)):
        label = random.random(rows) < expit(slope * logits)
        table = pd.DataFrame({"g": "a", "y": label, "s": expit(logits)})
        audit = fairgap.audit(table, groups="g", label="y", score="s", threshold=0.5)
        found.append(audit.calibration_tests.miscalibrated[0])
    return np.mean(found)


def figures(audits: int = AUDITS, settings=SETTINGS) -> Iterator[Figure]:
    for setting in settings:
        covered, fixed = fixes(setting, audits)
        yield Figure(f"{setting}: change covered, worst approach", covered, at_least=0.93)
        if setting.shift:
            yield Figure(f"{setting}: a fix is found", fixed)
        else:
            yield Figure(f"{setting}: a fix for a fair rule", fixed, at_most=0.05)
    yield Figure("A real narrowing is shown", narrowing(20 * audits), at_least=0.8)
    lead, anywhere = false_leads(10 * audits)
    yield Figure("Six gaps at the tolerance: the lead finding exceeds", lead, at_most=0.05)
    yield Figure("Six gaps at the tolerance: some verdict exceeds", anywhere)
    samples = 10 * audits
    yield Figure(
        "A calibration slope of 0.8 is found in 1,000 rows",
        miscalibrated(0.8, 1000, 0, samples),
        at_least=0.8,
    )
    for rows, centre in ((1000, 0), (300, -3)):
        name = f"Calibrated scores fail the test, {rows:,} rows with a median logit of {centre}"
        yield Figure(name, miscalibrated(1, rows, centre, samples), at_most=0.05)


if __name__ == "__main__":
    raise SystemExit(report(figures()))
