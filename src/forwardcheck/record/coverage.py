"""Which live days a time-stamp proves."""

from bisect import bisect
from collections.abc import Sequence

import pandas as pd

from forwardcheck.market.calendar import Calendar
from forwardcheck.record.entries import Witnessed
from forwardcheck.store.ledger import Ledger


def live_days(ledger: Ledger, forecasts: Sequence[pd.DataFrame], calendar: Calendar) -> pd.DataFrame:
    """Each spec's live days, with their `deadline`, the next `witness` entry, and when that was `stamped`."""
    parts = [rows.loc[rows["grade"] == "live", ["entry", "date"]].drop_duplicates() for rows in forecasts]
    days = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame({"entry": [], "date": []})
    stamped = {entry.number: entry.details.time for entry in ledger.find(Witnessed)}
    numbers = list(stamped)
    following = [*numbers, None]
    witness = [following[bisect(numbers, entry)] for entry in days["entry"]]
    days = days.assign(
        deadline=calendar.next_open(pd.DatetimeIndex(days["date"])),
        witness=pd.array(witness, "Int64"),
        stamped=pd.to_datetime([stamped.get(number or 0) for number in witness], utc=True),
    )
    return days.assign(proved=days["stamped"] < days["deadline"])


def coverage(ledger: Ledger, days: pd.DataFrame) -> dict[str, int]:
    """A day is proved when every spec's live forecast of it is."""
    proved = days.groupby("date")["proved"].all()
    return {"tokens": len(ledger.find(Witnessed)), "live": len(proved), "proved": int(proved.sum())}
