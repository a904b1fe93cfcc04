"""The entries of `mitigate.custom`: training methods that are given the groups."""

import random
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from inspect import signature
from typing import Any

import numpy as np

from fairgap.config.schema import Config
from fairgap.errors import InputError
from fairgap.models.constrained import Reduction, reduction_entry
from fairgap.models.estimators import ANSWERS, SENSITIVE, answer_of, build_estimator, checked_scores
from fairgap.models.recipe import Aim, Answer
from fairgap.outside import TARGET, blamed, built, imported
from fairgap.tables import Array

_TRIED = 200  # rows, to see whether a method draws at random

_KNOWN: dict[Any, Answer] = {}
_GLOBAL_RANDOM = threading.Lock()


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """A method's parts draw from the global generators unless they are given a seed."""
    with _GLOBAL_RANDOM:
        states = np.random.get_state(), random.getstate()
        np.random.seed(seed)
        random.seed(seed)
        try:
            yield
        finally:
            np.random.set_state(states[0])
            random.setstate(states[1])


def _setting(name: str) -> str:
    return f"mitigate.custom.{name}"


def _unfitted(name: str, entry: Mapping[str, Any], config: Config, seed: int) -> Any:
    """It gets the run's classifier and seed if it takes them, and its entry gives none."""
    setting, given = _setting(name), dict(entry)
    with blamed(setting):
        takes = signature(imported(entry[TARGET], setting)).parameters
    if "estimator" in takes:
        given.setdefault("estimator", build_estimator(config.model, seed))
    if "random_state" in takes:
        given.setdefault("random_state", seed)
    return built(given, setting)


def answer_of_entry(name: str, config: Config) -> Answer:
    """Every step asks, so it is kept while the entry and its class are the same."""
    entry, setting = config.mitigate.custom[name], _setting(name)
    key = repr(entry), repr(config.model), imported(entry[TARGET], setting)
    if key not in _KNOWN:
        method = _unfitted(name, entry, config, 0)
        if not (hasattr(method, "fit") and any(hasattr(method, way) for way in ANSWERS)):
            raise InputError(
                f"{setting}: {entry[TARGET]} needs fit(X, y, {SENSITIVE}=), and predict_proba(X) "
                "or predict(X)."
            )
        _KNOWN[key] = answer_of(method, offered=True)
    return _KNOWN[key]


def fit_method(
    name: str, config: Config, aim: Aim | None, matrix: Any, label: Array, groups: Array
) -> Any:
    """It gets copies, since other models are trained on the same arrays."""
    entry = config.mitigate.custom.get(name) or reduction_entry(config, aim)
    method = _unfitted(name, entry, config, config.seed)
    with _seeded(config.seed), blamed(f"{name}: fit"):
        method.fit(matrix.copy(), label.astype(int), **{SENSITIVE: groups.copy()})
    first, again = (method_scores(name, method, matrix[:_TRIED], groups[:_TRIED]) for _ in range(2))
    if not np.allclose(first, again):
        raise InputError(
            f"{name} decides at random, so no run could be repeated. Let its predict return each "
            "row's chance of selection instead."
        )
    # Without our class around it, a saved mixture needs nothing but scikit-learn.
    return method.mixture if isinstance(method, Reduction) else method


def method_scores(name: str, method: Any, matrix: Any, groups: Array) -> Array:
    return checked_scores(name, method, matrix.copy(), groups.copy())
