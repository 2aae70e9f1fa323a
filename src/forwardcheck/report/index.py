"""The store's one changing page: it points to the latest report, and lists every report and failure."""

from forwardcheck.record.entries import Failed, Reported
from forwardcheck.record.opening import is_simulated
from forwardcheck.record.pointer import BLANK_HEAD, is_current, point
from forwardcheck.report.pages import render
from forwardcheck.results.status import status
from forwardcheck.store.ledger import AnyEntry, Ledger


def point_to_latest(ledger: Ledger) -> None:
    if _events(ledger) and not is_current(ledger):
        point(ledger, index_page(ledger, len(ledger.entries) + 1, BLANK_HEAD))


def index_page(ledger: Ledger, entry: int, head: str) -> str:
    return render(
        "index.html",
        latest=ledger.last(Reported),
        events=_events(ledger),
        status=status(ledger),
        entry=entry,
        head=head,
        simulated=is_simulated(ledger),
    )


def _events(ledger: Ledger) -> list[AnyEntry]:
    """The latest first."""
    events: list[AnyEntry] = [*ledger.find(Reported), *ledger.find(Failed)]
    return sorted(events, key=lambda event: -event.number)
