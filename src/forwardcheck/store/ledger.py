"""Numbered entries, each with the hash of the previous entry and of every object that it adds."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, timedelta
from typing import Annotated, Any, ClassVar, Generic, Self, TypeVar, cast

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from forwardcheck import clock
from forwardcheck.cache import Cache, sha256
from forwardcheck.errors import StoreError
from forwardcheck.store.base import Store

FORMAT = 2
CACHED_TOGETHER = 64
CLOCK_SKEW = timedelta(seconds=5)  # between two machines that share a store

# No part starts with a dot, so that no entry can point outside its store.
RelativePath = Annotated[str, Field(pattern=r"^([\w][\w.-]*(/[\w][\w.-]*)*)?$")]
Item = TypeVar("Item")


class Raced(StoreError):
    """Another run committed first. Read the ledger again, and do what is left."""


class Details(BaseModel, frozen=True):
    """What one kind of entry says."""

    kind: ClassVar[str]


Says = TypeVar("Says", covariant=True)
Kind = TypeVar("Kind", bound=Details)


class Entry(BaseModel, Generic[Says], frozen=True):
    format: int = FORMAT
    number: int
    previous: str
    time: AwareDatetime
    kind: str
    spec: str | None = None
    details: Says
    folder: RelativePath = ""
    objects: dict[RelativePath, str] = {}  # name in the folder -> SHA-256

    def key(self, name: str) -> str:
        return f"{self.folder}/{name}"


AnyEntry = Entry[object]
Unread = Entry[dict[str, Any]]  # as stored: its details have not been read as those of its kind


def typed(entry: Unread, kind: type[Kind]) -> Entry[Kind]:
    try:
        return cast("Entry[Kind]", entry.model_copy(update={"details": kind(**entry.details)}))
    except ValidationError:
        raise StoreError(
            f"{entry_key(entry.number)} is not a whole {kind.kind} entry. Restore it from a backup."
        ) from None


def entry_key(number: int) -> str:
    return f"ledger/{number:08}.json"


def entry_numbers(store: Store) -> list[int]:
    return [int(key[7:15]) for key in store.list("ledger") if re.fullmatch(r"ledger/\d{8}\.json", key)]


def parse_entry(data: bytes, place: str) -> Unread:
    try:
        fields = json.loads(data)
        if fields["format"] > FORMAT:
            raise StoreError(
                f"{place} has format {fields['format']}, newer than {FORMAT}. Upgrade forwardcheck."
            )
        return Unread(**fields)
    except (ValueError, ValidationError, KeyError, TypeError):
        raise StoreError(f"{place} is not a ledger entry. Restore it from a backup.") from None


def fetch_all(fetch: Callable[[Item], bytes], items: Iterable[Item]) -> list[bytes]:
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(fetch, items))


class Ledger:
    def __init__(self, store: Store, cache: Cache) -> None:
        self.store, self.cache = store, cache
        self.entries: list[Unread] = []
        self._typed: dict[int, Entry[Any]] = {}
        self.hashes: list[str] = []

    @classmethod
    def read(cls, store: Store, cache: Cache) -> Self:
        ledger = cls(store, cache)
        keys = [entry_key(number + 1) for number in range(max(entry_numbers(store), default=0))]
        for start in range(0, len(keys), CACHED_TOGETHER):
            for data in ledger._entry_bytes(keys[start : start + CACHED_TOGETHER]):
                place = f"{store.location}: {entry_key(len(ledger.entries) + 1)}"
                entry = parse_entry(data, place)
                if (entry.number, entry.previous) != (len(ledger.entries) + 1, ledger.head):
                    raise StoreError(
                        f"{place} does not follow the entry before it. Run `forwardcheck verify`."
                    )
                ledger._append(entry, data)
        return ledger

    @property
    def head(self) -> str:
        return self.hashes[-1] if self.hashes else ""

    def as_of(self, entry: AnyEntry) -> Self:
        """The ledger as it stood when `entry` had just been committed."""
        earlier = type(self)(self.store, self.cache)
        earlier.entries, earlier.hashes = self.entries[: entry.number], self.hashes[: entry.number]
        return earlier

    def find(self, kind: type[Kind], spec: str | None = None) -> list[Entry[Kind]]:
        found = [entry for entry in self.entries if entry.kind == kind.kind and spec in (None, entry.spec)]
        self._typed |= {e.number: typed(e, kind) for e in found if e.number not in self._typed}
        return [self._typed[entry.number] for entry in found]

    def last(self, kind: type[Kind], spec: str | None = None) -> Entry[Kind] | None:
        return next(reversed(self.find(kind, spec)), None)

    def holding(self, name: str, spec: str | None = None) -> list[Unread]:
        """The entries, of any kind, that added an object of that name."""
        return [entry for entry in self.entries if name in entry.objects and spec in (None, entry.spec)]

    def kinds_after(self, entry: AnyEntry | None) -> set[str]:
        return {later.kind for later in self.entries[entry.number if entry else 0 :]}

    def get(self, entry: AnyEntry, name: str) -> bytes:
        data = self.store.get(entry.key(name))
        if sha256(data) != entry.objects[name]:
            raise StoreError(
                f"{self.store.location}: {entry.key(name)} was altered. Restore it from a backup."
            )
        return data

    def check_clock(self) -> None:
        if self.entries and clock.now() < self.entries[-1].time - CLOCK_SKEW:
            raise StoreError(
                f"The clock says {clock.now():%Y-%m-%d %H:%M} UTC, before the last entry of "
                f"{self.store.location} ({self.entries[-1].time:%Y-%m-%d %H:%M} UTC). Set the clock right. "
                "If it was wrong when that entry was made, restore the store from before then."
            )

    def commit(
        self,
        details: Kind,
        *,
        spec: str | None = None,
        folder: str = "",
        objects: Mapping[str, bytes] | None = None,
    ) -> Entry[Kind]:
        """Objects first, then one conditional write: a crash leaves only objects that nothing names."""
        self.check_clock()
        hashes = {name: sha256(data) for name, data in (objects or {}).items()}
        folder = f"{folder}-{sha256(json.dumps(hashes).encode())[:16]}" if hashes else ""
        for name, data in (objects or {}).items():
            self._put(
                f"{folder}/{name}", data, StoreError, "is there with other content. Remove it, and run again"
            )
        entry = Unread(
            number=len(self.entries) + 1,
            previous=self.head,
            time=max([clock.now(), *(last.time for last in self.entries[-1:])]).astimezone(UTC),
            kind=details.kind,
            spec=spec,
            details=details.model_dump(mode="json"),
            folder=folder,
            objects=hashes,
        )
        data = entry.model_dump_json().encode()
        self._put(entry_key(entry.number), data, Raced, "was just written by another run. Run again")
        self._append(parse_entry(data, details.kind), data)
        return typed(self.entries[-1], type(details))

    def _put(self, key: str, data: bytes, taken: type[StoreError], problem: str) -> None:
        # The same bytes under the key are our own write: an earlier run's, or one whose reply was lost.
        if not self.store.put_if_absent(key, data) and self.store.get(key) != data:
            raise taken(f"{self.store.location}: {key} {problem}.")

    def _append(self, entry: Unread, data: bytes) -> None:
        self.entries.append(entry)
        self.hashes.append(sha256(data))

    def _entry_bytes(self, keys: Sequence[str]) -> list[bytes]:
        if len(keys) < CACHED_TOGETHER:
            return fetch_all(self.store.get, keys)
        # The last entry's hash vouches for all before it.
        key = f"ledger {sha256(self.store.get(keys[-1]))}"
        return self.cache.fetch(key, lambda: b"\0".join(fetch_all(self.store.get, keys))).split(b"\0")
