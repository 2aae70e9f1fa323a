"""Reads a store that may be damaged, and names every entry and object that is not as it was written."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import pairwise

from forwardcheck.cache import sha256
from forwardcheck.errors import StoreError
from forwardcheck.record.entries import Indexed
from forwardcheck.record.pointer import Page, Pointer, read_pointer
from forwardcheck.store.base import POINTER, MissingObject, Store
from forwardcheck.store.ledger import Unread, entry_key, entry_numbers, fetch_all, parse_entry

SIMULATED_BANNER = "Simulated market: nothing on this page is evidence about real markets."
FORMAT_1_TAGS = {
    "html",
    "head",
    "meta",
    "title",
    "style",
    "body",
    "main",
    "h1",
    "p",
    "a",
    "span",
    "code",
    "ul",
    "li",
    "small",
}


def inspect(store: Store) -> tuple[list[Unread], list[str]]:
    """The entries that can be read, and the faults. Objects that no entry names are a crash's leavings."""
    pointer = read_pointer(store)  # first, because a run may add to the ledger meanwhile
    numbers, entries, hashes, faults = entry_numbers(store), {}, {}, []
    for number, data in zip(numbers, fetch_all(store.get, map(entry_key, numbers)), strict=True):
        try:
            entry = parse_entry(data, entry_key(number))
        except StoreError as error:
            faults.append(str(error))
            continue
        if entry.number != number:
            faults.append(f"{entry_key(number)} is out of order: it holds entry {entry.number}.")
        else:
            hashes[number] = sha256(data)
        entries[number] = entry
    faults += _missing_entries(numbers, pointer.number if pointer else 0)
    faults += _broken_links({number: entries[number] for number in hashes}, hashes)
    if pointer and hashes.get(pointer.number, pointer.head) != pointer.head:
        faults.append(_disagreement(pointer.number, POINTER))
    elif pointer and pointer.number in hashes and not _is_as_written(pointer, entries):
        faults.append(f"{POINTER} was edited. The next run writes it anew.")
    if not pointer and any(
        entry.kind == Indexed.kind or (entry.kind, entry.format) == ("report", 1)
        for entry in entries.values()
    ):
        faults.append(f"{POINTER} is missing or edited, so the ledger's end cannot be checked.")
    return list(entries.values()), [*faults, *_damaged_objects(store, entries)]


def _is_as_written(pointer: Pointer, entries: Mapping[int, Unread]) -> bool:
    named = entries[pointer.number]
    if named.format > 1:
        return pointer.page_hash == named.details.get("page")
    # Format 1 kept no hash of the page, but all that it says follows from the ledger.
    reports = [e for e in [*entries.values()][::-1] if e.kind == "report" and e.number <= pointer.number]
    listed = " ".join(f"{e.details['through']} made {e.time:%Y-%m-%d %H:%M} UTC" for e in reports)
    text = (
        f"The latest report: through {named.details.get('through')} Ledger entry {pointer.number} , hash "
        f"{pointer.head} . Each report keeps what it said when it was made. {listed}"
    )
    page = Page(pointer.page)
    links = [entry.key("index.html") for entry in [named, *reports]]
    words = " ".join(page.words).removeprefix(SIMULATED_BANNER).strip()
    return (
        words == text
        and page.links == links
        and set(page.tags) <= FORMAT_1_TAGS
        and page.tags.count("meta") == 3
    )


def _disagreement(number: int, recorder: str) -> str:
    return f"{entry_key(number)} is not what {recorder} recorded: one of them was edited."


def _missing_entries(numbers: list[int], last_pointed: int) -> Iterator[str]:
    for before, after in pairwise([0, *numbers, max([last_pointed, *numbers]) + 1]):
        if after - before == 2:
            yield f"{entry_key(before + 1)} is missing."
        elif after - before > 2:
            yield f"{entry_key(before + 1)} to {entry_key(after - 1)} are missing."


def _broken_links(entries: Mapping[int, Unread], hashes: Mapping[int, str]) -> Iterator[str]:
    for number, entry in entries.items():
        if before := entries.get(number - 1):
            if entry.previous != hashes[before.number]:
                yield _disagreement(before.number, entry_key(number))
            if entry.time < before.time:
                yield f"{entry_key(number)} is dated before the entry that it follows."


def _damaged_objects(store: Store, entries: Mapping[int, Unread]) -> Iterator[str]:
    def digest(key: str) -> bytes:
        with suppress(MissingObject):
            return sha256(store.get(key)).encode()
        return b""

    named = list({(e.key(name), hashed) for e in entries.values() for name, hashed in e.objects.items()})
    owners = {hashed: key for key, hashed in named}
    found = fetch_all(digest, [key for key, _ in named])
    for (key, hashed), actual in sorted(zip(named, map(bytes.decode, found), strict=True)):
        if not actual:
            yield f"{key} is missing."
        elif actual != hashed:
            yield f"{key} was replaced by {owners[actual]}." if actual in owners else f"{key} was edited."
