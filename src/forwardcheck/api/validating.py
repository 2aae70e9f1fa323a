"""Checks bars, with no store and no spec."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from forwardcheck.api.inputs import Location, Table, as_file
from forwardcheck.expectations.inspection import checked, read_source
from forwardcheck.settings import load_settings


@dataclass(frozen=True)
class Validation:
    bars: pd.DataFrame  # as read
    findings: pd.DataFrame  # date, ticker, check, action, detail, scope, value
    calendar: str  # the one that was used
    outline: str  # in a few words, if a report was written


def validate(bars: Table, *, calendar: str | None = None, out: Location | None = None) -> Validation:
    """Reads daily bars, and finds what is wrong with them. It loads no Prefect.

    Args:
        bars: A DataFrame with date, ticker, open, high, low, close and volume, under any usual headings;
            a file or folder of the same; or any other source.
        calendar: An exchange_calendars code, such as `XNYS`, or `observed`. Left out: the tickers'
            exchange if the bars fit it, else the days observed.
        out: A folder in which to write bars.csv, findings.csv and index.html.

    Example:
        >>> forwardcheck.validate("prices.csv").findings.query("action == 'quarantine'")
    """
    settings = load_settings()
    with as_file(bars, "bars") as source:
        if out is None:
            as_read, market = read_source(source, calendar, settings)
            return Validation(as_read, checked(market, settings).findings, market.calendar.name, "")
        from forwardcheck.report.validation import require_apart, write_validation, writing_bars

        require_apart(source, Path(out))
        as_read, market = read_source(source, calendar, settings)
        with writing_bars(as_read, market.simulated, Path(out)):
            market = checked(market, settings)
            outline = write_validation(source, as_read, market, Path(out))
    return Validation(as_read, market.findings, market.calendar.name, outline)
