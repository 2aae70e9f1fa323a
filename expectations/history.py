"""The bars in order of ticker and day, and what they show of each day and of absent names."""

from collections.abc import Iterator, Sequence

import numpy as np
import numpy.typing as npt
import pandas as pd

from forwardcheck.arrays import Integers, Mask
from forwardcheck.market.findings import GONE_AFTER
from forwardcheck.market.panel import membership_mask
from forwardcheck.market.settlements import quoted_close
from forwardcheck.market.sources.base import PRICES

RECENT = 5  # sessions within which a name counts as recently traded
NOISE = 1e-6  # vendors round to about seven digits


# The evidence that suites can test on these tables. docs/validation.md defines each column.
DAY_COLUMNS = {
    "days": "priced traded absent traded_share quoted_share repeated repeated_with_range repeated_share "
    "required_absent required_names",
    "absences": "sessions day_fault",
    "deliveries": "",
}


def starts(name: Integers) -> Mask:
    """Whether each row is the first of its name."""
    return np.diff(name, prepend=-1).astype(bool)


def run_lengths(begins: Mask) -> Integers:
    """How many rows back each row's run began."""
    position = np.arange(len(begins))
    return position - np.maximum.accumulate(np.where(begins, position, 0))


def following(name: Integers, day: Integers, end: int) -> Integers:
    """The day of each row's successor of the same name, else `end`."""
    return np.where(np.roll(starts(name), -1), end, np.roll(day, -1))


class History:
    """One array entry per bar on the calendar. `name` and `day` are positions in `tickers` and `days`."""

    def __init__(
        self,
        bars: pd.DataFrame,
        days: pd.DatetimeIndex,
        membership: pd.DataFrame | None,
        required: Sequence[str],
    ) -> None:
        codes, served = pd.factorize(bars["ticker"])
        members = [] if membership is None else membership["ticker"]
        self.tickers = pd.Index(sorted({*served, *members, *required}), dtype="str")
        self.bars, self.days, self.required = bars, days, sorted(set(required))
        self.member = (
            None if membership is None else membership_mask(membership, days, self.tickers).to_numpy()
        )

        name, day = self.tickers.get_indexer(served)[codes], days.get_indexer(bars["date"])
        self.off_calendar = bars["date"][day < 0]
        cells = np.full((len(self.tickers), len(days)), -1, np.int32)
        cells[name[day >= 0], day[day >= 0]] = np.flatnonzero(day >= 0)
        self.name, self.day = np.nonzero(cells >= 0)
        self._row = cells[self.name, self.day]
        self.first = starts(self.name)

        self.priced = np.ones(len(self.name), bool)
        self.repeats = ~self.first & (np.diff(self.day, prepend=0) == 1)
        for column in [*PRICES, "volume"]:
            values = self.column(column)
            if column in PRICES:
                self.priced &= (values > 0) & (values < np.inf)
            same = np.flatnonzero(self.repeats)
            self.repeats[same] = np.isclose(values[same], values[same - 1], NOISE, 0, equal_nan=True)
        has_volume = values > 0
        self.had_volume = has_volume[np.arange(len(values)) - run_lengths(self.first | has_volume)]
        self.traded = self.priced & (has_volume | ~self.had_volume)

    def column(self, column: str, at: Integers | slice = slice(None)) -> npt.NDArray[np.float64]:
        values: npt.NDArray[np.float64] = (
            self.bars[column].to_numpy()[self._row[at]].astype(float, copy=False)
        )
        return values

    def quoted(self, at: Integers) -> npt.NDArray[np.float64]:
        prices: npt.NDArray[np.float64] = quoted_close(self.bars.iloc[self._row[at]]).to_numpy()
        return prices

    def table(self, name: Integers, day: Integers, /, **columns: object) -> pd.DataFrame:
        ticker = pd.Categorical.from_codes(name, self.tickers, validate=False)
        return pd.DataFrame({"date": self.days[day], "ticker": ticker, **columns}, copy=False)

    def chunks(self, at: Integers, size: int) -> Iterator[Integers]:
        """`at` in pieces of about `size` bars, never parting a name."""
        name = self.name[at]
        yield from filter(len, np.split(at, np.searchsorted(name, name[size::size])))

    def watched(self, named: Sequence[str], delistings: pd.DataFrame) -> Mask:
        """Days x tickers: whether a bar is expected of a name that traded recently."""
        watched = (
            np.ones((len(self.days), len(self.tickers)), bool) if self.member is None else self.member.copy()
        )
        watched[:, self.tickers.isin([*self.required, *named])] = True
        for name, day in zip(delistings["name"], delistings["day"], strict=True):
            later = self.day[(self.name == name) & (self.day > day)]
            watched[day : later[0] if len(later) else None, name] = False
        return watched

    def _gaps(self, seen: Mask, longest: int, watched: Mask) -> tuple[Integers, Integers, Integers]:
        """Name, day and count of each of the first `longest` sessions after a name was last seen."""
        name, day = self.name[seen], self.day[seen]
        length = np.minimum(following(name, day, len(self.days)) - day - 1, longest)
        last = np.repeat(np.arange(len(day)), length)
        sessions = run_lengths(starts(last)) + 1
        name, day = name[last], day[last] + sessions
        expected = watched[day, name]
        return name[expected], day[expected], sessions[expected]

    def absences(self, watched: Mask, day_fault: pd.Categorical) -> pd.DataFrame:
        name, day, sessions = self._gaps(np.ones_like(self.priced), GONE_AFTER - 1, watched)
        return self.table(name, day, sessions=sessions, day_fault=day_fault[day])

    def day_evidence(self, watched: Mask) -> pd.DataFrame:
        def count(day: Integers) -> Integers:
            return np.bincount(day, minlength=len(self.days))

        traded = count(self.day[self.traded & watched[self.day, self.name]])
        absent = count(self._gaps(self.traded, RECENT, watched)[1])
        # A bar with a range did trade, even if its volume was lost.
        quoted = self.traded.copy()
        silent = np.flatnonzero(self.priced & ~self.traded)
        quoted[silent] = self.column("high", silent) > self.column("low", silent)
        quoted_count = count(self.day[quoted & watched[self.day, self.name]])
        repeated = np.flatnonzero(self.repeats & self.traded)
        with_range = repeated[self.column("high", repeated) > self.column("low", repeated)]
        lacking = np.full(len(self.days), "", object)
        required_absent = np.zeros(len(self.days), int)
        for ticker in self.required:
            without = count(self.day[self.priced & (self.name == self.tickers.get_loc(ticker))]) == 0
            lacking[without] += f", {ticker}"
            required_absent += without
        return pd.DataFrame(
            {
                "date": self.days,
                "ticker": "",
                "priced": count(self.day[self.priced]),
                "traded": traded,
                "absent": absent,
                "traded_share": traded / (traded + absent),
                "quoted_share": quoted_count / (traded + absent),
                "repeated": count(self.day[repeated]),
                "repeated_with_range": count(self.day[with_range]),
                "repeated_share": count(self.day[repeated]) / count(self.day[self.traded]).clip(1),
                "required_absent": required_absent,
                "required_names": [names.removeprefix(", ") for names in lacking],
            }
        )
