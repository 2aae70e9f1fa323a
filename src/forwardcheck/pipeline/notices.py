"""What is worth telling someone: a failure, stale data, a changed verdict, risk-off."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, timedelta
from typing import Any

import numpy as np

from forwardcheck import clock
from forwardcheck.redaction import redact
from forwardcheck.results.status import SUMMARY, results_entries, status
from forwardcheck.store.ledger import Ledger

NIGHTFALL = timedelta(hours=20)  # UTC: no later than New York's close, and after its open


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

    def notice(title: str, body: str, occasion: str = now["through"]) -> Notice:
        market = " (simulated market)" if now["simulated"] else ""
        return Notice(f"forwardcheck: {title}{market}", f"{now['store']}: {body}", occasion)

    if should_be_fresh and now["overdue"]:
        behind = ", ".join(now["overdue"])
        yield notice("stale data", f"{behind} missed a day. The bars end on {now['through']}.", _night())
    if changes := list(_changed_verdicts(_day_before(ledger), now)):
        yield notice("changed verdict", "\n".join([f"through {now['through']},", *changes]))
    if now["today"]["risk_off"]:
        names = [spec["name"] for spec in now["today"]["specs"] if spec["risk_off"] and not spec["behind"]]
        if names:  # none, if the spec has been retired since
            yield notice("risk-off", f"risk-off at the close of {now['through']}, says {', '.join(names)}.")


def _night() -> str:
    """An evening's run and the second try share one. Friday's lasts until Monday's open."""
    return str(np.busday_offset((clock.now().astimezone(UTC) - NIGHTFALL).date(), 0, roll="backward"))


def _day_before(ledger: Ledger) -> dict[str, Any]:
    """The last summary of an earlier day, so that a second report of one day hides no change."""
    reports = results_entries(ledger)
    earlier = [entry for entry in reports if entry.details.through < reports[-1].details.through]
    return dict(json.loads(ledger.get(earlier[-1] if earlier else reports[0], SUMMARY)))


def _changed_verdicts(before: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    known = {(claim["spec"], claim["claim"]): claim for claim in before["claims"]}
    for claim in now["claims"]:
        was = known.get((claim["spec"], claim["claim"]), claim)
        every = "all days, some older than its design" if claim["after_holdout"] else "all days"
        for key, days in {"verdict": every, "live_verdict": "live days"}.items():
            if was[key] != claim[key]:
                yield f'{claim["spec"]}: "{claim["text"]}" went from {was[key]} to {claim[key]} on {days}.'
