"""Suite files: rules made of Great Expectations' row expectations, read as plain data."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from forwardcheck.errors import InputError, describe
from forwardcheck.market.findings import GONE, RELISTED, UNAVAILABLE

_BAR = (
    "open high low close volume copies priced had_volume range body outside repeats unchanged "
    "volume_ratio activity recent_activity usual_dollar_volume day_fault"
)
_MOVE = f"{_BAR} move size gap gap_size split_error turnover skipped"
# The evidence that a suite can test, by table. docs/validation.md defines each column.
COLUMNS = {
    "days": "priced traded absent traded_share quoted_share repeated repeated_with_range repeated_share "
    "required_absent required_names",
    "absences": "sessions day_fault",
    "bars": _BAR,
    "moves": _MOVE,
    "reversals": f"{_MOVE} net_size",
}
TEXT_COLUMNS = {"ticker", "day_fault", "required_names"}
# What a table's findings apply to, and the action that takes it out of use.
SCOPES = {"days": "day", "absences": "bar", "bars": "bar", "moves": "return", "reversals": "return"}
STOPS = {"days": "block", "bars": "quarantine", "moves": "quarantine", "reversals": "quarantine"}


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Between(_Strict):
    type: Literal["expect_column_values_to_be_between"]
    column: str
    min_value: float | None = None
    max_value: float | None = None
    strict_min: bool = False
    strict_max: bool = False

    @model_validator(mode="after")
    def _has_bounds(self) -> Self:
        if self.min_value is None and self.max_value is None:
            raise ValueError("give min_value, max_value or both")
        if self.min_value is not None and self.max_value is not None and self.min_value > self.max_value:
            raise ValueError("min_value is above max_value")
        if self.column in TEXT_COLUMNS:
            raise ValueError(f"{self.column} is text, so test it with a value_set")
        return self


class InSet(_Strict):
    type: Literal["expect_column_values_to_be_in_set", "expect_column_values_to_not_be_in_set"]
    column: str
    value_set: list[float] | list[str]


class Null(_Strict):
    type: Literal["expect_column_values_to_be_null", "expect_column_values_to_not_be_null"]
    column: str


# Only expectations that judge a row by itself: one over a whole column would see the future. Their
# arguments are listed because Great Expectations evaluates others, such as row_condition, as code.
Expectation = Between | InSet | Null


class Rule(_Strict):
    """A row that meets none of the expectations is a finding."""

    check: str = Field(pattern=r"^[a-z][a-z0-9_]*$")
    action: Literal["block", "quarantine", "note"]
    detail: str
    value: str | None = None
    doubtful: bool = False  # a judgement, which a settlement of kind `real` overrules
    expect_any: list[Annotated[Expectation, Field(discriminator="type")]] = Field(min_length=1)

    @property
    def shown(self) -> list[str]:
        return Template(self.detail).get_identifiers()


class Suite(_Strict):
    table: Literal["days", "absences", "bars", "moves", "reversals"]
    rule: list[Rule] = []

    @model_validator(mode="after")
    def _fits_its_table(self) -> Self:
        known = ["ticker", *COLUMNS[self.table].split()]
        actions = list(filter(None, [STOPS.get(self.table), "note"]))
        for rule in self.rule:
            used = {*rule.shown, *(each.column for each in rule.expect_any), *filter(None, [rule.value])}
            if unknown := sorted(used.difference(known)):
                raise ValueError(f"{rule.check}: no column {unknown[0]}. Use one of {', '.join(known)}")
            if rule.action not in actions:
                raise ValueError(f"{rule.check}: the action on {self.table} is {' or '.join(actions)}")
            if rule.value in TEXT_COLUMNS:
                raise ValueError(f"{rule.check}: value must name a column of numbers")
            if rule.check in (GONE, RELISTED, UNAVAILABLE):
                raise ValueError(f"{rule.check} is a state of a name. Give the check another name")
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
