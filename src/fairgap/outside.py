"""Users' own code: finding it, building it from settings, and saying why it fails."""

import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from importlib import import_module, invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fairgap.errors import InputError, choices

TARGET = "_target_"


def top_package(name: str) -> str:
    return name.replace(":", ".").partition(".")[0]


def search_in(names: Iterable[str], folder: str | None = None) -> None:
    """Let a folder, by default the working one, supply the modules that are not installed."""
    tops = (top for top in map(top_package, names) if top.isidentifier())
    if any(top not in sys.modules and not find_spec(top) for top in tops):
        folder = folder or str(Path.cwd())
        if folder not in sys.path:
            sys.path.append(folder)
        invalidate_caches()


@contextmanager
def blamed(what: str) -> Iterator[None]:
    """Give any error inside as one line, with the place in the user's code."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = (str(Path(__file__).parent), sys.base_prefix, sys.prefix, "<")
        own = [frame for frame in frames if not frame.filename.startswith(ours)]
        place = f" at line {own[-1].lineno} of {Path(own[-1].filename).name}" if own else ""
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise InputError(f"{what} failed{place}. {cause}") from error


def imported(name: str, setting: str) -> Any:
    """The class or function behind `module.name`."""
    module, _, attribute = name.replace(":", ".").rpartition(".")
    if not all(part.isidentifier() for part in (*module.split("."), attribute)):
        raise InputError(f"{setting}: {name!r} is not of the form module.name.")
    with blamed(f"{setting}: importing {module}"):
        if (top := top_package(name)) not in sys.modules and find_spec(top) is None:
            raise InputError(
                f"{setting}: there is no module {top!r}. Install it, or put {top}.py in the folder "
                "that you run from."
            )
        found = import_module(module)
    if not callable(getattr(found, attribute, None)):
        valid = [n for n, own in vars(found).items() if callable(own) and not n.startswith("_")]
        raise InputError(
            f"{setting}: {getattr(found, '__file__', None) or module} has no class or function "
            f"{attribute!r}. {choices(attribute, valid) if valid else ''}".strip()
        )
    return getattr(found, attribute)


def name_of(given: Any) -> str:
    """A class or a function as settings hold it."""
    module, name = given.__module__, given.__name__
    if getattr(sys.modules.get(module), name, None) is not given:
        raise InputError(f"{given.__qualname__} must be defined at the top level of a module.")
    return f"{module}.{name}"


def targets(value: Any) -> Iterator[str]:
    """Every name that `built` would import."""
    if isinstance(value, Mapping) and TARGET in value:
        yield str(value[TARGET])
    if isinstance(value, Mapping | list):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from targets(inner)


def leaves(value: Any) -> Iterator[object]:
    """Every plain value in nested settings."""
    if isinstance(value, Mapping | list):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from leaves(inner)
    else:
        yield value


def built(value: Any, setting: str) -> Any:
    """Settings with each `{_target_: module.name, ...}` made into its object, as in Hydra."""
    if isinstance(value, list):
        return [built(inner, setting) for inner in value]
    if not isinstance(value, Mapping):
        return value
    given = {key: built(inner, setting) for key, inner in value.items()}
    if TARGET not in given:
        return given
    name, later = str(given.pop(TARGET)), given.pop("_partial_", False)
    made = partial(imported(name, setting), *given.pop("_args_", ()), **given)
    with blamed(f"{setting}: making {name}"):
        return made if later else made()
