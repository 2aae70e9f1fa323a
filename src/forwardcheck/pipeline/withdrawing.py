"""Voids one delivery of bars or side tables. Nothing is deleted, and issued forecasts stay."""

from dataclasses import replace

import pandas as pd

from forwardcheck.errors import InputError
from forwardcheck.expectations.markets import findings_of
from forwardcheck.market.stored import no_bars
from forwardcheck.pipeline.update import Update, commit_update
from forwardcheck.record.code import changes_since, market_code
from forwardcheck.record.entries import Delivery, Withdrawn
from forwardcheck.record.markets import delivered_tables, read_market, recorded_watch, withdrawn
from forwardcheck.record.pointer import require_writable
from forwardcheck.record.rules import frozen_suites
from forwardcheck.report.index import point_to_latest
from forwardcheck.store.ledger import Ledger

MOST_LISTED = 5


def withdraw(ledger: Ledger, number: int, reason: str) -> str:
    """Returns what to tell the user."""
    if not reason.strip():
        raise InputError("A withdrawal needs a reason, which every later report will list.")
    require_writable(ledger)
    deliveries = {entry.number: entry for entry in ledger.find(Delivery) if delivered_tables(entry)}
    if number in withdrawn(ledger):
        raise InputError(f"Entry {number} has been withdrawn already.")
    if number not in deliveries:
        latest = [f"{e.number} (through {e.details.end})" for e in list(deliveries.values())[-MOST_LISTED:]]
        raise InputError(
            f"Entry {number} is no delivery of bars or side tables. The latest are {', '.join(latest)}; "
            "`forwardcheck export deliveries` lists them all."
        )
    checked_by_this_code = not changes_since(market_code(ledger), ())
    ledger.commit(Withdrawn(entry=number, reason=reason))
    if checked_by_this_code:  # or else the next run decides whether it may find anew
        _find_anew(ledger)
    point_to_latest(ledger)
    return (
        f"Entry {number} is withdrawn: its {', '.join(delivered_tables(deliveries[number]))} no longer "
        "count. Correct the source, then run `forwardcheck run`, which pulls again and reports."
    )


def _find_anew(ledger: Ledger) -> None:
    last, market = ledger.find(Delivery)[-1].details, read_market(ledger)
    market = replace(market, end=market.bars["date"].max() if len(market.bars) else pd.Timestamp(last.start))
    watch = recorded_watch(ledger, market)
    update = Update(
        market,
        market,
        no_bars(),
        last.source,
        pd.Timestamp(last.start),
        borrowed=last.borrowed,
        watch=watch,
        anew=True,
    )
    commit_update(ledger, update.with_findings(findings_of(market, frozen_suites(ledger), watch)))
