"""From forecasts to orders. An order dated t reads nothing after t."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import numpy.typing as npt
import pandas as pd

from forwardcheck.arrays import Floats, Integers, Mask
from forwardcheck.books.simulator import Orders
from forwardcheck.features import windows
from forwardcheck.market.panel import Panel
from forwardcheck.specs.books import BookSpec

LIQUIDITY_DAYS = 21


def alerts(forecasts: pd.DataFrame) -> pd.Series:
    """Scores above their gate. A 0/1 rule that often fires has a gate of 1, and its 1s alert too."""
    score, gate = forecasts["score"], forecasts["gate"]
    return (score > gate) | ((score == 1) & (gate == 1))


@dataclass(frozen=True)
class Signals:
    """One spec's forecasts, laid out as days x forecasters x names."""

    panel: Panel
    forecasts: pd.DataFrame

    @cached_property
    def days(self) -> pd.DatetimeIndex:
        """From the first forecast to the day that fills the last one, if that day has come."""
        dates, days = self.forecasts["date"], self.panel.days
        return days[days.get_loc(dates.min()) : days.get_loc(dates.max()) + 2]

    @cached_property
    def forecasters(self) -> pd.Index:
        return pd.Index(sorted(self.forecasts["forecaster"].unique()))

    @cached_property
    def tickers(self) -> pd.Index:
        return pd.Index(sorted(self.forecasts["ticker"].unique()))

    @cached_property
    def _cells(self) -> Integers:
        """Each row's place in the flattened grid."""
        axes = {"date": self.days, "forecaster": self.forecasters, "ticker": self.tickers}
        cells = np.zeros(len(self.forecasts), np.intp)
        for column, axis in axes.items():
            codes, names = pd.factorize(self.forecasts[column])
            cells *= len(axis)
            cells += axis.get_indexer(names)[codes]
        return cells

    def _spread(self, rows: pd.Series | bool) -> Mask:
        grid = np.zeros((len(self.days), len(self.forecasters), len(self.tickers)), bool)
        grid.ravel()[self._cells] = np.asarray(rows)
        return grid

    def _by_name(self, frame: pd.DataFrame) -> Mask:
        return np.ascontiguousarray(frame.loc[self.days, self.tickers], bool)[:, None]

    @cached_property
    def forecast(self) -> Mask:
        """The names forecast each day, which are the same for every forecaster."""
        return np.asarray(self._spread(True).any(axis=1, keepdims=True))

    @cached_property
    def scored(self) -> Mask:
        return np.asarray(self.forecast.any(axis=2, keepdims=True))

    @cached_property
    def silent(self) -> Mask:
        """No news: a halted name, or a day without forecasts. A name that trades unforecast has left."""
        return ~self._by_name(self.panel.tradable) | ~self.scored

    @cached_property
    def month_start(self) -> Mask:
        """The first scored day of each month."""
        scored = np.flatnonzero(self.scored)
        first = np.zeros_like(self.scored)
        first[scored[~self.days[scored].to_period("M").duplicated()]] = True
        return first

    @cached_property
    def alerted(self) -> Mask:
        return self._spread(alerts(self.forecasts))

    def predicted(self, label: str | None) -> Mask:
        return self._spread(self.forecasts["predicted"] == label)

    def eligible(self, min_dollar_volume: float) -> Mask:
        if not min_dollar_volume:
            return self.forecast
        usual = windows.median(self.panel.dollar_volume[self.tickers], LIQUIDITY_DAYS)
        return self.forecast & self._by_name(usual >= min_dollar_volume)


def equal_weight(signals: Signals, exposure: Floats) -> Orders:
    """One book for each column of `exposure` (days x books), rebalanced daily."""
    size = _sizes(signals.forecast, signals.silent)
    return Orders(
        np.broadcast_to(size, (*exposure.shape, size.shape[2])), exposure * _slot(signals.forecast, 1.0)
    )


def book_orders(book: BookSpec, signals: Signals) -> Orders:
    """One book for each forecaster."""
    eligible = signals.eligible(book.min_dollar_volume)
    if book.rule == "hold_class":
        chosen = eligible & signals.predicted(book.hold)
        drifting = signals.silent | (chosen & ~signals.month_start)
        return Orders(_sizes(chosen, drifting), _slot(chosen, book.max_weight))
    size = _sizes(eligible & ~signals.alerted, signals.silent)
    if book.halve_on:
        size[signals.predicted(book.halve_on)] /= 2
    return Orders(size, np.broadcast_to(_slot(eligible, book.max_weight), size.shape[:2]))


def _sizes(wanted: Mask, drifting: Mask) -> npt.NDArray[np.float32]:
    return np.where(drifting, np.float32(np.nan), wanted)


def _slot(names: Mask, max_weight: float) -> Floats:
    slot: Floats = np.minimum(1 / np.maximum(names.sum(axis=2), 1), max_weight)
    return slot
