"""Every name's latest forecasts, as a table to search and sort."""

import pandas as pd

from forwardcheck.books import alerts
from forwardcheck.report.cast import Cast
from forwardcheck.report.tables import Cell, Row, Table
from forwardcheck.results.latest_day import LatestDay, quantity_name
from forwardcheck.results.today import reading
from forwardcheck.results.wording import MISSING

MOST_COLUMNS = 7  # of forecasters


def names_table(day: LatestDay, cast: Cast, sectors: pd.Series) -> Table | None:
    """The riskiest come first, by the first forecaster. One that says the same of all names is left out."""
    if len(day.spec.universe.tickers) == 1:
        return None
    telling = [key for key, rows in day.rows.items() if rows["score"].nunique() > 1] or list(day.rows)
    keys = sorted(telling, key=lambda key: not day.spec.forecasters[key].submitted)[:MOST_COLUMNS]
    columns = {key: _cells(day, key) for key in keys}
    tickers = dict.fromkeys(ticker for cells in columns.values() for ticker in cells)
    sector_of = sectors.to_dict()
    has_sectors = any(ticker in sector_of for ticker in tickers)
    rows = []
    for ticker in tickers:
        sector = [Cell(sector_of.get(ticker, ""), style="text")] if has_sectors else []
        rows.append(
            Row(Cell(ticker), [*(cells.get(ticker, Cell(MISSING)) for cells in columns.values()), *sector])
        )
    header = [Cell(cast[key].name, _what(day, key), cast[key].colour) for key in keys]
    return Table(["Ticker", *header, *([Cell("Sector", style="text")] if has_sectors else [])], rows)


def _what(day: LatestDay, key: str) -> str:
    if day.spec.number:
        return quantity_name(day.spec)
    return "class" if day.spec.holds_a_class else f"{day.spec.event} {day.reads_as(key)}"


def _cells(day: LatestDay, key: str) -> dict[str, Cell]:
    """By ticker, the highest score first."""
    rows, reads_as = day.rows[key].sort_values("score", ascending=False, kind="stable"), day.reads_as(key)
    if day.spec.holds_a_class:
        # By class, and within one by score.
        order = rows["predicted"].cat.codes + rows["score"].rank(pct=True) / 2
        cells = [
            Cell(name, style="flag" if name == day.spec.event else "", order=round(place, 4))
            for name, place in zip(rows["predicted"], order, strict=True)
        ]
    else:
        raised = alerts(rows) if day.has_gate(key) else [False] * len(rows)
        cells = [
            Cell(
                "alert " * is_alert + reading(value, reads_as), style="flag" * is_alert, order=round(value, 6)
            )
            for value, is_alert in zip(rows["shown"], raised, strict=True)
        ]
    return dict(zip(rows["ticker"], cells, strict=True))
