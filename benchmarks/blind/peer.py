"""Fit one peer in its own environment: `peer.py TOOL ROWS.npz MODEL CRITERION TOLERANCE...`.

It prints the seconds, and the held-out gap and accuracy at each tolerance.
"""

import json
import sys
import time

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

MODELS = {
    "boosting": lambda: HistGradientBoostingClassifier(random_state=0),
    "logistic": lambda: LogisticRegression(solver="newton-cholesky", tol=1e-8),
}
RATES = {
    "demographic_parity": [(0, 1)],
    "equal_opportunity": [(1,)],
    "predictive_equality": [(0,)],
    "equalized_odds": [(0,), (1,)],
}


def fairlearn(rows, model, criterion, tolerances):
    """The exponentiated gradient, judged by its expected decisions."""
    from fairlearn import reductions

    constraint = {
        "demographic_parity": reductions.DemographicParity,
        "equal_opportunity": reductions.TruePositiveRateParity,
        "predictive_equality": reductions.FalsePositiveRateParity,
        "equalized_odds": reductions.EqualizedOdds,
    }[criterion]
    # It bounds a group's distance from the overall rate, which for the smaller group is this share
    # of the gap.
    share = np.bincount(rows["group"]).max() / len(rows["group"])
    for tolerance in tolerances:
        bound = constraint(difference_bound=tolerance * share)
        found = reductions.ExponentiatedGradient(model(), bound)
        found.fit(rows["X"], rows["y"], sensitive_features=rows["group"])
        yield found._pmf_predict(rows["test_X"])[:, 1]


def oxonfair(rows, model, criterion, tolerances, use_fast=True):
    """Thresholds on inferred groups, tuned on a third of the training rows."""
    from oxonfair import DataDict, FairPredictor
    from oxonfair import group_metrics as metrics

    constraint = {
        "demographic_parity": metrics.demographic_parity,
        "equal_opportunity": metrics.equal_opportunity,
        "predictive_equality": metrics.false_pos_rate.diff,
        "equalized_odds": metrics.equalized_odds_max,
    }[criterion]
    X, tune_X, y, tune_y, group, tune_group = train_test_split(
        rows["X"], rows["y"], rows["group"], test_size=1 / 3, random_state=0
    )
    found = FairPredictor(
        model().fit(X, y),
        DataDict(tune_y, tune_X, tune_group),
        inferred_groups=model().fit(X, group),
        use_fast=use_fast,
    )
    for at, tolerance in enumerate(tolerances):
        found.fit(metrics.accuracy, constraint, tolerance, recompute=not at)
        yield found.predict(rows["test_X"])


TOOLS = {
    "fairlearn": fairlearn,
    "oxonfair": oxonfair,
    "oxonfair-slow": lambda *given: oxonfair(*given, use_fast=False),
}


def judged(rows, criterion, chance):
    """The held-out gap and accuracy."""
    label, group = rows["test_y"], rows["test_group"]
    gaps = [
        np.ptp([chance[np.isin(label, among) & (group == own)].mean() for own in np.unique(group)])
        for among in RATES[criterion]
    ]
    return float(max(gaps)), float(np.mean(np.where(label == 1, chance, 1 - chance)))


if __name__ == "__main__":
    tool, file, model, criterion, *tolerances = sys.argv[1:]
    rows, started = dict(np.load(file)), time.process_time()
    chances = list(TOOLS[tool](rows, MODELS[model], criterion, [*map(float, tolerances)]))
    seconds = time.process_time() - started
    print(json.dumps({"seconds": seconds, "points": [judged(rows, criterion, c) for c in chances]}))
