"""The files that `validate` writes."""

from pathlib import Path

import pandas as pd

from forwardcheck.errors import InputError
from forwardcheck.market.market import Market
from forwardcheck.market.sources.base import BAR_COLUMNS
from forwardcheck.report.data import data_section
from forwardcheck.report.figures import Gallery
from forwardcheck.report.files import write_page, write_table
from forwardcheck.report.pages import render

RUNS_SHOWN = 1000  # of each check


def require_apart(source: str, out: Path) -> None:
    """The output has a bars.csv, which must neither replace the user's nor be read as more of their bars."""
    given, folder = Path(source).expanduser().resolve(), out.resolve()
    if given == folder or given in (folder / "bars.csv", folder / "findings.csv") or given / "bars" == folder:
        raise InputError(
            f"{out} holds the bars being validated, and writing there could replace them. Choose "
            "another --out."
        )


def write_validation(source: str, as_read: pd.DataFrame, market: Market, out: Path) -> str:
    """Returns what to tell the user."""
    bars = as_read[[*BAR_COLUMNS, *as_read.columns.drop(BAR_COLUMNS)]].sort_values(["date", "ticker"])
    mark = {"simulated": True} if market.simulated else {}
    actions = market.findings["action"].value_counts().reindex(["quarantine", "note"], fill_value=0)
    outline = (
        f"{len(bars):,} bars of {bars['ticker'].nunique():,} tickers, {bars['date'].iloc[0]:%Y-%m-%d} to "
        f"{bars['date'].iloc[-1]:%Y-%m-%d}. Findings: {actions['quarantine']:,} quarantined, "
        f"{actions['note']:,} noted."
    )
    data = data_section(Gallery(market.simulated), market, RUNS_SHOWN)
    page = render(
        "validation.html",
        source=source,
        outline=outline,
        data=data,
        market=market,
        simulated=market.simulated,
    )
    write_table(bars.assign(**mark), out / "bars.csv")
    write_table(market.findings.assign(**mark), out / "findings.csv")
    write_page(page, out / "index.html")
    return f"{outline}\nReport: {out / 'index.html'}"
