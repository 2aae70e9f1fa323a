"""Labels that are one number for each name and day: cut at pooled training quantiles, or left whole."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Integers, Mask
from forwardcheck.errors import SpecError
from forwardcheck.market.panel import YEAR, Panel
from forwardcheck.specs.labels import ForwardVolatilitySpec, QuantitySpec


@dataclass(frozen=True)
class Quantity:
    """Without classes it has no thresholds, and every row is of class 0."""

    spec: QuantitySpec

    def following(self, panel: Panel) -> pd.DataFrame:
        """The number that follows each day."""
        raise NotImplementedError

    def outcomes(self, panel: Panel) -> Floats:
        return np.asarray(self.following(panel), float)[..., None]

    def thresholds(self, outcomes: Floats, pooled: Mask) -> Floats:
        quantiles = self.spec.quantiles or np.linspace(0, 1, len(self.spec.classes) + 1)[1:-1]
        cuts = np.quantile(outcomes[pooled], quantiles) if len(quantiles) else np.empty(0)
        return np.tile(cuts, (outcomes.shape[1], 1))

    def classify(self, outcomes: Floats, thresholds: Floats) -> Integers:
        return np.asarray((outcomes >= thresholds).sum(axis=1))


@dataclass(frozen=True)
class ForwardVolatility(Quantity):
    """Annualised, over the coming days."""

    spec: ForwardVolatilitySpec

    def following(self, panel: Panel) -> pd.DataFrame:
        returns = np.log1p(panel.returns) if self.spec.log_returns else panel.returns
        # Every day must be there: a halt hides its move, and would pass for calm.
        deviation = returns.rolling(self.spec.horizon).std().shift(-self.spec.horizon)
        return deviation * np.sqrt(YEAR)


@dataclass(frozen=True)
class ForwardReturn(Quantity):
    """The total return from close to close. It needs a bar at both ends, and no return set aside between."""

    def following(self, panel: Panel) -> pd.DataFrame:
        horizon = self.spec.horizon
        earned = panel.close / panel.close.shift(horizon) - 1
        set_aside = panel.returns.isna() & panel.tradable & panel.close.shift().notna()
        another_company = ~panel.seasoned & panel.seasoned.shift(fill_value=True)
        broken = (set_aside | another_company).rolling(horizon).sum() > 0
        return earned.mask(broken).shift(-horizon)


@dataclass(frozen=True)
class OwnLabel(Quantity):
    function: Callable[[Panel], pd.DataFrame] = field(repr=False)

    def following(self, panel: Panel) -> pd.DataFrame:
        advice = "It takes the panel and returns a frame of numbers with the days and tickers of panel.close."
        try:
            own_copy = panel.until(panel.days[-1])  # so that it cannot change ours in place
            values = self.function(own_copy).astype(float)
        except Exception as error:
            failure = f"{type(error).__name__}: {error}"
            raise SpecError(f"Label {self.spec.kind} failed with {failure}. {advice}") from error
        if not (
            isinstance(values, pd.DataFrame) and all(map(pd.Index.equals, values.axes, panel.close.axes))
        ):
            raise SpecError(f"Label {self.spec.kind} gave something else than it should. {advice}")
        # A comparison with a missing price is False, which would resolve a day that has not come yet.
        ended = panel.tradable & panel.tradable.shift(-self.spec.horizon, fill_value=False)
        return values.where(ended & np.isfinite(values))

    def thresholds(self, outcomes: Floats, pooled: Mask) -> Floats:
        """A function that gives only class numbers, such as False and True, has named the classes itself."""
        numbers = np.arange(len(self.spec.classes), dtype=float)
        if np.isin(outcomes[pooled], numbers).all():
            return np.tile(numbers[1:], (outcomes.shape[1], 1))
        return super().thresholds(outcomes, pooled)
