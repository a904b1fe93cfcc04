"""A classifier that is handed to an audit as an object."""

from typing import Any

import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder

from fairgap.config.schema import Config, GivenModel
from fairgap.data.values import RawTable
from fairgap.errors import InputError
from fairgap.models.features import listed_features

_ENCODERS = (ColumnTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder)


def with_model(config: Config, model: Any, frame: pd.DataFrame) -> Config:
    try:
        unfitted = clone(model)
        is_usable = is_classifier(unfitted)
    except (TypeError, AttributeError, RuntimeError):
        is_usable = False
    if not is_usable:
        raise InputError(
            "model takes a name such as 'boosting', or a scikit-learn classifier, not "
            f"{model!r:.80}."
        )
    if not config.trains:
        raise InputError(
            "A model is trained on features= and label=. Leave out model to audit given scores or "
            "decisions."
        )
    encodes = any(isinstance(part, _ENCODERS) for part in unfitted.get_params().values())
    raw, kind = RawTable(frame), type(unfitted)
    dtypes = {name: str(raw.series(name).dtype) for name in listed_features(config)}
    stated = {**vars(config.model), "estimator": f"{kind.__module__}.{kind.__name__}", "params": {}}
    given = GivenModel(**stated, instance=unfitted, dtypes=dtypes if encodes else None)
    return config.model_copy(update={"model": given})
