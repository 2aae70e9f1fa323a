"""The store's one changing page: it points to the latest report, and links every earlier one."""

from forwardcheck.record.entries import Reported
from forwardcheck.record.opening import is_simulated
from forwardcheck.record.pointer import BLANK_HEAD, is_current, point
from forwardcheck.report.pages import render
from forwardcheck.store.ledger import Ledger


def point_to_latest(ledger: Ledger) -> None:
    if not (reports := ledger.find(Reported)[::-1]) or is_current(ledger):
        return
    page = render(
        "index.html",
        reports=reports,
        entry=len(ledger.entries) + 1,
        head=BLANK_HEAD,
        simulated=is_simulated(ledger),
    )
    point(ledger, page)
