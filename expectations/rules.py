"""Suite files: rules that say what they find, read as plain data."""

import tomllib
from collections.abc import Mapping
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError, model_validator

from forwardcheck.errors import InputError, describe
from forwardcheck.expectations.conditions import Between, Expectation, InSet, Strict, broken_by
from forwardcheck.expectations.history import DAY_COLUMNS
from forwardcheck.market.findings import GONE, RELISTED, UNAVAILABLE

_BAR = (
    "open high low close volume copies priced had_volume range body outside repeats unchanged "
    "volume_ratio activity recent_activity usual_dollar_volume since_limit day_fault"
)
_MOVE = f"{_BAR} move size gap gap_size split_error turnover skipped halt_before_fall"
# The evidence that a suite can test, by table. docs/validation.md defines each column.
COLUMNS = {
    **DAY_COLUMNS,
    "bars": _BAR,
    "moves": _MOVE,
    "actions": f"{_MOVE} adjustment listed_split other_move excess gap_excess explained pending undone "
    "shown_split ratio_error rival_move dispute margin",
    "reversals": f"{_MOVE} net_size",
}
TEXT_COLUMNS = {"ticker", "day_fault", "required_names"}
# What a table's findings apply to, and the action that takes it out of use.
SCOPES = {
    "days": "day",
    "absences": "bar",
    "deliveries": "bar",
    "bars": "bar",
    "moves": "return",
    "actions": "return",
    "reversals": "return",
}
STOPS = {"days": "block"} | dict.fromkeys(
    ["deliveries", "bars", "moves", "actions", "reversals"], "quarantine"
)


class Rule(Strict):
    """A row is a finding `when` it meets every condition, and none of the expectations in `expect_any`."""

    check: str = Field(pattern=r"^[a-z][a-z0-9_]*$")
    action: Literal["block", "quarantine", "note"]
    detail: str
    value: str | None = None
    doubtful: bool = False  # a judgement, which a settlement of kind `real` overrules
    when: tuple[str, ...] = ()
    expect_any: tuple[Annotated[Expectation, Field(discriminator="type")], ...] = ()

    @cached_property
    def expectations(self) -> list[Expectation]:
        """A finding breaks them all."""
        return [*(each for condition in self.when for each in broken_by(condition)), *self.expect_any]

    @property
    def shown(self) -> list[str]:
        return Template(self.detail).get_identifiers()

    @property
    def columns(self) -> set[str]:
        return {*self.shown, *(each.column for each in self.expectations), *filter(None, [self.value])}

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        if not self.expectations:
            raise ValueError(f'{self.check}: say what it finds, as in when = ["range > 4"]')
        for each in self.expectations:
            values = each.value_set if isinstance(each, InSet) else []
            as_number = any(isinstance(value, float) for value in values)
            if each.column in TEXT_COLUMNS and isinstance(each, Between):
                raise ValueError(f"{self.check}: {each.column} is text, so test it with ==, != or in")
            if self.when and values and as_number == (each.column in TEXT_COLUMNS):
                raise ValueError(f"{self.check}: {each.column} is compared with the wrong kind of value")
        if self.value in TEXT_COLUMNS:
            raise ValueError(f"{self.check}: value must name a column of numbers")
        if self.check in (GONE, RELISTED, UNAVAILABLE):
            raise ValueError(f"{self.check} is a state of a name. Give the check another name")
        return self


class Suite(Strict):
    table: str
    rule: tuple[Rule, ...] = ()

    @model_validator(mode="after")
    def _fits_its_table(self) -> Self:
        if self.table not in COLUMNS:
            raise ValueError(f"no table {self.table}. Use one of {', '.join(COLUMNS)}")
        known = ["ticker", *COLUMNS[self.table].split()]
        actions = list(filter(None, [STOPS.get(self.table), "note"]))
        for rule in self.rule:
            if unknown := sorted(rule.columns.difference(known)):
                raise ValueError(f"{rule.check}: no column {unknown[0]}. Use one of {', '.join(known)}")
            if rule.action not in actions:
                raise ValueError(f"{rule.check}: the action on {self.table} is {' or '.join(actions)}")
        return self


def parse_suites(suites: Mapping[str, str]) -> dict[str, list[Rule]]:
    """Each table's rules in the order that they run: by suite name and as written, notes last."""
    rules: dict[str, list[Rule]] = {table: [] for table in COLUMNS}
    for name, text in sorted(suites.items()):
        try:
            suite = Suite.model_validate(tomllib.loads(text))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"Suite {name}.toml is not valid TOML: {error}.") from None
        except ValidationError as error:
            raise InputError(f"Suite {name}.toml: {describe(error)}.") from None
        rules[suite.table] += suite.rule
    return {table: sorted(listed, key=lambda rule: rule.action == "note") for table, listed in rules.items()}


def load_suites(extra: Path | None = None) -> dict[str, str]:
    """The text of each shipped suite and of each in the folder `extra`, which wins on the same name."""
    paths = [path for path in (files(__package__) / "suites").iterdir() if path.name.endswith(".toml")]
    if extra is not None:
        if not (own := list(extra.glob("*.toml"))):
            raise InputError(f"{extra} holds no suite. Name a folder of .toml files.")
        paths += own
    suites = {}
    for path in paths:
        try:
            suites[path.name.removesuffix(".toml")] = path.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise InputError(f"{path} cannot be read ({error}). Save it as UTF-8 text.") from None
    parse_suites(suites)
    return dict(sorted(suites.items()))
