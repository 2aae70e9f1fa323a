"""Compares a file's prices with the store's, to tell another security from an old file."""

import numpy as np
import pandas as pd

from forwardcheck import clock
from forwardcheck.market.panel import YEAR, Panel

# How a line's price compares with the store's prices under its symbol.
FITS = "fits"
LOOSE = "loose"  # only after a large move
SPLIT = "split"  # as before a split
RARE_SPLIT = "rare split"  # as before a split of a size that is hardly ever seen
OTHER = "other"

DAYS = 3 * YEAR  # how old a file may be
UNSEEN_MOVE = 3  # standard deviations: the file may be newer than the bars
LEAST_UNSEEN_YEARS = 0.25
NEAR = 1.25  # a factor for dividends, and for the day's own range
SMALLEST_SPLIT, LARGE_SPLIT, LARGEST_SPLIT = 1.5, 25, 50
FEWEST_FOR_A_UNIT = 3


def compare(stated: pd.Series, tickers: pd.Series, latest: pd.Series, panel: Panel) -> pd.Series:
    """One of the words above for each line, or nothing without both prices."""
    ranges = _ranges(latest[latest.index.isin(tickers)].dropna(), panel)
    known = ranges.reindex(tickers).set_axis(tickers.index).assign(price=stated.where(stated > 0))
    known = known.dropna(subset=["price", "latest"])
    price = known["price"] / _common_unit(known["price"] / known["latest"])
    low, high, slack = known["low"], known["high"], known["slack"]
    # Without prices as traded, a split leaves no trace but a price that is too high.
    untraced = known["traded_high"].isna() & (price > high * SMALLEST_SPLIT)
    cases = {
        FITS: price.between(low / NEAR, high * NEAR),
        SPLIT: price.between(known["traded_low"] / NEAR, known["traded_high"] * NEAR)
        | (untraced & (price < high * LARGE_SPLIT)),
        RARE_SPLIT: untraced & (price < high * LARGEST_SPLIT * NEAR),
        LOOSE: price.between(low / slack, high * slack),
    }
    verdicts = pd.Series(np.select(list(cases.values()), list(cases), OTHER), known.index, dtype="str")
    return verdicts.reindex(tickers.index, fill_value="")


def _ranges(latest: pd.Series, panel: Panel) -> pd.DataFrame:
    """Each name's prices on today's share basis and as traded, and how far it may have moved since."""
    names = latest.index.intersection(panel.tickers)
    closes, traded = panel.close[names].tail(DAYS), panel.traded_close[names].tail(DAYS)
    closes = closes * latest[names] / closes.ffill().iloc[-1]
    unseen = max((clock.now().date() - panel.days[-1].date()).days / 365, LEAST_UNSEEN_YEARS)
    volatility = panel.returns[names].tail(DAYS).std().fillna(0) * np.sqrt(YEAR)
    return pd.DataFrame(
        {
            "latest": latest[names],
            "low": closes.min(),
            "high": closes.max(),
            "traded_low": traded.min(),
            "traded_high": traded.max(),
            "slack": np.exp(UNSEEN_MOVE * volatility * np.sqrt(unseen)).clip(lower=NEAR),
        }
    )


def _common_unit(ratios: pd.Series) -> float:
    """Prices that are all off by one factor are in another currency or unit, and not of other companies."""
    middle = ratios.median()
    alike = (ratios / middle).between(1 / NEAR, NEAR)
    far = not 1 / SMALLEST_SPLIT < middle < LARGEST_SPLIT
    return float(middle) if far and len(ratios) >= FEWEST_FOR_A_UNIT and alike.mean() >= 0.8 else 1.0
