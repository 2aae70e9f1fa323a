"""Dates in any spelling, as the day on the exchange's own wall clock. The host's zone plays no part."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
from dateutil import parser

from forwardcheck import clock
from forwardcheck.readers.cells import MISSING, refuse_any, tidy

NO_DATE = re.compile(rf"{MISSING}|present|current|ongoing|active")
ISO = re.compile(r"\d{4}-\d\d-\d\d")
IN_FIGURES = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{2})\b,?(.*)")
SHORT_DATE = re.compile(r"\d\d[-/.](0\d|1[012])[-/.]\d\d")
IN_UTC = r"(?i)(?:\dZ|UTC|GMT|\+00:?(?:00)?)$|^\d{9,10}(?:\d{3}){0,3}(?:\.\d+)?$"  # Unix times are, too
ZONED = r":\d\d(?:\.\d+)? ?[-+]\d\d"
EVENING = 18
UNIX_EPOCH, SPREADSHEET_EPOCH = datetime(1970, 1, 1), datetime(1899, 12, 30)
NOT_A_TIME = np.iinfo(np.int64).min


def read_dates(cells: pd.Series, day_first: bool | None) -> pd.Series:
    if cells.dtype == "str" and len(cells) and ISO.fullmatch(str(cells.iloc[0])):
        with suppress(pa.ArrowInvalid):
            days = pa.array(cells.array).cast(pa.date32()).cast(pa.timestamp("us"))
            return pd.Series(np.array(days), cells.index, name=cells.name)
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    if distinct.dtype.kind == "M":
        stamps = pd.DatetimeIndex(distinct).tz_localize(None).as_unit("us")
    else:
        readings = np.array([_readings(cell) for cell in distinct.tolist()], np.int64).reshape(-1, 3)
        as_month_first, as_day_first, blank = readings.T

        def refuse(bad: np.ndarray, problem: str) -> None:
            if bad.any():
                refuse_any(pd.Series(bad[codes], cells.index), cells, problem)

        unreadable = (as_month_first == NOT_A_TIME) & (as_day_first == NOT_A_TIME) & (blank == 0)
        refuse(unreadable, "is not a date. Write it as in 2024-01-31.")
        if (as_month_first != as_day_first).any():
            if _year_comes_first(distinct.tolist()):
                refuse(blank == 0, "seems to begin with its year. Write years in full, as in 2024-01-31.")
            shown = shows_day_first(distinct.tolist())
            day_first = day_first if shown is None else shown
        if day_first is None:
            refuse(
                as_month_first != as_day_first,
                "could be day first or month first. Set day_first to true or false.",
            )
        chosen = as_day_first if day_first else as_month_first
        refuse(
            (chosen == NOT_A_TIME) & (blank == 0),
            "has day and month in another order than other rows. Write all dates one way.",
        )
        stamps = pd.DatetimeIndex(chosen.astype("datetime64[us]"))
    return pd.Series(_days(stamps, distinct).to_numpy()[codes], cells.index, name=cells.name)


def shows_day_first(cells: Iterable[object]) -> bool | None:
    """The order that most of the dates which fit only one order have, if there are any."""
    votes = [
        month == NOT_A_TIME
        for month, day, _ in map(_readings, cells)
        if (month == NOT_A_TIME) != (day == NOT_A_TIME)
    ]
    return 2 * sum(votes) > len(votes) if votes else None


def _year_comes_first(cells: list[object]) -> bool:
    """From one trading day to the next, it is the day that changes. In 24/01/31 that is the last figure."""
    if not all(SHORT_DATE.fullmatch(str(cell)) for cell in cells) or len(cells) < 3:
        return False
    steps = [str(one)[:5] == str(other)[:5] for one, other in pairwise(cells)]
    return 2 * sum(steps) > len(steps) and max(int(str(cell)[:2]) for cell in cells) <= clock.now().year % 100


def _days(stamps: pd.DatetimeIndex, written: pd.Index) -> pd.DatetimeIndex:
    """A stamp keeps its date, unless it is an eastern midnight in UTC, which falls on the day before.

    Weeks then have Sundays and no Fridays. So have those of a market that closes on Sunday afternoons,
    so a stamp must say that it is in UTC, or have no zone and be later than any such close.
    """
    days = stamps.normalize()
    late = (stamps.hour >= 13) & (stamps.minute % 30 == 0)
    if not late.any():
        return days
    texts = written.map(tidy).astype("str")
    late &= texts.str.contains(IN_UTC) | ((stamps.hour >= EVENING) & ~texts.str.contains(ZONED))
    weekdays = stamps.day_of_week[late]
    if (weekdays >= 5).sum() > 4 * (weekdays == 4).sum():
        return days.where(~late, days + pd.Timedelta(days=1))
    return days


@lru_cache(maxsize=100_000, typed=True)  # the files of a folder share their dates
def _readings(cell: object) -> tuple[int, int, bool]:
    """Microseconds if the month comes first, the same if the day does, and whether the cell is blank."""
    text = tidy(cell)
    if NO_DATE.fullmatch(text):
        return NOT_A_TIME, NOT_A_TIME, True
    if figures := IN_FIGURES.fullmatch(text):
        first, _, second, year, time = figures.groups()
        year = year if len(year) == 4 else _recent(2000 + int(year))
        return (
            _stamp(f"{year}-{first:0>2}-{second:0>2}{time}"),
            _stamp(f"{year}-{second:0>2}-{first:0>2}{time}"),
            False,
        )
    stamp = _stamp(text)
    return stamp, stamp, False


def _recent(year: int) -> int:
    return year - 100 if year > clock.now().year + 5 else year


def _stamp(text: str) -> int:
    try:
        return (_moment(text).replace(tzinfo=None) - UNIX_EPOCH) // timedelta(microseconds=1)
    except (ValueError, OverflowError):
        return NOT_A_TIME


def _moment(text: str) -> datetime:
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        return SPREADSHEET_EPOCH + timedelta(days=float(text.replace(",", ".")))
    if re.fullmatch(r"(19|20)(\d{10}|\d{12})", text):
        return datetime.fromisoformat(f"{text[:8]}T{text[8:]}")
    if epoch := re.fullmatch(r"(\d{9,10})(\d{3}){0,3}(\.\d+)?", text):
        return UNIX_EPOCH + timedelta(seconds=int(epoch[1]))
    if numeric := re.fullmatch(r"(\d{4})\D{1,2}(\d{1,2})\D{1,2}(\d{1,2})[.日]?(?:[T ,]+(\d.*))?", text):
        year, month, day, time = numeric.groups()
        midnight = datetime(int(year), int(month), int(day))
        return parser.parse(time, default=midnight, ignoretz=True) if time else midnight
    if re.match(r"(19|20)\d{6}\b|(19|20)\d{6}T", text):
        return datetime.fromisoformat(text.removesuffix(".0"))
    # dateutil takes what is absent from its default, so two defaults expose a partial date.
    one, other = (parser.parse(text, default=base, ignoretz=True) for base in (UNIX_EPOCH, SPREADSHEET_EPOCH))
    if one != other or not re.search("[A-Za-z]{3}", text):
        raise ValueError(text)
    return one if str(one.year) in text else one.replace(year=_recent(2000 + one.year % 100))
