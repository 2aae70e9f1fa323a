"""Finding, reading, writing and comparing specs."""

import difflib
import tomllib
from pathlib import Path

import tomli_w
from pydantic import ValidationError

from forwardcheck.errors import SpecError, describe
from forwardcheck.specs.schema import Spec

SHIPPED = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
DEFAULT = ("crash-overlay", "risk-class", "stress-week")  # what a new store runs


def parse_spec(text: str, place: str) -> Spec:
    try:
        return Spec(**tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise SpecError(f"{place}: {error}. Correct the TOML.") from None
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


def load_spec(reference: str) -> Spec:
    return parse_spec(spec_text(reference), reference)


def shipped_specs() -> list[Spec]:
    return [load_spec(name) for name in SHIPPED]


def default_specs() -> list[Spec]:
    return [load_spec(name) for name in DEFAULT]


def to_toml(spec: Spec) -> str:
    return tomli_w.dumps(spec.content)


def difference(frozen: Spec, changed: Spec) -> str:
    before, after = to_toml(frozen).splitlines(), to_toml(changed).splitlines()
    return "\n".join(difflib.unified_diff(before, after, "registered", "given", lineterm="", n=2))


def derived(parent: Spec, name: str) -> Spec:
    """A copy to change. The source's figures and the verdicts' constants belong to the parent alone."""
    if name in SHIPPED or name == parent.name:
        raise SpecError(f"{name} is taken. Give the new spec a name of its own.")
    content = parent.content | {"name": name, "parent": parent.name, "reason": f"A variant of {parent.name}"}
    content["claims"] = {
        key: claim.model_dump(include={"text", "measure", "subject", "against"})
        for key, claim in parent.claims.items()
    }
    return parse_spec(tomli_w.dumps(content | {"published": []}), name)
