"""Reads and validates a source on its own, with no store and no spec."""

from dataclasses import replace

import pandas as pd

from forwardcheck import clock
from forwardcheck.errors import SourceError
from forwardcheck.expectations.rules import load_suites
from forwardcheck.expectations.validation import validate
from forwardcheck.market.calendar import Calendar
from forwardcheck.market.market import Market
from forwardcheck.market.settlements import read_settlements
from forwardcheck.market.sources import open_source
from forwardcheck.market.sources.base import Request
from forwardcheck.market.stored import normalise
from forwardcheck.readers.cells import Spelling
from forwardcheck.settings import Settings


def read_source(location: str, calendar_name: str, settings: Settings) -> tuple[pd.DataFrame, Market]:
    """The bars as read, and the market that they make."""
    calendar, source = Calendar(calendar_name), open_source(location, settings)
    finished = calendar.last_finished(clock.now())
    as_read = source.bars(
        Request(pd.Timestamp("1900-01-01"), pd.Timestamp.max if source.kind == "files" else finished)
    )
    if as_read.empty:
        raise SourceError(f"{location} has no bars. Check that the export finished.")
    market = Market(normalise(as_read), calendar, source.listing(), simulated=source.kind == "simulated")
    if settings.settlements:
        spelling = Spelling.of(settings)
        market = replace(market, settlements=read_settlements(settings.settlements, spelling))
    return as_read, market


def checked(market: Market, settings: Settings) -> Market:
    bars, membership, days = market.settled
    suites = load_suites(settings.suites)
    findings = validate(bars, days, suites=suites, membership=membership, settlements=market.settlements)
    return market.with_findings(findings)
