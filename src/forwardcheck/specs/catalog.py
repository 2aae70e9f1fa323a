"""Finding, reading, writing and comparing specs."""

import difflib
import re
import tomllib
from collections.abc import Callable, Mapping
from datetime import date
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import TypeAdapter, ValidationError

from forwardcheck.errors import SpecError, describe
from forwardcheck.specs.fields import Name
from forwardcheck.specs.joining import inherited, require_fit_to_join
from forwardcheck.specs.schema import Spec

SHIPPED = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
NAME = TypeAdapter(Name).json_schema()["pattern"]
DEFAULT = ("crash-overlay", "risk-class", "stress-week")  # what a new store runs


def parse_spec(text: str, place: str) -> Spec:
    """Of a spec that is complete, as a store keeps it."""
    return _validated(_content(text, place), place)


def _content(text: str, place: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SpecError(f"{place}: {error}. Correct the TOML.") from None


def _validated(content: dict[str, Any], place: str) -> Spec:
    try:
        return Spec(**content)
    except ValidationError as error:
        raise SpecError(f"{place}: {describe(error)}. docs/own-study.md describes each field.") from None


def spec_text(reference: str) -> str:
    """`reference` is a shipped spec's name or a file's path."""
    try:
        return SHIPPED.get(reference, Path(reference)).read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise SpecError(
            f"{reference} is not a shipped spec ({', '.join(SHIPPED)}) or a readable UTF-8 file: {error}."
        ) from None


def load_spec(
    reference: str, known: Mapping[str, Spec] | None = None, last_day: Callable[[str], date] | None = None
) -> Spec:
    """Completes a spec from the one that it joins, which is `known` or shipped.

    A cutoff that is left out is that of the known spec of its name, else the `last_day` of its calendar.
    """
    content, known = _content(spec_text(reference), reference), known or {}
    host = host_named(str(content["joins"]), known) if "joins" in content else None
    content = inherited(content, host) if host else content
    if "cutoff" not in content and (registered := known.get(str(content.get("name")))):
        content["cutoff"] = registered.cutoff
    elif "cutoff" not in content and last_day:
        content["cutoff"] = last_day(str(content.get("calendar", Spec.model_fields["calendar"].default)))
    spec = _validated(content, reference)
    if host:
        require_fit_to_join(spec, host)
    return spec


def joined_name(reference: str) -> str:
    return str(_content(spec_text(reference), reference).get("joins", ""))


def host_named(name: str, known: Mapping[str, Spec]) -> Spec:
    if name not in known and name not in SHIPPED:
        raise SpecError(
            f"There is no spec {name} to join. There are: {', '.join(sorted({*known, *SHIPPED}))}."
        )
    return known.get(name) or load_spec(name)


def shipped_specs() -> list[Spec]:
    return [load_spec(name) for name in SHIPPED]


def default_specs() -> list[Spec]:
    return [load_spec(name) for name in DEFAULT]


def to_toml(spec: Spec) -> str:
    return tomli_w.dumps(spec.content)


def difference(frozen: Spec, changed: Spec) -> str:
    before, after = to_toml(frozen).splitlines(), to_toml(changed).splitlines()
    return "\n".join(difflib.unified_diff(before, after, "registered", "given", lineterm="", n=2))


def require_free_name(name: str, other: Spec) -> None:
    if not re.fullmatch(NAME, name):
        raise SpecError(f"{name} is no name for a spec. Use up to 64 letters, digits, - and _.")
    if name in SHIPPED or name == other.name:
        raise SpecError(f"{name} is taken. Give the new spec a name of its own.")


def derived(parent: Spec, name: str) -> Spec:
    """A copy to change. The source's figures and the verdicts' constants belong to the parent alone."""
    require_free_name(name, parent)
    content = parent.content | {"name": name, "parent": parent.name, "reason": f"A variant of {parent.name}"}
    content["claims"] = {
        key: claim.model_dump(
            include={"text", "measure", "subject", "against", "margin"}, exclude_defaults=True
        )
        for key, claim in parent.claims.items()
    }
    return parse_spec(tomli_w.dumps(content | {"published": []}), name)
