"""One spec's forecasts as its books see them: arrays of days x forecasters x names."""

from functools import cached_property

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Integers, Mask
from forwardcheck.books.grades import BACKFILL, grade_ranks, handed_in_afterwards, missed_the_open
from forwardcheck.books.simulator import off_market
from forwardcheck.features import windows
from forwardcheck.market.panel import Grid, Panel

LIQUIDITY_DAYS = 21
NO_ROW = -1


def on_panel(panel: Panel, forecasts: pd.DataFrame) -> pd.DataFrame:
    """Without the rows of a day since declared closed, or of a name whose bars were withdrawn."""
    kept = forecasts["date"].isin(panel.days) & forecasts["ticker"].isin(panel.tickers)
    return forecasts if kept.all() else forecasts[kept]


def last_day_of(mask: Mask) -> Integers:
    """For each day, the number of the latest day so far on which `mask` held, or -1."""
    days = np.arange(len(mask), dtype=np.int32)[:, None, None]
    return np.maximum.accumulate(np.where(mask, days, -1), axis=0)


class Signals:
    def __init__(self, panel: Panel, forecasts: pd.DataFrame) -> None:
        """`forecasts` has a row, and all its rows are on the panel."""
        self.panel, self.forecasts = panel, forecasts
        first, last = panel.days.get_indexer([forecasts["date"].min(), forecasts["date"].max()])
        self.days: pd.DatetimeIndex = panel.days[first : last + 2]  # to the last order's fill, if it has come
        self.last_order = int(last - first)  # its place in `days`
        self.forecasters = pd.Index(sorted(forecasts["forecaster"].unique()))
        self.tickers: pd.Index = panel.tickers[panel.universe.loc[self.days].any()]

    def by_name(self, frame: pd.DataFrame) -> Mask:
        return np.ascontiguousarray(frame.loc[self.days, self.tickers], bool)[:, None]

    @cached_property
    def _issued_row(self) -> Integers:
        """Each cell's position in `forecasts`."""
        keys = self.forecasts[["date", "ticker"]].assign(row=np.arange(len(self.forecasts)))
        own_rows = (keys[self.forecasts["forecaster"] == name] for name in self.forecasters)
        grids = [Grid(rows, self.days, self.tickers).spread(rows["row"]) for rows in own_rows]
        return np.nan_to_num(np.stack(grids, axis=1), nan=NO_ROW).astype(np.int32, order="C")

    @cached_property
    def in_universe(self) -> Mask:
        return self.by_name(self.panel.universe)

    @cached_property
    def off_market(self) -> Mask:
        return self.by_name(off_market(self.panel))

    @cached_property
    def present(self) -> Mask:
        return self.in_universe & ~self.off_market

    @cached_property
    def priced(self) -> Mask:
        return self.by_name(self.panel.tradable)

    @cached_property
    def fresh(self) -> Mask:
        """Forecast that day, in time for its orders. No other member of the universe is traded."""
        in_time = ~missed_the_open(self.forecasts)[self._issued_row]
        return np.asarray((self._issued_row != NO_ROW) & in_time & self.present)

    @cached_property
    def standing_row(self) -> Integers:
        """The position in `forecasts` of each name's latest forecast since it entered the universe."""
        forecast_on = last_day_of(self.fresh)
        left_on = last_day_of(~self.in_universe | self.by_name(self.panel.payout.notna()))
        row = np.take_along_axis(self._issued_row, forecast_on, axis=0)
        return np.where(self.present & ((forecast_on > left_on) | self.fresh), row, NO_ROW)

    @cached_property
    def counted(self) -> Mask:
        """The names that share a book's value: those forecast, and those whose forecast is late.

        That leaves out a name that trades but has never been forecast, such as one with too little history.
        """
        expected = (self.standing_row != NO_ROW) | (self._issued_row != NO_ROW) | ~self.priced
        return np.asarray(self.present & expected)

    def standing(self, values: pd.Series) -> Floats:
        """`values` has one for each forecast. This is the latest of each name, or NaN before its first."""
        return np.where(self.standing_row == NO_ROW, np.nan, values.to_numpy(float)[self.standing_row])

    def flagged(self, flags: pd.Series) -> Mask:
        """Where the day's own forecast has the flag."""
        return np.asarray(self.fresh & flags.to_numpy(bool)[self._issued_row])

    def eligible(self, min_dollar_volume: float) -> Mask:
        if not min_dollar_volume:
            return self.counted
        usual = windows.median(self.panel.dollar_volume[self.tickers], LIQUIDITY_DAYS)
        return self.counted & self.by_name(usual >= min_dollar_volume)

    @cached_property
    def month_start(self) -> Mask:
        """days x forecasters: the first day of each month on which the forecaster has a forecast."""
        scored = pd.DataFrame(self.fresh.any(axis=2))
        days_so_far = scored.groupby(self.days.to_period("M")).cumsum()
        return np.asarray(scored & (days_so_far == 1))

    @cached_property
    def order_ranks(self) -> pd.DataFrame:
        """days x forecasters: the worst grade behind the day's order. NaN on a day without forecasts."""
        ranks = grade_ranks(self.forecasts)[self._issued_row]
        worst = np.where(self.fresh, ranks, -1).max(axis=2, initial=-1)
        own = pd.DataFrame(worst, self.days, self.forecasters).where(worst >= 0)
        # To stand still while the others forecast is a decision of the same day.
        return own.mask(own.isna(), own.max(axis=1), axis=0)

    @cached_property
    def book_ranks(self) -> pd.DataFrame:
        """`order_ranks`, but backfill while a book may still hold what was handed in afterwards.

        If 12 March was handed in so, that is until April's first forecasts, unless they are backfill too.
        """
        hindsight = self.flagged(pd.Series(handed_in_afterwards(self.forecasts))).any(axis=2, keepdims=True)
        decided_anew = self.month_start & (self.order_ranks < BACKFILL).to_numpy()
        is_held = last_day_of(np.asarray(hindsight)) > last_day_of(decided_anew[..., None])
        return self.order_ranks.mask(is_held[..., 0], BACKFILL)
