"""The values of swept keys: in words, and in the command that reruns one cell."""

import json
import re
import shlex
from collections.abc import Iterable
from typing import Any

import numpy as np

from fairgap.assess.content import Content, Row, missing
from fairgap.report.formats import shortened

PREVALENCE = "data.prevalence"

_BARE = re.compile(r"[\w./+-]+", re.ASCII)


def is_number(value: Any) -> bool:
    return (
        isinstance(value, int | float | np.number)
        and type(value) is not bool
        and not missing(value)
    )


def _typed(value: Any) -> str:
    """As it is typed in an override. A column with a null holds whole numbers as floats."""
    if missing(value):
        return "null"
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return str(value).removesuffix(".0") if is_number(value) else str(value)


def value_text(value: Any) -> str:
    """A swept value for reading."""
    return f"{value:,.10g}" if is_number(value) else shortened(_typed(value), 40)


def setting_text(row: Row, keys: Iterable[str]) -> str:
    """`data.n = 2,000, data.prevalence = 0.1`."""
    return ", ".join(f"{shortened(key)} = {value_text(row[key])}" for key in keys)


def _override(key: str, value: Any) -> str:
    text = _typed(value)
    if isinstance(value, list | dict):
        # Hydra reads JSON, but for the quotes on keys.
        text = re.sub(r'"(\w+)":', r"\1:", json.dumps(value))
    elif not _BARE.fullmatch(text):
        text = "'" + text.replace("'", "\\'") + "'"
    return f"{key}={text}"


def rerun_command(content: Content, point: Row, seed: int) -> str:
    """The sweep's command with one value for each swept key."""
    cell = {**point, "seed": seed}
    swept = content.provenance["swept"]
    typed = shlex.split(content.provenance.get("command") or "fairgap run")
    kept = [w for w in typed if "=" not in w or w.split("=")[0].lstrip("+~") not in swept]
    if content.config.sweep.grids:
        kept = [*(word for word in kept if "sweep.grids=" not in word), "sweep.grids=[]"]
    return shlex.join([*kept, *(_override(key, cell[key]) for key in swept if key in cell)])
