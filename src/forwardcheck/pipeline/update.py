"""What a pull adds to a store's market."""

from dataclasses import dataclass, field, replace
from datetime import UTC, date
from functools import cached_property

import pandas as pd

from forwardcheck import clock
from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.market.compact import compact
from forwardcheck.market.findings import THIN_DAY
from forwardcheck.market.market import Market
from forwardcheck.record.entries import Delivery, Watch
from forwardcheck.record.markets import LISTING_TABLES
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.tables import to_parquet


@dataclass(frozen=True)
class Update:
    before: Market  # without its bars, which would double the memory
    market: Market  # with the pull applied
    rows: pd.DataFrame  # new or revised bars
    source: str
    start: pd.Timestamp  # the first day asked for
    sample: dict[str, pd.DataFrame] = field(default_factory=dict)  # of the chaining, for `verify`
    borrowed: dict[str, str] = field(default_factory=dict)
    refusals: list[str] = field(default_factory=list)  # of side tables
    watch: Watch | None = None
    anew: bool = False  # whether earlier findings were made by other rules, or on other bars

    @cached_property
    def changed_tables(self) -> dict[str, pd.DataFrame]:
        old, new = _side_tables(self.before), _side_tables(self.market)
        return {name: table for name, table in new.items() if name not in old or not _same(table, old[name])}

    @property
    def since(self) -> pd.Timestamp | None:
        """Findings from this day on have to be made anew. None: all of them."""
        if self.anew or self.before.end is None or self.changed_tables.keys() & {"membership", "settlements"}:
            return None
        return min([self.before.end + pd.Timedelta(days=1), *self.rows["date"].nsmallest(1)])

    @property
    def is_news(self) -> bool:
        moved = (
            len(self.rows)
            or len(self.new_series)
            or self.changed_tables
            or self.market.end != self.before.end
        )
        return bool(moved) or self.anew or not _same(self.market.findings, self.before.findings)

    @property
    def new_series(self) -> pd.DataFrame:
        return self.market.series.iloc[len(self.before.series) :]

    def with_findings(self, fresh: pd.DataFrame) -> "Update":
        """Faulty days at the end are not kept: they are waited for, until a good day makes them gaps."""
        known, since = self.before.findings, self.since
        kept = known.iloc[:0] if since is None else known[known["date"] < since]
        market = self.market.with_findings(pd.concat([kept, fresh], ignore_index=True))
        found, days = market.findings, market.days
        thin = (found["check"] == THIN_DAY) & (
            found["date"] > pd.Timestamp(self.watch.cutoff if self.watch else date.max)
        )
        held_back = (found["action"] == "block") | thin
        good = days[~days.isin(found.loc[held_back, "date"])]
        end = max(filter(None, [*good[-1:], self.before.end]), default=None)
        if end is None or not (days > end).any():
            return replace(self, market=market)

        def through_end(table: pd.DataFrame) -> pd.DataFrame:
            return table[table["date"] <= end].reset_index(drop=True)

        shown = (found["date"] <= end) | (held_back & (found["date"] == days[days > end][0]))
        series = through_end(market.series)
        market = replace(
            market,
            bars=compact([market.bars], [(market.bars["date"] <= end).to_numpy()]),
            findings=found[shown].reset_index(drop=True),
            revisions=through_end(market.revisions),
            series=series.assign(vintage=series["vintage"].clip(upper=end)),
            end=end,
        )
        return replace(self, market=market, rows=through_end(self.rows))


def commit_update(ledger: Ledger, update: Update, reason: str | None = None) -> None:
    market, since = update.market, update.since
    added = {
        "bars": update.rows.astype({"ticker": "str"}).assign(seen=clock.now().astimezone(UTC)),
        "findings": market.findings if since is None else market.findings[market.findings["date"] >= since],
        "revisions": market.revisions.iloc[len(update.before.revisions) :],
        "series": update.new_series,
    }
    if len(update.rows):
        added |= update.sample
    tables = {name: table for name, table in added.items() if len(table)} | update.changed_tables
    assert market.end is not None
    details = Delivery(
        source=update.source,
        start=update.start.date(),
        end=market.end.date(),
        rows=len(update.rows),
        findings_since=since and since.date(),
        membership_as_of=market.listing.as_of and market.listing.as_of.date(),
        watch=update.watch,
        code=fingerprint(),
        borrowed=update.borrowed,
        reason=reason,
    )
    objects = {f"{name}.parquet": to_parquet(table) for name, table in tables.items()}
    ledger.commit(details, folder=f"market/{details.end}", objects=objects)


def _side_tables(market: Market) -> dict[str, pd.DataFrame]:
    tables = {name: getattr(market.listing, name) for name in LISTING_TABLES} | {
        "settlements": market.settlements,
        "notes": market.notes,
    }
    return {name: table for name, table in tables.items() if table is not None}


def _same(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    """The same rows, in any order."""
    if one.equals(other):
        return True
    first, second = (pd.util.hash_pandas_object(table.astype(str), index=False) for table in (one, other))
    return sorted(first) == sorted(second)
