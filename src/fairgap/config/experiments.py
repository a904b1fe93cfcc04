"""Keeping a command's settings as a Hydra experiment."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from fairgap.bundle import BUNDLE
from fairgap.config.checking import updated
from fairgap.config.composing import GROUPS, escaped, parse_overrides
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
    fixed = {**({"data": "table"} if flags else {}), **parse_overrides(overrides).fixed}
    chosen = {group: str(fixed.pop(group)) for group in GROUPS if group in fixed}
    parent = chosen.pop("experiment", "")
    if parent.endswith(".yaml"):
        raise InputError("An experiment cannot build on a run's config.yaml: keep that file.")
    defaults = [*filter(None, [parent]), *({f"override /{g}": n} for g, n in chosen.items())]
    settings = updated(
        {"defaults": defaults} if defaults else {}, {**escaped(dict(flags)), **fixed}
    )
    typed = {key.lstrip("+"): value for key, _, value in (o.partition("=") for o in overrides)}
    parsed = parse_overrides(overrides)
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
