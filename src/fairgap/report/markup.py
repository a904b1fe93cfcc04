"""Rendering the templates, with escaping on."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from fairgap.report.formats import CLOSE, OPEN, plain, printable


def _shown(value: object) -> object:
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    escaped = str(escape(printable(value)))
    return Markup(re.sub(f"{OPEN}(.*?){CLOSE}", r"<code>\1</code>", escaped))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("fairgap.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["plain"] = lambda text: plain(text, "")
    return environment


def render(template: str, **values: Any) -> str:
    """One of the package's templates, filled in."""
    return _environment().get_template(template).render(values)
