"""Audit how a classifier treats groups of people."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairgap.bundle import SNAKEFILE
from fairgap.errors import InputError

if TYPE_CHECKING:
    from fairgap.api.audit import Audit, audit
    from fairgap.api.estimators import GroupBlindClassifier, scorer
    from fairgap.api.pockets import find_pockets
    from fairgap.api.policies import fit_policy
    from fairgap.deploy.policy import Policy

__all__ = [
    "SNAKEFILE",
    "Audit",
    "GroupBlindClassifier",
    "InputError",
    "Policy",
    "audit",
    "find_pockets",
    "fit_policy",
    "scorer",
]

# Imported on first use, so that `fairgap --help` does not wait for pandas.
_HOMES = {
    "Audit": "fairgap.api.audit",
    "audit": "fairgap.api.audit",
    "find_pockets": "fairgap.api.pockets",
    "fit_policy": "fairgap.api.policies",
    "GroupBlindClassifier": "fairgap.api.estimators",
    "scorer": "fairgap.api.estimators",
    "Policy": "fairgap.deploy.policy",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fairgap' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
