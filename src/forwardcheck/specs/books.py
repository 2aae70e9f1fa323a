"""The part of a spec that turns forecasts into positions."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from forwardcheck.specs.fields import Fill, Part


class BookSpec(Part):
    """`gate` holds every name but those scored above the gate; `hold_class` holds one predicted class."""

    rule: Literal["gate", "hold_class"]
    fills: tuple[Fill, ...] = Field(("next_open",), min_length=1)
    halve_on: str | None = None  # gate: this predicted class halves a held position and blocks a new one
    hold: str | None = None  # hold_class
    max_weight: float = Field(1.0, gt=0, le=1)
    min_dollar_volume: float = Field(0.0, ge=0)  # liquidity screen

    def lacks(self, classes: Sequence[str], gate_quantile: float | None) -> str | None:
        """What the book needs of its spec and does not get."""
        if self.rule == "gate" and gate_quantile is None:
            return "needs the spec's gate_quantile"
        named = [self.hold] if self.rule == "hold_class" else list(filter(None, [self.halve_on]))
        if not set(named) <= set(classes):
            return f"must name one of the classes {', '.join(classes)}"
        return None


class CostSpec(Part):
    per_share: float = Field(0.004, ge=0)
    fallback_bps: float = Field(0.5, ge=0)  # commission where as-traded prices are unknown
    slippage_bps: float = Field(0.0, ge=0)
