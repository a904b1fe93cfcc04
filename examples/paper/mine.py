"""A method, a metric and a population of your own. Run `fairgap run experiment=mine` here."""

import numpy as np
import pandas as pd


class Massaging:
    """Relabel the rows nearest the boundary until all groups have one base rate, then retrain
    (Kamiran and Calders 2012)."""

    def __init__(self, estimator):
        self.estimator = estimator

    def fit(self, X, y, sensitive_features):
        score = pd.Series(self.estimator.fit(X, y).predict_proba(X)[:, 1])
        rank = (score + y).groupby(sensitive_features).rank(pct=True)
        self.estimator.fit(X, rank > 1 - y.mean())
        return self

    def predict_proba(self, X):
        return self.estimator.predict_proba(X)


def profit(y_true, y_pred, sample_weight=None):
    """A good loan earns 1, and a bad one loses 2."""
    return np.average(y_pred * np.where(y_true, 1, -2), weights=sample_weight)


def borrowers(n, rng, shift):
    region = rng.choice(["north", "south"], n)
    income = rng.normal(size=n) - shift * (region == "south")
    rent = rng.normal(size=n) - 2 * (region == "south")
    repaid = income + rng.logistic(scale=0.5, size=n) > -0.5
    return pd.DataFrame({"region": region, "income": income, "rent": rent, "repaid": repaid})
