"""Trading days and hours: an exchange's own, or the days observed in the bars."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import cache
from zoneinfo import ZoneInfo

import exchange_calendars
import pandas as pd

from forwardcheck import clock
from forwardcheck.errors import InputError

OBSERVED = "observed"
# Closing auctions and late prints keep changing a bar for a while after the bell.
SETTLING = pd.Timedelta(minutes=30)
# No exchange opens its next day before this hour (UTC) of the previous one.
EARLIEST_NEXT_OPEN = pd.Timedelta(hours=21)
LONGEST_BREAK = pd.Timedelta(days=7)  # assumed between observed days


@cache
def _schedule(name: str, last_year: int) -> pd.DataFrame:
    start, end = pd.Timestamp("1970-01-01"), pd.Timestamp(last_year, 12, 31)
    try:
        calendar = exchange_calendars.get_calendar(name, start=start, end=end)
    except exchange_calendars.errors.InvalidCalendarName:
        raise InputError(
            f"{name} is not a calendar. Use an exchange_calendars code, such as XNYS or XLON, or {OBSERVED}."
        ) from None
    except ValueError:  # it covers fewer years; asking first would build every calendar twice
        known = exchange_calendars.get_calendar(name)
        start, end = max(known.bound_min() or start, start), min(known.bound_max() or end, end)
        calendar = exchange_calendars.get_calendar(name, start=start, end=end)
    hours = calendar.schedule.set_axis(calendar.schedule.index.as_unit("us"))
    hours.attrs["zone"] = str(calendar.tz)
    return hours


@dataclass(frozen=True)
class Calendar:
    name: str = OBSERVED

    @property
    def _hours(self) -> pd.DataFrame:
        return _schedule(self.name, clock.now().year + 1)

    @property
    def zone(self) -> tzinfo:
        return UTC if self.name == OBSERVED else ZoneInfo(self._hours.attrs["zone"])

    def sessions(self, dates: Iterable[pd.Timestamp], end: pd.Timestamp | None = None) -> pd.DatetimeIndex:
        """Trading days from the first of `dates` to `end`, or to the last of them."""
        seen = pd.DatetimeIndex(pd.unique(pd.Series(dates))).sort_values().as_unit("us")
        days = seen if self.name == OBSERVED else self._hours.index
        within = (days >= seen.min()) & (days <= (seen.max() if end is None else end))
        return pd.DatetimeIndex(days[within], name="date", freq=None)

    def last_finished(self, moment: datetime, final_hour: float | None = None) -> pd.Timestamp:
        """The latest day whose bar can no longer change at `moment`. See `final_at`."""
        if self.name == OBSERVED:
            return pd.Timestamp(moment.date()) - pd.Timedelta(days=1)
        closed = self._hours.index[self._hours["close"] + SETTLING <= moment]
        return next(day for day in closed[::-1] if self.final_at(day, final_hour) <= moment)

    def final_at(self, day: pd.Timestamp, final_hour: float | None) -> pd.Timestamp:
        """When a source has that day's final bar, on the exchange's clock.

        `final_hour` counts from the day's start, so 30 is 06:00 the next morning. None: soon after the close.
        """
        settled = (self._hours["close"][day] + SETTLING).tz_convert(self.zone)
        if final_hour is None:
            return settled
        wall_clock = day + pd.Timedelta(hours=final_hour)
        return max(settled, wall_clock.tz_localize(self.zone, ambiguous=False, nonexistent="shift_forward"))

    def last_closed(self, moment: datetime) -> pd.Timestamp:
        """The latest day that has been traded. Unknown hours are taken at their earliest."""
        if self.name == OBSERVED:
            return self.today(moment)
        return self._hours.index[self._hours["close"] <= moment][-1]

    def today(self, moment: datetime) -> pd.Timestamp:
        return pd.Timestamp(moment.astimezone(self.zone).date())

    def day_before(self, moment: datetime) -> pd.Timestamp:
        """The last trading day before that of `moment`."""
        if self.name == OBSERVED:
            return self.today(moment) - pd.Timedelta(days=1)
        return self._hours.index[self._hours.index < self.today(moment)][-1]

    def full_days(self) -> pd.DatetimeIndex:
        """Sessions that are known to last the usual hours."""
        if self.name == OBSERVED:
            return pd.DatetimeIndex([])
        length = self._hours["close"] - self._hours["open"]
        return self._hours.index[length >= length.groupby(length.index.year).transform("median")]

    def is_session(self, days: pd.Series) -> pd.Series:
        return days.notna() if self.name == OBSERVED else days.isin(self._hours.index)

    def next_open(self, days: pd.DatetimeIndex) -> pd.DatetimeIndex:
        """The first open (UTC) after each day. Unknown hours are taken at their earliest."""
        if self.name == OBSERVED:
            return (days + EARLIEST_NEXT_OPEN).tz_localize("UTC")
        return pd.DatetimeIndex(self._after(days)["open"])

    def overdue_at(self, last: pd.Timestamp) -> pd.Timestamp:
        """When a record that ends on `last` has missed the chance to forecast the next day in time."""
        if self.name == OBSERVED:
            return (last + LONGEST_BREAK).tz_localize("UTC")
        return self.next_open(self._after(pd.DatetimeIndex([last])).index)[0]

    def _after(self, days: pd.DatetimeIndex) -> pd.DataFrame:
        """The hours of the session after each day."""
        following = self._hours.index.searchsorted(days, side="right")
        if (following == len(self._hours)).any():
            raise InputError(
                f"The calendar {self.name} knows no trading day after {self._hours.index[-1]:%Y-%m-%d}. "
                "Upgrade exchange_calendars, and run again."
            )
        return self._hours.iloc[following]
