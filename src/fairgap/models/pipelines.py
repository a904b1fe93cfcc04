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
    parts: list[tuple[Any, list[str]]] = []
    example: dict[str, Any] = {}
    for name, plan in encoder.plans.items():
        own, example[name] = encoder.inputs[name], [plan.fill]
        if own.is_numeric:
            # Numbers that stand together share one step, which learns their fills from the example.
            if not (parts and isinstance(parts[-1][0], Pipeline)):
                parts.append((make_pipeline(SimpleImputer(), StandardScaler()), []))
            parts[-1][1].append(name)
            if plan.has_missing:
                parts.append((MissingIndicator(features="all"), [name]))
            continue
        numbers = as_numbers(own.values)
        known = np.array(own.values, object) if numbers is None else numbers
        known = np.append(known, np.nan) if plan.has_missing else known
        example[name] = pd.Series(known[:1], dtype=known.dtype)
        indicators = OneHotEncoder(categories=[known], handle_unknown="ignore", sparse_output=False)
        parts.append((indicators, [name]))
    named = [(f"columns{at}", part, names) for at, (part, names) in enumerate(parts)]
    fitted = ColumnTransformer(named).fit(pd.DataFrame(example))
    for _, part, names in fitted.transformers_:
        if isinstance(part, Pipeline):
            plans = [encoder.plans[name] for name in names]
            part[-1].mean_ = np.array([plan.centre for plan in plans])
            part[-1].scale_ = np.array([plan.scale for plan in plans])
            part[-1].var_ = part[-1].scale_ ** 2
    return fitted
