"""Composing settings with Hydra from an experiment, config groups and overrides."""

import json
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from fairgap.bundle import SHIPPED_CONFIG
from fairgap.config.checking import Settings, checked, updated
from fairgap.config.overrides import parse_overrides
from fairgap.config.schema import Config
from fairgap.errors import InputError, choices

_HYDRA = threading.Lock()


def compose_groups(chosen: Mapping[str, Any], bundled: Path = SHIPPED_CONFIG) -> Settings:
    """The settings for one choice in each config group, with interpolations left in place.

    The groups' files are looked for in `bundled`, and then in ./config.
    """
    own = f"{os.getcwd()}/config"  # noqa: PTH109  (every audit passes here, and Path is slow)
    named = [f"{group}/{name}.yaml" for group, name in chosen.items()]
    files = [f"{own}/{name}" for name in named]
    if not all(_state(f"{bundled}/{name}") for name in named):
        # One of the user's own files can build on any other.
        files = [f"{folder}/{name}" for folder, _, names in os.walk(own) for name in names]
    state = tuple(_state(file) for file in files if file.endswith(".yaml"))
    return _composed(bundled, own, tuple((g, str(name)) for g, name in chosen.items()), state)


def _state(file: str) -> tuple[Any, ...]:
    with suppress(OSError):
        status = os.stat(file)  # noqa: PTH116
        return file, status.st_size, status.st_ctime_ns
    return ()


@contextmanager
def _own_hydra(folder: Path) -> Iterator[None]:
    """Hydra keeps its search path in a global, which the caller's own Hydra app may hold."""
    with _HYDRA:
        theirs = GlobalHydra.instance().hydra
        GlobalHydra.instance().clear()
        try:
            with initialize_config_dir(str(folder), version_base=None):
                yield
        finally:
            GlobalHydra.instance().hydra = theirs


@lru_cache(maxsize=32)
def _composed(bundled: Path, own: str, choice: tuple[tuple[str, str], ...], _: Any) -> Settings:
    """Composing takes far longer than a small audit, so it is done once for each state of `own`."""
    chosen, folders = dict(choice), list(dict.fromkeys([bundled.resolve(), Path(own)]))
    for group, name in chosen.items():
        valid = sorted(
            {path.stem for folder in folders for path in (folder / group).glob("*.yaml")}
        )
        if str(name) not in valid:
            raise InputError(f"There is no {group} {name!r}. {choices(name, valid)}")
        files = [file for f in folders if (file := f / group / f"{name}.yaml").exists()]
        if len({file.read_bytes() for file in files}) > 1:
            raise InputError(f"{files[-1]} has the name of a {group} that ships. Rename it.")
    search = ",".join(
        json.dumps(f"file://{f}", ensure_ascii=False) for f in folders[1:] if f.is_dir()
    )
    overrides = [f"{group}='{name}'" for group, name in chosen.items()]
    try:
        with _own_hydra(folders[0]):
            composed = compose("config", [*overrides, f"hydra.searchpath=[{search}]"])
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeError) as error:
        raise InputError(f"Cannot compose the settings: {' '.join(str(error).split())}") from None
    settings = cast(Settings, OmegaConf.to_container(composed))
    if "experiment" in settings:
        raise InputError("An experiment file starts with the line: # @package _global_")
    # The file of a data set or a model need say only what differs from these.
    data = settings.get("data") or {}
    kind = data.get("kind", "generated" if "generator" in data else "table")
    tables = {"table": ["table"], "generated": ["generated", "table"]}.get(kind, [])
    for group, name in [*(("data", name) for name in tables), ("model", "logistic")]:
        defaults = yaml.safe_load((SHIPPED_CONFIG / group / f"{name}.yaml").read_bytes())
        settings[group] = {**defaults, **(settings.get(group) or {})}
    return settings


def escaped(value: Any) -> Any:
    """Settings in which `${` is plain text, not an interpolation."""
    if isinstance(value, dict):
        return {key: escaped(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [escaped(inner) for inner in value]
    return value.replace("${", "\\${") if isinstance(value, str) else value


def resolved(settings: Settings) -> Config:
    """Fill in any interpolations, and check the result."""
    if "${" in repr(settings):
        try:
            settings = cast(
                Settings, OmegaConf.to_container(OmegaConf.create(settings), resolve=True)
            )
        except OmegaConfBaseException as error:
            raise InputError(f"Cannot resolve a setting: {str(error).splitlines()[0]}") from None
    return checked(Config, settings)


def load_config(*overrides: str) -> Config:
    """The settings of one run, from Hydra overrides."""
    parsed = parse_overrides(overrides)
    return resolved(updated(compose_groups(parsed.chosen), parsed.values))
