"""Opens a store's ledger, and holds the store to the market that its first entry pinned."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from forwardcheck.cache import Cache
from forwardcheck.errors import StoreError
from forwardcheck.settings import Settings
from forwardcheck.specs.schema import Spec
from forwardcheck.store import open_store
from forwardcheck.store.base import POINTER, MissingObject, Store
from forwardcheck.store.ledger import Ledger, entry_numbers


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
            f"{ledger.store.location} holds no record. Start one with `forwardcheck run`, or "
            "name another --store."
        )
    return ledger


def pins_of(ledger: Ledger) -> Pins | None:
    return Pins(**ledger.entries[0].details) if ledger.entries else None


def is_simulated(ledger: Ledger) -> bool:
    return bool(ledger.entries[0].details["source_kind"] == "simulated")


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


def pointed_at(store: Store) -> tuple[int, str] | None:
    """The number and hash of the entry that the pointer names. A chain alone does not show a cut end."""
    try:
        page = store.get(POINTER)
    except MissingObject:
        return None
    found = re.search(rb'id="entry">(\d{1,8})<.*id="head">([0-9a-f]{64})<', page)
    return (int(found[1]), found[2].decode()) if found else None


def require_uncut(ledger: Ledger) -> None:
    """Going on would rewrite the lost days, and then the pointer that shows the loss."""
    number, _ = pointed_at(ledger.store) or (0, "")
    # Listed again, because another run may have added entries since the ledger was read.
    if number > len(ledger.entries) and number not in entry_numbers(ledger.store):
        raise StoreError(
            f"{ledger.store.location}: the ledger ends at entry {len(ledger.entries)}, but {POINTER} names "
            f"entry {number}. Restore the rest from a backup, or delete {POINTER} to go on without it."
        )


def pin(ledger: Ledger, pins: Pins, suites: Mapping[str, str]) -> None:
    ledger.commit(
        "open",
        asdict(pins),
        folder="suites/all",
        objects={f"{n}.toml": text.encode() for n, text in suites.items()},
    )
