"""The trading days that bars are held against when the user names no calendar."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import exchange_calendars
import numpy as np
import pandas as pd

from forwardcheck.arrays import Mask
from forwardcheck.market.calendar import OBSERVED, Calendar
from forwardcheck.market.findings import findings_at
from forwardcheck.market.panel import YEAR

NEW_YORK = "XNYS"
# By the suffix of a ticker, as in VOD.L.
SUFFIXES = (
    "L:XLON DE:XETR PA:XPAR AS:XAMS MI:XMIL MC:XMAD SW:XSWX ST:XSTO OL:XOSL CO:XCSE HE:XHEL TO:XTSE SA:BVMF "
    "JO:XJSE T:XTKS HK:XHKG KS:XKRX TW:XTAI SI:XSES AX:XASX SH:XSHG SS:XSHG SZ:XSHG NS:XBOM BO:XBOM"
)
EXCHANGES = dict(pair.split(":") for pair in SUFFIXES.split())
LARGE = ["XBOM", "XSHG", "XLON", "XTKS", "XHKG", "XETR", "XTSE", "XASX", "XPAR"]
FRIDAY = 4
TELLING = 3  # holidays, which it takes to know an exchange by them alone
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
    """The calendar of an exchange that the bars fit, else the days observed.

    Either way, a closed day on which the whole market trades is a special session, and one on which
    only a few names do is none.
    """
    names = bars["date"].value_counts().sort_index()
    typical = names.rolling(21, min_periods=1).median()
    traded = names.index[names >= RARE * typical]
    crowded = names.index[(names >= CROWD) & (names > typical / 2)]
    exchange, sessions = OBSERVED, names.index[names.index.day_of_week.isin(_usual_week(traded))]
    for candidate in _candidates(bars["ticker"], traded):
        listed = _sessions(candidate, names.index)
        if _fits(listed, traded):
            exchange, sessions = candidate, listed
            break
    return Inferred(exchange, pd.DatetimeIndex(sessions.union(crowded), name="date", freq=None).as_unit("us"))


def long_breaks(days: pd.DatetimeIndex) -> pd.DataFrame:
    """Notes on observed days that lack a week or more. Without a calendar, a day or two may be holidays."""
    every_day = pd.date_range(days[0], days[-1], unit="us", name="date")
    absent = every_day[every_day.day_of_week.isin(_usual_week(days))].difference(days)
    rows = pd.DataFrame({"date": absent[_in_long_break(absent, days)], "ticker": ""})
    detail = "No bars for a week or more. Name the exchange's calendar to tell holidays from absent days."
    return findings_at(rows, "no_bars", "note", "day", detail, 0.0)


def _in_long_break(absent: pd.DatetimeIndex, present: pd.DatetimeIndex) -> Mask:
    resumes = present.searchsorted(absent)
    return np.asarray(np.bincount(resumes)[resumes] >= LONG_BREAK)


def _candidates(tickers: pd.Series, traded: pd.DatetimeIndex) -> Iterator[str]:
    """The exchange that the tickers suggest, then large ones whose holidays are those of the latest bars."""
    suffixes = pd.Series(tickers.unique()).str.extract(r"\.(\w+)$")[0]
    yield str(suffixes.map(EXCHANGES).fillna(NEW_YORK).mode()[0])
    recent = traded[-2 * YEAR :]
    if _usual_week(recent).max() > FRIDAY:
        return
    for exchange in LARGE:
        sessions = _sessions(exchange, recent)
        holidays = pd.bdate_range(recent[0], recent[-1]).difference(sessions)
        unexplained = (~_in_long_break(sessions.difference(recent), recent)).sum()
        if len(holidays) >= TELLING and unexplained <= RARE * len(holidays) and _fits(sessions, recent):
            yield exchange


def _usual_week(days: pd.DatetimeIndex) -> np.ndarray:
    """Monday to Thursday, and those of the other days that are not rare."""
    counts = np.bincount(days.day_of_week, minlength=7)
    usual = counts > RARE * counts.max()
    return np.flatnonzero(usual | (np.arange(7) < (4 if usual[6] else 5)))


def _sessions(exchange: str, days: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """From the first of `days` to the last. There are none if the calendar does not cover those years."""
    try:
        calendar = exchange_calendars.get_calendar(exchange, start=days[0], end=days[-1])
    except (ValueError, OverflowError, exchange_calendars.errors.NoSessionsError):
        return days[:0]
    return calendar.sessions.as_unit("us")


def _fits(sessions: pd.DatetimeIndex, traded: pd.DatetimeIndex) -> bool:
    closed = pd.date_range(traded[0], traded[-1], unit="us").difference(sessions)
    weekend = closed.day_of_week > FRIDAY
    shares = [np.mean(days.isin(traded)) for days in (closed[weekend], closed[~weekend]) if len(days)]
    return len(sessions) > 0 and all(share <= MISFIT for share in shares)
