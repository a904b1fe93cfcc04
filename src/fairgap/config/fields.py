"""The kinds of value that settings take."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from functools import partial
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

from fairgap.criteria import RATES
from fairgap.errors import choices

EVERY_OTHER = "*"


def one_of(valid: Iterable[str]) -> AfterValidator:
    def check(value: str) -> str:
        if value not in valid:
            raise ValueError(f"{value!r} is not valid. {choices(value, valid)}")
        return value

    return AfterValidator(check)


def _as_text(value: Any) -> Any:
    """YAML reads `yes` and `1` as a boolean and a number; a name or a cell's value is text."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if isinstance(value, int | float | date) else value


def as_list(value: Any) -> Any:
    if value is None:
        return []
    return [value] if isinstance(value, str | int | float | date) else value


def _number_or_date(value: Any) -> Any:
    with suppress(TypeError, ValueError):
        return float(_not_boolean(value))
    try:
        return date.fromisoformat(str(value).split()[0]).isoformat()
    except (ValueError, IndexError):
        raise ValueError(f"{value!r} is neither a number nor a date such as 2024-07-01.") from None


def _alike(edges: list[float | str]) -> list[float | str]:
    if len(set(map(type, edges))) > 1:
        raise ValueError("the edges mix numbers and dates.")
    return edges


def _plain_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z]\w{0,39}", name, re.ASCII):
        raise ValueError("a name has up to 40 letters, digits and _, and starts with a letter.")
    return name


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"it takes a number, not {value}.")
    return value


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[list[Text], BeforeValidator(as_list)]
# As a run's config.yaml has it, one value stands alone and none is null.
Several = Annotated[
    Texts, PlainSerializer(lambda texts: texts if len(texts) > 1 else next(iter(texts), None))
]
Whole = Annotated[int, BeforeValidator(_not_boolean)]
Number = Annotated[float, BeforeValidator(_not_boolean)]
Edge = Annotated[float | str, BeforeValidator(_number_or_date)]
Edges = Annotated[list[Edge], BeforeValidator(as_list), Field(min_length=1), AfterValidator(_alike)]
# `COL=V` as on the command line, or `{column: values}`.
Stated = Annotated[Texts | dict[Text, Texts], BeforeValidator(as_list)]
Seed = Annotated[Whole, Field(ge=0, lt=2**32)]
Positive = Annotated[Number, Field(gt=0)]
Share = Annotated[Number, Field(ge=0, le=1)]
OpenShare = Annotated[Number, Field(gt=0, lt=1)]
# Of a user's own method, criterion or metric. It goes into the names of files, rules and columns.
Name = Annotated[str, AfterValidator(_plain_name)]
RateNames = Annotated[
    list[Annotated[str, one_of(RATES)]], BeforeValidator(as_list), Field(min_length=1)
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    def __reduce__(self) -> tuple[Any, ...]:
        """pydantic's own pickle holds a set, whose order differs from one process to the next."""
        return partial(type(self).model_construct, **dict(self)), ()
