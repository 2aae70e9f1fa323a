"""Opens a store's ledger, and holds the store to the market that its first entry pinned."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

from forwardcheck.cache import Cache
from forwardcheck.errors import StoreError
from forwardcheck.settings import Settings
from forwardcheck.specs.schema import Spec
from forwardcheck.store import open_store
from forwardcheck.store.base import POINTER, MissingObject
from forwardcheck.store.ledger import Ledger


@dataclass(frozen=True)
class Pins:
    calendar: str
    cutoff: str
    source_kind: str

    def suit(self, spec: Spec) -> bool:
        return (spec.calendar, str(spec.cutoff)) == (self.calendar, self.cutoff)


def open_ledger(settings: Settings) -> Ledger:
    return Ledger.read(open_store(settings.store), Cache(settings.cache))


def existing_ledger(settings: Settings) -> Ledger:
    ledger = open_ledger(settings)
    if not ledger.entries:
        raise StoreError(
            f"{ledger.store.location} holds no record. Start one with `forwardcheck run`, or name another --store."
        )
    return ledger


def pins_of(ledger: Ledger) -> Pins | None:
    return Pins(**ledger.entries[0].details) if ledger.entries else None


def frozen_suites(ledger: Ledger) -> dict[str, str]:
    first = ledger.entries[0]
    return {name.removesuffix(".toml"): ledger.get(first, name).decode() for name in first.objects}


def source_location(ledger: Ledger, settings: Settings) -> str:
    last = ledger.last("market")
    return settings.source or (last.details["source"] if last else "yahoo")


def require_unused(ledger: Ledger) -> None:
    """A store overwrites its pointer, so it must not start where someone's page has that name."""
    try:
        ledger.store.get(POINTER)
    except MissingObject:
        return
    raise StoreError(
        f"{ledger.store.location} already holds an {POINTER} and no ledger. Choose an empty --store."
    )


def pin(ledger: Ledger, pins: Pins, suites: Mapping[str, str]) -> None:
    ledger.commit(
        "open",
        asdict(pins),
        folder="suites/all",
        objects={f"{n}.toml": text.encode() for n, text in suites.items()},
    )
