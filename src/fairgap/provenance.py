"""What a result depends on: hashes of the code and the input, and package versions."""

import hashlib
import platform
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fairgap.bundle import PACKAGE
from fairgap.errors import InputError

_PACKAGES = (
    "fairgap numpy pandas scipy scikit-learn pyarrow python-calamine matplotlib snakemake "
    "hydra-core"
)


@cache
def versions() -> dict[str, str]:
    """The versions of Python and of the packages that results depend on."""
    names = [*_PACKAGES.split(), *["fairlearn"] * (find_spec("fairlearn") is not None)]
    return {"python": platform.python_version(), **{name: version(name) for name in names}}


@cache
def code_hash(part: str) -> str:
    """A hash of one subpackage's source, or for "." of the modules at the top."""
    files = PACKAGE.glob("*.py") if part == "." else (PACKAGE / part).rglob("*.*")
    found = hashlib.sha256()
    for path in sorted(path for path in files if path.is_file() and path.suffix != ".pyc"):
        found.update(path.name.encode() + path.read_bytes())
    return found.hexdigest()[:16]


@cache
def estimator_hash(name: str) -> str | None:
    """A hash of the module that defines a classifier from outside scikit-learn."""
    if name.startswith("sklearn."):
        return None
    try:
        spec = find_spec(name.rpartition(".")[0])
    except (ImportError, ValueError):
        return None  # The check of the model says what is wrong with the name.
    return file_hash(spec.origin) if spec and spec.origin and spec.has_location else None


def file_hash(path: str) -> str:
    """The SHA-256 of a file's content. A name, a size and a date can all stay the same."""
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def provenance(name: str, command: str | None, source: dict[str, str] | None) -> dict[str, Any]:
    """The record of a run. It has no date or host, so the same run gives the same bytes."""
    parts = [".", *sorted(p.parent.name for p in PACKAGE.glob("*/__init__.py"))]
    code = hashlib.sha256("".join(map(code_hash, parts)).encode()).hexdigest()[:16]
    return {"name": name, "command": command, "input": source, "code": code, "versions": versions()}
