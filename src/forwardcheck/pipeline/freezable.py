"""What can be known to be wrong with a new spec before any bar is pulled."""

import math
from collections.abc import Iterator
from typing import Any

from forwardcheck import clock
from forwardcheck.errors import SpecError
from forwardcheck.market.calendar import Calendar
from forwardcheck.specs import claims
from forwardcheck.specs.catalog import SHIPPED, load_spec
from forwardcheck.specs.schema import Spec

ESTIMATORS_OWN = ("params", "grid")  # where infinity can be a setting, as in C = inf


def require_freezable(spec: Spec) -> None:
    if spec.name in SHIPPED and spec.hash != load_spec(spec.name).hash:
        raise SpecError(
            f"{spec.name} is the name of a shipped spec, and this is another. Give it a name of its own, "
            f'with parent = "{spec.name}" and a reason.'
        )
    for path, number in _numbers(spec.content):
        if math.isnan(number) or (math.isinf(number) and not set(path) & set(ESTIMATORS_OWN)):
            raise SpecError(f"{spec.name}: {'.'.join(path)} is {number}. Give a finite number.")
    today = Calendar(spec.calendar).today(clock.now()).date()
    if spec.cutoff > today:
        raise SpecError(
            f"{spec.name}: its cutoff, {spec.cutoff}, is in the future. Correct it, or leave it out to take "
            "the last day before registration."
        )
    claims.require_freezable(spec.name, spec.claims, spec.cutoff, today)


def _numbers(content: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], float]]:
    if isinstance(content, float):
        yield path, content
    elif isinstance(content, dict):
        for key, value in content.items():
            yield from _numbers(value, (*path, key))
    elif isinstance(content, list | tuple):
        for value in content:
            yield from _numbers(value, path)
