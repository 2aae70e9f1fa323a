"""The bars in order of ticker and day."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import numpy.typing as npt
import pandas as pd

from forwardcheck.arrays import Integers, Mask
from forwardcheck.market.compact import coded
from forwardcheck.market.panel import membership_mask
from forwardcheck.market.settlements import quoted_close
from forwardcheck.market.sources.base import PRICES

CHUNK = 400_000  # bars measured at a time, which bounds the memory
NOISE = 1e-6  # vendors round to about seven digits


# The evidence that suites can test on these tables. docs/validation.md defines each column.
DAY_COLUMNS = {
    "days": "priced traded absent traded_share quoted_share repeated repeated_with_range repeated_share "
    "required_absent required_names unclosed_share malformed malformed_share rescaled rescaled_share "
    "thin thin_share displaced displaced_share unmoved unmoved_share usually_unmoved "
    "unposted unposted_share replayed replayed_share swollen swollen_share",
    "absences": "sessions day_fault",
    "deliveries": "priced unclosed volume_ratio against_market surprise day_fault",
}


def starts(name: Integers) -> Mask:
    """Whether each row is the first of its name."""
    return np.diff(name, prepend=np.int32(-1)).astype(bool)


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
        served = coded(bars["ticker"])
        members = [] if membership is None else membership["ticker"]
        self.tickers = pd.Index(sorted({*served.unique(), *members, *required}), dtype="str")
        self.bars, self.days, self.required = bars, days, sorted(set(required))
        # Members alone have a column here, so that thousands of other tickers cost nothing.
        self.members = np.flatnonzero(self.tickers.isin(members))
        self.member = None
        if membership is not None:
            self.member = membership_mask(membership, days, self.tickers[self.members]).to_numpy()

        # Narrow numbers, and few arrays at a time: there may be tens of millions of bars.
        name = self.tickers.get_indexer(served.categories).astype(np.int32)[served.codes]
        day = days.get_indexer(bars["date"]).astype(np.int32)
        self.off_calendar = bars[["date", "ticker"]][day < 0]
        order = np.argsort(name * np.int64(len(days) + 1) + day, kind="stable").astype(np.int32)
        self._row = order[day[order] >= 0]
        self.name, self.day = name[self._row], day[self._row]
        self.first = starts(self.name)
        self.priced, self.repeats, self.had_volume, self.traded = np.ones((4, len(self._row)), bool)
        for at in self.chunks(np.ones_like(self.first)):
            self._mark(slice(at[0], at[-1] + 1))

    def _mark(self, at: slice) -> None:
        first, priced, repeats = self.first[at], self.priced[at], self.repeats[at]  # views
        repeats &= ~first & (np.diff(self.day[at], prepend=0) == 1)
        for column in [*PRICES, "volume"]:
            values = self.column(column, at)
            if column in PRICES:
                priced &= (values > 0) & (values < np.inf)
            same = np.flatnonzero(repeats)
            repeats[same] = np.isclose(values[same], values[same - 1], NOISE, 0, equal_nan=True)
        has_volume = values > 0
        self.had_volume[at] = has_volume[np.arange(len(values)) - run_lengths(first | has_volume)]
        self.traded[at] = priced & (has_volume | ~self.had_volume[at])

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

    def chunks(self, wanted: Mask) -> Iterator[Integers]:
        """The positions of the `wanted` bars, in pieces of about CHUNK that never part a name."""
        firsts = np.flatnonzero(self.first)
        piece = np.cumsum([np.count_nonzero(own) for own in np.split(wanted, firsts)[1:]]) // CHUNK
        for start, stop in pairwise([*firsts[starts(piece)], len(wanted)]):
            if wanted[start:stop].any():
                yield start + np.flatnonzero(wanted[start:stop])

    def is_member(self, name: Integers, day: Integers) -> Mask:
        """False for all without a membership table."""
        if self.member is None or not len(self.members):
            return np.zeros(len(name), bool)
        column = np.full(len(self.tickers), -1)
        column[self.members] = np.arange(len(self.members))
        return np.asarray((column[name] >= 0) & self.member[day, column[name]])

    def per_day(self, which: Mask | Integers) -> Integers:
        """How many of those bars each day has."""
        return np.bincount(self.day[which], minlength=len(self.days))

    def unclosed(self, at: Integers) -> Mask:
        """Whether each bar has begun and has no close, as a vendor's has before it is final."""
        begun = np.any([self.column(price, at) > 0 for price in ("open", "high", "low")], axis=0)
        return np.asarray(begun & ~(self.column("close", at) > 0))
