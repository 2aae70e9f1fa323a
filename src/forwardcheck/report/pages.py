"""Renders templates. What reaches an HTML page is escaped, and what reaches a text is made printable."""

import base64
import hashlib
import re
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from forwardcheck.evaluation.ladder import SO_FAR_CAME_LATER
from forwardcheck.results.health import some
from forwardcheck.results.today import reading
from forwardcheck.results.wording import counted, figure, metric_name, number, readable, share
from forwardcheck.terminal import printable, printable_lines

FILTERS = {
    "figure": figure,
    "number": number,
    "share": share,
    "some": some,
    "reading": reading,
    "counted": counted,
    "metric_name": metric_name,
    "readable": readable,
    "day": lambda moment: f"{moment:%Y-%m-%d}",
    "markdown": lambda text: re.sub(r"([\\`*_\[\]<>|#!])", r"\\\1", " ".join(str(text).split())),
}


def render(template: str, **context: Any) -> str:
    if template.endswith(".html"):
        return _pages.get_template(template).render(context, script=_script())
    return printable_lines(_texts.get_template(template).render(_inert(context)))


class Script(NamedTuple):
    """The one script that a page's content policy lets run."""

    text: Markup
    hash: str


def _script() -> Script:
    text = (files(__package__) / "templates" / "page.js").read_text("utf-8")
    return Script(Markup(text), f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}")


class _TextEnvironment(Environment):
    """Values are made printable as they are read. Once written, their lines would look like a macro's."""

    def getattr(self, obj: Any, attribute: str) -> Any:
        return _inert(super().getattr(obj, attribute))

    def getitem(self, obj: Any, argument: Any) -> Any:
        return _inert(super().getitem(obj, argument))


def _inert(value: Any) -> Any:
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, dict):
        return {_inert(key): _inert(item) for key, item in value.items()}
    if type(value) in (list, tuple, set):
        return type(value)(map(_inert, value))
    return value


def _environment(kind: type[Environment], autoescape: bool) -> Environment:
    environment = kind(
        loader=PackageLoader("forwardcheck.report"),
        autoescape=autoescape,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS)
    environment.globals["SO_FAR_CAME_LATER"] = SO_FAR_CAME_LATER
    return environment


_pages = _environment(Environment, autoescape=True)
_texts = _environment(_TextEnvironment, autoescape=False)
