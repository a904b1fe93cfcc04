"""What a result depends on: hashes of the code and of files, and package versions."""

import ast
import hashlib
import os
import platform
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fairgap.bundle import PACKAGE
from fairgap.errors import InputError
from fairgap.outside import top_package

# By the name that each is imported under.
_PACKAGES = {
    **{name: name for name in ("fairgap", "numpy", "pandas", "scipy", "highspy")},
    "sklearn": "scikit-learn",
    "skops": "skops",
    "pyarrow": "pyarrow",
    "python_calamine": "python-calamine",
    **{name: name for name in ("matplotlib", "snakemake")},
    "hydra": "hydra-core",
    "fairlearn": "fairlearn",
}
_OWN_IMPORT = re.compile(r"^ *from (fairgap[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def versions() -> dict[str, str]:
    """The versions of Python and of the packages that results depend on."""
    found = {name: version(name) for module, name in _PACKAGES.items() if find_spec(module)}
    return {"python": platform.python_version(), **found}


def files_in(folder: Path) -> list[Path]:
    """Those at any depth, but for the hidden ones and markers such as `_SUCCESS`."""
    found = (file for file in sorted(folder.rglob("*")) if file.is_file())
    return [f for f in found if not any(part[0] in "._" for part in f.relative_to(folder).parts)]


def file_hash(path: str | Path) -> str:
    """The SHA-256 of a file's content, or of a folder's files. A size and a date can stay the
    same."""
    try:
        if (folder := Path(path)).is_dir():
            named = [
                f"{file.relative_to(folder).as_posix()} {file_hash(file)}"
                for file in files_in(folder)
            ]
            return hashlib.sha256(os.fsencode("\n".join(named))).hexdigest()
        status = Path(path).stat()
        return _hash(os.fspath(path), status.st_ino, status.st_size, status.st_ctime_ns)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


@cache
def _hash(path: str, *state: int) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hash_of(files: set[Path]) -> str:
    named = sorted(f"{path.name} {file_hash(path)}" for path in files)
    return hashlib.sha256(" ".join(named).encode()).hexdigest()[:16]


def _file_of(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


@cache
def _imported_by(file: Path) -> list[Path]:
    """The modules of fairgap that one of them imports, even inside a function."""
    found = []
    for module, names in _OWN_IMPORT.findall(file.read_text("utf-8")):
        found += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))]
    return [path for path in map(_file_of, found) if path.is_file()]


@cache
def code_hash(*modules: str) -> str:
    """A hash of these modules of fairgap, all that they import, and their packages' templates."""
    files, waiting = set(), [_file_of(module) for module in modules]
    while waiting:
        if (file := waiting.pop()) not in files:
            files.add(file)
            waiting += _imported_by(file)
    for folder in {file.parent for file in files}:
        files |= {folder / "__init__.py", *folder.glob("templates/*")}
    return _hash_of(files)


@cache
def package_hash() -> str:
    """A hash of all of fairgap's code."""
    return _hash_of({*PACKAGE.rglob("*.py"), *PACKAGE.rglob("templates/*")})


def _source_files(package: str) -> list[Path]:
    """Those of a top-level module or package, found without importing it."""
    try:
        spec = find_spec(package)
    except (ImportError, ValueError):
        spec = None
    if spec is None:
        return []
    if spec.submodule_search_locations is None:
        return [Path(spec.origin)] if spec.origin and spec.has_location else []
    files = (file for top in spec.submodule_search_locations for file in Path(top).rglob("*"))
    return [f for f in files if f.name.endswith((".py", *EXTENSION_SUFFIXES)) and f.is_file()]


def _is_installed(file: Path) -> bool:
    return any(file.is_relative_to(sysconfig.get_path(kind)) for kind in ("purelib", "platlib"))


@cache
def is_local(name: str) -> bool:
    """Whether a dotted name is in the user's own code, which is not installed."""
    top = top_package(name)
    return top not in (*_PACKAGES, *sys.stdlib_module_names) and not all(
        map(_is_installed, _source_files(top))
    )


def _nodes(file: Path) -> list[ast.AST]:
    with suppress(SyntaxError, ValueError):  # compiled, or it cannot be imported either
        return [*ast.walk(ast.parse(file.read_bytes()))]
    return []


def _packages_imported(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def files_named(values: Iterable[object], *folders: Path) -> set[Path]:
    """The files that some of these values name, from the working folder or from one of these."""
    texts = [value for value in values if isinstance(value, str)]
    paths = (folder / text for folder in (Path.cwd(), *folders) for text in texts)
    return set(filter(os.path.isfile, paths))  # Path's own raises on a text that is too long.


@cache
def outside_code(name: str) -> tuple[str | None, dict[str, str]]:
    """A hash of the code behind a dotted name, and the versions of the packages that it is in.

    That is its whole top-level package and, if this is not installed, all that it imports and
    every file that it names. The packages that `versions` lists are left out.
    """
    if top_package(name) == "fairgap":
        module = name.replace(":", ".").rpartition(".")[0]
        return code_hash(module) if _file_of(module).is_file() else None, {}
    seen = {*_PACKAGES, *sys.stdlib_module_names}
    packages, files, waiting = [], set(), [top_package(name)]
    while waiting:
        if (package := waiting.pop()) not in seen:
            seen.add(package)
            packages.append(package)
            for file in _source_files(package):
                files.add(file)
                if not _is_installed(file):
                    nodes = _nodes(file)
                    waiting += _packages_imported(nodes)
                    stated = (node.value for node in nodes if isinstance(node, ast.Constant))
                    files |= files_named(stated, file.parent)
    if not files:
        return None, {}
    owners = packages_distributions()
    return _hash_of(files), {d: version(d) for p in sorted(packages) for d in owners.get(p, ())}


def provenance(
    name: str, command: str | None, sources: Sequence[str], names: Sequence[str]
) -> dict[str, Any]:
    """The record of a run. It has no date or host, so the same run gives the same bytes."""
    inputs = [{"path": path, "sha256": file_hash(path)} for path in sources]
    outside = [outside_code(own) for own in names]
    return {
        "name": name,
        "command": command,
        "input": next(iter(inputs), None),
        "inputs": inputs,
        "code": package_hash(),
        "estimator_code": " ".join(dict.fromkeys(code for code, _ in outside if code)) or None,
        "versions": versions() | {k: v for _, found in outside for k, v in found.items()},
    }
