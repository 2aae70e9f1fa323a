"""The store's index page as an anchor. A chain alone does not show that its end was cut off."""

from dataclasses import dataclass
from html.parser import HTMLParser

from forwardcheck.cache import sha256
from forwardcheck.errors import StoreError
from forwardcheck.record.entries import Indexed
from forwardcheck.store.base import POINTER, MissingObject, Store
from forwardcheck.store.ledger import Ledger, entry_numbers

BLANK_HEAD = "0" * 64  # stands for an entry's hash until it is committed


class Page(HTMLParser):
    """What a reader meets in a page."""

    def __init__(self, data: bytes) -> None:
        super().__init__()
        self.tags: list[str] = []
        self.links: list[str] = []
        self.words: list[str] = []
        self.by_id: dict[str, str] = {}
        self._id: str | None = None
        self.feed(data.decode(errors="replace"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append(tag)
        self.links += [value or "" for name, value in attrs if name == "href"]
        self._id = dict(attrs).get("id")

    def handle_data(self, data: str) -> None:
        if "body" in self.tags:
            self.words += data.split()
        if self._id:
            self.by_id.setdefault(self._id, data)


@dataclass(frozen=True)
class Pointer:
    """The entry that the index page names."""

    number: int
    head: str
    page: bytes

    @property
    def page_hash(self) -> str:
        return sha256(self.page.replace(self.head.encode(), BLANK_HEAD.encode()))


def read_pointer(store: Store) -> Pointer | None:
    try:
        page = store.get(POINTER)
    except MissingObject:
        return None
    named = Page(page).by_id
    if not (named.get("entry", "").isdecimal() and len(named["entry"]) <= 8 and named.get("head")):
        return None
    return Pointer(int(named["entry"]), named["head"], page)


def is_current(ledger: Ledger) -> bool:
    """Whether the index page is whole, and names the ledger's last entry."""
    last, pointer = ledger.last(Indexed), read_pointer(ledger.store)
    if last is None or pointer is None:
        return False
    return (pointer.head, pointer.page_hash) == (ledger.head, last.details.page)


def point(ledger: Ledger, page: str) -> None:
    """`page` names the next entry's number, and BLANK_HEAD."""
    ledger.commit(Indexed(page=sha256(page.encode())))
    ledger.store.point(page.replace(BLANK_HEAD, ledger.head).encode())


def cut_end(ledger: Ledger) -> str | None:
    """What to tell the user, if entries were removed from the ledger's end."""
    pointer = read_pointer(ledger.store)
    # Listed again, because another run may have added entries since the ledger was read.
    if not pointer or pointer.number <= len(ledger.entries) or pointer.number in entry_numbers(ledger.store):
        return None
    return (
        f"{ledger.store.location}: the ledger was cut: it ends at entry {len(ledger.entries)}, but {POINTER} "
        f"names entry {pointer.number}. Restore the rest from a backup, "
        f"or delete {POINTER} to go on without it."
    )


def require_writable(ledger: Ledger) -> None:
    """Asked by whatever adds to a ledger, before it does any work."""
    ledger.check_clock()
    if not ledger.entries:
        _require_unused(ledger.store)
    # Going on would rewrite the lost days, and then the page that shows the loss.
    if message := cut_end(ledger):
        raise StoreError(message)
    ledger.store.require_writable()


def _require_unused(store: Store) -> None:
    """A store overwrites its index page, so it must not start where someone's page has that name."""
    try:
        store.get(POINTER)
    except MissingObject:
        return
    raise StoreError(f"{store.location} already holds an {POINTER} and no ledger. Choose an empty --store.")
