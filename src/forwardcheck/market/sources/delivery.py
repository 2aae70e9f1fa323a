"""One pull's bars, with what the source has to say about them."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol, runtime_checkable

import pandas as pd

from forwardcheck.market.findings import findings_at, no_findings
from forwardcheck.market.sources.base import Request, Source

UNANSWERED = "unanswered"  # the source failed for this ticker; the next pull asks again
LIKELY_RENAME = "likely_rename"  # a member's symbol has stopped answering
STALE_MEMBERSHIP = "stale_membership"
BORROWED = "borrowed"  # the ticker's bars come from a second source
MOST_NAMED = 20  # tickers in a line of the log

log = logging.getLogger("forwardcheck")


@dataclass(frozen=True)
class Delivery:
    bars: pd.DataFrame
    notes: pd.DataFrame = field(default_factory=no_findings)  # findings that stand until the next pull
    borrowed: Mapping[str, str] = field(default_factory=dict)  # a ticker -> its second source


@runtime_checkable
class Remarking(Protocol):
    """A source that has more to deliver than bars."""

    def deliver(self, request: Request) -> Delivery: ...


def delivery_of(source: Source, request: Request) -> Delivery:
    return source.deliver(request) if isinstance(source, Remarking) else Delivery(source.bars(request))


def deliver(source: Source, request: Request, settlements: pd.DataFrame) -> Delivery:
    """Pulls, and logs the notes. A settled rename or delisting answers those about its symbol."""
    delivery = delivery_of(source, request)
    notes = delivery.notes
    ended = settlements.loc[settlements["kind"].isin(["rename", "delisting"]), "ticker"]
    answered = (notes["check"] == LIKELY_RENAME) & notes["ticker"].isin(ended)
    notes = notes[~answered].reset_index(drop=True)
    _log(notes[notes["ticker"] != ""])
    return replace(delivery, notes=notes)


def _log(notes: pd.DataFrame) -> None:
    """One line for all the tickers of which the same is said."""
    for (check, detail), tickers in notes.groupby(["check", "detail"])["ticker"]:
        more = f" and {len(tickers) - MOST_NAMED} more" if len(tickers) > MOST_NAMED else ""
        level = logging.INFO if check == BORROWED else logging.WARNING
        log.log(level, "%s%s: %s", ", ".join(tickers.head(MOST_NAMED)), more, detail)


def notes_on(day: pd.Timestamp, check: str, details: Mapping[str, str]) -> pd.DataFrame:
    """A note for each ticker in `details`. The ticker "" stands for the whole market."""
    rows = pd.DataFrame({"date": day, "ticker": list(details)})
    scope = "day" if "" in details else "bar"
    return findings_at(rows, check, "note", scope, list(details.values()))
