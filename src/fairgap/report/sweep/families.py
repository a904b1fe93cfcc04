"""The families of measures. Each is a figure and a section of the page."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fairgap.criteria import CRITERIA
from fairgap.measure.intervals import rate_limits
from fairgap.report import words
from fairgap.report.sweep.view import View
from fairgap.tables import Array


@dataclass(frozen=True)
class Measure:
    """`guide` names its nominal line. `measured` is the estimate that goes beside a truth."""

    name: str
    title: str
    scale: Literal["share", "points", "signed", "percent", "plain"] = "share"
    guide: Literal["", "zero", "tolerance", "confidence", "alpha", "target"] = ""
    drawn: bool = True
    measured: str = ""


@dataclass(frozen=True)
class Family:
    """One that is not `by_approach` describes whole cells."""

    stem: str
    title: str
    about: str
    measures: list[Measure]
    by_approach: bool = True


def monte_carlo_limits(rows: pd.DataFrame, share: bool, alpha: float = 0.05) -> tuple[Array, Array]:
    """Student's limits of summary rows; for a share binomial ones, which do not vanish at 0."""
    value, error, cells = (rows[name].to_numpy(float) for name in ("value", "mc_error", "cells"))
    if not share:
        reach = stdtrit(cells - 1, 1 - alpha / 2) * error
        return value - reach, value + reach
    _, low, high = rate_limits(np.where(np.isnan(error), np.nan, value), cells, alpha)
    return low, high


def _against_truth(view: View) -> list[Family]:
    metric = CRITERIA[view.criterion].rates[0]
    smallest = "coverage_smallest_group"
    return [
        Family(
            "intervals",
            "Intervals of the gap",
            f"How often the interval of the {view.gap} holds the fitted rule's true gap.",
            [
                Measure("coverage", "Our coverage", guide="confidence"),
                Measure("bootstrap_coverage", "Percentile bootstrap's", guide="confidence"),
                Measure("width", "Our width, points", "points"),
                Measure("bootstrap_width", "Bootstrap's width, points", "points", drawn=False),
            ],
        ),
        Family(
            "rates",
            "Intervals of the rates",
            f"How often the interval of the {words.METRICS[metric]} holds the true rate, in the "
            "group with the fewest people behind it. The width is the mean over groups.",
            [
                Measure(f"{metric}_{smallest}", "Our coverage", guide="confidence"),
                Measure(
                    f"{metric}_bootstrap_{smallest}", "Percentile bootstrap's", guide="confidence"
                ),
                Measure(f"{metric}_width", "Our width, points", "points"),
            ],
        ),
    ]


def _mitigations(view: View) -> Family:
    figures: list[tuple[str, str, Literal["points", "plain", "percent"]]] = [
        ("gap", "gap, points", "points"),
        ("cost", words.cost_name(view.config), "plain"),
        ("accuracy", "accuracy", "percent"),
    ]
    measures = []
    for name, title, scale in figures:
        guide: Literal["tolerance", ""] = "tolerance" if name == "gap" else ""
        mean = f"{name}_mean"
        measures.append(Measure(mean, f"Measured {title}", scale, guide, not view.has_truth))
        measures.append(Measure(f"{name}_truth", f"True {title}", scale, guide, measured=mean))
    price = f"price_{'truth' if view.has_truth else 'mean'}"
    return Family(
        "mitigations",
        "What the mitigations achieve and cost",
        f"The {view.gap} and the cost of each approach, as means over {view.unit}s."
        + " The given rule's gap is on all rows, and the rest on the test rows."
        * (not view.config.trains),
        [
            *measures,
            Measure("truly_within", "Truly within the tolerance", drawn=False),
            Measure(price, "Cost over one cut-off", "plain", drawn=False),
        ],
    )


def families(view: View) -> list[Family]:
    """Those that apply, each with the measures that the sweep has."""
    every = [
        *_against_truth(view) * view.has_truth,
        Family(
            "gaps",
            "Spread and bias of the gap" if view.has_truth else "Spread of the gap",
            f"The {view.gap} as measured. Its spread is the standard deviation over {view.unit}s."
            + " A gap cannot be negative, so noise biases it upwards." * view.has_truth,
            [
                Measure("gap_mean", "Mean gap, points", "points", "tolerance"),
                Measure("gap_spread", "Spread, points", "points"),
                Measure("gap_truth", "True gap, points", "points", drawn=False),
                Measure("gap_bias", "Bias, points", "signed", "zero"),
            ],
        ),
        Family(
            "verdicts",
            "Verdicts",
            f"The verdicts on {view.gap_name()}, as shares of the fitted cells."
            + " One is wrong if it is decided and the truth says otherwise." * view.has_truth,
            [
                Measure("verdict_within", "Within"),
                Measure("verdict_exceeds", "Exceeds"),
                Measure("verdict_inconclusive", "Inconclusive", drawn=not view.has_truth),
                Measure("verdict_degenerate", "Degenerate"),
                Measure("verdict_undefined", "Undefined", drawn=False),
                Measure("wrong", "Wrong", guide="alpha"),
            ],
        ),
        *[_mitigations(view)] * (len(view.approaches) > 1),
        Family(
            "pockets",
            "Pockets and thin cells",
            "How often the search confirms a pocket, of the fitted cells, and how often a cell is "
            "too thin to fit."
            + " The planted pocket is its group with a tenure edge within 1 of the true one."
            * view.has_truth,
            [
                Measure("pocket_found", "Any pocket found"),
                Measure("planted_pocket_found", "Planted pocket found"),
                Measure("thin", "Too thin to fit"),
            ],
            by_approach=False,
        ),
    ]
    kept = [
        replace(family, measures=[m for m in family.measures if len(view.measure(m.name))])
        for family in every
    ]
    return [family for family in kept if family.measures]
