"""The trading days that bars are held against when the user names no calendar."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import exchange_calendars
import numpy as np
import pandas as pd

from forwardcheck.market.calendar import OBSERVED, Calendar
from forwardcheck.market.findings import findings_at

NEW_YORK = "XNYS"
# By the suffix of a ticker, as in VOD.L.
SUFFIXES = (
    "L:XLON DE:XETR PA:XPAR AS:XAMS MI:XMIL MC:XMAD SW:XSWX ST:XSTO OL:XOSL CO:XCSE HE:XHEL TO:XTSE SA:BVMF "
    "JO:XJSE T:XTKS HK:XHKG KS:XKRX TW:XTAI SI:XSES AX:XASX SH:XSHG SS:XSHG SZ:XSHG NS:XBOM BO:XBOM"
)
EXCHANGES = dict(pair.split(":") for pair in SUFFIXES.split())
MISFIT = 0.2  # a calendar does not fit bars that trade on more than this share of its holidays or weekends
RARE = 0.25  # of the usual count: a day of the week with fewer dates, or a date with fewer names
CROWD = 3  # names, which do not all trade on a closed day by mistake
LONG_BREAK = 5  # trading days in a row


@dataclass(frozen=True)
class Inferred(Calendar):
    days: pd.DatetimeIndex = field(default_factory=lambda: pd.DatetimeIndex([]), compare=False)

    def sessions(self, dates: Iterable[pd.Timestamp], end: pd.Timestamp | None = None) -> pd.DatetimeIndex:
        return self.days


def infer_calendar(bars: pd.DataFrame) -> Inferred:
    """The calendar of the tickers' exchange if the bars fit it, else the days observed.

    Either way, a weekend day on which the whole market trades is a special session, and one on which
    only a few names do is none.
    """
    names = bars["date"].value_counts().sort_index()
    typical = names.rolling(21, min_periods=1).median()
    traded = names.index[names >= RARE * typical]
    in_usual_week = names.index.day_of_week.isin(_usual_week(traded))
    special = names.index[~in_usual_week & (names >= CROWD) & (names > typical / 2)]
    exchange = _likely_exchange(bars["ticker"])
    sessions = _sessions(exchange, names.index[0], names.index[-1])
    if sessions is None or not _fits(sessions, traded):
        exchange, sessions = OBSERVED, names.index[in_usual_week]
    return Inferred(exchange, pd.DatetimeIndex(sessions.union(special), name="date", freq=None).as_unit("us"))


def long_breaks(days: pd.DatetimeIndex) -> pd.DataFrame:
    """Notes on observed days that lack a week or more. Without a calendar, a day or two may be holidays."""
    weekdays = pd.date_range(days[0], days[-1], unit="us", name="date")
    weekdays = weekdays[weekdays.day_of_week.isin(_usual_week(days))]
    absent = weekdays.difference(days).to_frame(index=False).assign(ticker="")
    length = absent.groupby(days.searchsorted(absent["date"]))["date"].transform("size")
    detail = "No bars for a week or more. Name the exchange's calendar to tell holidays from absent days."
    return findings_at(absent[length >= LONG_BREAK], "no_bars", "note", "day", detail, 0.0)


def _usual_week(days: pd.DatetimeIndex) -> np.ndarray:
    """Monday to Thursday, and those of the other days that are not rare."""
    counts = np.bincount(days.day_of_week, minlength=7)
    usual = counts > RARE * counts.max()
    return np.flatnonzero(usual | (np.arange(7) < (4 if usual[6] else 5)))


def _likely_exchange(tickers: pd.Series) -> str:
    suffixes = pd.Series(tickers.unique()).str.extract(r"\.(\w+)$")[0]
    return str(suffixes.map(EXCHANGES).fillna(NEW_YORK).mode()[0])


def _sessions(exchange: str, first: pd.Timestamp, last: pd.Timestamp) -> pd.DatetimeIndex | None:
    """None for years that the exchange's calendar does not cover."""
    week = pd.Timedelta(days=7)
    try:
        sessions = exchange_calendars.get_calendar(exchange, start=first - week, end=last + week).sessions
    except (ValueError, OverflowError, exchange_calendars.errors.NoSessionsError):
        return None
    return sessions[(sessions >= first) & (sessions <= last)].as_unit("us")


def _fits(sessions: pd.DatetimeIndex, traded: pd.DatetimeIndex) -> bool:
    closed = pd.date_range(traded[0], traded[-1], unit="us").difference(sessions)
    weekend = closed.day_of_week >= 5
    shares = [np.mean(days.isin(traded)) for days in (closed[weekend], closed[~weekend]) if len(days)]
    return len(sessions) > 0 and all(share <= MISFIT for share in shares)
