"""The market as a store knows it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date

import pandas as pd

from forwardcheck.market.calendar import Calendar
from forwardcheck.market.compact import merged
from forwardcheck.market.findings import FINDING_TYPES, no_findings
from forwardcheck.market.market import Market
from forwardcheck.market.sources.base import Listing
from forwardcheck.market.stored import STORED_COLUMNS, no_bars
from forwardcheck.record.entries import Delivery, Watch, Withdrawn
from forwardcheck.record.freezing import registrations
from forwardcheck.record.opening import opening
from forwardcheck.specs.schema import Spec
from forwardcheck.store.ledger import Entry, Ledger
from forwardcheck.store.tables import read_parts, read_table, row_groups

BARS = "bars.parquet"
LISTING_TABLES = ("membership", "market_caps", "sectors")


def empty_market(calendar: str, source_kind: str) -> Market:
    return Market(no_bars(), Calendar(calendar), simulated=source_kind == "simulated")


def withdrawn(ledger: Ledger) -> set[int]:
    return {entry.details.entry for entry in ledger.find(Withdrawn)}


def delivered_tables(entry: Entry[Delivery]) -> list[str]:
    return [
        name
        for name in ("bars", "series", "settlements", *LISTING_TABLES)
        if f"{name}.parquet" in entry.objects
    ]


def side_table(ledger: Ledger, name: str) -> pd.DataFrame | None:
    """Its latest delivery that still counts."""
    void = withdrawn(ledger)
    entries = [entry for entry in ledger.holding(f"{name}.parquet") if entry.number not in void]
    return read_table(ledger, entries[-1], f"{name}.parquet") if entries else None


def read_market(ledger: Ledger, tickers: Collection[str] | None = None) -> Market:
    """With `tickers`, only their bars, and those of the symbols that they may have had before."""
    opened, last, void = opening(ledger), ledger.last(Delivery), withdrawn(ledger)
    empty = empty_market(opened.calendar, opened.source_kind)
    if last is None:
        return empty

    def shaped(table: pd.DataFrame | None, like: pd.DataFrame) -> pd.DataFrame:
        return like if table is None else table.reindex(columns=like.columns).astype(like.dtypes)

    settlements = shaped(side_table(ledger, "settlements"), empty.settlements)
    if tickers is not None:
        tickers = [*tickers, *settlements["ticker"]]
    as_of = last.details.membership_as_of
    return replace(
        empty,
        bars=_read_bars(ledger, tickers),
        listing=Listing(
            **{name: side_table(ledger, name) for name in LISTING_TABLES}, as_of=as_of and pd.Timestamp(as_of)
        ),
        findings=_read_findings(ledger),
        revisions=shaped(read_parts(ledger, "revisions.parquet", without=void), empty.revisions),
        notes=shaped(side_table(ledger, "notes"), empty.notes),
        series=shaped(read_parts(ledger, "series.parquet", without=void), empty.series),
        settlements=settlements,
        end=pd.Timestamp(last.details.end),
    )


def watch_of(specs: Sequence[Spec], market: Market, cutoff: date) -> Watch:
    # A ticker that the source never had stops the specs that name it, and is no fault of every day.
    served = set(market.bar_counts.index)
    return Watch(
        cutoff=cutoff,
        required=sorted(served.intersection(spec.benchmark for spec in specs)),
        named=sorted(served.intersection(ticker for spec in specs for ticker in spec.universe.tickers)),
    )


def recorded_watch(ledger: Ledger, market: Market) -> Watch:
    """That of the last delivery. Format 1 did not record it: there it was the running specs'."""
    last = ledger.last(Delivery)
    if last and last.details.watch:
        return last.details.watch
    known = registrations(ledger.as_of(last) if last else ledger) or registrations(ledger)
    running = [each.spec for each in known.values() if not each.retired]
    return watch_of(running, market, opening(ledger).cutoff)


def _read_bars(ledger: Ledger, tickers: Sequence[str] | None) -> pd.DataFrame:
    """The first delivery holds most bars, so it is read column by column."""
    void = withdrawn(ledger)
    first = next((entry for entry in ledger.holding(BARS) if entry.number not in void), None)
    if first is None:
        return no_bars()
    later = read_parts(ledger, BARS, tickers=tickers, without={*void, first.number})
    if later is None:
        later = no_bars()
    later = later.reindex(columns=STORED_COLUMNS).drop_duplicates(["date", "ticker"], keep="last")
    return merged(*row_groups(ledger, first, BARS), later, tickers=tickers)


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
