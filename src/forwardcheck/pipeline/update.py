"""What a pull adds to a store's market."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from forwardcheck import clock
from forwardcheck.market.market import Market
from forwardcheck.record.entries import Delivery
from forwardcheck.record.markets import LISTING_TABLES
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.tables import to_parquet


@dataclass(frozen=True)
class Update:
    before: Market
    market: Market  # `before` with the pull applied
    rows: pd.DataFrame  # new or revised bars
    source: str
    start: pd.Timestamp  # the first day asked for

    @cached_property
    def changed_tables(self) -> dict[str, pd.DataFrame]:
        old, new = _side_tables(self.before), _side_tables(self.market)
        return {name: table for name, table in new.items() if name not in old or not _same(table, old[name])}

    @property
    def since(self) -> pd.Timestamp | None:
        """Findings from this day on have to be made anew. None: all of them."""
        if self.before.end is None or self.changed_tables.keys() & {"membership", "settlements"}:
            return None
        return min([self.before.end + pd.Timedelta(days=1), *self.rows["date"].nsmallest(1)])

    @property
    def is_news(self) -> bool:
        moved = len(self.rows) or self.changed_tables or self.market.end != self.before.end
        return bool(moved) or not _same(self.market.findings, self.before.findings)

    @property
    def blockage(self) -> str | None:
        """Why the first blocked day is blocked."""
        findings, day = self.market.findings, self.market.first_blocked
        reasons = findings.loc[(findings["action"] == "block") & (findings["date"] == day), "detail"]
        return None if day is None else f"{day:%Y-%m-%d} is blocked: {reasons.iloc[0]}"

    def with_findings(self, fresh: pd.DataFrame) -> "Update":
        """Stops before the first blocked day: what lies beyond it is pulled again next time."""
        known, since = self.before.findings, self.since
        kept = known.iloc[:0] if since is None else known[known["date"] < since]
        market = self.market.with_findings(pd.concat([kept, fresh], ignore_index=True))
        if (blocked := market.first_blocked) is None:
            return replace(self, market=market)
        days, found = market.days, market.findings
        end = max(filter(None, [*days[days < blocked][-1:], self.before.end]), default=blocked)
        shown = (found["date"] <= end) | ((found["date"] == blocked) & (found["action"] == "block"))
        market = replace(
            market,
            bars=market.bars[market.bars["date"] <= end],
            findings=found[shown].reset_index(drop=True),
            revisions=market.revisions[market.revisions["date"] <= end],
            end=end,
        )
        return replace(self, market=market, rows=self.rows[self.rows["date"] <= end])


def commit_update(ledger: Ledger, update: Update) -> None:
    market, since = update.market, update.since
    added = {
        "bars": update.rows.assign(seen=clock.now()),
        "findings": market.findings if since is None else market.findings[market.findings["date"] >= since],
        "revisions": market.revisions.iloc[len(update.before.revisions) :],
    }
    tables = {name: table for name, table in added.items() if len(table)} | update.changed_tables
    assert market.end is not None
    details = Delivery(
        source=update.source,
        start=update.start.date(),
        end=market.end.date(),
        rows=len(update.rows),
        findings_since=since and since.date(),
        membership_as_of=market.listing.as_of and market.listing.as_of.date(),
    )
    objects = {f"{name}.parquet": to_parquet(table) for name, table in tables.items()}
    ledger.commit(details, folder=f"market/{details.end}", objects=objects)


def _side_tables(market: Market) -> dict[str, pd.DataFrame]:
    tables = {name: getattr(market.listing, name) for name in LISTING_TABLES} | {
        "settlements": market.settlements
    }
    return {name: table for name, table in tables.items() if table is not None}


def _same(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    """The same rows, in any order."""
    if one.equals(other):
        return True
    first, second = (pd.util.hash_pandas_object(table.astype(str), index=False) for table in (one, other))
    return sorted(first) == sorted(second)
