"""The market as a store knows it."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from forwardcheck.market.calendar import Calendar
from forwardcheck.market.findings import FINDING_TYPES, no_findings
from forwardcheck.market.market import Market
from forwardcheck.market.settlements import no_settlements
from forwardcheck.market.sources.base import Listing
from forwardcheck.market.stored import no_bars
from forwardcheck.record.opening import pins_of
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
    pins, last = pins_of(ledger), ledger.last("market")
    assert pins is not None
    empty = empty_market(pins.calendar, pins.source_kind)
    if last is None:
        return empty
    settlements = read_latest(ledger, "settlements.parquet")
    if tickers is not None and settlements is not None:
        tickers = [*tickers, *settlements["ticker"]]
    parts = read_parts(ledger, "bars.parquet", tickers=tickers)
    assert parts is not None
    later = parts.loc[parts["entry"] > parts["entry"].iloc[0], "date"]
    revisions = read_parts(ledger, "revisions.parquet")
    as_of = last.details["membership_as_of"]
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
        end=pd.Timestamp(last.details["end"]),
    )


def _read_findings(ledger: Ledger) -> pd.DataFrame:
    parts = read_parts(ledger, "findings.parquet")
    if parts is None:
        return no_findings()
    since = pd.Series(
        {e.number: pd.Timestamp(e.details["findings_since"] or "1900") for e in ledger.find("market")}
    )
    replaced_from = since[::-1].cummin()[::-1].shift(-1)  # by any later entry
    current = ~(parts["date"].to_numpy() >= replaced_from[parts["entry"]].to_numpy())
    return parts.loc[current, list(FINDING_TYPES)].astype(FINDING_TYPES).reset_index(drop=True)


def _latest(bars: pd.DataFrame, since: pd.Timestamp) -> pd.DataFrame:
    replaced = bars[bars["date"] >= since].duplicated(["date", "ticker"], keep="last")
    return bars.drop(replaced.index[replaced]).reset_index(drop=True) if replaced.any() else bars
