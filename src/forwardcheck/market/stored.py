"""The form in which bars are stored: total-return prices, one row per ticker and day."""

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Integers
from forwardcheck.market.sources.base import PRICES

STORED_TYPES = {
    "date": "datetime64[us]",
    "ticker": "str",
    **dict.fromkeys([*PRICES, "volume", "traded_close", "dollar_volume"], "float64"),
    "copies": "int64",  # how many differing rows the source gave for this ticker and day
}
STORED_COLUMNS = list(STORED_TYPES)


def no_bars() -> pd.DataFrame:
    return pd.DataFrame(columns=STORED_COLUMNS).astype(STORED_TYPES)


def keys_of(*tables: pd.DataFrame) -> list[tuple[Integers, Integers]]:
    """For each table, its rows' ticker numbers, and numbers that sort by ticker and then date."""
    coded = [pd.factorize(table["ticker"]) for table in tables]
    names = pd.Index(sorted({name for _, distinct in coded for name in distinct}))
    tickers = [names.get_indexer(distinct)[codes] for codes, distinct in coded]
    days = [table["date"].to_numpy("datetime64[us]").view(np.int64) // 86_400_000_000 for table in tables]
    return [(ticker, (ticker << 32) + day) for ticker, day in zip(tickers, days, strict=True)]


def normalise(pulled: pd.DataFrame) -> pd.DataFrame:
    """A source's bars in stored form, sorted by ticker and date."""
    if pulled.empty:
        return no_bars()
    [(ticker, key)] = keys_of(pulled)
    close, volume = pulled["close"].to_numpy(float), pulled["volume"].to_numpy(float)

    def adjusted(name: str, plain: Floats) -> Floats:
        """A ticker without any adjusted value is taken as it is. A single missing one stays unknown."""
        if name not in pulled:
            return plain
        values = pulled[name].to_numpy(float)
        given = np.bincount(ticker, ~np.isnan(values)) > 0
        return values if given.all() else np.where(given[ticker], values, plain)

    with np.errstate(all="ignore"):
        factor = np.where((close > 0) & (close < np.inf), adjusted("adj_close", close) / close, 1.0)
        bars = pd.DataFrame(
            {
                "date": pulled["date"].to_numpy("datetime64[us]"),
                "ticker": pulled["ticker"].astype("str").array,
                **{name: pulled[name].to_numpy(float) * factor for name in PRICES},
                "volume": adjusted("adj_volume", volume),
                "traded_close": pulled["traded_close"].to_numpy(float)
                if "traded_close" in pulled
                else np.nan,
                "dollar_volume": close * volume,
                "copies": 1,
            },
            copy=False,
        )
    if (np.diff(key) > 0).all():
        return bars
    order = np.argsort(key, kind="stable")
    repeats = np.diff(key[order]) == 0
    if repeats.any():
        twins = order[np.append(repeats, False) | np.append(False, repeats)]
        copies = _copies(bars.iloc[twins])
        bars.loc[copies.index, "copies"] = copies
        order = order[~np.isin(order, np.setdiff1d(twins, copies.index))]
    return bars.take(order).reset_index(drop=True)


def _copies(twins: pd.DataFrame) -> pd.Series:
    """The count of differing rows, at the row that is kept whatever their order. An empty row is no rival."""
    distinct = twins.drop_duplicates().sort_values(
        ["ticker", "date", "close", *STORED_COLUMNS[2:5], *STORED_COLUMNS[6:]]
    )
    priced = distinct[PRICES].notna().any(axis=1)
    counts = priced.groupby([distinct["ticker"], distinct["date"]]).transform("sum").clip(lower=1)
    return counts[~distinct.duplicated(["ticker", "date"])]
