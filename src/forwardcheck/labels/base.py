"""A label: raw outcomes over a horizon, and thresholds that turn them into classes."""

from typing import Protocol

from forwardcheck.arrays import Floats, Integers, Mask
from forwardcheck.market.panel import Panel
from forwardcheck.specs.labels import NextDayStateSpec, QuantitySpec


class Label(Protocol):
    @property
    def spec(self) -> NextDayStateSpec | QuantitySpec: ...

    def outcomes(self, panel: Panel) -> Floats:
        """days x tickers x parts: what followed each day, NaN while any of it is unknown."""

    def thresholds(self, outcomes: Floats, pooled: Mask) -> Floats:
        """tickers x (classes - 1), from training outcomes. Shared statistics use the `pooled` cells only."""

    def classify(self, outcomes: Floats, thresholds: Floats) -> Integers:
        """The class number of each row of known outcomes, under that row's thresholds."""
