"""A copy of reports that a browser cannot reach, laid out as in the store so that their links work."""

from pathlib import Path

from forwardcheck.record.entries import Reported
from forwardcheck.report.index import index_page
from forwardcheck.report.pages import render
from forwardcheck.store.base import POINTER
from forwardcheck.store.ledger import Entry, Ledger, fetch_all

FETCHED = 10  # reports: the one asked for, and those just before it
PAGE = "index.html"


def download(ledger: Ledger, wanted: Entry[Reported], folder: Path) -> Path:
    """Every other report gets a page that says how to fetch it."""
    reports = ledger.find(Reported)
    near = [entry for entry in reports if entry.number <= wanted.number][-FETCHED:]
    fetched = fetch_all(lambda entry: ledger.get(entry, PAGE), near)
    elsewhere = render("elsewhere.html", store=ledger.store.location, simulated=False).encode()
    pages = {entry.key(PAGE): elsewhere for entry in reports}
    pages |= {entry.key(PAGE): page for entry, page in zip(near, fetched, strict=True)}
    pages[POINTER] = index_page(ledger, len(ledger.entries), ledger.head).encode()
    for key, page in pages.items():
        (folder / key).parent.mkdir(parents=True, exist_ok=True)
        (folder / key).write_bytes(page)
    return folder / wanted.key(PAGE)
