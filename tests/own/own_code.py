"""What a researcher might write."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression


def people(n, rng, shift=1.0):
    """Given the label, x is normal, so a cut-off's true rates have a closed form."""
    g, y = rng.choice(["a", "b"], n), rng.random(n) < 0.4
    x = rng.normal(size=n) + 1.5 * y - shift * (g == "b")
    flipped = y & (g == "b") & (rng.random(n) < 0.4)
    columns = {"g": g, "h": rng.choice(["u", "v"], n), "x": x, "z": rng.normal(size=n)}
    return pd.DataFrame({**columns, "y": y, "seen": y & ~flipped})


def unseeded(n, rng):
    return people(n, np.random.default_rng())


def self_seeded(n, rng):
    return people(n, np.random.default_rng(0))


def no_table(n, rng):
    return rng.random(n)


class Balanced:
    """Group-blind scores."""

    def __init__(self, estimator):
        self.estimator = estimator

    def fit(self, X, y, sensitive_features):
        self.estimator.fit(X, y, sample_weight=np.where(sensitive_features == "b", 1 + 3 * y, 1))

    def predict_proba(self, X):
        return self.estimator.predict_proba(X)


class Quota:
    """Decisions by group, beside scores that are not."""

    def __init__(self, share=0.3):
        self.share = share

    def fit(self, X, y, sensitive_features):
        first = pd.Series(X[:, 0])
        self.cuts = first.groupby(sensitive_features).quantile(1 - self.share).to_dict()
        X[:] = 0

    def predict_proba(self, X):
        return np.full((len(X), 2), 0.5)

    def predict(self, X, sensitive_features):
        return X[:, 0] > np.array([self.cuts.get(g, np.inf) for g in sensitive_features])


class Dice(Balanced):
    def predict_proba(self, X):
        return np.random.default_rng().random(len(X))


class Margins(Balanced):
    def predict_proba(self, X):
        return self.estimator.decision_function(X)


class Ungrouped(Balanced):
    def fit(self, X, y):
        return self


class Failing(Balanced):
    def fit(self, X, y, sensitive_features):
        return {}["lost"]


class Open(ClassifierMixin, BaseEstimator):
    """It takes any parameter, as LightGBM does."""

    def __init__(self, **kwargs):
        self.kwargs = kwargs

    def fit(self, X, y):
        self.fitted_ = LogisticRegression(**self.kwargs).fit(X, y)
        return self

    def predict_proba(self, X):
        return self.fitted_.predict_proba(X)


def unweighted(y_true, y_pred, sample_weight=None):
    return np.mean(y_true == y_pred)


def f1(y_true, y_pred, sample_weight):
    return 2 * (y_true * y_pred) @ sample_weight / ((y_true + y_pred) @ sample_weight)


class Loose(Quota):
    def predict(self, X, **given):
        return super().predict(X, given["sensitive_features"])


class Resampling(Balanced):
    def fit(self, X, y, sensitive_features):
        rows = np.random.choice(len(y), 100)
        self.estimator.fit(X[rows], y[rows])


class Logits(Open):
    def predict_proba(self, X):
        return self.fitted_.decision_function(X)


def fixed_size(n, rng):
    return people(500, rng)
