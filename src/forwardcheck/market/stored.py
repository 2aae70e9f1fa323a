"""The form in which bars are stored: total-return prices, one row per ticker and day."""

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Integers
from forwardcheck.market.sources.base import PRICES

# What validation checks a day's return by. Each is a ratio to the bar before, and NaN if there is nothing to
# tell: the factor that dividends and splits put into the return, the split that the source lists, and
# another reading that the source gives of the return, over the stored one.
ACTION_COLUMNS = ["adjustment", "listed_split", "rival"]
NOTABLE = np.log(1.02)  # smaller adjustments are not kept
STORED_TYPES = {
    "date": "datetime64[us]",
    "ticker": "str",
    **dict.fromkeys([*PRICES, "volume", "traded_close", "dollar_volume"], "float64"),
    "copies": "int64",  # how many differing rows the source gave for this ticker and day
    **dict.fromkeys(ACTION_COLUMNS, "float64"),
}
STORED_COLUMNS = list(STORED_TYPES)
PASSED_ON = ["traded_close", "listed_split", "rival"]  # stored as the source gives them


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
        priced = (close > 0) & (close < np.inf)
        factor = np.where(priced, adjusted("adj_close", close) / close, 1.0)
        measured = {
            "date": pulled["date"].to_numpy("datetime64[us]"),
            "ticker": pulled["ticker"].astype("str").array,
            **{name: pulled[name].to_numpy(float) * factor for name in PRICES},
            "volume": adjusted("adj_volume", volume),
            "dollar_volume": close * volume,
            **{name: pulled[name].to_numpy(float) for name in PASSED_ON if name in pulled},
        }
    bars, factor = pd.DataFrame(measured, copy=False), np.where(priced, factor, np.nan)
    copies: Integers = np.ones(len(bars), np.int64)
    if not (np.diff(key) > 0).all():
        order, copies = _one_per_day(bars, key)
        bars, factor, ticker = bars.take(order).reset_index(drop=True), factor[order], ticker[order]
    columns = {**bars, "copies": copies, "adjustment": _steps(factor, ticker)}
    return pd.DataFrame({name: columns.get(name, np.nan) for name in STORED_COLUMNS}, copy=False)


def _steps(factor: Floats, ticker: Integers) -> Floats:
    """Each factor over its ticker's last one, where that is notable."""
    known = np.flatnonzero((factor > 0) & (factor < np.inf))
    later = known[1:]
    step = factor[later] / factor[known[:-1]]
    notable = (np.abs(np.log(step)) > NOTABLE) & (np.diff(ticker[known]) == 0)
    steps = np.full(len(factor), np.nan)
    steps[later[notable]] = step[notable]
    return steps


def _one_per_day(bars: pd.DataFrame, key: Integers) -> tuple[Integers, Integers]:
    """The rows to keep, in order, and for each how many differing rows its ticker and day had."""
    order = np.argsort(key, kind="stable")
    repeats = np.diff(key[order]) == 0
    copies = np.ones(len(bars), np.int64)
    if not repeats.any():
        return order, copies
    twins = order[np.append(repeats, False) | np.append(False, repeats)]
    kept = _copies(bars.iloc[twins])
    copies[kept.index] = kept
    order = order[~np.isin(order, np.setdiff1d(twins, kept.index))]
    return order, copies[order]


def _copies(twins: pd.DataFrame) -> pd.Series:
    """The count of differing rows, at the row that is kept whatever their order. An empty row is no rival."""
    compared = ["ticker", "date", "close", "open", "high", "low", "volume", "traded_close", "dollar_volume"]
    distinct = twins.reindex(columns=compared).drop_duplicates().sort_values(compared)
    priced = distinct[PRICES].notna().any(axis=1)
    counts = priced.groupby([distinct["ticker"], distinct["date"]]).transform("sum").clip(lower=1)
    return counts[~distinct.duplicated(["ticker", "date"])]
