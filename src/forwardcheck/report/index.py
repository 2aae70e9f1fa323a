"""The store's one changing page: it points to the latest report, and links every earlier one."""

import contextlib

from forwardcheck.record.opening import is_simulated
from forwardcheck.report.pages import render
from forwardcheck.store.base import POINTER, MissingObject
from forwardcheck.store.ledger import Ledger


def point_to_latest(ledger: Ledger) -> None:
    if not (reports := ledger.find("report")[::-1]):
        return
    simulated = is_simulated(ledger)
    page = render(
        "index.html", reports=reports, head=ledger.hashes[reports[0].number - 1], simulated=simulated
    ).encode()
    with contextlib.suppress(MissingObject):
        if ledger.store.get(POINTER) == page:
            return
    ledger.store.point(page)
