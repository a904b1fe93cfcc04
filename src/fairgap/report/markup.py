"""Rendering the templates, with escaping on."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fairgap.report.blocks import Section
from fairgap.report.formats import printable


def _shown(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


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
    return environment


def render(template: str, **values: Any) -> str:
    """One of the package's templates, filled in."""
    return _environment().get_template(template).render(values)


def render_document(
    title: str,
    subtitle: str,
    sections: Sequence[Section],
    figures: Mapping[str, bytes],
    template: str = "base.html",
    **values: Any,
) -> str:
    """A self-contained page of sections. A template that extends the base adds an opening."""
    return render(
        template,
        title=title,
        subtitle=subtitle,
        sections=[section for section in sections if section.blocks],
        images={stem: Markup(b64encode(png).decode()) for stem, png in figures.items()},
        **values,
    )
