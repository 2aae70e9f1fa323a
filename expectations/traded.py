"""What each traded bar shows beside its name's earlier ones. Counted by day, it tells a faulty delivery."""

import bottleneck as bn
import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Integers, Mask
from forwardcheck.expectations.history import History, run_lengths, starts
from forwardcheck.market.findings import RECENT
from forwardcheck.market.sources.base import PRICES

MONTH = 21
OUTSIDE = 1.005  # auctions can leave an open or a close a little outside the range
OTHER_UNIT = 5  # times the usual close, up or down
OTHER_LEVEL = 1.4  # times the last close and the usual one, up or down
CALM = 1.1  # the high over the low. In a real crash the range is far wider
SWOLLEN = 20  # times the usual volume
THIN = 0.2  # of the usual volume; half days have 0.29 or more


class Traded:
    """The bars `at`, which are all the watched and traded ones of some names."""

    def __init__(self, history: History, at: Integers) -> None:
        self._day, self._days = history.day[at], len(history.days)
        self._age = run_lengths(starts(history.name[at]))
        self._open, self._high, self._low, self._close = (history.column(price, at) for price in PRICES)
        self._volume = history.column("volume", at)

    def sums(self) -> pd.DataFrame:
        """By day: how many bars show each sign, and the sum of the known log volume ratios."""
        # Against a median, so that the first good day after a few faulty ones is not taken for another.
        level = self._close / self._month_before(self._close, median=True)
        move, has_range = self._close / self._earlier(self._close), self._high > self._low
        far = (np.minimum(move, level) > OTHER_LEVEL) | (np.maximum(move, level) < 1 / OTHER_LEVEL)
        logged = np.log(np.where((self._volume > 0) & (self._volume < np.inf), self._volume, np.nan))
        log_ratio = logged - self._month_before(logged, median=False)
        signs = {
            "traded": np.ones_like(far),
            "malformed": self._malformed(),
            "scaled_up": level > OTHER_UNIT,
            "scaled_down": level < 1 / OTHER_UNIT,
            "displaced": far & (self._high / self._low < CALM),
            "unmoved": move == 1,
            "unposted": (move == 1) & has_range,
            "replayed": self._replayed() & has_range,
            "swollen": log_ratio > np.log(SWOLLEN),
            "thin": log_ratio < np.log(THIN),
            "with_ratio": np.isfinite(log_ratio),
        }
        counts = {name: np.bincount(self._day[shown], minlength=self._days) for name, shown in signs.items()}
        summed = np.bincount(self._day, np.nan_to_num(log_ratio), self._days)
        return pd.DataFrame({**counts, "log_ratio": summed.astype(float)})

    def _malformed(self) -> Mask:
        above = np.maximum(self._open, self._close) > self._high * OUTSIDE
        below = np.minimum(self._open, self._close) < self._low / OUTSIDE
        return np.asarray((self._high < self._low) | above | below)

    def _replayed(self) -> Mask:
        """Copies of one of the name's last few bars. Those of the very last are History's `repeats`."""
        replayed = np.zeros(len(self._close), bool)
        for back in range(2, RECENT + 1):
            at = np.flatnonzero(self._close == self._earlier(self._close, back))
            same = [values[at] == values[at - back] for values in (self._high, self._low, self._volume)]
            replayed[at] |= np.all(same, axis=0)
        return replayed

    def _earlier(self, values: Floats, back: int = 1) -> Floats:
        return np.where(self._age >= back, np.roll(values, back), np.nan)

    def _month_before(self, values: Floats, median: bool) -> Floats:
        """The middle of each bar's 21 predecessors. NaN until its name has that many."""
        if len(values) <= MONTH:
            return np.full(len(values), np.nan)
        middle = (bn.move_median if median else bn.move_mean)(values, MONTH, min_count=1)
        return np.where(self._age >= MONTH, np.roll(middle, 1), np.nan)
