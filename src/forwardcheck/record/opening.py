"""Opens a store's ledger, and holds the store to the market that its first entry pinned."""

from forwardcheck.cache import Cache
from forwardcheck.errors import StoreError
from forwardcheck.record.entries import Delivery, Opened
from forwardcheck.settings import Settings
from forwardcheck.store import open_store
from forwardcheck.store.ledger import Ledger, typed


def open_ledger(settings: Settings) -> Ledger:
    return Ledger.read(open_store(settings.store), Cache(settings.cache))


def existing_ledger(settings: Settings) -> Ledger:
    ledger = open_ledger(settings)
    if not ledger.entries:
        raise StoreError(
            f"{ledger.store.location} holds no record. Start one with `forwardcheck run`, or "
            "name another --store."
        )
    return ledger


def opening(ledger: Ledger) -> Opened:
    return typed(ledger.entries[0], Opened).details


def is_simulated(ledger: Ledger) -> bool:
    return opening(ledger).source_kind == "simulated"


def source_location(ledger: Ledger, settings: Settings) -> str:
    last = ledger.last(Delivery)
    return settings.source or (last.details.source if last else "yahoo")
