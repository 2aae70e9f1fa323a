"""Asks a source for what the specs need, and chains its answer onto what is known."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from forwardcheck import clock
from forwardcheck.errors import SourceError
from forwardcheck.market.chain import NO_OVERLAP, chain
from forwardcheck.market.market import Market
from forwardcheck.market.settlements import read_settlements
from forwardcheck.market.sources.base import Listing, Request, Source
from forwardcheck.pipeline.update import Update
from forwardcheck.readers.cells import Spelling
from forwardcheck.record.markets import LISTING_TABLES, merged
from forwardcheck.settings import Settings
from forwardcheck.specs.schema import Spec


def pull(
    before: Market,
    specs: Sequence[Spec],
    source: Source,
    location: str,
    settings: Settings,
    until: pd.Timestamp | None = None,
    asked_from: pd.Timestamp | None = None,
) -> Update:
    """`asked_from` is where earlier pulls began: a spec that needs older bars has them all pulled again."""
    finished = before.calendar.last_finished(clock.now())
    start = pd.Timestamp(min(spec.history_start for spec in specs))
    covered = asked_from is not None and asked_from <= start
    settlements = before.settlements
    if settings.settlements:
        settlements = read_settlements(settings.settlements, Spelling.of(settings))
    # A source's list of members may not know a new symbol yet.
    named = [*(ticker for spec in specs for ticker in spec.named_tickers), *settlements["new_ticker"]]
    # Empty rows, as of a long halt, give the next pull nothing to be chained onto.
    priced = before.bars.loc[before.bars["close"] > 0, ["ticker", "date"]]
    request = Request(
        start=asked_from if covered else start,
        end=max(filter(None, [min(until or finished, finished), before.end])),
        tickers=tuple(dict.fromkeys(filter(None, named))),
        members=not all(spec.universe.tickers for spec in specs),
        stored=priced.groupby("ticker")["date"].max().to_dict() if covered else {},
    )
    pulled = source.bars(request)
    pulled = pulled[pulled["date"].between(request.start, request.end)]
    if pulled.empty and (before.bars.empty or source.kind == "files"):
        raise SourceError(
            f"{location} has no bars from {request.start:%Y-%m-%d} to {request.end:%Y-%m-%d}. "
            "Check --source and --until."
        )
    chained = chain(before.bars, pulled)
    seams = chained.revisions.loc[chained.revisions["check"] == NO_OVERLAP, "ticker"].nunique()
    if seams > pulled["ticker"].nunique() / 2:
        raise SourceError(
            f"{location} shares no day with the stored bars, so a split or dividend between them "
            "cannot be seen. "
            f"Deliver some days up to {before.end:%Y-%m-%d} too."
        )
    bars = merged(before.bars, chained.rows)
    # Files end where they end, and `status` says when that is stale. A service owes every finished day.
    end = bars["date"].max() if source.kind == "files" else request.end
    market = replace(
        before,
        bars=bars,
        listing=_refreshed(before.listing, source.listing()) if request.members else before.listing,
        revisions=pd.concat([before.revisions, chained.revisions], ignore_index=True),
        settlements=settlements,
        end=before.calendar.sessions(bars["date"], end).max(),
    )
    remembered = str(Path(location).expanduser().resolve()) if source.kind == "files" else location
    return Update(before, market, chained.rows, remembered, request.start)


def _refreshed(known: Listing, given: Listing) -> Listing:
    """A table that the source no longer has stays as it was stored."""
    return replace(
        given, **{name: getattr(known, name) for name in LISTING_TABLES if getattr(given, name) is None}
    )
