"""The market as a store knows it."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date

import pandas as pd

from forwardcheck.market.calendar import Calendar
from forwardcheck.market.findings import FINDING_TYPES, no_findings
from forwardcheck.market.market import Market
from forwardcheck.market.settlements import no_settlements
from forwardcheck.market.sources.base import Listing
from forwardcheck.market.stored import no_bars
from forwardcheck.record.entries import Delivery
from forwardcheck.record.opening import opening
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.tables import read_latest, read_parts

LISTING_TABLES = ("membership", "market_caps", "sectors")


def merged(bars: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """`bars` with `rows` added; a row replaces an earlier one of the same ticker and day."""
    if rows.empty or bars.empty:
        return bars if rows.empty else rows
    return _latest(pd.concat([bars, rows], ignore_index=True), rows["date"].min())


def empty_market(calendar: str, source_kind: str) -> Market:
    return Market(no_bars(), Calendar(calendar), simulated=source_kind == "simulated")


def read_market(ledger: Ledger, tickers: Collection[str] | None = None) -> Market:
    """With `tickers`, only their bars, and those of the symbols that they may have had before."""
    opened, last = opening(ledger), ledger.last(Delivery)
    empty = empty_market(opened.calendar, opened.source_kind)
    if last is None:
        return empty
    settlements = read_latest(ledger, "settlements.parquet")
    if tickers is not None and settlements is not None:
        tickers = [*tickers, *settlements["ticker"]]
    parts = read_parts(ledger, "bars.parquet", tickers=tickers)
    assert parts is not None
    later = parts.loc[parts["entry"] > parts["entry"].iloc[0], "date"]
    revisions = read_parts(ledger, "revisions.parquet")
    as_of = last.details.membership_as_of
    return replace(
        empty,
        bars=_latest(parts[no_bars().columns], later.min()),
        listing=Listing(
            **{name: read_latest(ledger, f"{name}.parquet") for name in LISTING_TABLES},
            as_of=as_of and pd.Timestamp(as_of),
        ),
        findings=_read_findings(ledger),
        revisions=no_findings()
        if revisions is None
        else revisions[list(FINDING_TYPES)].astype(FINDING_TYPES),
        settlements=no_settlements() if settlements is None else settlements,
        end=pd.Timestamp(last.details.end),
    )


def _read_findings(ledger: Ledger) -> pd.DataFrame:
    parts = read_parts(ledger, "findings.parquet")
    if parts is None:
        return no_findings()
    standing = parts["date"].to_numpy() < _replaced_from(ledger)[parts["entry"]].to_numpy()
    return parts.loc[standing, list(FINDING_TYPES)].astype(FINDING_TYPES).reset_index(drop=True)


def _replaced_from(ledger: Ledger) -> pd.Series:
    """By entry, the first day whose findings a later entry has made anew.

    If entries 2, 5 and 9 found anew from May 1, 7 and 3, then 2's and 5's stand before May 3, and all of 9's.
    """
    earliest, replaced = date.max, {}
    for entry in reversed(ledger.find(Delivery)):
        replaced[entry.number] = earliest
        earliest = min(earliest, entry.details.findings_since or date.min)
    return pd.Series(replaced, dtype="datetime64[us]")


def _latest(bars: pd.DataFrame, since: pd.Timestamp) -> pd.DataFrame:
    replaced = bars[bars["date"] >= since].duplicated(["date", "ticker"], keep="last")
    return bars.drop(replaced.index[replaced]).reset_index(drop=True) if replaced.any() else bars
