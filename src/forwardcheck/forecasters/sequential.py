"""Models that read a ticker's earlier days as well as today."""

from typing import ClassVar

import numpy as np

from forwardcheck.arrays import Floats, Integers
from forwardcheck.forecasters.base import Rows
from forwardcheck.forecasters.preparation import Prepared, prepare


class Sequential(Prepared):
    ignores: ClassVar[tuple[str, ...]] = ("smote",)  # a made-up row has no earlier days

    def learn_scale(self, rows: Rows) -> None:
        x = self.prepare_training(rows)
        self.centre_, spread = x.mean(axis=0, dtype=float), x.std(axis=0, dtype=float)
        self.spread_ = np.where(spread > 0, spread, 1.0)

    def standardised(self, rows: Rows) -> tuple[Floats, Integers]:
        """days x the rows' own tickers x features, with NaN gaps, and each row's column in it."""
        used, column = np.unique(rows.column, return_inverse=True)
        raw = np.stack([rows.history[feature][:, used] for feature in self.features], axis=-1)
        x = prepare(raw, self.preparation_)
        x -= self.centre_
        x /= self.spread_
        return x, column
