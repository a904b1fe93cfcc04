"""Turning a DataFrame and keywords into checked settings and rows."""

from collections.abc import Mapping, Sequence
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fairgap.config.checking import updated
from fairgap.config.composing import compose_groups, escaped, resolved
from fairgap.config.keywords import keyword_settings
from fairgap.config.schema import Config
from fairgap.data.frames import Frame
from fairgap.data.people import People
from fairgap.data.prepare import prepare
from fairgap.data.values import RawTable
from fairgap.outside import name_of, search_in

Names = str | Sequence[str]

# Columns by name, or their values: an array, a Series, a table, or a list or mapping of those.
Columns = Names | ArrayLike | Frame | Mapping[str, ArrayLike]

# `COL=V` as on the command line, several of them, or `{column: values}`.
Values = str | float | Sequence[object] | Mapping[str, object]


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    if isinstance(value, type | FunctionType):
        return name_of(value)
    return value.tolist() if isinstance(value, np.generic | np.ndarray | pd.Index) else value


def read_inputs(
    df: pd.DataFrame, keywords: Mapping[str, Any], settings: Mapping[str, Any] | None
) -> tuple[Config, People]:
    """Check the keywords, then read the columns that they name."""
    stated = {name: value for name, value in keywords.items() if value is not None}
    model, given = stated.pop("model", None), _plain(stated)
    chosen = {"data": "table", **({"model": model} if isinstance(model, str) else {})}
    changes = {**keyword_settings(given, settings or ()), **_plain(dict(settings or {}))}
    config = resolved(updated(compose_groups(chosen), escaped(changes)))
    search_in(config.outside)
    if model is not None and not isinstance(model, str):
        from fairgap.api.given_model import with_model  # scikit-learn is slow to import

        config = with_model(config, model, df)
    return config, prepare(RawTable(df), config)
