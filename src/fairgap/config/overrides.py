"""Reading Hydra's override syntax, in which a key may end in any column's name."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from math import ceil
from typing import Any

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ChoiceSweep, Override, RangeSweep
from hydra.errors import HydraException

from fairgap.config.checking import Deletion
from fairgap.errors import InputError

GROUPS = ("experiment", "data", "model")

_OVERRIDE = re.compile(r"""(~|\+{0,2})((?:\."[^"]*"|\.'[^']*'|[^=])+)(?:=(.*))?""", re.DOTALL)
_GRAMMAR = re.compile(r"""[,()\[\]{}'"\\]""")


@dataclass(frozen=True)
class _Steps(Sequence[Any]):
    """A range that is counted before it is listed. Decimal steps give 0.3, not 0.3000...04."""

    start: Decimal
    step: Decimal
    steps: int
    kind: type

    def __len__(self) -> int:
        return self.steps

    def __getitem__(self, index: Any) -> Any:
        return self.kind(self.start + self.step * range(self.steps)[index])


@dataclass(frozen=True)
class Overrides:
    """Keys with one value, and keys with several."""

    fixed: dict[str, Any]
    swept: dict[str, Sequence[Any]]

    @property
    def chosen(self) -> dict[str, Any]:
        """The choices in config groups."""
        return {k: v for k, v in self.fixed.items() if k in GROUPS and not isinstance(v, Deletion)}

    @property
    def values(self) -> dict[str, Any]:
        """The other keys with one value."""
        return {key: value for key, value in self.fixed.items() if key not in GROUPS}


def _sweep_values(override: Override) -> Sequence[Any]:
    sweep = override.value()
    if isinstance(sweep, RangeSweep):
        bounds = (sweep.start, sweep.stop, sweep.step)
        start, stop, step = (Decimal(repr(bound)) for bound in bounds)
        endless = not (step and all(bound.is_finite() for bound in (start, stop, step)))
        if endless:
            raise InputError(f"{override.input_line}: this range has no end.")
        count = min(max(ceil((stop - start) / step), 0), 2**62)
        return _Steps(start, step, count, int if all(type(b) is int for b in bounds) else float)
    if not isinstance(sweep, ChoiceSweep):
        raise InputError(f"{override.input_line}: a sweep is a comma list or a range(...).")
    return [Override._convert_value(value) for value in override.sweep_iterator()]


def split_override(text: str) -> tuple[str, str, str | None]:
    """Its prefix, its key, and its value as typed."""
    match = _OVERRIDE.fullmatch(text)
    if match is None or (match[3] is None and match[1] != "~"):
        raise _unreadable(text)
    return match[1], match[2].strip(), match[3]


def _unreadable(text: str) -> InputError:
    return InputError(
        f"Cannot read the setting {text!r}. Write KEY=VALUE, with a value that holds special "
        """characters in quotes: 'data.merge.Age at hire.young=["<25", "25-34"]'."""
    )


def _value(text: str, typed: str) -> tuple[bool, Any]:
    """Whether it is a sweep, and its values. Hydra's grammar knows little besides ASCII words."""
    try:
        override = OverridesParser.create().parse_overrides([f"key={typed}"])[0]
    except HydraException:
        if not _GRAMMAR.search(typed):
            return False, typed
        with suppress(yaml.YAMLError):
            if typed[0] in "[{":
                return False, yaml.load(typed, yaml.BaseLoader)
        raise _unreadable(text) from None
    override.input_line = text
    swept = override.is_sweep_override()
    return swept, _sweep_values(override) if swept else override.value()


def parse_overrides(texts: Sequence[str]) -> Overrides:
    parsed = Overrides({}, {})
    for text in texts:
        prefix, key, typed = split_override(text)
        if key in parsed.fixed or key in parsed.swept:
            raise InputError(f"{key} is given twice. Give it once; a comma list sweeps it.")
        swept, value = _value(text, "null" if typed is None else typed)
        if prefix == "~":
            parsed.fixed[key] = Deletion(value)
        elif swept:
            parsed.swept[key] = value
        else:
            parsed.fixed[key] = value
    return parsed


def stored_sweep(over: Mapping[str, Any]) -> dict[str, Sequence[Any]]:
    """The values of an experiment's `sweep.over`: lists, or text as on the command line.

    Null cancels the sweep of a key in an experiment that this one builds on.
    """
    swept: dict[str, Sequence[Any]] = {}
    for key, values in over.items():
        if isinstance(values, list):
            swept[key] = values
        elif values is not None:
            parsed = parse_overrides([f"{key}={values}"])
            swept[key] = parsed.swept[key] if parsed.swept else [parsed.fixed[key]]
    return swept
