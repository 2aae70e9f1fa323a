"""Chains and validates the stored bars again, since forecasts rest on both."""

import pandas as pd

from forwardcheck.audit.differences import differences
from forwardcheck.expectations.markets import findings_of
from forwardcheck.market.chain import chain
from forwardcheck.market.market import Market
from forwardcheck.record.entries import Delivery, RulesChanged, Withdrawn
from forwardcheck.record.markets import read_market, recorded_watch
from forwardcheck.record.rules import frozen_suites
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.tables import read_table

SAMPLE_DAYS = 3


def chaining_sample(before: Market, pulled: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A pull's last days as the source gave them, and what chaining makes of them."""
    days = pd.Series(pulled["date"].unique()).nlargest(SAMPLE_DAYS)
    sample = pulled[pulled["date"] >= days.min()].reset_index(drop=True)
    return {"pulled": sample, "chained": _chained(before, sample)}


def _chained(before: Market, sample: pd.DataFrame) -> pd.DataFrame:
    near = before.bars[before.bars["date"] >= sample["date"].min() - pd.Timedelta(days=7)]
    return chain(near.reset_index(drop=True), sample, before.all_findings).rows.astype({"ticker": "str"})


def replay_market(ledger: Ledger) -> list[str]:
    """What moves in the last delivery's chaining, and in all the findings as that delivery left them."""
    last = ledger.last(Delivery)
    if last is None:
        return []
    overtaken = ledger.kinds_after(last) & {RulesChanged.kind, Withdrawn.kind}
    then = ledger.as_of(last) if overtaken else ledger
    in_chaining = _rechained(then)  # first, so that one market is held at a time
    market = read_market(then)
    stored = market.findings[market.findings["date"] <= market.end]
    again = findings_of(market, frozen_suites(then), recorded_watch(then, market))
    keys = ["date", "ticker", "check", "action"]
    return [*in_chaining, *differences(stored, again[again["date"] <= market.end], keys)]


def _rechained(ledger: Ledger) -> list[str]:
    entry = next(reversed(ledger.holding("chained.parquet")), None)
    if entry is None:
        return []
    before = read_market(ledger.as_of(ledger.entries[entry.number - 2]))
    again = _chained(before, read_table(ledger, entry, "pulled.parquet"))
    moved = differences(read_table(ledger, entry, "chained.parquet"), again, ["date", "ticker"])
    return [f"in chaining, {change}" for change in moved]
