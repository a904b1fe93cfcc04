"""Turning plain settings into a checked `Config`, or into one message about what is wrong."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from fairgap.config.sources import Generated, Synthetic, UserTable
from fairgap.errors import InputError, choices

Settings = dict[str, Any]
Checked = TypeVar("Checked", bound=BaseModel)

_DATA_KINDS = {"synthetic": Synthetic, "table": UserTable, "generated": Generated}


# Under these, the rest of a key is one name, whatever it holds.
_BY_NAME = re.compile(
    r"(data\.(?:bands|merge|where|unknown|known)|audit\.reference|sweep\.over)\.(.+)"
)
_QUOTED = re.compile(r"""(["'])(.*?)\1(?:\.(.+))?""")


@dataclass(frozen=True)
class Deletion:
    """The value of `~key`. With `~key=value` the key must hold that value."""

    expected: Any = None


def _unquoted(name: str) -> str:
    return quoted[2] if (quoted := _QUOTED.fullmatch(name)) else name


def _path(key: str, value: Any) -> list[str]:
    named = _BY_NAME.fullmatch(key)
    if named is None:
        return key.split(".")
    section, rest = named[1].split("."), named[2]
    if quoted := _QUOTED.fullmatch(rest):
        return [*section, quoted[2], *([_unquoted(quoted[3])] if quoted[3] else [])]
    if named[1] == "data.merge" and "." in rest and not isinstance(value, dict):
        return [*section, *map(_unquoted, rest.rsplit(".", 1))]
    return [*section, rest]


def _delete(node: Settings, path: list[str], expected: Any) -> None:
    """Remove an entry. A setting that every run has is emptied instead."""
    key, last = ".".join(path), path[-1]
    if last not in node:
        raise InputError(
            f"There is no {key!r} to delete. {choices(last, node) if node else ''}".strip()
        )
    if expected is not None and node[last] != expected:
        raise InputError(
            f"{key} is {node[last]!r}, and not the {expected!r} that was to be deleted."
        )
    if len(path) > 2:
        del node[last]
    else:
        node[last] = type(node[last])() if isinstance(node[last], list | dict) else None


def updated(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """A copy with each dotted key set. Untouched sections are shared, not copied."""
    result = dict(settings)
    for key, value in changes.items():
        *sections, last = path = _path(key, value)
        node = result
        for section in sections:
            inner = node.get(section)
            inner = {} if inner is None or inner == [] else inner
            if not isinstance(inner, dict):
                raise InputError(f"Unknown setting {key!r}: {section!r} has no settings under it.")
            node[section] = node = dict(inner)
        if isinstance(value, Deletion):
            _delete(node, path, value.expected)
        else:
            both_sections = isinstance(value, dict) and isinstance(node.get(last), dict)
            node[last] = {**node[last], **value} if both_sections else value
    return result


def dotted(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under their dotted names."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        nested = isinstance(value, Mapping) and value
        flat |= dotted(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat


def layered(base: Settings, stated: Mapping[str, Any]) -> Settings:
    """A copy with nested settings laid over it, at any depth."""
    result = dict(base)
    for key, value in stated.items():
        both_sections = isinstance(value, Mapping) and isinstance(base.get(key), dict)
        result[key] = layered(base[key], value) if both_sections else value
    return result


def shared(each: Sequence[Settings]) -> Settings:
    """The nested settings on which they all agree."""
    found = {}
    for key, first in each[0].items():
        values = [own[key] for own in each if key in own]
        if len(values) == len(each) and all(value == first for value in values):
            found[key] = first
        elif len(values) == len(each) and all(isinstance(value, dict) for value in values):
            found[key] = shared(values)
    return found


def as_yaml(settings: Settings) -> str:
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None)


def checked(schema: type[Checked], settings: Any) -> Checked:
    """Validate settings against a schema."""
    try:
        return schema.model_validate(settings)
    except ValidationError as error:
        problems = error.errors()
        # A misspelt key also shows up as a missing one; the misspelling is the cause.
        first = min(problems, key=lambda problem: problem["type"] != "extra_forbidden")
        raise InputError(_message(schema, first)) from None


def _message(schema: type[BaseModel], problem: Mapping[str, Any]) -> str:
    section: Any = schema
    keys: list[str] = []
    for part in problem["loc"]:
        if keys == ["data"] and part in _DATA_KINDS:
            section = _DATA_KINDS[part]
        elif isinstance(section, type) and issubclass(section, BaseModel):
            keys.append(str(part))
            if part not in section.model_fields:
                return f"Unknown setting {'.'.join(keys)!r}. {choices(part, section.model_fields)}"
            section = section.model_fields[part].annotation
        elif getattr(section, "__origin__", None) in (dict, list):
            keys.append(str(part))
            section = get_args(section)[-1]
    key = ".".join(keys)
    if problem["type"] == "value_error":
        return f"{key}: {problem['ctx']['error']}" if key else str(problem["ctx"]["error"])
    if problem["type"].startswith("union_tag"):
        return f"{key}.kind is not valid. {choices('', _DATA_KINDS)}"
    if problem["type"] == "missing":
        return f"{key} must be set."
    return f"{key}: {problem['input']!r} is not valid. {problem['msg']}."
