"""The store's market as it stood on a review's day."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date

import pandas as pd

from forwardcheck.errors import InputError, StoreError
from forwardcheck.market.calendar import Calendar
from forwardcheck.market.market import Market
from forwardcheck.record.entries import Delivery
from forwardcheck.record.markets import read_market
from forwardcheck.record.opening import opening
from forwardcheck.store.ledger import Ledger


def review_day(ledger: Ledger, as_of: date | str | None) -> pd.Timestamp:
    """The last trading day up to `as_of`; by default the store's last."""
    deliveries = [entry.details for entry in ledger.find(Delivery)]
    if not deliveries:
        raise StoreError(f"{ledger.store.location} has no bars yet. Finish its first `forwardcheck run`.")
    end = pd.Timestamp(deliveries[-1].end)
    if as_of is None:
        return end
    asked = _date(as_of)
    if len(Calendar(opening(ledger).calendar).sessions([end, max(asked, end)])) > 1:
        raise InputError(
            f"The store's bars end on {end:%Y-%m-%d}, before {asked:%Y-%m-%d}. "
            "Bring it up to date with `forwardcheck run`, or name an earlier day."
        )
    return min(asked, end)


def market_on(ledger: Ledger, day: pd.Timestamp, tickers: Collection[str] | None = None) -> Market:
    """With `tickers`, only their bars. Nothing dated after `day` is in it."""
    market = read_market(ledger, tickers)
    tables = {
        name: getattr(market, name) for name in ("bars", "findings", "revisions", "notes", "settlements")
    }
    known = {name: table[table["date"] <= day] for name, table in tables.items()}
    if known["bars"].empty:
        raise InputError(f"The store has no bars up to {day:%Y-%m-%d}. Name a later day.")
    return replace(market, **known, end=day)


def _date(as_of: date | str) -> pd.Timestamp:
    try:
        day = date.fromisoformat(as_of) if isinstance(as_of, str) else as_of
        return pd.Timestamp(day.year, day.month, day.day)
    except ValueError:
        raise InputError(f"{as_of} is no date. Write it as 2024-07-01.") from None
