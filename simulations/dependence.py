"""Whether intervals and tests hold under weights, and where one person has several rows.

Run `python -m simulations.dependence`.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

import fairgap
from fairgap.criteria import CRITERIA
from fairgap.seeds import stream
from simulations.figures import Figure, covers, report

SAMPLES = 2000


class Design(NamedTuple):
    name: str
    draw: Callable[[np.random.Generator], pd.DataFrame]
    keywords: dict[str, Any]
    rates: np.ndarray  # each group's true one
    criterion: str = "demographic_parity"


def _heavy_selected(rates, weight, random):
    """Selected people are sampled once in `weight` times."""
    group = np.repeat(np.arange(len(rates)), 500)
    selected = random.random(len(group)) < (rates / (rates + weight * (1 - rates)))[group]
    return pd.DataFrame({"g": group, "d": selected, "w": np.where(selected, weight, 1.0)})


def _case_control(fpr, random):
    """At a prevalence of 2% and a TPR of 0.7, with one negative kept in 50."""
    group, label = np.repeat([0, 1], 500), random.random(1000) < 0.02 / (0.02 + 0.98 / 50)
    selected = random.random(1000) < np.where(label, 0.7, fpr[group])
    return pd.DataFrame({"g": group, "y": label, "d": selected, "w": np.where(label, 1.0, 50)})


def repeated(rates, people, spread, random):
    """People with 12 rows at the median, whose decisions have a correlation of 0.5."""
    group = np.repeat(np.arange(len(rates)), people)
    rows = np.ceil(12 * np.exp(spread * random.normal(size=len(group)))).astype(int)
    person = np.repeat(np.arange(len(group)), rows)
    chance = random.beta(rates[group], 1 - rates[group])
    return pd.DataFrame(
        {"g": group[person], "p": person, "d": random.random(len(person)) < chance[person]}
    )


def designs() -> Iterator[Design]:
    two, weighted = np.array([0.3, 0.4]), {"weight": "w"}
    for weight in (3, 10):
        name = f"Selected rows weigh {weight} times the rest"
        yield Design(name, partial(_heavy_selected, two, weight), weighted, two)
    fpr = np.array([0.05, 0.1])
    name, ppv = "Case-control, 1 negative kept in 50, precision", 0.014 / (0.014 + 0.98 * fpr)
    yield Design(
        name, partial(_case_control, fpr), {**weighted, "label": "y"}, ppv, "predictive_parity"
    )
    for people, spread, kind in ((100, 0, "12 rows each"), (30, 1, "rows of lognormal number")):
        for groups in (2, 5):
            rates = np.linspace(0.3, 0.3 + 0.1 * (groups == 2), groups)
            name = f"{groups} groups of {people} people, {kind}"
            yield Design(name, partial(repeated, rates, people, spread), {"id": "p"}, rates)


def coverage(design: Design, samples: int) -> tuple[float, float]:
    """Of the gap, and of the groups' rates."""
    random, found = stream(0, design.name), []
    for _ in range(samples):
        audit = fairgap.audit(design.draw(random), groups="g", decision="d", **design.keywords)
        gap = audit.gaps[audit.gaps.criterion == design.criterion]
        rates = audit.rates[audit.rates.metric == CRITERIA[design.criterion].rates[0]]
        found.append([covers(gap, np.ptp(design.rates)).mean(), covers(rates, design.rates).mean()])
    return tuple(np.mean(found, axis=0))


def _scored_people(random):
    """300 people of uneven size. Their scores are calibrated, and their errors follow no column."""
    person = np.repeat(
        np.arange(300), np.ceil(6 * np.exp(random.normal(size=300) * 0.7)).astype(int)
    )
    label = random.random(300) < 0.5
    signal = label[person] - 0.5 + 0.9 * random.normal(size=300)[person]
    signal += np.sqrt(0.19) * random.normal(size=len(person))
    others = {name: random.normal(size=300)[person] for name in ("a", "b")}
    columns = {"g": person % 2, "p": person, "y": label[person], "s": expit(signal)}
    return pd.DataFrame({**columns, "year": random.integers(0, 4, len(person)), **others})


def beyond_rates(samples: int) -> Iterator[Figure]:
    random, found = stream(0, "scored people"), []
    keywords = {"groups": "g", "label": "y", "score": "s", "threshold": 0.5, "id": "p"}
    for _ in range(samples):
        audit = fairgap.audit(
            _scored_people(random),
            **keywords,
            within="year",
            search=["a", "b"],
            settings={
                "mitigate.approaches": ["equal_opportunity_plain"],
                "bootstrap.replicates": 400,
            },
        )
        metrics, pairs = audit.score_metrics, audit.pooled_pairs
        cuts = audit.cut_offs.query("approach != 'given'").cut_off.to_numpy()
        change = (
            np.ptp(ndtr(0.5 - np.log(cuts / (1 - cuts)))) if np.isfinite(cuts).all() else np.nan
        )
        found.append(
            [
                len(audit.pockets) > 0,
                audit.calibration_tests.miscalibrated.any(),
                covers(metrics[metrics.metric == "auc"], ndtr(np.sqrt(0.5))).mean(),
                covers(pairs[pairs.criterion == "demographic_parity"], 0).mean(),
                covers(audit.bootstrap.query("metric == 'selection_rate'"), 0.5).mean(),
                covers(audit.mitigations.iloc[1], change, "equal_opportunity_change_"),
            ]
        )
    pockets, alarms, *covered = np.mean(found, axis=0)
    yield Figure("Repeated people: a false pocket", pockets, at_most=0.05)
    yield Figure("Repeated people: calibrated scores called miscalibrated", alarms, at_most=0.05)
    names = ("AUC", "the gap pooled over years", "the bootstrap's rates", "the change in a gap")
    for name, share in zip(names, covered, strict=True):
        yield Figure(
            f"Repeated people: coverage of {name}",
            share,
            at_least=0 if "bootstrap" in name else 0.93,
        )


def figures(samples: int = SAMPLES) -> Iterator[Figure]:
    for design in designs():
        gap, rates = coverage(design, samples)
        yield Figure(f"{design.name}: gap covered", gap, at_least=0.93)
        yield Figure(f"{design.name}: rates covered", rates)
    yield from beyond_rates(samples // 2)


if __name__ == "__main__":
    raise SystemExit(report(figures()))
