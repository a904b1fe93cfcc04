"""What was asked for: one run or a grid of them, with the name that its folder gets."""

import hashlib
import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from fairgap.bundle import SHIPPED_CONFIG
from fairgap.config.checking import Settings, checked, dotted, layered, updated
from fairgap.config.composing import compose_groups, escaped, resolved
from fairgap.config.grids import check_grids, is_benchmark_key, points_of
from fairgap.config.overrides import GROUPS, parse_overrides, stored_sweep
from fairgap.config.schema import Config, SweepSettings
from fairgap.config.sources import UserTable
from fairgap.errors import InputError

REFERENCE = "reference"


def digest(*parts: Any) -> str:
    """A short hash of plain values."""
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Request:
    """Plain values only, so that a cluster job can read the same request from a file."""

    name: str
    command: str
    directory: str  # that relative paths start from
    bases: dict[str, Settings]  # one for each choice of the swept config groups
    axes: dict[str, list[Any]]  # empty for a single run
    grids: list[dict[str, list[Any]]]  # each is crossed with the axes in turn
    golden: str | None
    unapplied: str | None  # the experiment whose golden file other settings have set aside

    @property
    def swept(self) -> list[str]:
        """Every key that is swept; none for a single run."""
        return list(dict.fromkeys(key for grid in (self.axes, *self.grids) for key in grid))

    @property
    def keys(self) -> list[str]:
        """Those besides the seed."""
        return [key for key in self.swept if key != "seed"]

    @property
    def first(self) -> Config:
        """The settings of a single run, or of a sweep's first cell."""
        return self.config(
            {
                key: values[0]
                for grid in (self.axes, *self.grids[:1])
                for key, values in grid.items()
            }
        )

    def points(self) -> Iterator[dict[str, Any]]:
        """Each combination of those keys."""
        return points_of({k: v for k, v in self.axes.items() if k != "seed"}, self.grids)

    def as_typed(self, cell: Mapping[str, Any]) -> Config:
        """The checked settings at some values of the swept keys."""
        values = {key: value for key, value in cell.items() if key not in GROUPS}
        return resolved(updated(self.bases[_choice(cell)], values))

    def config(self, cell: Mapping[str, Any]) -> Config:
        """The same, with a path to the table that holds from any working directory."""
        config = self.as_typed(cell)
        if isinstance(config.data, UserTable) and config.data.path is not None:
            path = Path(self.directory, Path(config.data.path).expanduser())
            data = config.data.model_copy(update={"path": str(path)})
            return config.model_copy(update={"data": data})
        return config


def _choice(cell: Mapping[str, Any]) -> str:
    return " ".join(f"{group}={cell[group]}" for group in GROUPS if group in cell)


def _name(experiment: str, overrides: Sequence[str], flags: Mapping[str, Any]) -> str:
    """An experiment's own name, or with any change a readable name that ends in a hash."""
    changes = {text.split("=")[0]: text for text in overrides}
    words = [text for _, text in sorted(changes.items()) if text != f"experiment={experiment}"]
    if not (words or flags or experiment.endswith(".yaml")):
        return experiment
    source = str(flags.get("data.path") or experiment)
    slug = re.sub(r"[^A-Za-z0-9._]+", "-", " ".join([Path(source).stem, *words]))
    unique = digest(experiment, words, sorted(flags.items()))[:10]
    return f"{slug[:60].strip('-.') or 'run'}-{unique}"


def with_default(overrides: Sequence[str], flags: Mapping[str, Any]) -> list[str]:
    """With nothing typed, the reference study runs."""
    return list(overrides) if overrides or flags else [f"experiment={REFERENCE}"]


def _stored_settings(path: str) -> Settings:
    try:
        stored: Settings = yaml.safe_load(Path(path).read_bytes())
        stored["data"]["kind"]
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        raise InputError(f"{path} is not the config.yaml of a run.") from None
    return stored


def _with_stated(chosen: Mapping[str, Any], stated: Settings, bundled: Path) -> Settings:
    """The chosen config groups under nested settings, such as a run's own config.yaml."""
    data, implied = stated.get("data"), {}
    if isinstance(data, dict) and ("kind" in data or "path" in data):
        implied["data"] = data.get("kind", "table")
    base = dict(compose_groups({**implied, **chosen}, bundled))
    for name, section in escaped(stated).items():
        schema = {"data": ("kind", *base["data"]), "model": base["model"]}.get(name)
        if not (schema and isinstance(section, dict) and section.keys() >= set(schema)):
            if name == "data" and name in chosen and isinstance(section, dict):
                section = {key: value for key, value in section.items() if key != "kind"}
            base = layered(base, {name: section})
        elif name not in chosen:
            # A whole section is a choice in that group, and inherits nothing from the default one.
            base[name] = section
    return base


def build_request(
    overrides: Sequence[str],
    flags: Mapping[str, Any] | None = None,
    command: str | None = None,
    *,
    stated: Settings | None = None,
    bundled: Path = SHIPPED_CONFIG,
) -> Request:
    """Compose Hydra overrides over an audit's dotted `flags`, over nested `stated` settings.

    The last two are taken literally. Experiments and golden files are looked for in `bundled`, and
    then in ./config.
    """
    flags, stated = dict(flags or {}), stated or {}
    overrides = with_default(overrides, flags or stated)
    parsed = parse_overrides(overrides)
    values, chosen = parsed.values, parsed.chosen
    experiment = str(chosen.get("experiment", ""))
    name = _name(experiment, overrides, flags or dotted(stated))
    if experiment.endswith(".yaml"):
        stated = layered(_stored_settings(chosen.pop("experiment")), stated)
    if flags:
        chosen.setdefault("data", "table")

    def base(choice: Mapping[str, Any]) -> Settings:
        composed = _with_stated({**chosen, **choice}, stated, bundled)
        return updated(composed, {**escaped(flags), **values})

    unswept = base({})
    try:
        sweep = checked(SweepSettings, unswept["sweep"])
    except InputError:
        resolved(unswept)  # The same error, with the setting's whole name.
        raise
    stored = {k: v for k, v in stored_sweep(sweep.over).items() if k not in parsed.fixed}
    swept, grids = {**stored, **parsed.swept}, [*map(stored_sweep, sweep.grids)]
    check_grids(swept, grids, parsed.fixed, sweep.max_cells)
    if sweep.frontier is None and any(map(is_benchmark_key, chain(swept, *grids))):
        values["sweep.frontier"] = True
        unswept = base({})
    axes, *parts = ({k: v for k, v in grid.items() if k in GROUPS} for grid in (swept, *grids))
    choices = points_of(axes, parts)
    golden = _golden(name, bundled)
    return Request(
        name=name,
        command=command or shlex.join(["fairgap", "run", *overrides]),
        directory=str(Path.cwd()),
        bases={_choice(choice): base(choice) if choice else unswept for choice in choices},
        axes={key: list(listed) for key, listed in swept.items()},
        grids=[{key: list(listed) for key, listed in grid.items()} for grid in grids],
        golden=golden,
        unapplied=experiment if not golden and _golden(experiment, bundled) else None,
    )


def _golden(name: str, bundled: Path) -> str | None:
    files = [folder / "golden" / f"{name}.json" for folder in (bundled, Path.cwd() / "config")]
    found = files[0] if name == REFERENCE else next(filter(Path.exists, files), None)
    return None if found is None else str(found.resolve())
