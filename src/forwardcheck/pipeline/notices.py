"""What is worth telling someone: a failure, stale data, a changed standing, risk-off, a job for a person."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, timedelta

import numpy as np

from forwardcheck import clock
from forwardcheck.redaction import redact
from forwardcheck.results.news import changed_standings
from forwardcheck.results.status import SUMMARY, read_summary, results_entries, status
from forwardcheck.results.summary import Summary
from forwardcheck.store.ledger import Ledger

NIGHTFALL = timedelta(hours=20)  # UTC: no later than New York's close, and after its open
ONCE = ""  # the occasion of what stays true from day to day


@dataclass(frozen=True)
class Notice:
    title: str
    body: str
    occasion: str  # the same words are told once for each


def failure(store: str, message: str) -> Notice:
    return Notice("forwardcheck: failure", redact(f"{store}: {message}"), _night())


def news(ledger: Ledger, should_be_fresh: bool) -> Iterator[Notice]:
    if not ledger.holding(SUMMARY):
        return
    now = status(ledger)

    def notice(title: str, body: str, occasion: str = str(now.through)) -> Notice:
        market = " (simulated market)" if now.simulated else ""
        return Notice(f"forwardcheck: {title}{market}", f"{now.store}: {body}", occasion)

    if should_be_fresh and now.overdue:
        behind = ", ".join(now.overdue)
        yield notice("stale data", f"{behind} missed a day. The bars end on {now.through}.", _night())
    if changes := list(changed_standings(_day_before(ledger), now)):
        yield notice("changed standing", "\n".join([f"through {now.through},", *changes]))
    if now.today.risk_off:
        names = [spec.name for spec in now.today.specs if spec.risk_off and not spec.behind]
        yield notice("risk-off", f"risk-off at the close of {now.through}, says {', '.join(names)}.")
    if now.stale_membership:
        yield notice("stale list of members", now.stale_membership, ONCE)
    for ticker, detail in now.likely_renames.items():
        yield notice("likely rename", f"{ticker}: {detail}", ONCE)


def _night() -> str:
    """An evening's run and the second try share one. Friday's lasts until Monday's open."""
    return str(np.busday_offset((clock.now().astimezone(UTC) - NIGHTFALL).date(), 0, roll="backward"))


def _day_before(ledger: Ledger) -> Summary:
    """The last summary of an earlier day, so that a second report of one day hides no change."""
    results = results_entries(ledger)
    earlier = [entry for entry in results if entry.details.through < results[-1].details.through]
    return read_summary(ledger, earlier[-1] if earlier else results[0])
