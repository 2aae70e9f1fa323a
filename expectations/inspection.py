"""Reads and validates a source on its own, with no store and no spec."""

from dataclasses import replace

import pandas as pd

from forwardcheck import clock
from forwardcheck.errors import SourceError
from forwardcheck.expectations.markets import findings_of
from forwardcheck.expectations.rules import load_suites
from forwardcheck.expectations.trading_days import Inferred, infer_calendar, long_breaks
from forwardcheck.market.calendar import OBSERVED, Calendar
from forwardcheck.market.findings import in_order
from forwardcheck.market.market import Market
from forwardcheck.market.settlements import read_settlements
from forwardcheck.market.sources import open_source
from forwardcheck.market.sources.base import Request
from forwardcheck.market.stored import ACTION_COLUMNS, normalise
from forwardcheck.readers.cells import Spelling
from forwardcheck.settings import Settings


def read_source(location: str, calendar_name: str | None, settings: Settings) -> tuple[pd.DataFrame, Market]:
    """The bars as read, and the market that they make. Without a calendar's name, one is inferred."""
    calendar, source = Calendar(calendar_name or OBSERVED), open_source(location, settings)
    finished = calendar.last_finished(clock.now())
    as_read = source.bars(
        Request(pd.Timestamp("1900-01-01"), pd.Timestamp.max if source.kind == "files" else finished)
    )
    if as_read.empty:
        raise SourceError(f"{location} has no bars. Check that the export finished.")
    bars = normalise(as_read)
    if calendar_name is None:
        calendar = infer_calendar(bars)
    market = Market(bars, calendar, source.listing(), simulated=source.kind == "simulated")
    if settings.settlements:
        spelling = Spelling.of(settings)
        market = replace(market, settlements=read_settlements(settings.settlements, spelling))
    return as_read.drop(columns=ACTION_COLUMNS, errors="ignore"), market


def checked(market: Market, settings: Settings) -> Market:
    findings = findings_of(market, load_suites(settings.suites))
    if isinstance(market.calendar, Inferred) and market.calendar.name == OBSERVED:
        breaks = long_breaks(market.calendar.days)
        breaks = breaks[~breaks["date"].isin(market.settlements.query("kind == 'closure'")["date"])]
        findings = in_order(pd.concat([findings, breaks]))
    return market.with_findings(findings)
