"""Where a store stands, from its ledger and latest summary alone, so that asking is quick."""

import json
from datetime import datetime
from typing import Any

from forwardcheck import clock
from forwardcheck.record.entries import (
    Failed,
    Indexed,
    Issued,
    Registered,
    Reported,
    Retired,
    Scored,
    Witnessed,
)
from forwardcheck.record.pointer import cut_end
from forwardcheck.store.ledger import Entry, Ledger, typed

SUMMARY = "summary.json"


def results_entries(ledger: Ledger) -> list[Entry[Scored]]:
    """The entries that hold results, whichever their kind."""
    return [typed(entry, Scored) for entry in ledger.holding(SUMMARY)]


def latest_summary(ledger: Ledger) -> dict[str, Any]:
    entries = ledger.holding(SUMMARY)
    return dict(json.loads(ledger.get(entries[-1], SUMMARY))) if entries else {}


def needs_report(ledger: Ledger) -> bool:
    news = ledger.kinds_after(ledger.last(Reported)) - {Witnessed.kind, Indexed.kind}
    return bool(news and ledger.find(Registered))


def status(ledger: Ledger) -> dict[str, Any]:
    """Stale: a running spec has no forecast of a day whose next open has passed."""
    summary, report = latest_summary(ledger), ledger.last(Reported)
    retired = {entry.spec for entry in ledger.find(Retired)}
    running = [spec for spec in summary.get("specs", []) if spec["name"] not in retired]
    overdue = [spec["name"] for spec in running if datetime.fromisoformat(spec["stale_after"]) < clock.now()]
    progress = max((entry.number for entry in ledger.find(Issued)), default=0)
    if today := summary.get("today"):  # a spec may have been retired since the report
        today["specs"] = [spec for spec in today["specs"] if spec["name"] not in retired]
        if all(spec["risk_off"] is None for spec in today["specs"]):
            today["risk_off"] = None
    return summary | {
        "store": ledger.store.location,
        "entries": len(ledger.entries),
        "head": ledger.head,
        "report": report and f"{ledger.store.location}/{report.key('index.html')}",
        "cut": cut_end(ledger),
        "stale": bool(overdue) or report is None,
        "overdue": overdue,
        "failures": [entry.details.message for entry in ledger.find(Failed) if entry.number > progress],
    }
