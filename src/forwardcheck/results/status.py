"""Where a store stands, from its ledger and latest summary alone, so that asking is quick."""

import json
from datetime import datetime
from typing import Any

from forwardcheck import clock
from forwardcheck.store.ledger import Ledger

SUMMARY = "summary.json"


def latest_summary(ledger: Ledger) -> dict[str, Any]:
    report = ledger.last("report")
    return dict(json.loads(ledger.get(report, SUMMARY))) if report else {}


def needs_report(ledger: Ledger) -> bool:
    last = ledger.last("report")
    later = ledger.entries[last.number if last else 0 :]
    return bool(ledger.find("register")) and any(entry.kind != "witness" for entry in later)


def status(ledger: Ledger) -> dict[str, Any]:
    """Stale: a running spec has no forecast of a day whose next open has passed."""
    summary, report = latest_summary(ledger), ledger.last("report")
    retired = {entry.spec for entry in ledger.find("retire")}
    running = [spec for spec in summary.get("specs", []) if spec["name"] not in retired]
    overdue = [spec["name"] for spec in running if datetime.fromisoformat(spec["stale_after"]) < clock.now()]
    progress = max((entry.number for entry in ledger.find("forecast")), default=0)
    if today := summary.get("today"):  # a spec may have been retired since the report
        today["specs"] = [spec for spec in today["specs"] if spec["name"] not in retired]
        if all(spec["risk_off"] is None for spec in today["specs"]):
            today["risk_off"] = None
    return summary | {
        "store": ledger.store.location,
        "entries": len(ledger.entries),
        "head": ledger.head,
        "report": report and f"{ledger.store.location}/{report.key('index.html')}",
        "stale": bool(overdue) or report is None,
        "overdue": overdue,
        "failures": [entry.details["message"] for entry in ledger.find("failure") if entry.number > progress],
    }
