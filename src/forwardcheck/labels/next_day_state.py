"""Tomorrow's state: normal, a wide range, or a crash by the ticker's own standards."""

from dataclasses import dataclass

import bottleneck
import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Integers, Mask
from forwardcheck.market.panel import Panel
from forwardcheck.specs.labels import NextDayStateSpec

MAD_TO_DEVIATION = 1.4826
HIGH_VOL, CRASH = 1, 2


@dataclass(frozen=True)
class NextDayState:
    """Outcomes are (range in percent, return); thresholds are (wide above, crash below)."""

    spec: NextDayStateSpec

    def outcomes(self, panel: Panel) -> Floats:
        ranges = (100 * (panel.high - panel.low) / panel.close).where(panel.returns.notna())
        return np.stack([ranges.shift(-1), panel.returns.shift(-1)], axis=-1)

    def thresholds(self, outcomes: Floats, pooled: Mask) -> Floats:
        ordinary = np.abs(outcomes[..., 1]) <= self.spec.flagged_move
        own, spread = self._by_column(np.where(ordinary[..., None], outcomes, np.nan))
        shared, _ = self._by_column(outcomes[ordinary & pooled][:, None])
        trusted = (ordinary.sum(axis=0) >= self.spec.min_rows) & (spread > 0)
        return np.where(trusted[:, None], own, shared)

    def classify(self, outcomes: Floats, thresholds: Floats) -> Integers:
        return np.where(outcomes[:, 1] < thresholds[:, 1], CRASH, outcomes[:, 0] > thresholds[:, 0])

    def _by_column(self, outcomes: Floats) -> tuple[Floats, Floats]:
        wide = pd.DataFrame(outcomes[..., 0]).quantile(self.spec.range_quantile)
        centre = bottleneck.nanmedian(outcomes[..., 1], axis=0)
        spread = MAD_TO_DEVIATION * bottleneck.nanmedian(np.abs(outcomes[..., 1] - centre), axis=0)
        return np.column_stack([wide, centre - self.spec.deviations * spread]), spread
