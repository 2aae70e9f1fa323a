"""What is measured of each day as a whole. What is wrong for most names is a fault of the delivery."""

from functools import cached_property

import bottleneck as bn
import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Integers, Mask
from forwardcheck.expectations.attendance import Attendance
from forwardcheck.expectations.history import run_lengths, starts
from forwardcheck.market.findings import RECENT

MONTH = 21
OUTSIDE = 1.005  # auctions can leave an open or a close a little outside the range
OTHER_UNIT = 5  # times the usual close, up or down
OTHER_LEVEL = 1.4  # times the last close and the usual one, up or down
CALM = 1.1  # the high over the low. In a real crash the range is far wider
SWOLLEN = 20  # times the usual volume
THIN = 0.2  # of the usual volume; half days have 0.29 or more


class Days:
    def __init__(self, attendance: Attendance) -> None:
        self.attendance, self.history = attendance, attendance.history
        self._bars = np.flatnonzero(self.history.traded & attendance.watched)

    def evidence(self) -> pd.DataFrame:
        history = self.history
        traded = history.per_day(self._bars)
        absent = np.bincount(self.attendance.absent(history.traded, RECENT)[1], minlength=len(history.days))
        repeated = np.flatnonzero(history.repeats & history.traded)
        unmoved = self._bars[self._close == self._earlier(self._close)]
        counts = {
            "malformed": history.per_day(self._bars[self._malformed()]),
            "rescaled": self._rescaled(),
            "displaced": history.per_day(self._bars[self._displaced()]),
            "unmoved": history.per_day(unmoved),
            "unposted": history.per_day(self._with_range(unmoved)),
            "replayed": history.per_day(self._replayed()),
            "swollen": history.per_day(self._bars[self._volume_ratio > SWOLLEN]),
            "thin": history.per_day(self._bars[self._volume_ratio < THIN]),
        }
        unmoved_share = pd.Series(counts["unmoved"] / traded.clip(1))
        return pd.DataFrame(
            {
                "date": history.days,
                "ticker": "",
                "priced": history.per_day(history.priced),
                "traded": traded,
                "absent": absent,
                "traded_share": traded / (traded + absent),
                "quoted_share": self._quoted() / (traded + absent),
                "unclosed_share": self._unclosed() / (traded + absent),
                "repeated": history.per_day(repeated),
                "repeated_with_range": history.per_day(self._with_range(repeated)),
                "repeated_share": history.per_day(repeated) / history.per_day(history.traded).clip(1),
                **counts,
                **{f"{name}_share": count / traded.clip(1) for name, count in counts.items()},
                "usually_unmoved": unmoved_share.shift().rolling(MONTH).median().fillna(1.0),
                **self._required(),
            }
        )

    @cached_property
    def market_volume(self) -> Floats:
        """By day, the typical name's volume over its usual one. NaN in a market too small to have one."""
        known = np.isfinite(self._volume_ratio)
        day, days = self.history.day[self._bars[known]], len(self.history.days)
        names = np.bincount(day, minlength=days)
        mean_log = np.bincount(day, np.log(self._volume_ratio[known]), days) / names
        return np.where(names >= 2 * RECENT, np.exp(mean_log), np.nan)

    def _with_range(self, at: Integers) -> Integers:
        return at[self.history.column("high", at) > self.history.column("low", at)]

    def _quoted(self) -> Integers:
        """A bar with a range did trade, even if its volume was lost."""
        history = self.history
        quoted = history.traded.copy()
        silent = np.flatnonzero(history.priced & ~history.traded)
        quoted[silent] = history.column("high", silent) > history.column("low", silent)
        return history.per_day(quoted & self.attendance.watched)

    def _unclosed(self) -> Integers:
        unpriced = np.flatnonzero(~self.history.priced & self.attendance.watched)
        return self.history.per_day(unpriced[self.history.unclosed(unpriced)])

    def _malformed(self) -> Mask:
        opening, high, low, close = (
            self.history.column(c, self._bars) for c in ("open", "high", "low", "close")
        )
        above = np.maximum(opening, close) > high * OUTSIDE
        below = np.minimum(opening, close) < low / OUTSIDE
        return np.asarray((high < low) | above | below)

    def _rescaled(self) -> Integers:
        up, down = self._bars[self._level > OTHER_UNIT], self._bars[self._level < 1 / OTHER_UNIT]
        return np.maximum(self.history.per_day(up), self.history.per_day(down))

    def _displaced(self) -> Integers:
        """Bars that trade calmly at quite another level, as in another currency or under another name."""
        move = self._close / self._earlier(self._close)
        up, down = np.minimum(move, self._level), np.maximum(move, self._level)
        far = np.flatnonzero((up > OTHER_LEVEL) | (down < 1 / OTHER_LEVEL))
        high, low = (self.history.column(price, self._bars[far]) for price in ("high", "low"))
        return far[high / low < CALM]

    def _replayed(self) -> Integers:
        """Bars with a range that copy one of the name's last few. Those that copy the last are `repeats`."""
        copies = []
        for back in range(2, RECENT + 1):
            at = np.flatnonzero(self._close == self._earlier(self._close, back))
            now, then = (
                np.array([self.history.column(name, self._bars[rows]) for name in ("high", "low", "volume")])
                for rows in (at, at - back)
            )
            copies.append(at[(now == then).all(axis=0)])
        return self._with_range(self._bars[np.unique(np.concatenate(copies))])

    @cached_property
    def _close(self) -> Floats:
        return self.history.column("close", self._bars)

    @cached_property
    def _level(self) -> Floats:
        """Against a median, so that the first good day after a few faulty ones is not taken for another."""
        return self._close / self._month_before(self._close, median=True)

    @cached_property
    def _age(self) -> Integers:
        return run_lengths(starts(self.history.name[self._bars]))

    def _earlier(self, values: Floats, back: int = 1) -> Floats:
        return np.where(self._age >= back, np.roll(values, back), np.nan)

    @cached_property
    def _volume_ratio(self) -> Floats:
        volume = self.history.column("volume", self._bars)
        logged = np.log(np.where((volume > 0) & (volume < np.inf), volume, np.nan))
        return np.asarray(np.exp(logged - self._month_before(logged, median=False)))

    def _month_before(self, values: Floats, median: bool) -> Floats:
        """The middle of each bar's 21 predecessors. NaN until its name has that many."""
        if len(values) <= MONTH:
            return np.full(len(values), np.nan)
        middle = (bn.move_median if median else bn.move_mean)(values, MONTH, min_count=1)
        return np.where(self._age >= MONTH, np.roll(middle, 1), np.nan)

    def _required(self) -> dict[str, object]:
        history = self.history
        lacking: list[list[str]] = [[] for _ in history.days]
        for ticker in history.required:
            priced = history.per_day(history.priced & (history.name == history.tickers.get_loc(ticker)))
            for day in np.flatnonzero(priced == 0):
                lacking[day].append(ticker)
        return {"required_absent": list(map(len, lacking)), "required_names": list(map(", ".join, lacking))}
