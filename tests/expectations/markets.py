"""Small markets to damage, and what validation and the panel make of them."""

import numpy as np
import pandas as pd

from forwardcheck.expectations import load_suites, validate
from forwardcheck.market.panel import build_panel
from forwardcheck.market.settlements import SETTLEMENT_TYPES
from forwardcheck.market.sources.base import PRICES

SUITES = load_suites()
DAYS = pd.bdate_range("2020-01-06", periods=400, name="date", unit="us")


def quiet_bars(tickers="ABCDE", length=60, price=100.0):
    rng = np.random.default_rng(0)
    frames = []
    for ticker in tickers:
        close = price * np.exp(rng.normal(0, 0.003, length).cumsum())
        volume = rng.uniform(1.9e6, 2.1e6, length)
        prices = {"open": close * 1.001, "high": close * 1.01, "low": close * 0.99, "close": close}
        rest = {"volume": volume, "traded_close": np.nan, "dollar_volume": close * volume, "copies": 1}
        frames.append(pd.DataFrame({"date": DAYS[:length], "ticker": ticker, **prices, **rest}))
    return pd.concat(frames, ignore_index=True)


def rows(bars, tickers, first, last=None):
    """Days are positions in DAYS, both included."""
    return bars["ticker"].isin(list(tickers)) & bars["date"].between(DAYS[first], DAYS[last or first])


def scale(bars, which, price=1.0, volume=1.0):
    bars.loc[which, PRICES] *= price
    bars.loc[which, "volume"] *= volume
    bars.loc[which, "dollar_volume"] *= price * volume


def settlements(*entries):
    """Each entry is day, ticker, kind and value."""
    table = [
        (DAYS[day], ticker, kind, *((np.nan, value) if kind == "rename" else (value, "")), "known")
        for day, ticker, kind, value in entries
    ]
    return pd.DataFrame(table, columns=list(SETTLEMENT_TYPES)).astype(SETTLEMENT_TYPES)


def members(*entries):
    """Each entry is ticker, first day and the day it leaves, or None."""
    table = [(ticker, DAYS[start], pd.NaT if end is None else DAYS[end]) for ticker, start, end in entries]
    return pd.DataFrame(table, columns=["ticker", "start", "end"]).astype({"end": "datetime64[us]"})


def checked(bars, days=None, **options):
    days = DAYS[bars["date"].max() >= DAYS] if days is None else days
    findings = validate(bars, days, **{"suites": SUITES, **options})
    return findings, build_panel(bars, days, findings, options.get("membership"))


def listed(findings):
    days = DAYS.get_indexer(findings["date"])
    return list(zip(days, findings["ticker"], findings["check"], findings["action"], strict=True))
