"""Renders templates. Everything that reaches an HTML page is escaped."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from forwardcheck.results.wording import figure, metric_name, number

_environment = Environment(
    loader=PackageLoader("forwardcheck.report"),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters.update(
    figure=figure,
    number=number,
    metric_name=metric_name,
    day=lambda moment: f"{moment:%Y-%m-%d}",
    markdown=lambda text: re.sub(r"([\\`*_\[\]<>|#!])", r"\\\1", " ".join(str(text).split())),
)


def render(template: str, **context: Any) -> str:
    return _environment.get_template(template).render(**context)
