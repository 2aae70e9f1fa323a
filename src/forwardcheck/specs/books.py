"""The part of a spec that turns forecasts into positions."""

from collections.abc import Sequence
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from forwardcheck.specs.fields import Fill, Part

RULES = ("gate", "hold_class", "long_short")


class BookSpec(Part):
    """`gate` holds every name but those scored above the gate, and `hold_class` one predicted class.

    `long_short` buys the highest scores and shorts the lowest. A user's own rule is `module:function`.
    """

    rule: str
    fills: tuple[Fill, ...] = Field(("next_open",), min_length=1)
    halve_on: str | None = None  # gate: this predicted class halves a held position and blocks a new one
    hold: str | None = None  # hold_class
    quantile: float = Field(0.1, gt=0, le=0.5)  # long_short: each side's share of the names
    params: dict[str, Any] = {}  # a user's own rule: its keyword arguments
    max_weight: float = Field(1.0, gt=0, le=1)
    min_dollar_volume: float = Field(0.0, ge=0, allow_inf_nan=False)  # liquidity screen

    @field_validator("rule")
    @classmethod
    def _is_a_rule(cls, rule: str) -> str:
        if rule not in RULES and ":" not in rule:
            raise ValueError(f"use module:function or one of {', '.join(RULES)}")
        return rule

    @model_validator(mode="after")
    def _settings_suit_the_rule(self) -> Self:
        if self.params and not self.is_own:
            raise ValueError("params are for a rule of your own")
        if "quantile" in self.model_dump(exclude_defaults=True) and self.rule != "long_short":
            raise ValueError("quantile is for the rule long_short")
        if (self.hold or self.halve_on) and self.rule not in ("gate", "hold_class"):
            raise ValueError("hold is for the rule hold_class, and halve_on for gate")
        return self

    @property
    def is_own(self) -> bool:
        return self.rule not in RULES

    def lacks(self, classes: Sequence[str], gate_quantile: float | None) -> str | None:
        """What the book needs of its spec and does not get."""
        if self.rule == "gate" and gate_quantile is None:
            return "needs the spec's gate_quantile"
        named = [self.hold] if self.rule == "hold_class" else list(filter(None, [self.halve_on]))
        if named and not classes:
            return "needs a label with classes"
        if not set(named) <= set(classes):
            return f"must name one of the classes {', '.join(classes)}"
        return None


class CostSpec(Part):
    per_share: float = Field(0.004, ge=0, allow_inf_nan=False)
    fallback_bps: float = Field(0.5, ge=0, allow_inf_nan=False)  # where as-traded prices are unknown
    slippage_bps: float = Field(0.0, ge=0, allow_inf_nan=False)
    borrow_bps: float = Field(50.0, ge=0, allow_inf_nan=False)  # a year, on the value held short
