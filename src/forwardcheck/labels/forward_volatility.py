"""Volatility over the coming days, cut at pooled training quantiles."""

from dataclasses import dataclass

import numpy as np

from forwardcheck.arrays import Floats, Integers, Mask
from forwardcheck.market.panel import YEAR, Panel
from forwardcheck.specs.schema import ForwardVolatilitySpec


@dataclass(frozen=True)
class ForwardVolatility:
    spec: ForwardVolatilitySpec

    def outcomes(self, panel: Panel) -> Floats:
        returns = np.log1p(panel.returns) if self.spec.log_returns else panel.returns
        # Every day must be there: a halt hides its move, and would pass for calm.
        deviation = returns.rolling(self.spec.horizon).std().shift(-self.spec.horizon)
        return np.asarray(deviation * np.sqrt(YEAR))[..., None]

    def thresholds(self, outcomes: Floats, pooled: Mask) -> Floats:
        quantiles = self.spec.quantiles or np.linspace(0, 1, len(self.spec.classes) + 1)[1:-1]
        return np.tile(np.quantile(outcomes[pooled], quantiles), (outcomes.shape[1], 1))

    def classify(self, outcomes: Floats, thresholds: Floats) -> Integers:
        return np.asarray((outcomes >= thresholds).sum(axis=1))
