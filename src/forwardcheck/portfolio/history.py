"""The bars of a portfolio's holdings: the store's, and for other names, its source's."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from forwardcheck.errors import ForwardcheckError, StoreError
from forwardcheck.features.windows import MIN_SHARE
from forwardcheck.market.market import Market
from forwardcheck.market.panel import YEAR, Grid, Panel
from forwardcheck.market.settlements import quoted_close
from forwardcheck.market.sources import open_source
from forwardcheck.market.sources.base import Request
from forwardcheck.market.stored import normalise
from forwardcheck.portfolio.holdings import SYMBOL
from forwardcheck.record.opening import opening, source_location
from forwardcheck.record.rules import frozen_suites
from forwardcheck.redaction import message_of
from forwardcheck.settings import Settings
from forwardcheck.store.ledger import Ledger

WINDOW = YEAR
NEEDED = math.ceil(WINDOW * MIN_SHARE)
RECENT = 5  # sessions within which a holding must have traded


def with_outsiders(
    market: Market, tickers: Sequence[str], ledger: Ledger, settings: Settings
) -> tuple[Market, dict[str, str]]:
    """`market` with the `tickers` that it lacks or has stopped following, and why any is still lacking."""
    days, opened = market.calendar.sessions(market.bars["date"], market.end), opening(ledger)
    followed = set(market.bars.loc[market.bars["date"] >= days[-RECENT:][0], "ticker"])
    lacking = dict.fromkeys((t for t in tickers if t not in followed), "no bars in the store or its source")
    # Nothing but a symbol is sent to a vendor: a line of the file may hold an account's name.
    wanted = tuple(ticker for ticker in lacking if re.fullmatch(SYMBOL, ticker))
    if not wanted:
        return market, lacking
    try:
        source = open_source(source_location(ledger, settings), settings)
        if source.kind != opened.source_kind:
            raise StoreError(
                f"It gives bars from {source.kind}, and the store's are from {opened.source_kind}."
            )
        pulled = source.bars(Request(days[0], days[-1], wanted, members=False))
    except ForwardcheckError as error:
        return market, lacking | dict.fromkeys(wanted, f"the source failed: {message_of(error)}")
    pulled = pulled[pulled["ticker"].isin(wanted) & pulled["date"].isin(days)]
    trading = pulled.loc[pulled["date"] >= days[-RECENT:][0], "ticker"].unique()
    bars = normalise(pulled[pulled["ticker"].isin(trading)])
    if bars.empty:
        return market, lacking
    from forwardcheck.expectations import validate  # slow to import

    findings = validate(bars, days, suites=frozen_suites(ledger))
    tables = {"bars": bars, "findings": findings[findings["ticker"] != ""]}
    joined = {
        name: pd.concat([_without(getattr(market, name), trading), table], ignore_index=True)
        for name, table in tables.items()
    }
    return replace(market, **joined), {t: why for t, why in lacking.items() if t not in trading}


def held_prices(panel: Panel) -> pd.DataFrame:
    """Total-return closes, carried through a halt, without an earlier company under the same symbol."""
    relisted = panel.seasoned.shift(fill_value=True) & ~panel.seasoned
    earlier_company = relisted.cumsum() < relisted.sum()
    return panel.last_close.mask(earlier_company)


def last_bars(panel: Panel) -> pd.Series:
    """The day of each name's latest usable bar."""
    return panel.tradable[::-1].idxmax()


def latest_quotes(market: Market, panel: Panel) -> pd.Series:
    """What one share last traded at. The panel's closes hold dividends and old splits, and are no price."""
    bars, days = market.settled.bars, panel.days[-RECENT:]
    recent = bars[bars["date"] >= days[0]]
    quotes = pd.DataFrame(Grid(recent, days, panel.tickers).spread(quoted_close(recent)), days, panel.tickers)
    last = quotes.where(panel.tradable.loc[days]).ffill().iloc[-1]
    # A suffix names another exchange, whose prices are in another currency, or in pence.
    at_home = panel.benchmark or market.bar_counts.idxmax()
    return last.where([_suffix(ticker) == _suffix(at_home) for ticker in panel.tickers])


def window_returns(panel: Panel, tickers: Sequence[str]) -> tuple[pd.DataFrame, dict[str, str]]:
    """The last year's returns, over the days that all measurable holdings share, and why others are not."""
    held = panel.tickers[panel.tickers.isin(tickers)]
    returns = held_prices(panel)[held].pct_change().tail(WINDOW)
    counts = (panel.returns[held].tail(WINDOW).notna() & returns.notna()).sum()
    last_bar = last_bars(panel)
    reasons = {}
    for ticker in held:
        if last_bar[ticker] < panel.days[-RECENT:][0]:
            reasons[ticker] = f"no usable bar since {last_bar[ticker]:%Y-%m-%d}"
        elif counts[ticker] < NEEDED:
            reasons[ticker] = f"{counts[ticker]} returns in the last {WINDOW} days, and {NEEDED} are needed"
        elif not returns[ticker].std() > 0:
            reasons[ticker] = "its price never moved"
    measurable = returns.drop(columns=list(reasons))
    return measurable.dropna().dropna(how="all"), reasons


def _without(table: pd.DataFrame, tickers: Sequence[str]) -> pd.DataFrame:
    return table[~table["ticker"].isin(tickers)]


def _suffix(ticker: str) -> str:
    return ticker.partition(".")[2]
