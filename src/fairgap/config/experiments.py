"""Keeping a command's settings as a Hydra experiment."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from fairgap.bundle import BUNDLE
from fairgap.config.checking import Deletion, updated
from fairgap.config.composing import escaped
from fairgap.config.overrides import parse_overrides, split_override
from fairgap.config.request import with_default
from fairgap.errors import InputError
from fairgap.writing import write_text


class _Dumper(yaml.SafeDumper):
    """Quotes text that OmegaConf, unlike PyYAML, would read as a number, such as 1e3."""


_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?[0-9][0-9_.]*[eE]"), None
)


def save_experiment(
    name: str, overrides: Sequence[str], flags: Mapping[str, Any], inherited: Iterable[str]
) -> Path:
    """Write ./config/experiment/NAME.yaml, which holds only what differs from the defaults.

    `inherited` are the keys that the experiment among the overrides sweeps.
    """
    overrides = with_default(overrides, flags)
    if not re.fullmatch(r"[A-Za-z][\w-]*", name, re.ASCII):
        raise InputError(f"{name!r} cannot name an experiment: use letters, digits, - and _.")
    path = Path("config", "experiment", f"{name}.yaml")
    parsed = parse_overrides(overrides)
    fixed = parsed.values
    if any(isinstance(value, Deletion) for value in fixed.values()):
        raise InputError("An experiment cannot keep a ~key. Set the key to null or [] instead.")
    chosen = {
        **({"data": "table"} if flags else {}),
        **{g: str(n) for g, n in parsed.chosen.items()},
    }
    parent = chosen.pop("experiment", "")
    if parent.endswith(".yaml"):
        raise InputError("An experiment cannot build on a run's config.yaml: keep that file.")
    defaults = [*filter(None, [parent]), *({f"override /{g}": n} for g, n in chosen.items())]
    settings = updated(
        {"defaults": defaults} if defaults else {}, {**escaped(dict(flags)), **fixed}
    )
    typed = {key: value for _, key, value in map(split_override, overrides)}
    cancelled = dict.fromkeys(key for key in inherited if key in parsed.fixed)
    if over := {**cancelled, **{key: typed[key] for key in parsed.swept}}:
        settings = updated(settings, {"sweep.over": over})
    body = yaml.dump(settings, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
    text = f"# @package _global_\n{body}"
    taken = path if path.exists() else BUNDLE / path
    if taken.exists() and taken.read_text("utf-8") != text:
        raise InputError(f"An experiment named {name!r} exists. Edit it, or choose another name.")
    write_text(path, text)
    return path
