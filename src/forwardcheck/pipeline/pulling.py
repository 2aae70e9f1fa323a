"""Asks a source for what the specs need, and chains its answer onto what is known."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from forwardcheck import clock
from forwardcheck.audit.markets import chaining_sample
from forwardcheck.errors import SourceError
from forwardcheck.market.chain import NO_OVERLAP, chain
from forwardcheck.market.compact import merged
from forwardcheck.market.findings import MISSING, blocked_days
from forwardcheck.market.market import Market
from forwardcheck.market.series import new_vintage
from forwardcheck.market.sources.base import Request, Source
from forwardcheck.market.sources.delivery import Delivery, deliver
from forwardcheck.market.stored import no_bars
from forwardcheck.pipeline.side_tables import SideTables
from forwardcheck.pipeline.update import Update
from forwardcheck.settings import Settings
from forwardcheck.specs.schema import Spec

HEALS_WITHIN = pd.Timedelta(days=90)  # a fault this recent is asked for again in every pull


def pull(
    before: Market,
    specs: Sequence[Spec],
    source: Source,
    location: str,
    settings: Settings,
    until: pd.Timestamp | None = None,
    asked_from: pd.Timestamp | None = None,
    *,
    accept_shrunk: bool = False,
    for_study: bool = False,
) -> Update:
    """`asked_from` is where earlier pulls began: a spec that needs older bars has them all pulled again."""
    final = before.calendar.last_finished(clock.now(), getattr(source, "final_hour", None))
    start = pd.Timestamp(min(spec.history_start for spec in specs))
    covered = asked_from is not None and asked_from <= start
    side_tables = SideTables(before, accept_shrunk)
    settlements = side_tables.settlements(settings)
    # A source's list of members may not know a new symbol yet.
    named = [*(ticker for spec in specs for ticker in spec.named_tickers), *settlements["new_ticker"]]
    request = Request(
        start=asked_from if covered else start,
        end=max(filter(None, [min(until or final, final), before.end])),
        tickers=tuple(dict.fromkeys(filter(None, named))),
        members=not all(spec.universe.tickers for spec in specs),
        stored=_sound_through(before) if covered else {},
        for_study=for_study,
    )
    pulled, notes, borrowed = _asked_for(deliver(source, request, settlements), request)
    if pulled.empty and (before.bars.empty or source.kind == "files"):
        raise SourceError(
            f"{location} has no bars from {request.start:%Y-%m-%d} to {request.end:%Y-%m-%d}. "
            "Check --source and --until."
        )
    chained = chain(before.bars, pulled, before.all_findings)
    seams = chained.revisions.loc[chained.revisions["check"] == NO_OVERLAP, "ticker"].nunique()
    if seams and seams > pulled["ticker"].nunique() / 2:
        raise SourceError(
            f"{location} shares no day with the stored bars, so a split or dividend between them cannot be "
            f"seen. Deliver some days up to {before.end:%Y-%m-%d} too."
        )
    sample = chaining_sample(before, pulled) if len(chained.rows) and not for_study else {}
    del pulled  # to make room

    bars = merged(before.bars, chained.rows)
    # Files end where they end, and `status` says when that is stale. A service owes every finished day.
    last = bars["date"].max() if source.kind == "files" else request.end
    end = before.calendar.sessions(bars["date"], last).max()
    listing = side_tables.listing(source, end)
    market = replace(
        before,
        bars=bars,
        listing=replace(listing, series=None) if request.members else before.listing,
        revisions=pd.concat([before.revisions, chained.revisions], ignore_index=True),
        notes=notes,
        series=pd.concat([before.series, new_vintage(before.series, listing.series, end)], ignore_index=True),
        settlements=side_tables.without_false_closures(settlements, bars),
        end=end,
    )
    remembered = str(Path(location).expanduser().resolve()) if source.kind == "files" else location
    was = replace(before, bars=no_bars())
    return Update(
        was, market, chained.rows, remembered, request.start, sample, borrowed, side_tables.refusals
    )


def _asked_for(delivery: Delivery, request: Request) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, str]]:
    asked = delivery.bars["date"].between(request.start, request.end)
    return delivery.bars if asked.all() else delivery.bars[asked], delivery.notes, dict(delivery.borrowed)


def _sound_through(market: Market) -> dict[str, pd.Timestamp]:
    """Each ticker's last stored day, or an earlier one if it has a recent fault that the source may mend."""
    # Empty rows, as of a long halt, give the next pull nothing to be chained onto.
    bars = market.bars
    last = bars["date"].where(bars["close"] > 0).groupby(bars["ticker"]).max().dropna().rename(str)
    findings = market.all_findings
    recent = findings[findings["date"] > (market.end or pd.Timestamp.max) - HEALS_WITHIN]
    faults = recent[(recent["action"] == "quarantine") | (recent["check"] == MISSING)]
    first_fault = faults.groupby("ticker")["date"].min().reindex(last.index)
    first_gap = pd.Series(blocked_days(recent).min(), last.index)
    return dict(pd.concat([last, first_fault, first_gap], axis=1).min(axis=1))
