"""The market as a store knows it, and what a pull adds to it."""

from dataclasses import dataclass, replace

import pandas as pd

from forwardcheck import clock
from forwardcheck.market.calendar import Calendar
from forwardcheck.market.stored import no_bars
from forwardcheck.market.findings import FINDING_TYPES, no_findings
from forwardcheck.market.market import Market
from forwardcheck.market.settlements import no_settlements
from forwardcheck.market.sources.base import Listing
from forwardcheck.record.opening import pins_of
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.tables import read_latest, read_parts, to_parquet

LISTING_TABLES = ("membership", "market_caps", "sectors")


@dataclass(frozen=True)
class Update:
    """`market` is `before` with a pull applied. Findings dated `since` or later are to be made anew."""

    before: Market
    market: Market
    rows: pd.DataFrame  # new or revised bars
    revisions: pd.DataFrame
    source: str
    start: pd.Timestamp  # the first day asked for

    @property
    def changed_tables(self) -> dict[str, pd.DataFrame]:
        old, new = _side_tables(self.before), _side_tables(self.market)
        return {name: table for name, table in new.items() if name not in old or not _same(table, old[name])}

    @property
    def since(self) -> pd.Timestamp | None:
        if self.before.end is None or self.changed_tables.keys() & {"membership", "settlements"}:
            return None
        return min([self.before.end + pd.Timedelta(days=1), *self.rows["date"].nsmallest(1)])

    @property
    def is_news(self) -> bool:
        moved = self.market.end != self.before.end or not _same(self.market.findings, self.before.findings)
        return bool(len(self.rows) or self.changed_tables or moved)

    @property
    def blocks(self) -> pd.DataFrame:
        return self.market.findings[self.market.findings["action"] == "block"]

    @property
    def blockage(self) -> str | None:
        """Why the first blocked day is blocked."""
        first = self.blocks[self.blocks["date"] == self.blocks["date"].min()]
        return (
            f"{_day(first['date'].iloc[0])} is blocked: {' '.join(first['detail'])}" if len(first) else None
        )

    def with_findings(self, fresh: pd.DataFrame) -> "Update":
        """Stops before the first blocked day: what lies beyond it is pulled again next time."""
        findings, since = self.before.findings, self.since
        kept = findings.iloc[:0] if since is None else findings[findings["date"] < since]
        market = self.market.with_findings(pd.concat([kept, fresh], ignore_index=True))
        blocked = market.findings.loc[market.findings["action"] == "block", "date"].min()
        if pd.isna(blocked):
            return replace(self, market=market)
        days = market.settled[2]
        end = max(filter(None, [*days[days < blocked][-1:], self.before.end]), default=blocked)
        shown = (market.findings["date"] <= end) | (market.findings["date"] == blocked) & (
            market.findings["scope"] == "day"
        )
        market = replace(
            market,
            bars=market.bars[market.bars["date"] <= end],
            findings=market.findings[shown].reset_index(drop=True),
            end=end,
        )
        return replace(self, market=market, rows=self.rows[self.rows["date"] <= end])


def merged(bars: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """`bars` with `rows` added; a row replaces an earlier one of the same ticker and day."""
    if rows.empty or bars.empty:
        return bars if rows.empty else rows
    return _latest(pd.concat([bars, rows], ignore_index=True), rows["date"].min())


def empty_market(calendar: str, source_kind: str) -> Market:
    return Market(no_bars(), Calendar(calendar), simulated=source_kind == "simulated")


def read_market(ledger: Ledger) -> Market:
    pins, last = pins_of(ledger), ledger.last("market")
    assert pins is not None
    empty = empty_market(pins.calendar, pins.source_kind)
    if last is None:
        return empty
    parts, settlements = read_parts(ledger, "bars.parquet"), read_latest(ledger, "settlements.parquet")
    assert parts is not None
    later = parts.loc[parts["entry"] > parts["entry"].iloc[0], "date"]
    as_of = last.details["membership_as_of"]
    return replace(
        empty,
        bars=_latest(parts[no_bars().columns], later.min()),
        listing=Listing(
            **{name: read_latest(ledger, f"{name}.parquet") for name in LISTING_TABLES},
            as_of=as_of and pd.Timestamp(as_of),
        ),
        findings=_read_findings(ledger),
        settlements=no_settlements() if settlements is None else settlements,
        end=pd.Timestamp(last.details["end"]),
    )


def all_findings(ledger: Ledger) -> pd.DataFrame:
    """What validation found, and the vendor's revisions."""
    tables = [_read_findings(ledger), read_parts(ledger, "revisions.parquet")]
    found = pd.concat(tables, ignore_index=True)[list(FINDING_TYPES)]
    return found.sort_values(["date", "ticker", "check"], ignore_index=True)


def commit_update(ledger: Ledger, update: Update) -> None:
    market, since = update.market, update.since
    findings = market.findings if since is None else market.findings[market.findings["date"] >= since]
    added = {
        "bars": update.rows.assign(seen=clock.now()),
        "findings": findings,
        "revisions": update.revisions,
    }
    tables = {name: table for name, table in added.items() if len(table)} | update.changed_tables
    details = {
        "source": update.source,
        "start": _day(update.start),
        "end": _day(market.end),
        "rows": len(update.rows),
        "findings_since": _day(since),
        "membership_as_of": _day(market.listing.as_of),
    }
    objects = {f"{name}.parquet": to_parquet(table) for name, table in tables.items()}
    ledger.commit("market", details, folder=f"market/{_day(market.end)}", objects=objects)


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


def _side_tables(market: Market) -> dict[str, pd.DataFrame]:
    tables = {name: getattr(market.listing, name) for name in LISTING_TABLES} | {
        "settlements": market.settlements
    }
    return {name: table for name, table in tables.items() if table is not None}


def _same(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    """The same rows, in any order."""
    first, second = (pd.util.hash_pandas_object(table.astype(str), index=False) for table in (one, other))
    return sorted(first) == sorted(second)


def _day(day: pd.Timestamp | None) -> str | None:
    return None if day is None else f"{day:%Y-%m-%d}"
