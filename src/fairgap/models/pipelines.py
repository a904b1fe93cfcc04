"""A fitted model as an ordinary scikit-learn Pipeline, which needs nothing of fairgap's."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fairgap.models.encoding import Encoder, Passing
from fairgap.models.inputs import as_numbers


def as_pipeline(encoder: Encoder | Passing, estimator: Any) -> Any:
    if isinstance(encoder, Passing):
        return estimator if isinstance(estimator, Pipeline) else Pipeline([("model", estimator)])
    return Pipeline([("encode", _transformer(encoder)), ("model", estimator)])


def _transformer(encoder: Encoder) -> Any:
    """It gives the encoder's matrix to the last bit. Training uses the encoder, which takes a
    twentieth of the time on a sweep's small cells."""
    parts: list[tuple[Any, str]] = []
    example: dict[str, Any] = {}
    for name, plan in encoder.plans.items():
        own, example[name] = encoder.inputs[name], [0.0]
        if own.is_numeric:
            filled = SimpleImputer(strategy="constant", fill_value=plan.fill)
            parts.append((make_pipeline(filled, StandardScaler()), name))
            if plan.has_missing:
                parts.append((MissingIndicator(features="all"), name))
            continue
        numbers = as_numbers(own.values)
        known = np.array(own.values, object) if numbers is None else numbers
        known = np.append(known, np.nan) if plan.has_missing else known
        example[name] = pd.Series(known[:1], dtype=known.dtype)
        indicators = OneHotEncoder(categories=[known], handle_unknown="ignore", sparse_output=False)
        parts.append((indicators, name))
    named = [(f"column{at}", part, [name]) for at, (part, name) in enumerate(parts)]
    fitted = ColumnTransformer(named).fit(pd.DataFrame(example))
    for _, part, (name,) in fitted.transformers_:
        if isinstance(part, Pipeline):
            plan = encoder.plans[name]
            part[-1].mean_, part[-1].scale_ = np.array([plan.centre]), np.array([plan.scale])
            part[-1].var_ = part[-1].scale_ ** 2
    return fitted
